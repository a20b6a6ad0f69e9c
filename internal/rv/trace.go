package rv

import (
	"slices"
	"unsafe"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// An Effect is what an instruction did that Trace ran.
type Effect struct {
	PC uint64
	// Value is that of Dest, as in State.Regs, or of the register that was stored.
	Value uint64
	// Of a store, which is aligned: where it went, and the doubleword around that before it.
	Physical, Before uint64
	Dest             uint8 // 0 for none
	Size             uint8 // of the store; 0 for none
}

// The most instructions that Trace runs, and the fewest at which it may stop with no need of Step.
const (
	LongestTrace  = 256
	CompleteTrace = LongestTrace - longestRun
)

// Trace runs instructions that change only the pc and a register or the memory,
// several times as fast as Step. It stops before one that needs Step, and after
// one that changes fcsr. It takes no interrupt, and needs Config.Traced.
// The effects are valid until the hart next runs.
func (h *Hart) Trace() []Effect {
	before := h.Steps
	h.limit, h.quick.fcsr = before+LongestTrace, h.CSRs[riscv.Fcsr]
	h.interpret()
	return h.quick.effects[:h.Steps-before]
}

// note adds an operation that notes an instruction's effect to its own.
// One that comes first may be in vain: Step may have to run the instruction.
func (d *decoded) note(in *ir.Instr) {
	last := len(d.ops) - 1
	note := d.ops[last]
	switch kind := note.opcode; {
	case kind >= opStore8 && kind <= opStore64:
		note.opcode, note.dst = opNoteStore, 1<<(kind-opStore8)
	case kind >= opJump && kind <= opNotBelow:
		note.opcode, note.dst = opNoteJump, in.Dest
	case in.Floats:
		note.opcode, note.dst, last = opNoteFloat, in.Dest, last+1
	default:
		note.opcode, note.dst, last = opNote, in.Dest, last+1
	}
	d.ops = slices.Insert(d.ops, last, note)
}

// effect starts that of the present instruction.
func (q *quickState) effect(op *quickOp, dest uint8, value uint64) *Effect {
	e := &q.effects[uint8(LongestTrace-q.budget-int64(op.left))]
	e.PC, e.Value, e.Dest, e.Size = q.base+uint64(op.offset), value, dest, 0
	return e
}

// noteStore returns false unless the store is aligned, and the TLB holds it.
func (h *Hart) noteStore(op *quickOp, address uint64) bool {
	address &= h.mask
	entry := h.quick.stores.At(address)
	if !entry.Holds(address, 0) || address&uint64(op.dst-1) != 0 {
		return false
	}
	e := h.quick.effect(op, 0, h.Regs[op.b])
	e.Size, e.Physical, e.Before = op.dst, address+entry.ToPhysical, *(*uint64)(unsafe.Add(nil, address&^7+entry.ToHost))
	return true
}
