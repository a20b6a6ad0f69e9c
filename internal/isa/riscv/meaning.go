package riscv

import (
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// Fences lists the names that barriers have in memory models.
var Fences = strings.Fields(`Fence.r.r Fence.r.w Fence.r.rw Fence.w.r Fence.w.w Fence.w.rw
	Fence.rw.r Fence.rw.w Fence.rw.rw Fence.tso Fence.i`)

// A hart is a machine at one instruction.
type hart struct {
	sem.M
	args []isa.Operand
}

func does(meaning func(hart)) isa.Meaning {
	return func(m sem.M, args []isa.Operand) { meaning(hart{m, args}) }
}

// get returns the value of operand i, which for memory is its address.
func (h hart) get(i int) sem.Value {
	switch o := &h.args[i]; o.Kind {
	case isa.Immediate:
		return h.Const(o.Value)
	case isa.Target:
		return h.Code(o.Name, o.Value)
	case isa.Memory:
		return h.With(sem.Add, h.Reg(sem.Reg(o.Reg.Num)), o.Value)
	default:
		return h.Reg(sem.Reg(o.Reg.Num))
	}
}

// set writes rd.
func (h hart) set(v sem.Value) { h.SetReg(sem.Reg(h.args[0].Reg.Num), v) }

// access returns the place that the last operand names.
func (h hart) access(size int, mode sem.Mode) sem.Access {
	return sem.Access{Address: h.get(len(h.args) - 1), Size: size, Mode: mode}
}

// modes holds the meaning of the aq and rl bits.
var modes = [...]sem.Mode{acquire: sem.Acquire, release: sem.Release, acquire | release: sem.Acquire | sem.Release}

// computes sets rd to an operation on the low size bytes of two operands.
func computes(op sem.Op, size int) isa.Meaning {
	return does(func(h hart) { h.set(h.Signed(h.Narrow(op, h.get(1), h.get(2), size), size)) })
}

// multipliesHigh sets rd to the upper half of a product of two registers of size bytes.
func multipliesHigh(op sem.Op, size int) isa.Meaning {
	if size == 8 {
		return computes(op, size)
	}
	return does(func(h hart) {
		a, b := h.get(1), h.get(2)
		if op != sem.MulHigh {
			b = h.Low(b, size)
		}
		if op == sem.MulHighU {
			a = h.Low(a, size)
		}
		h.set(h.With(sem.ShiftSigned, h.Apply(sem.Mul, a, b), 32))
	})
}

func extends(extend sem.Extension, size int) isa.Meaning {
	return does(func(h hart) { h.set(extend(h.M, h.get(1), size)) })
}

// maps sets rd to a function of the other operand.
func maps(f func(sem.M, sem.Value) sem.Value) isa.Meaning {
	return does(func(h hart) { h.set(f(h.M, h.get(1))) })
}

var moves = does(func(h hart) { h.set(h.get(1)) })

// upper returns the constant of lui and auipc.
func (h hart) upper() int64 { return int64(int32(h.args[1].Value << 12)) }

// branches compares the first operand with the second, or with zero if there
// is none, and branches if the comparison gives want.
func branches(compare sem.Op, want int64) isa.Meaning {
	return does(func(h hart) {
		last, other := len(h.args)-1, h.Const(0)
		if last == 2 {
			other = h.get(1)
		}
		h.Branch(h.With(sem.Equal, h.Apply(compare, h.get(0), other), want), h.get(last))
	})
}

// calls is jal or jalr, in an instruction of length bytes.
func calls(length int64) isa.Meaning {
	return does(func(h hart) {
		if h.args[1].Kind == isa.Target {
			h.Goto(h.get(1))
		} else {
			h.jumpTo(h.get(1))
		}
		h.set(h.Code("", length))
	})
}

// jumpTo is an indirect jump, which carries a control dependency.
func (h hart) jumpTo(target sem.Value) { h.Branch(h.Const(1), target) }

func loads(size int, extend sem.Extension, ordering int) isa.Meaning {
	return does(func(h hart) { h.set(extend(h.M, h.Load(h.access(size, modes[ordering])), size)) })
}

func stores(size, ordering int) isa.Meaning {
	return does(func(h hart) { h.Store(h.access(size, modes[ordering]), h.get(0)) })
}

// atomically replaces memory as change says, and sets rd to the old value.
func (h hart) atomically(size, ordering int, change func(old sem.Value) (next, cond sem.Value)) {
	h.set(h.Signed(h.Update(h.access(size, sem.Atomic|modes[ordering]), change), size))
}

func updates(op sem.Op, size, ordering int) isa.Meaning {
	return does(func(h hart) {
		operand := h.get(1)
		h.atomically(size, ordering, func(old sem.Value) (next, cond sem.Value) {
			return h.Narrow(op, old, operand, size), h.Const(1)
		})
	})
}

func comparesAndSwaps(size, ordering int) isa.Meaning {
	return does(func(h hart) {
		expected, operand := h.get(0), h.get(1)
		h.atomically(size, ordering, func(old sem.Value) (next, cond sem.Value) {
			return h.Tied(operand, expected), h.Narrow(sem.Equal, old, expected, size)
		})
	})
}

func loadsReserved(size, ordering int) isa.Meaning {
	return does(func(h hart) {
		from := h.access(size, sem.Exclusive|modes[ordering])
		h.set(h.Signed(h.Load(from), size))
		h.Reserve(from.Address, size)
	})
}

// storesConditionally is sc. Only a success passes on dependencies.
func storesConditionally(size, ordering int) isa.Meaning {
	return does(func(h hart) {
		to, v := h.access(size, sem.Exclusive|modes[ordering]), h.get(1)
		h.If(h.Claim(to.Address, size),
			func() { h.set(h.Tied(h.Store(to, v), to.Address)) },
			func() { h.set(h.Const(1)) })
	})
}

// fencesMemory is a fence, less what it says about input and output.
var fencesMemory = does(func(h hart) {
	before, after := strings.TrimLeft(h.args[0].Name, "io"), strings.TrimLeft(h.args[1].Name, "io")
	if before != "" && after != "" {
		h.Fence("Fence." + before + "." + after)
	}
})
