package racy

import (
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// The fences that make a plain load acquire, and a plain store release.
const (
	acquireFence = trace.ReadRead | trace.ReadWrite
	releaseFence = trace.ReadWrite | trace.WriteWrite
)

var riscvFences = fenceList{
	{trace.ReadRead, "fence r,r"}, {trace.ReadWrite, "fence r,w"}, {trace.WriteRead, "fence w,r"}, {trace.WriteWrite, "fence w,w"},
	{acquireFence, "fence r,rw"}, {trace.WriteRead | trace.WriteWrite, "fence w,rw"},
	{trace.ReadRead | trace.WriteRead, "fence rw,r"}, {releaseFence, "fence rw,w"},
	{trace.FenceTSO, "fence.tso"}, {trace.Full, "fence rw,rw"},
}

// riscvForms are all in RV32IMA, and mean the same in RV64.
type riscvForms struct {
	// The first of each pair is plain, and the second acquires or releases.
	reserve, conditional [2]*isa.Form
	swap                 [4]*isa.Form

	load, store, constant, upper, xor, add, addConstant, branch *isa.Form
}

var riscvMachine = sync.OnceValue(func() *machine {
	form := func(text string) *isa.Form { return parse(litmus.RISCV, text).Form }
	f := &riscvForms{
		reserve:     [2]*isa.Form{form("lr.w x5,0(x6)"), form("lr.w.aq x5,0(x6)")},
		conditional: [2]*isa.Form{form("sc.w x5,x7,0(x6)"), form("sc.w.rl x5,x7,0(x6)")},
		load:        form("lw x5,0(x6)"), store: form("sw x5,0(x6)"), constant: form("li x5,1"), upper: form("lui x5,1"),
		xor: form("xor x5,x6,x6"), add: form("add x5,x5,x6"), addConstant: form("addi x5,x5,1"), branch: form("bne x5,x0,L0"),
	}
	for i, suffix := range []string{"", ".aq", ".rl", ".aq.rl"} {
		f.swap[i] = form("amoswap.w" + suffix + " x5,x7,(x6)")
	}
	m := newMachine(litmus.RISCV, "nop", riscvFences)
	m.registers, m.access = riscv.Set{}.Registers().Free[:23], f.access
	return m
})

func (f *riscvForms) access(w *writer, op Op) {
	if op.Dependency == ByControl || op.Dependency == ByISB {
		w.branch(f.branch, riscv.X(w.last), riscv.X(riscv.Zero))
	}
	if op.Writes() {
		f.value(w, op)
	}
	data, at, acquires, releases := riscv.X(w.data), f.address(w, op), op.ordering()&1, op.ordering()>>1
	switch op.Kind {
	case Load:
		if w.emit(f.load, riscv.X(w.result()), at); acquires != 0 {
			w.put(w.fences[acquireFence])
		}
	case Store:
		if releases != 0 {
			w.put(w.fences[releaseFence])
		}
		w.emit(f.store, data, at)
	case Swap:
		w.emit(f.swap[op.ordering()], riscv.X(w.result()), data, at)
	default:
		w.emit(f.reserve[acquires], riscv.X(w.result()), at)
		w.emit(f.conditional[releases], riscv.X(w.status()), data, at)
	}
}

// value puts what an operation writes in its register.
func (f *riscvForms) value(w *writer, op Op) {
	data, index, last, value := riscv.X(w.data), riscv.X(w.index), riscv.X(w.last), w.value()
	upper := (value + 1<<11) >> 12 // li would add the rest with addiw, which RV32 lacks
	switch {
	case op.Dependency != ByData && upper == 0:
		w.emit(f.constant, data, isa.Imm(value))
		return
	case op.Dependency != ByData:
		w.emit(f.upper, data, isa.Imm(upper))
	case upper == 0:
		w.emit(f.xor, data, last, last)
	default:
		w.emit(f.xor, data, last, last)
		w.emit(f.upper, index, isa.Imm(upper))
		w.emit(f.add, data, data, index)
	}
	w.emit(f.addConstant, data, data, isa.Imm(value-upper<<12))
}

// address returns an operation's memory operand. An atomic can have no offset.
func (f *riscvForms) address(w *writer, op Op) isa.Operand {
	to, index := w.place(op.Address), riscv.X(w.index)
	base := w.base(to.variable)
	if op.Dependency == ByAddress {
		zero := riscv.X(w.last)
		if !w.isZero {
			w.emit(f.xor, index, zero, zero)
			zero = index
		}
		w.emit(f.add, index, riscv.X(base), zero)
		base = w.index
	}
	if op.Kind <= Store || to.offset == 0 {
		return isa.At(base, to.offset)
	}
	w.emit(f.addConstant, index, riscv.X(base), isa.Imm(to.offset))
	return isa.At(w.index, 0)
}
