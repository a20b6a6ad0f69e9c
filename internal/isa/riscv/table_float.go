package riscv

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/internal/softfloat"
)

// Box is the upper half of a register that holds a single.
const Box = 0xffffffff_00000000

// Unbox returns the single in a register, which is a NaN unless it is boxed.
func Unbox(v uint64) uint64 {
	if v < Box {
		return 0x7fc00000
	}
	return v - Box
}

// Dynamic is the rounding of an instruction that leaves it to frm.
const Dynamic softfloat.Rounding = 7

// A FloatOp is an IEEE operation on the contents of registers.
type FloatOp struct {
	Op               softfloat.Op
	Format           softfloat.Format
	Rounding         softfloat.Rounding // NearestEven if the operation does not round
	NegateA, NegateC bool
}

// Source returns the format of the operands, or false if they are integers.
func (f FloatOp) Source() (softfloat.Format, bool) {
	if f.Op == softfloat.FromOther {
		return f.Format ^ 1, true
	}
	return f.Format, f.Op < softfloat.FromInt32
}

// GivesFloat reports whether the result is for a floating-point register.
func (f FloatOp) GivesFloat() bool { return f.Op < softfloat.Equal || f.Op >= softfloat.FromInt32 }

// Eval returns the new contents of the destination.
func (f FloatOp) Eval(r softfloat.Rounding, a, b, c uint64) (uint64, softfloat.Flags) {
	sign := uint64(1) << 63
	if format, isFloat := f.Source(); isFloat && format == softfloat.Single {
		a, b, c, sign = Unbox(a), Unbox(b), Unbox(c), 1<<31
	}
	if f.NegateA {
		a ^= sign
	}
	if f.NegateC {
		c ^= sign
	}
	result, flags := f.Op.Eval(f.Format, r, a, b, c)
	if f.Format == softfloat.Single && f.GivesFloat() {
		result |= Box
	}
	return result, flags
}

// floats sets the first operand to an operation on the others. The last may be the rounding.
func floats(op FloatOp) isa.Meaning {
	return does(func(h hart) {
		op, sources := op, [3]sem.Value{h.Const(0), h.Const(0), h.Const(0)}
		for i, arg := range h.args[1:] {
			if arg.Kind == isa.Keyword {
				op.Rounding = softfloat.Rounding(slices.Index(roundings, arg.Name))
			} else {
				sources[i] = h.get(i + 1)
			}
		}
		h.set(h.core().Float(op, sources[0], sources[1], sources[2]))
	})
}

// floatRows adds the rows of F or of D.
type floatRows struct {
	rows
	format softfloat.Format
	size   int
	needs  isa.Extension
}

func (t rows) addFloats() {
	floatRows{t, softfloat.Single, 4, F}.addAll("s", "w")
	floatRows{t, softfloat.Double, 8, D}.addAll("d", "d")
	t.Add("fcvt.s.d", opcode(opFloat, 0, 0x20)|1<<20, fd, fs1, rounding).Need(D).Means(floats(FloatOp{Op: softfloat.FromOther, Format: softfloat.Single}))
	t.Add("fcvt.d.s", opcode(opFloat, 0, 0x21), fd, fs1, rounding).Need(D).Means(floats(FloatOp{Op: softfloat.FromOther, Format: softfloat.Double}))
}

// add adds a row of the major opcode OP-FP, with a number in the place of rs2.
func (t floatRows) add(name string, funct5, funct3, number uint32, meaning isa.Meaning, slots ...*isa.Slot) {
	t.Add(name, opcode(opFloat, funct3, funct5<<2|uint32(t.format))|isa.Opcode(number<<20), slots...).Need(t.needs).Means(meaning)
}

