package vet

import (
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A step is the latest one of a rehearsal, with what the rules need of those before it.
type step struct {
	rv.Commit
	word     *word      // nil if none was fetched
	regs     [64]uint64 // before the step
	replaced uint64     // what the CSR that it names held before it
	status   uint64     // mstatus before the step
	jumped   bool       // it does not follow the one before in memory

	// These are offsets in the image.
	at, own       uint64 // of the step, and of the last one outside the handlers
	handlers, end uint64
	lines         []prog.Line
	starts        []uint32
	size          uint64

	tables    []byte    // as the program has written them, with no A or D bit that the hart has set
	reserved  rv.Access // of an lr that no sc has followed
	trapped   bool      // since the last sfence.vma
	defined   uint64    // a bit for each register that all cores agree on
	written   [riscv.CSRs]bool
	staleCode []uint64 // offsets that were patched since the last fence.i
	staleAll  bool     // translation or protection has changed since the last sfence.vma
	stalePTE  uint64   // the address of the one entry that has, or 0
}

const nowhere = 1<<64 - 1

func (s *step) begin(p *prog.Program, image *prog.Image) {
	*s = step{lines: p.Lines, starts: image.Starts, size: uint64(len(image.Bytes)), defined: 1 << riscv.Zero}
	s.tables = slices.Clone(image.Bytes[min(s.size, p.Target.CodeSize+prog.Tables):])
	s.end = uint64(s.starts[len(p.Lines)])
	s.handlers = s.end
	if first := slices.IndexFunc(p.Lines, func(l prog.Line) bool { return l.Role == prog.Handler && l.Kind != prog.Mark }); first >= 0 {
		s.handlers = uint64(s.starts[first])
	}
}

// ownLine returns the line on whose behalf the step ran.
func (s *step) ownLine() int {
	after, _ := slices.BinarySearch(s.starts, uint32(s.own)+1)
	return max(after-1, 0)
}

func (s *step) fetched() bool {
	c := s.Trap.Cause
	return !s.Trapped || !c.IsInterrupt() && c != rv.FetchFault && c != rv.FetchPageFault
}

// raised reports whether the step took one of some traps.
func (s *step) raised(causes ...rv.Cause) bool {
	return s.Trapped && slices.Contains(causes, s.Trap.Cause)
}

// is reports whether the step's instruction is of one of some classes.
func (s *step) is(classes ...prog.Class) bool {
	return s.word != nil && s.word.row != nil && slices.Contains(classes, s.word.row.Class)
}

// asks reports whether the step's instruction makes a request, which may have trapped.
func (s *step) asks(r riscv.Request) bool { return s.is(prog.Request) && s.word.row.Request == r }

// address returns that of the step's access, if it has one.
func (s *Stage) address() uint64 {
	return (s.regs[s.word.base] + uint64(s.word.offset)) & (1<<s.ISA.XLEN - 1)
}

func (s *Stage) accesses() bool { return s.word != nil && s.word.row != nil && s.word.row.Width > 0 }

func (s *Stage) isMisaligned() bool { return s.accesses() && s.address()%uint64(s.word.row.Width) != 0 }

// isAstray reports whether the step was none of the program's, so that it makes no sense to go on.
func (s *Stage) isAstray() bool {
	switch {
	case s.Stop == rv.Halted, s.Trapped && !s.Traps:
		return true
	case s.Trapped && s.Next == s.PC:
		return true
	case s.word == nil:
		return false
	case s.at == s.handlers && !s.jumped: // it has run into a handler
		return true
	case s.at < s.end && s.jumped:
		_, starts := slices.BinarySearch(s.starts, uint32(s.at))
		return !starts
	}
	return s.at > s.end && (s.at-s.CodeSize-prog.Stubs >= prog.StubPages*prog.PageSize || s.at >= s.size)
}

// isUnsafe reports whether the step depends on more than the program, or may harm it.
func (s *Stage) isUnsafe() bool {
	switch {
	case s.Trapped && s.Trap.Why == rv.NothingThere && !s.meetsHole():
		return true
	case s.staleAll && (s.Priv != rv.Machine || s.accesses() && s.status&riscv.StatusMPRV != 0):
		return true
	case s.stalePTE != 0 && (s.Priv != rv.Machine && s.dependsOn(s.PC) || s.accesses() && s.dependsOn(s.address())):
		return true
	case s.word == nil:
		return false
	case s.word.reads&^s.defined != 0, len(s.staleCode) > 0 && slices.ContainsFunc(s.staleCode, func(at uint64) bool { return at-s.at < 4 }):
		return true
	case s.Load.Size != 0 && (s.Load.Device || s.Load.Physical-s.Base > s.size-uint64(s.Load.Size)):
		return true
	}
	const pastArena = prog.Arena + prog.ArenaPages*prog.PageSize
	return s.Store.Size != 0 && (s.Store.Physical-s.DataAt() > pastArena-uint64(s.Store.Size) || s.size <= s.CodeSize) && !s.patches()
}

// patches reports whether the step is a store that is meant to go outside the arena.
func (s *Stage) patches() bool {
	return s.at == s.own && s.lines[s.ownLine()].Role == prog.Patch && (s.Store.Device || s.Store.Physical-s.Base < s.size)
}

// meetsHole reports whether the access or the walk that has just failed went to the hole.
func (s *Stage) meetsHole() bool {
	in := func(physical uint64) bool { return s.Hole != 0 && physical-s.Hole < prog.HoleSize }
	if !s.pages(s.word == nil) {
		return in(s.Trap.Value)
	}
	return in(s.lastEntry() >> riscv.PTEFrameAt * prog.PageSize)
}

// anyRight tells a leaf from a pointer to a table.
const anyRight = riscv.PTERead | riscv.PTEWrite | riscv.PTERun

// lastEntry returns the low half of the last one that was read in the walk for the step's trap.
func (s *Stage) lastEntry() uint64 {
	entries := s.hart.Entries(s.Trap.Value)
	if len(entries) == 0 {
		return 0
	}
	return uint64(binary.LittleEndian.Uint32(s.hart.Memory().Bytes(entries[len(entries)-1], 4)))
}

// pages reports whether the step's fetch, or else its access, went through page tables.
func (s *Stage) pages(fetch bool) bool {
	mode := s.Priv
	if !fetch && mode == rv.Machine && s.status&riscv.StatusMPRV != 0 {
		mode = rv.Priv(s.status >> 11 & 3)
	}
	return mode != rv.Machine && s.scheme() != 0
}

// scheme returns the width of the virtual addresses that satp selects, or 0.
func (s *Stage) scheme() int {
	satp := s.hart.CSRs[riscv.Satp]
	if s.ISA.XLEN == 32 {
		return 32 * int(satp>>31)
	}
	return [16]int{8: 39, 9: 48, 10: 57}[satp>>60]
}

func (s *Stage) dependsOn(address uint64) bool {
	return s.scheme() != 0 && slices.Contains(s.hart.Entries(address), s.stalePTE)
}

// remember notes what the step has changed.
func (s *Stage) remember() {
	if s.Trapped {
		s.trapped = true
		for c := riscv.Sepc; c <= riscv.Stval; c++ {
			s.written[c+riscv.CSR(s.NextPriv-rv.Supervisor)<<8] = true
		}
		return
	}
	if s.Dest != riscv.Zero {
		s.regs[s.Dest] = s.Value
		if s.defined |= 1 << s.Dest; s.CSR.Reads && prog.Volatile(s.CSR.Number) {
			s.defined &^= 1 << s.Dest
		}
	}
	switch offset := s.Store.Physical - s.Base; {
	case s.Store.Size == 0 || s.Store.Device:
	case offset < s.CodeSize:
		s.staleCode = append(s.staleCode, offset)
	case offset >= s.CodeSize+prog.Tables:
		s.staleAll = s.staleAll || s.stalePTE != 0
		s.stalePTE = s.Store.Physical
		if at := offset - s.CodeSize - prog.Tables; at < uint64(len(s.tables)) {
			s.tables[at] = byte(s.Store.Value)
		}
	}
	switch {
	case s.CSR.Writes:
		s.written[s.CSR.Number] = true
		s.staleAll = s.staleAll || s.Has(rv.Supervisor) && prog.ShapesAccesses(s.CSR.Number) && s.Priv == rv.Machine
	case s.is(prog.Reserve, prog.Conditional):
		s.reserved = s.Load
	case s.word.fencesCode:
		s.staleCode = s.staleCode[:0]
	case s.is(prog.Request):
		s.fence()
	}
}

// fence follows an sfence.vma. One that names an address space may leave anything stale.
func (s *Stage) fence() {
	const source1, source2 = 15, 20
	page := uint8(s.Word >> source1 & 31)
	switch {
	case !s.asks(riscv.FenceOnePage) || s.Word>>source2&31 != 0:
	case page == riscv.Zero:
		s.staleAll, s.stalePTE, s.trapped = false, 0, false
	case s.dependsOn(s.regs[page] & (1<<s.ISA.XLEN - 1)):
		s.stalePTE = 0
	}
}
