package rv

import (
	"encoding/binary"
	"unsafe"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// number reads 1 to 8 bytes.
func number(bytes []byte) uint64 {
	switch len(bytes) {
	case 8:
		return binary.LittleEndian.Uint64(bytes)
	case 4:
		return uint64(binary.LittleEndian.Uint32(bytes))
	}
	var v uint64
	for i, b := range bytes {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// putNumber is the inverse of number.
func putNumber(bytes []byte, v uint64) {
	switch len(bytes) {
	case 8:
		binary.LittleEndian.PutUint64(bytes, v)
	case 4:
		binary.LittleEndian.PutUint32(bytes, uint32(v))
	default:
		for i := range bytes {
			bytes[i] = byte(v >> (8 * i))
		}
	}
}

// A place is where an access within one page goes.
type place struct {
	physical uint64
	bytes    []byte // nil for the bus
}

func (h *Hart) tableFor(n need) (*tlb.Table, rights) {
	switch n {
	case toRead:
		return &h.loads[h.data], h.data
	case toWrite:
		return &h.stores[h.data], h.data
	}
	return &h.fetches[h.Priv], rights(h.Priv)
}

// locate checks an access within one page, and tells the TLB what it has learnt.
func (h *Hart) locate(address, size uint64, n need) (p place, ok bool) {
	_, r := h.tableFor(n)
	// In a large working set the TLB, the page table and the data all miss the host's caches. They need not do so in turn.
	h.stores[r].Expect(address)
	physical, writable, ok := h.translate(address, n, r)
	if !ok {
		return p, false
	}
	same, why := h.protect(physical, size, n, r.priv())
	if why != NoReason {
		return p, h.raise(n.accessFault(), address, why)
	}
	region := h.memory.find(physical, size)
	if region == nil {
		return place{physical: physical}, true
	}
	if n == toWrite && region.ReadOnly {
		return p, h.raise(StoreFault, address, NothingThere)
	}
	bytes := region.slice(span{physical, physical + size - 1})
	room.Fetch(&bytes[0])
	h.remember(address, physical, n, region, same)
	// A store often follows a load, and need not miss too.
	if n == toRead && writable && !region.ReadOnly && len(h.memory.journals) == 0 {
		if _, why := h.protect(physical, size, toWrite, r.priv()); why == NoReason {
			h.remember(address, physical, toWrite, region, same)
		}
	}
	return place{physical, bytes}, true
}

// remember fills the TLB for an address, around which PMP treats some span the same.
func (h *Hart) remember(address, physical uint64, n need, in *region, same span) {
	table, r := h.tableFor(n)
	entry := func(s span) tlb.Entry { return tlb.Range(s.first+address-physical, s.first, in.slice(s)) }
	page, wide := same.within(pageOf(physical)), same.within(in.span())
	if n == toWrite {
		page, wide = h.memory.prepare(physical, page, wide)
	}
	if page.holds(physical) {
		table.Put(entry(page))
	}
	if !h.pages(r) && wide.holds(physical) {
		table.Offer(entry(wide))
	}
}

// begin returns the address of an access, if its alignment is allowed.
func (h *Hart) begin(op *ir.Op, misaligned Cause) (address, size uint64, ok bool) {
	address, size = (h.Regs[op.A]+uint64(op.Imm))&h.mask, 1<<op.LogSize
	if address&(size-1) != 0 && (op.Use != ir.Plain || h.config.MisalignedTraps) {
		return 0, 0, h.raise(misaligned, address, NoReason)
	}
	return address, size, true
}

// locateAll is locate for an access that may run into a second page.
func (h *Hart) locateAll(address, size uint64, n need) (parts [2]place, ok bool) {
	first := min(size, pageOf(address).last-address+1)
	if parts[0], ok = h.locate(address, first, n); !ok || first == size {
		return parts, ok
	}
	next := (address + first) & h.mask
	if parts[0].bytes == nil {
		return parts, h.raise(n.accessFault(), address, NothingThere)
	}
	if parts[1], ok = h.locate(next, size-first, n); ok && parts[1].bytes == nil {
		return parts, h.raise(n.accessFault(), next, NothingThere)
	}
	return parts, ok
}

func hostBytes(e *tlb.Entry, address, size uint64) []byte {
	return unsafe.Slice((*byte)(e.Host(address)), size)
}

func (h *Hart) load(op *ir.Op) bool {
	n, misaligned, table := toRead, MisalignedLoad, &h.loads[h.data]
	if op.Use == ir.Modifying {
		n, misaligned, table = toWrite, MisalignedStore, &h.stores[h.data]
	}
	address, size, ok := h.begin(op, misaligned)
	if !ok {
		return false
	}
	a := &h.commit.Load
	a.Address, a.Size = address, uint8(size)
	if e := table.At(address); e.Holds(address, op.LogSize) {
		a.Physical, a.Value = address+e.ToPhysical, number(hostBytes(e, address, size))
	} else if !h.loadSlowly(a, n) {
		return false
	}
	if h.suffers(WrongLoad) && !a.Device {
		a.Value ^= 1
	}
	if op.Use == ir.Reserving {
		h.Reserved = address + 1
	}
	h.Regs[op.Dst] = op.Extend(a.Value)
	return true
}

func (h *Hart) loadSlowly(a *Access, n need) bool {
	parts, ok := h.locateAll(a.Address, uint64(a.Size), n)
	if !ok {
		return false
	}
	if a.Physical = parts[0].physical; parts[0].bytes != nil {
		a.Value = number(parts[0].bytes) | number(parts[1].bytes)<<(8*len(parts[0].bytes))
		return true
	}
	a.Value, ok = h.bus.Load(a.Physical, int(a.Size))
	a.Value, a.Device = a.Value&arith.LowBytes(a.Size), true
	return ok || h.raise(n.accessFault(), a.Address, NothingThere)
}

func (h *Hart) store(op *ir.Op) bool {
	address, size, ok := h.begin(op, MisalignedStore)
	if !ok {
		return false
	}
	a := &h.commit.Store
	a.Address, a.Size, a.Value = address, uint8(size), h.Regs[op.B]&arith.LowBytes(size)
	if h.suffers(WrongStore) {
		a.Value ^= 1
	}
	if e := h.stores[h.data].At(address); e.Holds(address, op.LogSize) && !h.suffers(LostStore) {
		bytes := hostBytes(e, address, size)
		a.Physical, h.commit.Replaced = address+e.ToPhysical, number(bytes)
		putNumber(bytes, a.Value)
		return true
	}
	return h.storeSlowly(a)
}

func (h *Hart) storeSlowly(a *Access) bool {
	parts, ok := h.locateAll(a.Address, uint64(a.Size), toWrite)
	if !ok {
		return false
	}
	if a.Physical = parts[0].physical; parts[0].bytes == nil {
		a.Device = true
		return h.bus.Store(a.Physical, int(a.Size), a.Value) || h.raise(StoreFault, a.Address, NothingThere)
	}
	h.commit.Replaced = number(parts[0].bytes) | number(parts[1].bytes)<<(8*len(parts[0].bytes))
	if !h.suffers(LostStore) {
		putNumber(parts[0].bytes, a.Value)
		putNumber(parts[1].bytes, a.Value>>(8*len(parts[0].bytes)))
	}
	for _, p := range parts {
		if p.bytes != nil {
			h.memory.stored(span{p.physical, p.physical + uint64(len(p.bytes)) - 1})
		}
	}
	return true
}

// claim decides an sc. One that fails still needs the right to store.
func (h *Hart) claim(op *ir.Op) bool {
	address, size, ok := h.begin(op, MisalignedStore)
	if ok && !h.stores[h.data].At(address).Holds(address, op.LogSize) {
		var p place
		if p, ok = h.locate(address, size, toWrite); ok && p.bytes == nil && h.Reserved != address+1 {
			return h.raise(StoreFault, address, NothingThere) // the bus will not be asked
		}
	}
	if !ok {
		return false
	}
	if h.Regs[op.Dst] = 0; h.Reserved == address+1 || h.suffers(FalseSC) {
		h.Regs[op.Dst] = 1
	}
	h.Reserved = 0
	return true
}

// fetch returns the instruction at PC, perhaps with half of the next above it.
func (h *Hart) fetch() (uint32, bool) {
	if e := h.fetches[h.Priv&3].At(h.PC); e.Holds(h.PC, 2) {
		return *(*uint32)(e.Host(h.PC)), true
	}
	low, ok := h.fetchHalf(h.PC)
	if !ok || low&3 != 3 {
		return low, ok
	}
	high, ok := h.fetchHalf((h.PC + 2) & h.mask)
	return high<<16 | low, ok
}

func (h *Hart) fetchHalf(address uint64) (uint32, bool) {
	if address&1 != 0 {
		return 0, h.raise(MisalignedFetch, address, NoReason)
	}
	p, ok := h.locate(address, 2, toRun)
	return uint32(number(p.bytes)), ok && (p.bytes != nil || h.raise(FetchFault, address, NothingThere))
}
