// Package rv is a RISC-V hart with its memory: RV32 or RV64, three privilege
// modes, PMP and paging.
//
// [Hart.Step] runs any instruction and records what it did. [Hart.Run] gives
// the common cases to a faster engine, the JIT or else the interpreter, which
// hands an instruction back to Step's code whenever it is out of the ordinary.
// So traps, CSRs, paging and devices are written once.
package rv

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/jit"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// A State is all that a hart holds. A copy of it is a checkpoint: see [Hart.Restore].
type State struct {
	// Regs starts with x0 to x31 and f0 to f31, which callers may change, but
	// for x0. RV32 keeps its integer registers extended with their sign.
	Regs ir.Regs
	// PC may be changed between steps.
	PC   uint64
	Priv Priv
	// Reserved is the address of the reservation plus 1. Callers may clear it.
	Reserved uint64
	// Steps counts the instructions that were begun, and Exceptions those of them that trapped.
	Steps, Exceptions uint64
	// Lines holds the bits of mip that devices drive.
	Lines uint64
	// CSRs is raw storage. Use [Hart.CSR] and [Hart.SetCSR].
	CSRs [riscv.CSRs]uint64
}

// A TrapAt is a trap with the instruction at which it was taken.
type TrapAt struct {
	Trap
	PC             uint64
	Word           uint32
	Steps, Retired uint64 // before it
}

// A Hart runs instructions. It is not for concurrent use.
type Hart struct {
	State
	// Follows stops the hart from taking interrupts unless [Hart.Interrupt] says so.
	Follows bool
	// Screen, if not nil, makes Run stop as at a breakpoint: after an exception, and
	// where it returns true. It is asked before all that the fast engines leave to Step.
	Screen func() bool
	// FirstTrap is the first of the latest traps between which no instruction retired.
	FirstTrap TrapAt
	// OnMark, if not nil, is called before the hart sets A or D in the page-table entry at an address.
	OnMark func(entry uint64)

	config Config
	memory *Memory
	bus    Bus
	instrs *ir.Cache
	rules  [riscv.CSRs]csrRule
	*caches

	mask      uint64 // of an address or a CSR
	alignment uint64 // the bits that must be clear in a jump's target
	data      rights // of loads and stores
	regions   []pmpRegion
	mapped    mappings
	code      codeStore
	jit       *jit.Engine // nil to interpret
	quick     quickState

	commit      *Commit // of the step in progress
	unread      Commit  // where Run keeps it
	limit       uint64  // the Steps at which Run ends
	breakpoints []uint64
}

// caches are large, and take host memory only where they are used.
type caches struct {
	loads, stores, fetches [rightsCount]tlb.Table
	shared                 jit.Shared
}

// New returns a hart in its reset state, with PC at 0.
func New(config Config, memory *Memory, bus Bus) *Hart {
	// Generated code needs the two in one object. The collector need not scan the second.
	both := new(struct {
		Hart
		_ [64 - unsafe.Sizeof(Hart{})%64]byte
		caches
	})
	h := &both.Hart
	h.config, h.memory, h.bus, h.instrs, h.caches = config, memory, bus, ir.NewCache(config.ISA), &both.caches
	h.mask, h.alignment = 1<<config.ISA.XLEN-1, 3
	if config.ISA.Has(riscv.C) {
		h.alignment = 1
	}
	if !config.Interpret && config.Fault.Kind == NoFault {
		h.startJIT()
	}
	memory.hart = h
	h.flushCode()
	h.Reset(0)
	return h
}

// Config returns what the hart was made with.
func (h *Hart) Config() Config { return h.config }

// Memory returns the hart's memory.
func (h *Hart) Memory() *Memory { return h.memory }

// Reset puts the hart in its reset state. Memory stays as it is.
func (h *Hart) Reset(pc uint64) {
	h.State = State{PC: pc, Priv: Machine}
	h.trustPMP()
	h.resetCSRs()
	h.changedPMP()
	h.changedMode()
}

// Restore goes back to a state that this hart, or one like it, was in.
func (h *Hart) Restore(s *State) {
	samePMP := [pmpCSRs]uint64(h.CSRs[riscv.Pmpcfg0:]) == [pmpCSRs]uint64(s.CSRs[riscv.Pmpcfg0:])
	h.State = *s
	if !samePMP {
		h.trustPMP()
		h.changedPMP()
	}
	h.flushPages()
	h.changedMode()
}

// Reg returns a register as software sees it, with zeros above XLEN bits of an integer one.
func (h *Hart) Reg(r uint8) uint64 {
	if r < riscv.F0 {
		return h.Regs[r] & h.mask
	}
	return h.Regs[r]
}

// SetReg is the inverse of Reg. It leaves x0 alone.
func (h *Hart) SetReg(r uint8, v uint64) {
	if r >= riscv.F0 {
		h.Regs[r] = v
	} else if r != 0 {
		h.Regs[r] = h.extend(v)
	}
}

// extend returns XLEN bits as a register holds them.
func (h *Hart) extend(v uint64) uint64 {
	if h.config.ISA.XLEN == 32 {
		return uint64(int32(v))
	}
	return v
}

// SetPriv changes the mode, as a debugger would.
func (h *Hart) SetPriv(p Priv) {
	h.Priv = p
	h.changedMode()
}

// SetBreakpoints replaces the addresses at which Run stops.
func (h *Hart) SetBreakpoints(addresses ...uint64) {
	h.breakpoints = append(h.breakpoints[:0], addresses...)
	h.flushCode()
}

// Yield ends Run after the present instruction.
func (h *Hart) Yield() { h.limit = 0 }
