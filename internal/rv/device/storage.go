package device

import (
	"errors"
	"io"
	"maps"
	"slices"
)

// PageSize is the unit in which a Storage holds changes.
const PageSize = 4096

// Storage is the contents of a disk: changed pages over an image that is never written.
type Storage struct {
	size  uint64
	image io.ReaderAt // nil for zeros
	pages map[uint64]*page
}

type page struct {
	data  [PageSize]byte
	owner *Storage // nil once a clone shares the page
}

// NewStorage returns size bytes, which start as the image, if any, and then zeros.
func NewStorage(size uint64, image io.ReaderAt) *Storage {
	return &Storage{size, image, map[uint64]*page{}}
}

// Size returns the number of bytes.
func (s *Storage) Size() uint64 { return s.size }

// Clone returns a copy, which shares the pages until either side writes them.
func (s *Storage) Clone() *Storage {
	for _, p := range s.pages {
		p.owner = nil
	}
	return &Storage{s.size, s.image, maps.Clone(s.pages)}
}

func (s *Storage) holds(offset uint64, length int) bool {
	return offset <= s.size && uint64(length) <= s.size-offset
}

// Read fills data, and reports false if it is out of range or the image cannot be read.
func (s *Storage) Read(offset uint64, data []byte) bool {
	if !s.holds(offset, len(data)) {
		return false
	}
	for len(data) > 0 {
		piece := data[:min(len(data), PageSize-int(offset%PageSize))]
		if p := s.pages[offset/PageSize]; p != nil {
			copy(piece, p.data[offset%PageSize:])
		} else if clear(piece); s.image != nil {
			if _, err := s.image.ReadAt(piece, int64(offset)); err != nil && err != io.EOF {
				return false
			}
		}
		offset, data = offset+uint64(len(piece)), data[len(piece):]
	}
	return true
}

// EachPage visits the pages that may hold more than zeros, in order. The last is filled up with zeros.
func (s *Storage) EachPage(visit func(offset uint64, page []byte)) error {
	numbers := slices.Collect(maps.Keys(s.pages))
	for offset := int64(0); s.image != nil && uint64(offset) < s.size; {
		start, end := nextData(s.image, offset, int64(s.size))
		for n := start / PageSize; n*PageSize < end; n++ {
			numbers = append(numbers, uint64(n))
		}
		offset = end
	}
	slices.Sort(numbers)
	page := make([]byte, PageSize)
	for _, n := range slices.Compact(numbers) {
		offset := n * PageSize
		if clear(page); !s.Read(offset, page[:min(PageSize, s.size-offset)]) {
			return errors.New("cannot read the disk")
		}
		visit(offset, page)
	}
	return nil
}

// Write is the reverse of Read.
func (s *Storage) Write(offset uint64, data []byte) bool {
	if !s.holds(offset, len(data)) {
		return false
	}
	for len(data) > 0 {
		p := s.pages[offset/PageSize]
		if start := offset &^ (PageSize - 1); p == nil || p.owner != s {
			p = &page{owner: s}
			if !s.Read(start, p.data[:min(PageSize, s.size-start)]) {
				return false
			}
			s.pages[offset/PageSize] = p
		}
		n := copy(p.data[offset%PageSize:], data)
		offset, data = offset+uint64(n), data[n:]
	}
	return true
}
