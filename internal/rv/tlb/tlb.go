// Package tlb caches the addresses that an access may use with no further
// check. Generated code reads these tables too.
package tlb

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/room"
)

// Sizes.
const (
	PageBits = 12
	PageSize = 1 << PageBits
	Entries  = 1 << 15
)

// An Entry is a range of virtual addresses that lies in host memory. A range
// can leave out what a page cannot: code, watched words, other PMP regions.
// The zero Entry holds nothing.
type Entry struct {
	Start uint64
	// Limit holds, by the logarithm of an access's size, the distance from
	// Start at which it first does not fit.
	Limit      [4]uint64
	ToHost     uint64 // added to an address, it gives the host's
	ToPhysical uint64
	Note       uint64 // for the table's owner
}

// Range returns the entry for some bytes at a virtual and a physical address.
func Range(virtual, physical uint64, bytes []byte) Entry {
	e := Entry{Start: virtual, ToPhysical: physical - virtual}
	e.ToHost = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))) - virtual
	for log := range e.Limit {
		e.Limit[log] = uint64(max(0, len(bytes)+1-1<<log))
	}
	return e
}

// Holds reports whether an access lies within the entry.
func (e *Entry) Holds(address uint64, logSize uint8) bool {
	return address-e.Start < e.Limit[logSize&3]
}

// Host returns the place of an address that the entry holds.
func (e *Entry) Host(address uint64) unsafe.Pointer { return unsafe.Add(nil, address+e.ToHost) }

// A Table is the cache for one kind of access with one set of rights.
type Table struct {
	// Window is the widest range seen, which may span pages where there is no
	// paging. Finding it takes no arithmetic.
	Window Entry
	Pages  [Entries]Entry
	filled [Entries]uint16 // so that flushing costs no more than filling did
	count  int
	_      [56]byte // keeps the entries of the next table within cache lines
}

// At returns the entry that would hold an address.
func (t *Table) At(address uint64) *Entry { return &t.Pages[address>>PageBits%Entries] }

// Expect prefetches the entry for an address, if the table has outgrown the host's nearest cache.
// In an emptier one the entry may lie in no page yet, which makes a prefetch slow.
func (t *Table) Expect(address uint64) {
	const many = 1024
	if t.count > many {
		room.Fetch(t.At(address))
	}
}

// Put adds an entry that lies within a page.
func (t *Table) Put(e Entry) {
	slot := t.At(e.Start)
	if slot.Limit[0] == 0 {
		if t.count == Entries {
			t.Flush()
		}
		t.filled[t.count] = uint16(e.Start >> PageBits % Entries)
		t.count++
	}
	*slot = e
}

// Offer makes an entry the window, if it is wider.
func (t *Table) Offer(e Entry) {
	if e.Limit[0] > t.Window.Limit[0] {
		t.Window = e
	}
}

// Forget drops the page of an address.
func (t *Table) Forget(address uint64) {
	if e := t.At(address); e.Limit[0] != 0 {
		*e = Entry{}
	}
}

// Flush drops everything.
func (t *Table) Flush() {
	for _, i := range t.filled[:t.count] {
		t.Pages[i] = Entry{}
	}
	t.Window, t.count = Entry{}, 0
}
