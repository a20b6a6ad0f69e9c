package lockstep

import (
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// This file has the rules by which only a value may differ. Each function
// reports whether the core's value is legal, and if so gives it to the hart.

// Fields of CSRs.
const (
	softwareIP = 1 << 1 // the one bit of mip that no device drives
	timerIP    = 1 << 5
)

// adoptResult takes what the core has written to the step's destination.
func (s *shadow) adoptResult(value uint64) bool {
	c, rule := &s.commit, DeviceLoad
	switch {
	case c.CSR.Reads:
		var free uint64
		if free, rule = s.free(c.CSR.Number); (value^s.hart.Reg(c.Dest))&^free != 0 {
			return false
		}
	case c.Load.Size == 0 || !s.couldLoad(value):
		return false
	case !s.beyondRAM(&c.Load):
		if rule = DeviceMemory; !s.dma.covers(c.Load.Physical, (value^c.Load.Value)&arith.LowBytes(c.Load.Size)) {
			return false
		}
		fallthrough
	default:
		c.Load.Value = value & arith.LowBytes(c.Load.Size)
	}
	s.setResult(value)
	s.used.add(rule)
	return true
}

// beyondRAM reports whether an access went to what each core has its own of: a device or a ROM.
func (s *shadow) beyondRAM(a *rv.Access) bool {
	return a.Size != 0 && !s.board.Map.RAM.Contains(a.Physical, 1)
}

// couldLoad reports whether a value is extended as the step's load should extend it.
func (s *shadow) couldLoad(value uint64) bool {
	c := &s.commit
	op := *s.op(c.Word, ir.Load)
	if op.Use != ir.Plain || s.config.ISA.XLEN == 32 && c.Load.Size == 4 && c.Dest < riscv.F0 {
		op.Fill = ir.Sign
	}
	return (op.Extend(value&arith.LowBytes(c.Load.Size))^value)&s.masks[c.Dest/riscv.F0] == 0
}

// free returns the bits of a CSR that may have any value, and why.
func (s *shadow) free(n riscv.CSR) (uint64, Rule) {
	switch {
	case n.IsCounter():
		return allBits, Counter
	case n == riscv.Misa, n >= riscv.Mvendorid && n <= riscv.Mconfigptr:
		return allBits, Identity
	case n >= riscv.Tselect && n <= riscv.Tinfo, n >= riscv.Mhpmevent3 && n < riscv.Mscratch:
		return allBits, OtherCSR // triggers and events, which concord lacks
	case n == riscv.Mip, n == riscv.Sip:
		// Once stimecmp has stopped driving the bit, it may hold either value.
		if s.config.ISA.Has(riscv.Sstc) || s.profile.Free[riscv.Mip]&timerIP != 0 {
			return allBits &^ softwareIP, PendingBits
		}
		return allBits &^ (softwareIP | timerIP), PendingBits
	case n == riscv.Mstatus, n == riscv.Sstatus:
		return s.profile.Free[n] | s.profile.Free[riscv.Mstatus] | s.unsettled[n] | s.idleStatus(), FreeBits
	case n == riscv.Satp && s.config.Paging == 0: // only its mode need be zero
		return map[int]uint64{32: 1<<31 - 1, 64: 1<<60 - 1}[s.config.ISA.XLEN], FreeBits
	case n == riscv.Medeleg && s.config.Paging == 0:
		return s.profile.Free[n] | 1<<rv.FetchPageFault | 1<<rv.LoadPageFault | 1<<rv.StorePageFault, FreeBits
	case n == riscv.Sie:
		return s.profile.Free[n] | s.profile.Free[riscv.Mie], FreeBits
	}
	return s.profile.Free[n] | s.unsettled[n], FreeBits
}

// idleStatus returns the bits of mstatus that control a unit which the core lacks, and so may be fixed at zero.
func (s *shadow) idleStatus() (bits uint64) {
	if !s.config.ISA.Has(riscv.F) {
		bits = riscv.StatusFS | 1<<(s.config.ISA.XLEN-1)
	}
	if s.config.Paging == 0 && s.config.Has(rv.Supervisor) {
		bits |= riscv.StatusMXR | riscv.StatusTVM
	}
	return bits
}

// adoptCSR takes the value that the core shows in a CSR.
func (s *shadow) adoptCSR(n riscv.CSR, own, core uint64) bool {
	free, rule := s.free(n)
	switch wrong := (own ^ core) &^ free; {
	case n == riscv.Mtval || n == riscv.Stval:
		if s.commit.Trapped && n == s.trapCSR(riscv.Stval) && s.adoptTrapValue(core) {
			return true
		}
	case (n == riscv.Mstatus || n == riscv.Sstatus) && wrong != 0:
		return s.adoptFS(own&^free, core&^free)
	}
	if (own^core)&^free != 0 {
		return false
	}
	if rule == FreeBits { // the others change by themselves, and matter only when they are read
		s.setCSR(n, core)
		if c := &s.commit; c.CSR.Writes && (c.CSR.Number == n || c.CSR.Number == n-0x200) { // counted once, not at each later look
			s.used.add(rule)
		}
	}
	return true
}

// adoptISA turns extensions off and on again, as the core has done at a write to misa.
func (s *shadow) adoptISA(misa uint64) {
	s.config.ISA = s.isa
	for _, e := range s.isa.Extensions() {
		if len(e) == 1 && misa>>(e[0]-'A')&1 == 0 {
			s.config.ISA = s.config.ISA.Without(e)
		}
	}
	s.hart.Reconfigure(s.config)
}

// trapCSR returns the twin of an S-mode CSR in the mode that has just taken a trap.
func (s *shadow) trapCSR(supervisors riscv.CSR) riscv.CSR {
	return supervisors + riscv.CSR(s.commit.NextPriv-rv.Supervisor)<<8
}

// adoptTrapValue allows zero, and for a misaligned access the address of any of its
// bytes, or of the aligned access with which a core may begin it.
func (s *shadow) adoptTrapValue(value uint64) bool {
	c := &s.commit
	if address, size := s.access(c.Word); value != 0 && !(isAccess(c.Trap.Cause) && address%size != 0 && (value-address < size || value == address&^(size-1))) {
		return false
	}
	c.Trap.Value = value
	s.setCSR(s.trapCSR(riscv.Stval), value)
	s.used.add(TrapValue)
	return true
}

func isAccess(c rv.Cause) bool {
	return c >= rv.MisalignedLoad && c <= rv.StoreFault || c == rv.LoadPageFault || c == rv.StorePageFault
}

// access returns what an instruction of the present step loads or stores. With none, it is 1 byte at 0.
func (s *shadow) access(word uint32) (address, size uint64) {
	op := s.op(word, ir.Load, ir.Store, ir.Claim)
	if op == nil {
		return 0, 1
	}
	return (s.before.Regs[op.A] + uint64(op.Imm)) & s.masks[0], 1 << op.LogSize
}

// adoptFS allows Dirty at any time that the unit is on, and its absence while no FP state has changed.
func (s *shadow) adoptFS(own, core uint64) bool {
	summary := uint64(1) << (s.config.ISA.XLEN - 1)
	dirty, rule := core&riscv.StatusFS == riscv.StatusFS, DirtyFS
	if (own^core)&^(riscv.StatusFS|summary) != 0 || own&riscv.StatusFS == 0 || dirty != (core&summary != 0) {
		return false
	}
	if !dirty {
		c, h := &s.commit, s.hart
		flagged := h.CSRs[riscv.Fcsr] != s.before.CSRs[riscv.Fcsr]
		if core&riscv.StatusFS != s.before.CSRs[riscv.Mstatus]&riscv.StatusFS || c.CSR.Number == riscv.Mstatus || c.CSR.Number == riscv.Sstatus ||
			c.Dest >= riscv.F0 && h.Regs[c.Dest] != s.before.Regs[c.Dest] || flagged && !s.has(LazyFS) {
			return false
		}
		if flagged {
			rule = KnownQuirk
		}
	}
	s.setCSR(riscv.Mstatus, s.hart.CSRs[riscv.Mstatus]&^riscv.StatusFS|core&riscv.StatusFS)
	s.used.add(rule)
	return true
}

func (s *shadow) has(q Quirk) bool { return slices.Contains(s.profile.Quirks, q) }

// marks holds the bytes that a device has written, by their page. The core's
// own device may write them sooner or later, so they are in doubt until the
// core is seen to agree.
type marks map[uint64]*[rv.PageSize]bool

func (m *marks) mark(address uint64, data []byte) {
	if *m == nil {
		*m = marks{}
	}
	for at := address; at-address < uint64(len(data)); at++ {
		if (*m)[at/rv.PageSize] == nil {
			(*m)[at/rv.PageSize] = new([rv.PageSize]bool)
		}
		(*m)[at/rv.PageSize][at%rv.PageSize] = true
	}
}

func (m marks) has(address uint64) bool {
	page := m[address/rv.PageSize]
	return page != nil && page[address%rv.PageSize]
}

// covers reports whether each byte of a value that is not zero is marked.
func (m marks) covers(address, value uint64) bool {
	for ; value != 0; address, value = address+1, value>>8 {
		if uint8(value) != 0 && !m.has(address) {
			return false
		}
	}
	return true
}

func (m marks) clear(a *rv.Access) {
	if page := m[a.Physical/rv.PageSize]; page != nil {
		at := a.Physical % rv.PageSize
		clear(page[at:min(at+uint64(a.Size), rv.PageSize)])
	}
}