// addAll takes the letters that name the format and an integer of its size.
func (t floatRows) addAll(letter, integer string) {
	s := "." + letter
	is := func(op softfloat.Op) isa.Meaning { return floats(FloatOp{Op: op, Format: t.format}) }
	t.add("fadd"+s, 0, 0, 0, is(softfloat.Add), fd, fs1, fs2, rounding)
	t.add("fsub"+s, 1, 0, 0, is(softfloat.Sub), fd, fs1, fs2, rounding)
	t.add("fmul"+s, 2, 0, 0, is(softfloat.Mul), fd, fs1, fs2, rounding)
	t.add("fdiv"+s, 3, 0, 0, is(softfloat.Div), fd, fs1, fs2, rounding)
	t.add("fsqrt"+s, 11, 0, 0, is(softfloat.Sqrt), fd, fs1, rounding)
	t.add("fmin"+s, 5, 0, 0, is(softfloat.Min), fd, fs1, fs2)
	t.add("fmax"+s, 5, 1, 0, is(softfloat.Max), fd, fs1, fs2)
	t.add("fle"+s, 20, 0, 0, is(softfloat.LessOrEqual), rd, fs1, fs2)
	t.add("flt"+s, 20, 1, 0, is(softfloat.Less), rd, fs1, fs2)
	t.add("feq"+s, 20, 2, 0, is(softfloat.Equal), rd, fs1, fs2)
	t.add("fclass"+s, 28, 1, 0, is(softfloat.Class), rd, fs1)
	for i, kind := range []string{".w", ".wu", ".l", ".lu"}[:t.xlen/2] {
		t.add("fcvt"+kind+s, 24, 0, uint32(i), is(softfloat.ToInt32+softfloat.Op(i)), rd, fs1, rounding)
		t.add("fcvt"+s+kind, 26, 0, uint32(i), is(softfloat.FromInt32+softfloat.Op(i)), fd, rs1, rounding)
	}
	for i, name := range []string{"fmadd", "fmsub", "fnmsub", "fnmadd"} {
		t.Add(name+s, opcode(opFused+4*uint32(i), 0, uint32(t.format)), fd, fs1, fs2, fs3, rounding).Need(t.needs).
			Means(floats(FloatOp{Op: softfloat.MulAdd, Format: t.format, NegateA: i&2 != 0, NegateC: i&1 != 0}))
	}

	// These move bits, and raise no flag.
	t.add("fsgnj"+s, 4, 0, 0, t.injectsSign(func(m sem.M, a, b sem.Value) sem.Value { return m.Apply(sem.Xor, a, b) }), fd, fs1, fs2)
	t.add("fsgnjn"+s, 4, 1, 0, t.injectsSign(func(m sem.M, a, b sem.Value) sem.Value { return m.Invert(m.Apply(sem.Xor, a, b)) }), fd, fs1, fs2)
	t.add("fsgnjx"+s, 4, 2, 0, t.injectsSign(func(_ sem.M, _, b sem.Value) sem.Value { return b }), fd, fs1, fs2)
	if t.size <= t.xlen {
		t.add("fmv.x."+integer, 28, 0, 0, extends(sem.M.Signed, t.size), rd, fs1)
		t.add("fmv."+integer+".x", 30, 0, 0, extends(boxed, t.size), fd, rs1)
	}
	funct3 := 2 + uint32(t.format)
	t.Add("fl"+integer, opcode(opLoadFloat, funct3, 0), fd, loadAddress).Need(t.needs).Access(t.size).Means(loads(t.size, boxed, 0))
	t.Add("fs"+integer, opcode(opStoreFloat, funct3, 0), fs2, storeAddress).Need(t.needs).Access(t.size).Means(stores(t.size, 0))
}

// boxed is the sem.Extension of the floating-point registers.
func boxed(m sem.M, v sem.Value, size int) sem.Value {
	if size == 8 {
		return v
	}
	return m.With(sem.Or, v, -1<<32)
}

// injectsSign flips the sign of the first source if flip has its sign set.
func (t floatRows) injectsSign(flip func(m sem.M, a, b sem.Value) sem.Value) isa.Meaning {
	return does(func(h hart) {
		a, b := h.get(1), h.get(2)
		if t.size == 4 {
			a, b = h.core().Unbox(a), h.core().Unbox(b)
		}
		h.set(boxed(h.M, h.Apply(sem.Xor, a, h.With(sem.And, flip(h.M, a, b), 1<<(8*t.size-1))), t.size))
	})
}
