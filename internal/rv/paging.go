package rv

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// A need is a kind of access, by its bit in a PMP entry.
type need uint8

const (
	toRead     need = riscv.PMPRead
	toWrite    need = riscv.PMPWrite
	toRun      need = riscv.PMPRun
	everything      = toRead | toWrite | toRun
)

func (n need) accessFault() Cause {
	return [...]Cause{toRead: LoadFault, toWrite: StoreFault, toRun: FetchFault}[n]
}

func (n need) pageFault() Cause {
	return [...]Cause{toRead: LoadPageFault, toWrite: StorePageFault, toRun: FetchPageFault}[n]
}

// rights are a Priv, or S-mode that may use U-mode's pages. Each has its own
// TLBs, so that a trap flushes nothing.
type rights uint8

const supervisorAndUser rights = 2

const rightsCount = 4

func (r rights) priv() Priv {
	if r == supervisorAndUser {
		return Supervisor
	}
	return Priv(r)
}

// changedMode follows a change to Priv or mstatus.
func (h *Hart) changedMode() {
	status := h.CSRs[riscv.Mstatus]
	if h.data = rights(h.Priv); h.Priv == Machine && status&riscv.StatusMPRV != 0 {
		h.data = rights(field(status, riscv.StatusMPP))
	}
	if h.data == rights(Supervisor) && status&riscv.StatusSUM != 0 {
		h.data = supervisorAndUser
	}
}

// A scheme is a shape of page tables. With no levels, there is no paging.
type scheme struct {
	levels, indexBits uint
	logEntry          uint8
	root              uint64
}

// scheme returns what a value of satp selects, or false if the hart lacks that.
func (h *Hart) scheme(satp uint64) (scheme, bool) {
	switch mode := uint(satp >> 60); {
	case h.config.ISA.XLEN == 32 && satp>>31 != 0:
		return scheme{2, 10, 2, satp & (1<<22 - 1) << tlb.PageBits}, h.config.Paging != 0
	case mode == 0:
		return scheme{}, true
	default:
		levels := mode - 5
		return scheme{levels, 9, 3, satp & (1<<44 - 1) << tlb.PageBits}, mode >= 8 && int(tlb.PageBits+9*levels) <= h.config.Paging
	}
}

// pages reports whether accesses with some rights go through page tables.
func (h *Hart) pages(r rights) bool {
	satp := h.CSRs[riscv.Satp]
	return r != rights(Machine) && (satp>>60 != 0 || h.config.ISA.XLEN == 32 && satp>>31 != 0)
}

// Pages reports whether fetches, and loads and stores, now go through page tables.
func (h *Hart) Pages() (code, data bool) { return h.pages(rights(h.Priv)), h.pages(h.data) }

// A leaf is the page-table entry that maps an address.
type leaf struct {
	pte, at  uint64
	logSize  uint8  // of the entry
	within   uint64 // the bits of an offset in its page
	physical uint64
	path     [5]uint64 // the addresses of the entries that were read
	depth    int
}

// walk finds the leaf for an address, and changes nothing. It fails with a
// page fault, or with an access fault if it cannot read a table.
func (h *Hart) walk(address uint64, n need) (l leaf, cause Cause, why Reason) {
	s, _ := h.scheme(h.CSRs[riscv.Satp])
	shift := tlb.PageBits + s.levels*s.indexBits
	if top := int64(address) >> (shift - 1); h.config.ISA.XLEN == 64 && top != 0 && top != -1 {
		return l, n.pageFault(), NotCanonical
	}
	l.logSize = s.logEntry
	for table := s.root; shift > tlb.PageBits; {
		shift -= s.indexBits
		l.at = table + address>>shift&(1<<s.indexBits-1)<<s.logEntry
		if _, why := h.protect(l.at, 1<<s.logEntry, toRead, Supervisor); why != NoReason {
			return l, n.accessFault(), why
		}
		bytes := h.memory.Bytes(l.at, 1<<s.logEntry)
		if bytes == nil {
			return l, n.accessFault(), NothingThere
		}
		l.pte, l.within = number(bytes), 1<<shift-1
		l.path[l.depth] = l.at
		l.depth++
		table = l.pte >> riscv.PTEFrameAt << tlb.PageBits
		switch allows := need(l.pte>>1) & everything; {
		case l.pte&riscv.PTEValid == 0, l.pte&riscv.PTEReserved != 0, allows&(toRead|toWrite) == toWrite,
			allows == 0 && l.pte&(riscv.PTEUser|riscv.PTEAccessed|riscv.PTEDirty) != 0,
			allows != 0 && table&l.within != 0:
			return l, n.pageFault(), InvalidPTE
		case allows != 0:
			l.physical = table | address&l.within
			return l, 0, NoReason
		}
	}
	return l, n.pageFault(), InvalidPTE
}

// translate returns the physical address for an access, and marks its page as used.
// It also says if the page tables, as they are, would allow a store.
func (h *Hart) translate(address uint64, n need, r rights) (physical uint64, writable, ok bool) {
	if !h.pages(r) {
		return address, false, true
	}
	l, cause, why := h.walk(address, n)
	if why != NoReason {
		return 0, false, h.raise(cause, address, why)
	}
	allows := need(l.pte >> 1)
	if allows&toRun != 0 && h.CSRs[riscv.Mstatus]&riscv.StatusMXR != 0 {
		allows |= toRead
	}
	forUser := l.pte&riscv.PTEUser != 0
	if (allows&n == 0 || r != supervisorAndUser && forUser != (r == rights(User))) && !h.suffers(SkippedPermission) {
		return 0, false, h.raise(n.pageFault(), address, PageForbids)
	}

	marked := l.pte | riscv.PTEAccessed
	if n == toWrite {
		marked |= riscv.PTEDirty
	}
	if marked != l.pte {
		if h.config.AccessedTraps {
			return 0, false, h.raise(n.pageFault(), address, AccessedClear)
		}
		if _, why := h.protect(l.at, 1<<l.logSize, toWrite, Supervisor); why != NoReason {
			return 0, false, h.raise(n.accessFault(), address, why)
		}
		if h.OnMark != nil {
			h.OnMark(l.at)
		}
		h.memory.Write(l.at, []byte{byte(marked)})
	}
	h.mapped.add(address, l.within, n)
	for _, at := range l.path[:l.depth] {
		entry, page := (*[8]byte)(h.memory.Bytes(at&^7, 8)), manyPages
		if at == l.at && l.within < PageSize {
			page = address &^ l.within
		}
		h.mapped.relyOn(reading{entry, *entry, page})
	}
	return l.physical, allows&toWrite != 0 && marked&riscv.PTEDirty != 0, true
}

// Translate returns where an address leads in the present mode, as a debugger
// sees it: with no check of permissions and no effect.
func (h *Hart) Translate(address uint64) (physical uint64, ok bool) {
	return h.look(address, rights(h.Priv))
}

// TranslateData is Translate for a load or a store, which mstatus.MPRV may give another mode.
func (h *Hart) TranslateData(address uint64) (physical uint64, ok bool) {
	return h.look(address, h.data)
}

func (h *Hart) look(address uint64, r rights) (physical uint64, ok bool) {
	if !h.pages(r) {
		return address, true
	}
	l, _, why := h.walk(address, toRead)
	return l.physical, why == NoReason
}

// Entries returns where the page-table entries for an address lie, from the root on.
func (h *Hart) Entries(address uint64) []uint64 {
	l, _, _ := h.walk(address, toRead)
	return l.path[:l.depth]
}
