package amd64

import (
	"math"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/jit"
	"github.com/concord-verify/concord/internal/softfloat"
)

// The host's arithmetic is IEEE's, in four of the five roundings, and it too
// detects tininess after rounding. So its results and flags are RISC-V's but
// for NaNs and for conversions out of range, which go to Step. The flags that
// the host has raised by then are among those that Step will.

// hostRoundings holds the host's number for a rounding.
var hostRoundings = [...]uint8{softfloat.NearestEven: 0, softfloat.Down: 1, softfloat.Up: 2, softfloat.TowardZero: 3}

// controlFor returns MXCSR with no flag raised and every exception masked.
func controlFor(frm softfloat.Rounding) uint32 { return 0x1f80 | uint32(hostRoundings[frm])<<13 }

func flagsOf(mxcsr uint32) softfloat.Flags {
	m := softfloat.Flags(mxcsr)
	return m&1*softfloat.Invalid | m>>2&1*softfloat.DivideByZero | m>>3&1*softfloat.Overflow |
		m>>4&1*softfloat.Underflow | m>>5&1*softfloat.Inexact
}

// Opcodes of scalar instructions, whose prefix gives the format.
const (
	floatLoad, floatStore     = 0x10, 0x11
	fromInteger               = 0x2a
	truncated, rounded        = 0x2c, 0x2d
	floatCompare, otherFormat = 0xc2, 0x5a
	floatMin, floatMax        = 0x5d, 0x5f
)

var arithmetic = [...]uint8{softfloat.Add: 0x58, softfloat.Mul: 0x59, softfloat.Sub: 0x5c, softfloat.Div: 0x5e, softfloat.Sqrt: 0x51}

// Instructions on whole vectors.
var (
	vectorAnd = vexOpcode{noPrefix, 1, 0x54}
	vectorOr  = vexOpcode{noPrefix, 1, 0x56}
	vectorXor = vexOpcode{noPrefix, 1, 0x57}
	lowWord   = vexOpcode{prefix66, 1, 0x7e} // to a general register
)

func scalar(f softfloat.Format, code uint8) vexOpcode { return vexOpcode{prefixF3 + uint8(f), 1, code} }

// The scratch vector registers.
const x0, x1 = 0, 1

// needBoxed gives up unless a register holds a single.
func (b *Backend) needBoxed(r ir.Reg) {
	upper := b.place(r)
	upper.Value += 4
	b.aluImm(4, cmp, upper, -1)
	b.giveUp(notEqual)
}

// giveUpIfNaN compares x0 with an operand. Only a signalling NaN raises a flag.
func (b *Backend) giveUpIfNaN(f softfloat.Format, other operand) {
	b.vex(4, vexOpcode{noPrefix + uint8(f), 1, 0x2e}, x0, 0, other)
	b.giveUp(isNaN)
}

// rounds reports whether the host, as it is set, rounds as an operation must.
func (b *Backend) rounds(f riscv.FloatOp) bool {
	switch {
	case f.Op >= softfloat.Min && f.Op <= softfloat.LessOrEqual:
		return true
	case f.Op >= softfloat.ToInt32 && f.Op <= softfloat.ToUint64:
		return f.Rounding != softfloat.NearestAway
	case f.Format == softfloat.Double && (f.Op == softfloat.FromOther || f.Op == softfloat.FromInt32 || f.Op == softfloat.FromUint32):
		return true
	}
	return f.Rounding == riscv.Dynamic || f.Rounding == softfloat.NearestEven && b.unit.Mode.Floats == jit.NearestFloats
}

