package racy

import (
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var armFences = fenceList{{trace.DMBST, "DMB ST"}, {trace.DMBLD, "DMB LD"}, {trace.WriteRead | trace.WriteWrite, "DSB ST"}, {trace.Full, "DMB SY"}}

type armForms struct {
	// The first of each pair is plain, and the second acquires or releases.
	load, store, loadExclusive, storeExclusive [2]*isa.Form
	swap                                       [4]*isa.Form

	loadPC, loadIndexed, storeIndexed, flush *isa.Form
	constant, xor, add, addConstant          *isa.Form
	addIndex, addOffset, branch, isb         *isa.Form
}

var armMachine = sync.OnceValue(func() *machine {
	form := func(text string) *isa.Form { return parse(litmus.AArch64, text).Form }
	pair := func(plain, ordered, operands string) [2]*isa.Form {
		return [2]*isa.Form{form(plain + operands), form(ordered + operands)}
	}
	f := &armForms{
		load: pair("LDR", "LDAR", " W0,[X1]"), store: pair("STR", "STLR", " W0,[X1]"),
		loadExclusive: pair("LDXR", "LDAXR", " W0,[X1]"), storeExclusive: pair("STXR", "STLXR", " W2,W0,[X1]"),
		loadPC: form("LDAPR W0,[X1]"), loadIndexed: form("LDR W0,[X1,W2,SXTW]"), storeIndexed: form("STR W0,[X1,W2,SXTW]"),
		flush: form("DC CIVAC,X1"), constant: form("MOV W0,#1"), xor: form("EOR W0,W1,W1"),
		add: form("ADD W0,W0,W1"), addConstant: form("ADD W0,W0,#1"), addIndex: form("ADD X0,X1,W2,SXTW"), addOffset: form("ADD X0,X1,#4"),
		branch: form("CBNZ W0,L0"), isb: form("ISB"),
	}
	for i, suffix := range []string{"", "A", "L", "AL"} {
		f.swap[i] = form("SWP" + suffix + " W0,W2,[X1]")
	}
	m := newMachine(litmus.AArch64, "NOP", armFences)
	m.registers, m.access = arm64.Set{}.Registers().Free[:24], f.access
	return m
})

func (f *armForms) access(w *writer, op Op) {
	if op.Dependency == ByControl || op.Dependency == ByISB {
		if w.branch(f.branch, isa.R(w.last, 4)); op.Dependency == ByISB {
			w.emit(f.isb)
		}
	}
	if op.Writes() {
		f.value(w, op)
	}
	data, acquires, releases := isa.R(w.data, 4), op.ordering()&1, op.ordering()>>1
	at := f.address(w, op, op.Kind == Load && acquires == 0 || op.Kind == Store && releases == 0)
	switch {
	case op.Kind == Flush:
		w.emit(f.flush, isa.Word("CIVAC"), arm64.X(at.Reg.Num))
	case op.Kind == Load && at.Index.Valid():
		w.emit(f.loadIndexed, isa.R(w.result(), 4), at)
	case op.Kind == Load && op.Flags&(trace.Acquire|trace.AcquirePC) == trace.AcquirePC && !w.baseline:
		w.emit(f.loadPC, isa.R(w.result(), 4), at)
	case op.Kind == Load:
		w.emit(f.load[acquires], isa.R(w.result(), 4), at)
	case op.Kind == Store && at.Index.Valid():
		w.emit(f.storeIndexed, data, at)
	case op.Kind == Store:
		w.emit(f.store[releases], data, at)
	case op.Kind == Swap && !w.baseline:
		w.emit(f.swap[op.ordering()], data, isa.R(w.result(), 4), at)
	default:
		w.emit(f.loadExclusive[acquires], isa.R(w.result(), 4), at)
		w.emit(f.storeExclusive[releases], isa.R(w.status(), 4), data, at)
	}
}

// value puts what an operation writes in its register.
func (f *armForms) value(w *writer, op Op) {
	data, index, last, value := isa.R(w.data, 4), isa.R(w.index, 4), isa.R(w.last, 4), isa.Imm(w.value())
	if op.Dependency != ByData {
		w.emit(f.constant, data, value)
	} else if w.emit(f.xor, data, last, last); value.Value < 1<<12 {
		w.emit(f.addConstant, data, data, value)
	} else {
		w.emit(f.constant, index, value)
		w.emit(f.add, data, data, index)
	}
}

// address returns an operation's memory operand. Only a plain access can have
// an offset or an index.
func (f *armForms) address(w *writer, op Op, isPlain bool) isa.Operand {
	to := w.place(op.Address)
	at := isa.At(w.base(to.variable), 0)
	if op.Dependency == ByAddress {
		index := isa.R(w.last, 4)
		if !w.isZero {
			w.emit(f.xor, isa.R(w.index, 4), index, index)
			index.Reg.Num = w.index
		}
		if isPlain && to.offset == 0 {
			at.Index, at.Mod = index.Reg, isa.SXTW
			return at
		}
		index.Mod = isa.SXTW
		w.emit(f.addIndex, arm64.X(w.index), arm64.X(at.Reg.Num), index)
		at.Reg.Num = w.index
	}
	if isPlain || to.offset == 0 {
		at.Value = to.offset
		return at
	}
	w.emit(f.addOffset, arm64.X(w.index), arm64.X(at.Reg.Num), isa.Imm(to.offset))
	return isa.At(w.index, 0)
}
