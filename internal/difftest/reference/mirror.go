package reference

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A mirror describes the library's copy of memory. That holds each byte at its
// physical address, and after them a bit for each page that may not be zero.
type mirror struct {
	end   uint64   // of the bytes
	marks []uint64 // our copy of the bits
}

// mark notes a write to an address. If that is news, it returns the offset of the word that has changed.
func (m *mirror) mark(address uint64) (offset uint64, news bool) {
	news = !m.marked(address)
	m.marks[address/rv.PageSize/64] |= 1 << (address / rv.PageSize % 64)
	return m.end + address/rv.PageSize/64*8, news
}

func (m *mirror) marked(address uint64) bool {
	return m.marks[address/rv.PageSize/64]>>(address/rv.PageSize%64)&1 != 0
}

// openMirror has the library map its memory, or reads the marks of the one that a parent left it.
func (s *server) openMirror() error {
	if s.mirror.end != 0 {
		return nil
	}
	regions, err := s.config.regions(nil, s.header[fRAMSize], 0)
	if err != nil {
		return err
	}
	for _, r := range regions {
		s.mirror.end = max(s.mirror.end, r.Base+r.Size)
	}
	s.mirror.marks = make([]uint64, s.mirror.end/rv.PageSize/64+1)
	if s.header[fMemory] == 0 {
		s.reply(allocate, s.mirror.end+8*uint64(len(s.mirror.marks)))
		s.receive()
		return nil
	}
	at := s.header[fMemory] + s.mirror.end
	for part := range slices.Chunk(s.mirror.marks, bufferSize/8) {
		if _, err := binary.Decode(s.fetch(at, 8*len(part)), binary.LittleEndian, part); err != nil {
			return err
		}
		at += bufferSize
	}
	return nil
}

// readMirror fills an empty memory from the library's.
func (s *server) readMirror(memory *rv.Memory) error {
	var pages []uint64
	for i, word := range s.mirror.marks {
		for ; word != 0; word &= word - 1 {
			pages = append(pages, uint64(64*i+bits.TrailingZeros64(word))*rv.PageSize)
		}
	}
	for part := range slices.Chunk(pages, bufferSize/rv.PageSize) {
		for i, page := range part {
			s.move(s.inShared(bufferAt+i*rv.PageSize), s.header[fMemory]+page, rv.PageSize)
		}
		s.flush()
		for i, page := range part {
			if !memory.Write(page, s.buffer()[i*rv.PageSize:][:rv.PageSize]) {
				return outside(page, rv.PageSize)
			}
		}
	}
	return nil
}

func outside(address, size uint64) error {
	return fmt.Errorf("the host copies %d bytes at %#x, where there is no memory; make the library with -m or -board", size, address)
}

// copyMemory is difftest_memcpy.
func (s *server) copyMemory(address, theirs, size, direction uint64) error {
	if size == 0 {
		return nil
	}
	holds, err := s.holds(address, size)
	if !holds && err == nil && (s.layout == nil || s.layout.Mode == 0) {
		address = uint64(uint32(address)) // the course's addresses have 32 bits, above which C may pass anything
		holds, err = s.holds(address, size)
	}
	switch {
	case err != nil:
		return err
	case !holds:
		return outside(address, size)
	case direction == difftest.FromLibrary:
		s.move(theirs, s.header[fMemory]+address, int(size))
		return nil
	case s.runner != nil:
		if err := s.rewind(); err != nil {
			return err
		}
		defer s.publish()
	}
	for done := uint64(0); done < size; done += bufferSize {
		s.writeMemory(address+done, s.fetch(theirs+done, int(min(size-done, bufferSize))))
	}
	return nil
}

// holds reports whether one region has some bytes.
func (s *server) holds(address, size uint64) (bool, error) {
	if s.runner != nil {
		return s.hart.Memory().Bytes(address, size) != nil, nil
	}
	regions, err := s.config.regions(s.layout, s.header[fRAMSize], s.header[fFlashSize])
	return slices.ContainsFunc(regions, func(r rv.Region) bool {
		return board.Range{Base: r.Base, Size: r.Size}.Contains(address, size) && address+size <= s.mirror.end
	}), err
}

// writeMemory writes the start of the buffer to both memories. It leaves out
// zeros for pages that hold zeros, as hosts copy the whole of a large RAM.
func (s *server) writeMemory(address uint64, data []byte) {
	const marksAt = bufferAt + bufferSize
	var zeros [rv.PageSize]byte
	for at, page := 0, 0; at < len(data); page++ {
		to := address + uint64(at)
		part := data[at:min(len(data), at+int(rv.PageSize-to%rv.PageSize))]
		if s.mirror.marked(to) || string(part) != string(zeros[:len(part)]) {
			if s.move(s.header[fMemory]+to, s.inShared(bufferAt+at), len(part)); s.runner != nil {
				s.hart.Memory().Write(to, part)
			}
			if offset, news := s.mirror.mark(to); news {
				s.words()[marksAt/8+page] = s.mirror.marks[to/rv.PageSize/64]
				s.move(s.header[fMemory]+offset, s.inShared(marksAt+8*page), 8)
			}
		}
		at += len(part)
	}
}

// loadFlash is difftest_load_flash_v2. It changes the regions, so the next step needs a new hart.
func (s *server) loadFlash(theirs, size uint64) error {
	m, err := s.config.board(s.layout)
	if err != nil || size == 0 {
		return err
	}
	flash, ok := m.Find(board.Flash)
	if !ok || size > flash.Size {
		return errors.New("the host loads a flash that the board has no room for; make the library with -board")
	}
	if s.set(fFlashSize, max(size, s.header[fFlashSize])); s.runner != nil {
		if err := s.rewind(); err != nil {
			return err
		}
		s.publish()
		s.runner = nil
	}
	return s.copyMemory(flash.Base, theirs, size, difftest.ToLibrary)
}
