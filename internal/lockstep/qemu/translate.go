package qemu

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A translator makes records of the states and the traps that QEMU logs.
//
// A dump says that an instruction is about to run. But QEMU may give it up, to
// take an interrupt, to look at a timer or to redo it as I/O, and log it again.
// So an instruction has run only if something has changed, or if it is a jump to itself.
type translator struct {
	state
	hart   *rv.Hart // the shadow, which is at from while the queue is empty
	instrs *ir.Cache
	shows  lockstep.Fields
	logged []riscv.CSR

	from     uint64 // the pc of the last state
	began    bool   // that was a dump
	traps    []lockstep.Record
	foretold bool // the next record has been given already

	queue []lockstep.Record
	given int
}

func (t *translator) begin(h *rv.Hart, traits lockstep.Traits) {
	t.hart, t.instrs, t.shows, t.logged = h, ir.NewCache(h.Config().ISA), traits.Shows, traits.CSRs
	t.pc, t.from = h.PC, h.PC
	for n := range uint8(len(t.regs)) {
		t.regs[n] = h.Reg(n)
	}
	for _, n := range t.logged {
		t.csrs[n], _ = h.CSR(n)
	}
}

// take is for a state that the stub has given.
func (t *translator) take(r *lockstep.Record) {
	t.pc = r.Next
	for _, reg := range r.Regs {
		if reg.Number < riscv.F0 || t.hart.Config().ISA.Has(riscv.D) {
			t.setReg(reg.Number, reg.Value)
		} else if uint32(reg.Value) != uint32(t.regs[reg.Number]) { // a dump shows singles boxed, and the stub does not
			t.setReg(reg.Number, reg.Value|riscv.Box)
		}
	}
	for _, c := range r.CSRs {
		t.setCSR(c.Number, c.Value)
	}
}

func (t *translator) trap(r lockstep.Record) {
	const longestChain = 8
	if t.traps = append(t.traps, r); len(t.traps) == longestChain { // no handler runs, so no dump will come
		t.lose()
	}
}

// add returns a new record in the queue.
func (t *translator) add(pc uint64) *lockstep.Record {
	if len(t.queue) == cap(t.queue) {
		t.queue = append(t.queue, lockstep.Record{})
	} else {
		t.queue = t.queue[:len(t.queue)+1]
	}
	r := &t.queue[len(t.queue)-1]
	r.Reset()
	r.PC = pc
	return r
}

// queueSteps adds the steps since the last state, each with its Next but the last.
func (t *translator) queueSteps(moved bool) []lockstep.Record {
	first := len(t.queue)
	if len(t.traps) > 0 {
		moved = t.traps[0].PC != t.from
	}
	if t.began && (moved || (len(t.traps) == 0 || t.traps[0].Cause.IsInterrupt()) && t.spins()) {
		t.add(t.from).Shows = lockstep.Traps
	}
	for _, trap := range t.traps {
		if len(t.queue) > first {
			before := &t.queue[len(t.queue)-1]
			before.Shows, before.Next = before.Shows|lockstep.NextPC, trap.PC
		}
		r := t.add(trap.PC)
		r.Shows, r.Trapped, r.Cause, r.TrapValue = trap.Shows, true, trap.Cause, trap.TrapValue
	}
	if t.traps = t.traps[:0]; t.foretold && len(t.queue) > first && !t.queue[first].Cause.IsInterrupt() {
		t.foretold, t.given, first = false, t.given+1, first+1
	}
	return t.queue[first:]
}

// arrive comes after a new state.
func (t *translator) arrive(dumped bool) {
	if steps := t.queueSteps(t.moved || t.pc != t.from); len(steps) > 0 {
		// Only an instruction writes registers, and a trap after it leaves them alone.
		first, last := &steps[0], &steps[len(steps)-1]
		first.Shows |= t.shows & (lockstep.Registers | lockstep.Floats)
		last.Shows, last.Next = last.Shows|lockstep.NextPC|lockstep.CSRs, t.pc
		first.Regs, t.changes.Regs = t.changes.Regs, first.Regs
		last.CSRs, t.changes.CSRs = t.changes.CSRs, last.CSRs
	}
	t.from, t.began, t.moved = t.pc, dumped, false
}

// lose is for when the next state will never be known.
func (t *translator) lose() {
	t.queueSteps(true)
	t.began = false
}

// foretell gives the record of the store to the finisher at which QEMU has
// stopped, so that a run can end there. It shows nothing, as QEMU could not either.
func (t *translator) foretell() {
	if len(t.queue) == 0 {
		t.add(t.pc)
		t.foretold = true
	}
}

// spins reports whether the shadow's next instruction leads to itself.
func (t *translator) spins() bool {
	h := t.hart
	for _, op := range t.instrs.Get(lockstep.Peek(h)).Ops {
		switch a := h.Regs[op.A]; op.Kind {
		case ir.Jump:
			return op.Imm == 0
		case ir.Branch:
			return op.Imm == 0 && (op.Eval(a, h.Regs[op.B]) != 0) == op.Want
		case ir.JumpTo:
			return (a+uint64(op.Imm))&^1<<(64-h.Config().ISA.XLEN) == h.PC<<(64-h.Config().ISA.XLEN)
		}
	}
	return false
}
