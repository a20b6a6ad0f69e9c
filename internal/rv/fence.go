package rv

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// mappings remembers enough of what the TLBs hold for a fence to drop no more than it must.
type mappings struct {
	large []span          // superpages, which take many entries each
	run   map[uint64]bool // the pages of code, to which the JIT holds jumps
	read  []reading       // every page-table entry that was used, up to mostReadings
	since uint64          // the step of the last fence
}

// A reading is a page-table entry with the value that it had.
type reading struct {
	at    *[8]byte
	value [8]byte
	page  uint64 // the address of the one that it maps, or else manyPages
}

const manyPages = allBits

const mostReadings = 4 * tlb.Entries

func (m *mappings) relyOn(r reading) {
	const recent = 6 // the upper entries of a walk are often those of the last
	if n := len(m.read); n < mostReadings && !slices.Contains(m.read[max(0, n-recent):], r) {
		m.read = append(m.read, r)
	}
}

// fence is sfence.vma for all pages. A translation whose entries are as they
// were would be made the same again, so it stays. Finding those takes no more
// looks than there have been steps.
func (h *Hart) fence() {
	m := &h.mapped
	all := len(m.read) == mostReadings || uint64(len(m.read)) > h.Steps-m.since
	m.read = slices.DeleteFunc(m.read, func(r reading) bool {
		stale := all || *r.at != r.value
		if all = all || stale && r.page == manyPages; stale && !all {
			h.forget(r.page)
		}
		return stale
	})
	if m.since = h.Steps; all {
		h.flushPages()
	}
}

// fewLarge bounds the search of superpages. Beyond it, they count as one.
const fewLarge = 16

func (m *mappings) add(address, within uint64, n need) {
	if n == toRun {
		if m.run == nil {
			m.run = map[uint64]bool{}
		}
		m.run[address>>tlb.PageBits] = true
	}
	if within < tlb.PageSize || m.isLarge(address) {
		return
	}
	page := span{address &^ within, address | within}
	if len(m.large) < fewLarge {
		m.large = append(m.large, page)
		return
	}
	m.large[fewLarge-1] = m.large[fewLarge-1].joined(page)
}

func (m *mappings) isLarge(address uint64) bool {
	for _, page := range m.large {
		if page.holds(address) {
			return true
		}
	}
	return false
}

func (h *Hart) setSatp(v uint64) {
	if v != h.CSRs[riscv.Satp] {
		h.CSRs[riscv.Satp] = v
		h.flushPages()
	}
}

// flushPages forgets every translation.
func (h *Hart) flushPages() {
	h.flushData()
	h.flushFetches()
	h.mapped.large, h.mapped.read = h.mapped.large[:0], h.mapped.read[:0]
	clear(h.mapped.run)
}

func (h *Hart) flushData() {
	for r := range rightsCount {
		h.loads[r].Flush()
	}
	h.flushStores()
}

func (h *Hart) flushStores() {
	for r := range rightsCount {
		h.stores[r].Flush()
	}
}

func (h *Hart) flushFetches() {
	for r := range rightsCount {
		h.fetches[r].Flush()
	}
	if h.jit != nil {
		h.jit.ForgetAddresses()
	}
}

// flushPage forgets the translation of an address.
func (h *Hart) flushPage(address uint64) {
	if h.mapped.isLarge(address) {
		h.fence()
	} else {
		h.forget(address)
	}
}

// forget drops the entries for the page of an address.
func (h *Hart) forget(address uint64) {
	for r := range rights(Machine) {
		h.loads[r].Forget(address)
		h.stores[r].Forget(address)
	}
	if h.mapped.run[address>>tlb.PageBits] {
		h.flushFetches()
		clear(h.mapped.run)
	}
}
