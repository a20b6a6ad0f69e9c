package jit

import (
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// A Source yields instructions, each with its offset in the page, until the
// page ends. A nil instruction is one for Step, and is the last.
type Source = iter.Seq2[int, *ir.Instr]

// LongestRun is the most instructions that are translated at once.
const LongestRun = 200

// A Unit is a run of instructions that is being translated. It goes on past
// branches and calls. Each of those ends a block, and each block pays for
// itself, so that any code may jump to it.
type Unit struct {
	Mode Mode
	PC   uint64 // of the instruction in hand

	engine  *Engine
	page    *Page
	number  uint64 // of the virtual page
	instrs  []*ir.Instr
	unspent int  // the instructions of the block, from that in hand on
	step    Exit // of the instruction in hand, once it has one
}

// IsCall reports whether a jump is one that a return is expected to follow.
func IsCall(op *ir.Op) bool { return op.Dst == riscv.RA }

// IsReturn reports whether an indirect jump is one that is expected to follow a call.
func IsReturn(op *ir.Op) bool { return op.A == riscv.RA && op.Imm == 0 && op.Dst == ir.Discard }

func endsBlock(in *ir.Instr) bool {
	return in.Jumps || len(in.Ops) > 0 && in.Ops[len(in.Ops)-1].Kind == ir.Branch
}

func (e *Engine) translate(p *Page, mode Mode, pc uint64, source Source) Code {
	if p.entries == nil {
		p.first, p.entries = e.backend.Here(), map[entry]Code{}
	}
	u, start := &e.unit, e.backend.Here()
	*u = Unit{Mode: mode, PC: pc, engine: e, page: p, number: pc / tlb.PageSize, instrs: u.instrs[:0]}
	needsStep, goesOn := u.gather(source)

	p.entries[entry{pc, mode}] = start
	for rest := u.instrs; len(rest) > 0; {
		n := slices.IndexFunc(rest, endsBlock) + 1
		if n == 0 {
			n = len(rest)
		}
		u.block(rest[:n])
		rest = rest[n:]
	}
	if needsStep {
		e.backend.Leave(e.newExit(exit{pc: u.PC, reason: NeedsStep}))
	} else if goesOn {
		e.backend.Goto(u, u.PC)
	}
	return start
}

// gather finds the instructions of the unit, and what comes after them.
func (u *Unit) gather(source Source) (needsStep, goesOn bool) {
	for offset, in := range source {
		if in == nil {
			return true, false
		}
		if len(u.instrs) == LongestRun || u.Known(u.PC&^(tlb.PageSize-1)+uint64(offset)) != 0 {
			break
		}
		if u.instrs = append(u.instrs, in); in.Jumps && !IsCall(&in.Ops[len(in.Ops)-1]) {
			return false, false
		}
	}
	return false, true
}

func (u *Unit) block(instrs []*ir.Instr) {
	e := u.engine
	u.page.entries[entry{u.PC, u.Mode}] = e.backend.Here()
	e.backend.Charge(len(instrs), e.newExit(exit{pc: u.PC, unspent: uint8(len(instrs)), reason: NeedsBudget}))
	for i, in := range instrs {
		u.unspent, u.step = len(instrs)-i, NotCached
		if e.backend.Translate(u, in); u.step != NotCached && !in.Jumps {
			e.exits[u.step].code, e.exits[u.step].length = e.backend.Here(), in.Length
		}
		u.PC += uint64(in.Length)
	}
}

func (e *Engine) newExit(x exit) Exit {
	e.exits = append(e.exits, x)
	return Exit(len(e.exits) - 1)
}

// Step returns the exit that gives up the instruction in hand.
func (u *Unit) Step() Exit {
	if u.step == NotCached {
		u.step = u.engine.newExit(exit{pc: u.PC, unspent: uint8(u.unspent), reason: NeedsStep})
	}
	return u.step
}

// Known returns the code for an address in the unit's own page, or 0.
func (u *Unit) Known(target uint64) Code {
	if !u.inPage(target) {
		return 0
	}
	return u.page.entries[entry{target, u.Mode}]
}

func (u *Unit) inPage(target uint64) bool { return target/tlb.PageSize == u.number }

// MayLink reports whether a jump may lead straight to its target. Where
// another page may be mapped or protected anew, it must go through the jump cache.
func (u *Unit) MayLink(target uint64) bool {
	return u.inPage(target) || !u.Mode.Paged && u.engine.changes < fewChanges
}

// Link returns the exit for a jump at a site that leads to a stub for now.
func (u *Unit) Link(target uint64, site, stub Code) Exit {
	return u.engine.newExit(exit{pc: target, code: site, stub: stub, from: u.page.first, reason: NeedsCode})
}