func (b *Backend) float(op *ir.Op) {
	f := op.Float
	if f.Op == softfloat.Class || !b.rounds(f) {
		b.giveUp(always)
		return
	}
	source, isFloat := f.Source()
	if !isFloat {
		b.fromInteger(op)
		return
	}
	for i, r := range [...]ir.Reg{op.A, op.B, op.C} {
		if source == softfloat.Single && r != 0 && (i == 0 || r != op.A) {
			b.needBoxed(r)
		}
	}
	b.vex(4, scalar(source, floatLoad), x0, 0, b.place(op.A))

	switch second := b.place(op.B); f.Op {
	case softfloat.Add, softfloat.Sub, softfloat.Mul, softfloat.Div:
		b.vex(4, scalar(source, arithmetic[f.Op]), x0, x0, second)
	case softfloat.Sqrt:
		b.vex(4, scalar(source, arithmetic[f.Op]), x0, x0, reg(x0))
	case softfloat.FromOther:
		b.vex(4, scalar(source, otherFormat), x0, x0, reg(x0))
	case softfloat.MulAdd:
		fused := vexOpcode{prefix66, 2, 0xa9} // x0 = x1*x0 + memory
		if f.NegateC {
			fused.code += 2
		}
		if f.NegateA {
			fused.code += 4
		}
		b.vex(4, scalar(source, floatLoad), x1, 0, second)
		b.vex(4<<source, fused, x0, x1, b.place(op.C))
	case softfloat.Min, softfloat.Max:
		b.extreme(op)
		return
	case softfloat.Equal, softfloat.Less, softfloat.LessOrEqual:
		b.vex(4, scalar(source, floatCompare), x0, x0, second)
		b.bytes(byte(f.Op - softfloat.Equal))
		b.vex(4, lowWord, x0, 0, reg(b.target(op.Dst)))
		b.aluImm(4, and, reg(b.target(op.Dst)), 1)
		b.set(op.Dst, b.target(op.Dst))
		return
	default:
		b.toInteger(op)
		return
	}
	b.giveUpIfNaN(f.Format, reg(x0))
	b.setFloat(op)
}

// setFloat stores x0 whole, so that any later load of it is forwarded.
func (b *Backend) setFloat(op *ir.Op) {
	if op.Float.Format == softfloat.Single {
		b.vex(4, vectorOr, x0, x0, b.scratch(box))
	}
	b.vex(4, scalar(softfloat.Double, floatStore), x0, 0, b.place(op.Dst))
}

// extreme is Min or Max. Of two zeros the host picks the second, so it is asked both ways.
func (b *Backend) extreme(op *ir.Op) {
	format, second := op.Float.Format, b.place(op.B)
	pick, join := scalar(format, floatMin), vectorOr
	if op.Float.Op == softfloat.Max {
		pick, join = scalar(format, floatMax), vectorAnd
	}
	b.giveUpIfNaN(format, second)
	b.vex(4, scalar(format, floatLoad), x1, 0, second)
	b.vex(4, pick, x1, x1, reg(x0))
	b.vex(4, pick, x0, x0, second)
	b.vex(4, join, x0, x0, reg(x1))
	b.setFloat(op)
}

func (b *Backend) fromInteger(op *ir.Op) {
	switch from := b.place(op.A); op.Float.Op {
	case softfloat.FromInt32:
		b.extend(ax, from, 4, ir.Sign)
	case softfloat.FromUint32:
		b.extend(ax, from, 4, ir.Zeros)
	case softfloat.FromInt64:
		b.move(ax, from)
	default:
		b.move(ax, from)
		b.op(8, test, ax, reg(ax))
		b.giveUp(negative)
	}
	b.vex(4, vectorXor, x0, x0, reg(x0))
	b.vex(8, scalar(op.Float.Format, fromInteger), x0, x0, reg(ax))
	b.setFloat(op)
}

// toInteger converts x0, if its magnitude is below a bound that no rounding can pass.
func (b *Backend) toInteger(op *ir.Op) {
	f, to := op.Float, b.target(op.Dst)
	bound := [...]float64{1<<31 - 1<<8, 1<<32 - 1<<8, 1<<63 - 1<<39, 1<<63 - 1<<39}[f.Op-softfloat.ToInt32]
	size, limit := 8, math.Float64bits(bound)
	if f.Format == softfloat.Single {
		size, limit = 4, uint64(math.Float32bits(float32(bound)))
	}
	b.op(size, load, ax, b.place(op.A))
	if f.Op == softfloat.ToInt32 || f.Op == softfloat.ToInt64 {
		b.alu(size, add, ax, reg(ax)) // drops the sign
		limit *= 2
	}
	b.constant(reg(cx), int64(limit))
	b.alu(size, cmp, ax, reg(cx))
	b.giveUp(notBelow)

	convert := uint8(truncated)
	if f.Rounding == riscv.Dynamic {
		convert = rounded
	} else if f.Rounding != softfloat.TowardZero {
		b.vex(4, vexOpcode{prefix66, 3, 0x0a + uint8(f.Format)}, x0, x0, reg(x0)) // to a whole number
		b.bytes(hostRoundings[f.Rounding])
	}
	if b.vex(8, scalar(f.Format, convert), to, 0, reg(x0)); f.Op == softfloat.ToUint32 {
		b.op(8, signedWord, to, reg(to))
	}
	b.set(op.Dst, to)
}
