package lockstep

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A place is one value that is compared: a field, and which register, CSR,
// address or part of a store. The field of the step's own pc is 0.
type place struct {
	field Fields
	index uint64
}

// The parts of an access.
const (
	accessAddress = iota
	accessSize
	accessData
	accessMade
)

func (p place) String() string {
	switch p.field {
	case 0, NextPC:
		return "pc"
	case Registers, Floats:
		return riscv.RegisterNames[p.index]
	case CSRs:
		return riscv.CSR(p.index).String()
	case Loads:
		return "load" + [...]string{accessAddress: " address", accessMade: ""}[p.index]
	case Stores:
		return "store" + [...]string{" address", " size", " data", ""}[p.index]
	case Memory:
		return fmt.Sprintf("memory[%#x]", p.index)
	}
	return map[Fields]string{Instruction: "instruction", Mode: "mode", NextMode: "mode", Traps: "trap", Causes: "cause", TrapValues: "tval"}[p.field]
}

func regPlace(n uint8) place {
	if n >= riscv.F0 {
		return place{Floats, uint64(n)}
	}
	return place{Registers, uint64(n)}
}

// A diff is a place where a core and its shadow disagree.
type diff struct {
	place
	core, own uint64
}

func (s *shadow) differ(p place, core, own uint64) {
	if core != own {
		s.diffs = append(s.diffs, diff{p, core, own})
	}
}

// compare holds the hart's step against a record. Where only a value is free to differ, the hart adopts it.
func (s *shadow) compare(r *Record) {
	c, xlen := &s.commit, s.config.ISA.XLEN
	s.diffs, s.used = s.diffs[:0], 0
	if s.differ(place{}, r.PC, c.PC); c.Stop == rv.Halted {
		return // it is no instruction of the ISA, so each core has its own way with it
	}
	if c.CSR.Writes {
		s.unsettle()
	}
	if r.Shows.Has(NextPC) && r.Next != c.Next && !(r.Gaps && s.isHandler(r.Next)) {
		s.differ(place{field: NextPC}, r.Next, c.Next)
	}
	if r.Shows.Has(Instruction) && r.Word != c.Word && (c.Word != 0 || !c.Trapped || c.Trap.Cause == rv.IllegalInstruction) {
		s.differ(place{field: Instruction}, uint64(r.Word), uint64(c.Word))
	}
	if r.Shows.Has(Mode) {
		s.differ(place{field: Mode}, uint64(r.Priv), uint64(c.Priv))
	}
	if r.Shows.Has(Traps) {
		s.differ(place{field: Traps}, arith.Bit[uint64](r.Trapped), arith.Bit[uint64](c.Trapped))
	}
	if r.Trapped && c.Trapped {
		if r.Shows.Has(Causes) {
			s.differ(place{field: Causes}, r.Cause.Encode(xlen), c.Trap.Cause.Encode(xlen))
		}
		if r.Shows.Has(TrapValues) && r.TrapValue != c.Trap.Value && !s.adoptTrapValue(r.TrapValue) {
			s.differ(place{field: TrapValues}, r.TrapValue, c.Trap.Value)
		}
	}
	if dest := c.Dest % 64; dest != 0 {
		if own := s.hart.Reg(dest); !r.Shows.Has(regPlace(dest).field) {
			s.regs[dest] = own
		} else if own != s.regs[dest] && !s.adoptResult(s.regs[dest]) {
			s.compareReg(dest)
		}
	}
	if (r.Load.Size|r.Store.Size|c.Load.Size|c.Store.Size) != 0 && !r.Trapped && !c.Trapped {
		s.compareAccesses(r)
	}
	s.csrsMoved = s.csrsMoved || c.ChangedCSRs
	s.compareState(r, c.Dest)
}

func (s *shadow) compareAccesses(r *Record) {
	c := &s.commit
	switch {
	case !r.Shows.Has(Loads):
	case r.Load.Size == 0 || c.Load.Size == 0:
		s.differ(place{Loads, accessMade}, arith.Bit[uint64](r.Load.Size != 0), arith.Bit[uint64](c.Load.Size != 0))
	default:
		s.differ(place{Loads, accessAddress}, r.Load.Address, c.Load.Address)
	}
	switch {
	case !r.Shows.Has(Stores):
	case r.Store.Size == 0 || c.Store.Size == 0:
		s.differ(place{Stores, accessMade}, arith.Bit[uint64](r.Store.Size != 0), arith.Bit[uint64](c.Store.Size != 0))
	default:
		s.differ(place{Stores, accessAddress}, r.Store.Address, c.Store.Address)
		s.differ(place{Stores, accessSize}, uint64(r.Store.Size), uint64(c.Store.Size))
		if !c.Load.Device { // what an AMO stores there depends on the device
			s.differ(place{Stores, accessData}, r.Store.Value, c.Store.Value)
		}
		if s.checksStores && len(s.diffs) == 0 {
			s.compareStored(&c.Store)
		}
	}
}

// compareStored checks that the hart's own store has reached its memory.
func (s *shadow) compareStored(a *rv.Access) {
	var own [8]byte
	if copy(own[:], s.hart.Memory().Bytes(a.Physical, min(uint64(a.Size), rv.PageSize-a.Physical%rv.PageSize))) == int(a.Size) && !s.dmaInStep {
		s.differ(place{Memory, a.Physical}, a.Value, binary.LittleEndian.Uint64(own[:]))
	}
}

// compareState compares the registers but one, the mode and the CSRs after a step.
func (s *shadow) compareState(r *Record, but uint8) {
	for _, reg := range r.Regs {
		if reg.Number != but || but == 0 {
			s.compareReg(reg.Number % 64)
		}
	}
	if r.Shows.Has(NextMode) && (!r.Gaps || r.Next == s.hart.PC) {
		s.differ(place{field: NextMode}, uint64(r.NextPriv), uint64(s.hart.Priv))
	}
	for _, c := range r.CSRs {
		s.compareCSR(c.Number % riscv.CSRs)
	}
	if s.csrsMoved && r.Shows.Has(CSRs) {
		for _, n := range s.traits.CSRs {
			s.compareCSR(n)
		}
		s.csrsMoved = len(s.diffs) > 0
	}
}

func (s *shadow) compareReg(n uint8) {
	mask := s.masks[n/riscv.F0]
	s.differ(regPlace(n), s.regs[n]&mask, s.hart.Reg(n)&mask)
}

func (s *shadow) compareCSR(n riscv.CSR) {
	p := place{CSRs, uint64(n)}
	if use := &s.commit.CSR; n == riscv.Misa && use.Writes && use.Number == n {
		s.adoptISA(s.csrs[n])
	}
	if own, ok := s.hart.CSR(n); ok && own != s.csrs[n] && !s.adoptCSR(n, own, s.csrs[n]) && s.find(p) == nil {
		s.differ(p, s.csrs[n], own)
	}
}

func (s *shadow) find(p place) *diff {
	if i := slices.IndexFunc(s.diffs, func(d diff) bool { return d.place == p }); i >= 0 {
		return &s.diffs[i]
	}
	return nil
}

// isHandler reports whether a trap can lead to an address.
func (s *shadow) isHandler(address uint64) bool {
	const vectors = 16
	for _, n := range [...]riscv.CSR{riscv.Mtvec, riscv.Stvec} {
		vector := s.hart.CSRs[n]
		if offset := address - vector&^3; offset == 0 || vector&1 != 0 && offset%4 == 0 && offset < 4*vectors {
			return true
		}
	}
	return false
}
