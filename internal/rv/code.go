package rv

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/jit"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// A codePage is a page of memory from which an engine has made code. A store
// to one of its instructions drops all of that.
type codePage struct {
	base   uint64
	bytes  []byte
	used   [PageSize / 2 / 64]uint64 // a bit for each two bytes
	extent span                      // of those, which no TLB lets stores reach
	decoded
	compiled jit.Page
	heat     [PageSize / 2]uint8 // how often each instruction has been left to Step
}

// A codeStore holds the pages of code.
type codeStore struct {
	pages  []*codePage // an entry's Note is its page's index plus 1
	index  map[uint64]int
	extent span
}

// mostCodePages bounds the memory that code takes. At that, all is dropped.
const mostCodePages = 1 << 13

func (s *codeStore) find(address uint64) *codePage {
	if !s.extent.within(pageOf(address)).isEmpty() {
		if i, ok := s.index[address/PageSize]; ok {
			return s.pages[i]
		}
	}
	return nil
}

// in returns the extent of the code in the page of an address.
func (s *codeStore) in(address uint64) span {
	if page := s.find(address); page != nil {
		return page.extent
	}
	return nowhere
}

// hot is the number of times that Step runs an instruction before it is worth
// translating. This serves code that runs once, and code that keeps changing.
const hot = 4

// codeAt returns the page at PC, if all of it may be run and the code there is hot.
func (h *Hart) codeAt() *codePage {
	e := h.fetches[h.Priv&3].At(h.PC)
	if !e.Holds(h.PC, 0) {
		h.commit = &h.unread // if this fails, Step will find out again
		h.fetchHalf(h.PC)
	}
	if e.Start != h.PC&^(PageSize-1) || e.Limit[0] != PageSize || h.PC&1 != 0 || e.Note == 0 && !h.noteCode(e) {
		return nil
	}
	page := h.code.pages[e.Note-1]
	if heat := &page.heat[h.PC%PageSize/2]; *heat < hot && !h.config.Eager {
		*heat++
		return nil
	}
	return page
}

func (h *Hart) noteCode(e *tlb.Entry) bool {
	s, base := &h.code, e.Start+e.ToPhysical
	i, known := s.index[base/PageSize]
	if !known {
		if i = len(s.pages); i == mostCodePages {
			h.flushCode()
			return false
		}
		s.pages, s.index[base/PageSize] = append(s.pages, &codePage{base: base, bytes: h.memory.Bytes(base, PageSize), extent: nowhere}), i
	}
	e.Note = uint64(i + 1)
	return true
}

// instructions yields the instructions of a page from an offset on, by their
// offsets, and guards them against stores. The last is nil if Step must run it.
func (h *Hart) instructions(page *codePage, offset int) iter.Seq2[int, *ir.Instr] {
	return func(yield func(int, *ir.Instr) bool) {
		defer h.guard(page, page.extent)
		for offset < PageSize {
			var word [4]byte
			copy(word[:], page.bytes[offset:])
			in := h.instrs.Get(binary.LittleEndian.Uint32(word[:]))
			next := offset + int(in.Length)
			if in.System || next > PageSize || slices.ContainsFunc(h.breakpoints, func(at uint64) bool { return at%PageSize == uint64(offset) }) {
				yield(offset, nil)
				return
			}
			for half := offset / 2; half < next/2; half++ {
				page.used[half/64] |= 1 << (half % 64)
			}
			page.extent = page.extent.joined(span{page.base + uint64(offset), page.base + uint64(next-1)})
			if !yield(offset, in) {
				return
			}
			offset = next
		}
	}
}

// guard keeps stores away from a page's code, if that has grown.
func (h *Hart) guard(page *codePage, before span) {
	if page.extent != before {
		h.code.extent = h.code.extent.joined(page.extent)
		h.flushStores()
	}
}

// overwrite drops the code that was made from some bytes within a page.
func (h *Hart) overwrite(s span) {
	page := h.code.find(s.first)
	if page == nil {
		return
	}
	s = s.within(page.extent)
	for at := s.first &^ 1; at <= s.last && !s.isEmpty(); at += 2 {
		if half := at % PageSize / 2; page.used[half/64]>>(half%64)&1 != 0 {
			h.drop(page)
			return
		}
	}
}

func (h *Hart) drop(page *codePage) {
	if page.decoded.clear(); h.jit != nil {
		h.jit.Drop(&page.compiled)
	}
	clear(page.used[:])
	clear(page.heat[:])
	page.extent = nowhere
}

// flushCode drops all code.
func (h *Hart) flushCode() {
	h.code = codeStore{index: map[uint64]int{}, extent: nowhere}
	if h.flushFetches(); h.jit != nil {
		h.jit.Reset()
	}
}
