package racy

import (
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var x86Fences = fenceList{{trace.WriteWrite, "sfence"}, {trace.ReadRead | trace.ReadWrite, "lfence"}, {trace.Full, "mfence"}}

type x86Forms struct{ load, store, storeConstant, constant, move, xor, add, address, exchange, flush *isa.Form }

var x86Machine = sync.OnceValue(func() *machine {
	form := func(text string) *isa.Form { return parse(litmus.X86_64, text).Form }
	f := &x86Forms{
		load: form("movl (x),%eax"), store: form("movl %eax,(x)"), storeConstant: form("movl $1,(x)"),
		constant: form("movl $1,%eax"), move: form("movl %eax,%ebx"), xor: form("xorl %eax,%ebx"), add: form("addl %eax,%ebx"),
		address: form("leaq (x),%rax"), exchange: form("xchgl (x),%eax"), flush: form("clflush (x)"),
	}
	m := newMachine(litmus.X86_64, "nop", x86Fences)
	m.registers = []uint8{x86.AX, x86.BX, x86.CX, x86.DX, x86.SI, x86.DI, x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13}
	m.named, m.access = true, f.access
	return m
})

func (f *x86Forms) access(w *writer, op Op) {
	variable := w.place(op.Address).variable
	at := isa.Operand{Kind: isa.Memory, Name: w.memory[variable].Name}
	data, index := isa.R(w.data, 4), isa.R(w.index, 4)
	if op.Dependency == ByAddress && w.isZero {
		index = isa.R(w.last, 4)
	} else if op.Dependency == ByAddress || op.Dependency == ByData {
		// A processor knows that a register xored with itself is 0, and would not wait.
		w.emit(f.move, isa.R(w.last, 4), index)
		w.emit(f.xor, isa.R(w.last, 4), index)
	}
	if op.Dependency == ByAddress {
		base := w.base(variable)
		if base == isa.NoReg {
			base = w.data
			w.emit(f.address, at, isa.R(base, 8))
		}
		at = isa.At(base, 0)
		at.Index, at.Amount = isa.R(index.Reg.Num, 8).Reg, 1
	}
	switch {
	case op.Kind == Flush:
		w.emit(f.flush, at)
	case op.Kind == Load:
		w.emit(f.load, at, isa.R(w.result(), 4))
	case op.Kind == Store && op.Dependency != ByData:
		w.emit(f.storeConstant, isa.Imm(w.value()), at)
	default:
		if op.Kind != Store {
			data = isa.R(w.result(), 4)
		}
		if w.emit(f.constant, isa.Imm(w.value()), data); op.Dependency == ByData {
			w.emit(f.add, index, data)
		}
		if op.Kind == Store {
			w.emit(f.store, data, at)
		} else {
			w.emit(f.exchange, at, data)
		}
	}
}
