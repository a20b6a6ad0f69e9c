package rv

import (
	"fmt"
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/rv/tlb"
)

// PageSize is the unit in which a Journal records changes.
const PageSize = tlb.PageSize

// A Region is a piece of memory. Its base and size are multiples of PageSize.
type Region struct {
	Base, Size uint64
	ReadOnly   bool // a store faults
}

type region struct {
	Region
	bytes []byte
}

func (r *region) span() span          { return span{r.Base, r.Base + r.Size - 1} }
func (r *region) slice(s span) []byte { return r.bytes[s.first-r.Base : s.last-r.Base+1] }

// Memory is the RAM and ROM of one hart. The host gives it pages only as they are used.
type Memory struct {
	regions  []region
	watches  []watch
	journals []*Journal
	hart     *Hart
}

type watch struct {
	span
	notify func()
}

// NewMemory returns memory that holds zeros.
func NewMemory(regions ...Region) (*Memory, error) {
	m := new(Memory)
	for _, r := range regions {
		if r.Size == 0 || (r.Base|r.Size)%PageSize != 0 || r.Base+r.Size-1 < r.Base {
			return nil, fmt.Errorf("memory of %#x bytes at %#x: both must be multiples of %d", r.Size, r.Base, PageSize)
		}
		bytes, err := m.allocate(r.Size)
		if err != nil {
			return nil, fmt.Errorf("cannot get %d MiB of memory: %w", r.Size>>20, err)
		}
		m.regions = append(m.regions, region{r, bytes})
	}
	return m, nil
}

// Regions returns what the memory was made with.
func (m *Memory) Regions() (list []Region) {
	for _, r := range m.regions {
		list = append(list, r.Region)
	}
	return list
}

func (m *Memory) find(address, size uint64) *region {
	for i := range m.regions {
		if r := &m.regions[i]; address-r.Base < r.Size && size <= r.Size-(address-r.Base) {
			return r
		}
	}
	return nil
}

// Bytes returns the memory at an address, or nil unless one region holds it
// all. It is only for reading, and only while m is in use.
func (m *Memory) Bytes(address, size uint64) []byte {
	if r := m.find(address, size); r != nil {
		return r.bytes[address-r.Base:][:size]
	}
	return nil
}

// Write changes RAM or ROM as a loader or a device does, if one region holds it all.
func (m *Memory) Write(address uint64, data []byte) bool {
	bytes := m.Bytes(address, uint64(len(data)))
	if len(bytes) == 0 {
		return bytes != nil
	}
	all := span{address, address + uint64(len(data)) - 1}
	for page := range all.pages() {
		m.record(page.first)
		if m.hart != nil {
			m.hart.overwrite(page)
		}
	}
	copy(bytes, data)
	return true
}

// Watch calls notify after each store of the hart to some bytes.
func (m *Memory) Watch(address, size uint64, notify func()) {
	m.watches = append(m.watches, watch{span{address, address + size - 1}, notify})
	m.changed()
}

// changed makes the next store to each page ask again.
func (m *Memory) changed() {
	if m.hart != nil {
		m.hart.flushStores()
	}
}

// prepare comes before a store to an address. It narrows two spans around it,
// of its page and of any size, to what later stores may change unseen.
func (m *Memory) prepare(address uint64, page, wide span) (span, span) {
	m.record(address)
	if len(m.journals) > 0 {
		wide = page
	}
	code := &m.hart.code
	page, wide = page.without(code.in(address), address), wide.without(code.extent, address)
	for _, w := range m.watches {
		page, wide = page.without(w.span, address), wide.without(w.span, address)
	}
	return page, wide
}

// stored comes after a store of the hart that no TLB held.
func (m *Memory) stored(s span) {
	m.hart.overwrite(s)
	for _, w := range m.watches {
		if !s.within(w.span).isEmpty() {
			w.notify()
		}
	}
}

// A Journal holds the old contents of the pages that may have been written
// since it was opened or cleared. Several may be open at once.
type Journal struct {
	memory *Memory
	before map[uint64]*[PageSize]byte
	spare  []*[PageSize]byte
}

// Journal opens a journal.
func (m *Memory) Journal() *Journal {
	j := &Journal{memory: m, before: map[uint64]*[PageSize]byte{}}
	m.journals = append(m.journals, j)
	m.changed()
	return j
}

// record comes before a write to the page of an address.
func (m *Memory) record(address uint64) {
	page := pageOf(address).first
	for _, j := range m.journals {
		if j.before[page] != nil {
			continue
		}
		if len(j.spare) == 0 {
			j.spare = append(j.spare, new([PageSize]byte))
		}
		j.before[page], j.spare = j.spare[len(j.spare)-1], j.spare[:len(j.spare)-1]
		copy(j.before[page][:], m.Bytes(page, PageSize))
	}
}

// Pages returns the addresses of the pages, in order.
func (j *Journal) Pages() []uint64 { return slices.Sorted(maps.Keys(j.before)) }

// Before returns the old contents of one of the Pages.
func (j *Journal) Before(page uint64) []byte { return j.before[page][:] }

// Undo gives the pages their old contents, and clears the journal.
func (j *Journal) Undo() {
	for page, before := range j.before {
		// Only what differs is written, so that code beside data stays translated.
		now := j.memory.Bytes(page, PageSize)
		for at := 0; at < PageSize; at += 8 {
			if old := before[at : at+8]; [8]byte(old) != [8]byte(now[at:]) {
				j.memory.Write(page+uint64(at), old)
			}
		}
	}
	j.Clear()
}

// Clear forgets the pages.
func (j *Journal) Clear() {
	j.spare = slices.AppendSeq(j.spare, maps.Values(j.before))
	clear(j.before)
	j.memory.changed()
}

// Close ends the journal.
func (j *Journal) Close() {
	j.memory.journals = slices.DeleteFunc(j.memory.journals, func(other *Journal) bool { return other == j })
}
