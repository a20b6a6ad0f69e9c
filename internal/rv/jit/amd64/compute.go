package amd64

import (
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/sem"
)

// compute makes the result in a host register, in four bytes if the operation
// is on words, and then moves it to its place.
func (b *Backend) compute(op *ir.Op) {
	size, to := 8, b.target(op.Dst)
	if op.Word {
		size = 4
	}
	switch {
	case op.A == 0 && op.B == 0:
		b.constant(b.place(op.Dst), int64(op.Eval(0, uint64(op.Imm))))
		return
	case op.Fn == sem.Add && op.B == 0 && op.Imm == 0:
		b.copy(op.Dst, op.A, op.Word)
		return
	case op.Fn == sem.Second:
		b.copy(op.Dst, op.B, op.Word)
		return
	case op.Dst == op.B && op.A != op.B:
		to = ax // B must outlive the move of A
	}

	switch a := b.place(op.A); op.Fn {
	case sem.Add, sem.Sub, sem.And, sem.Or, sem.Xor, sem.Mul:
		to = b.arithmetic(op, size, to)
	case sem.AndNot:
		b.move(cx, b.second(op))
		b.vex(size, andn, to, cx, a)
	case sem.ShiftLeft, sem.ShiftRight, sem.ShiftSigned, sem.RotateRight:
		to = b.target(op.Dst)
		b.shifted(op, size, to)
		if op.Fn == sem.ShiftRight && op.B == 0 && op.Imm&31 != 0 {
			size = 8 // the sign is clear
		}
	case sem.Equal, sem.Less, sem.LessU:
		b.op(4, setIf+opcode(b.compare(op, size)), 0, reg(ax))
		b.op(4, zeroedByte, to, reg(ax))
		size = 8
	case sem.Min, sem.MinU, sem.Max, sem.MaxU:
		other := b.second(op)
		b.move(to, a)
		b.alu(size, cmp, to, other)
		b.op(size, moveIf+opcode([...]condition{greater, above, less, below}[op.Fn-sem.Min]), to, other)
	case sem.ZeroExtend:
		b.extend(to, a, int(op.Imm), ir.Zeros)
	case sem.SignExtend:
		b.extend(to, a, int(op.Imm), ir.Sign)
	case sem.LeadingZeros, sem.TrailingZeros, sem.CountOnes:
		b.bytes(0xf3)
		b.op(size, [...]opcode{leadingZero, trailingZero, countOnes}[op.Fn-sem.LeadingZeros], to, a)
	case sem.ReverseBytes: // all eight
		b.move(to, a)
		b.bytes(0x48|to>>3, 0x0f, 0xc8|to&7)
	case sem.MulHigh, sem.MulHighSU, sem.MulHighU, sem.Div, sem.DivU, sem.Rem, sem.RemU:
		b.withDX(op, size)
		to = ax
	default:
		b.giveUp(always)
	}
	if size == 4 {
		b.op(8, signedWord, b.target(op.Dst), reg(to))
		to = b.target(op.Dst)
	}
	b.set(op.Dst, to)
}

func (b *Backend) copy(dst, src ir.Reg, word bool) {
	to := b.target(dst)
	if word {
		b.op(8, signedWord, to, b.place(src))
	} else {
		to = b.inRegister(src, to)
	}
	b.set(dst, to)
}

// extend loads some bytes, which may be the low ones of a register.
func (b *Backend) extend(to uint8, from operand, size int, fill ir.Fill) {
	switch {
	case size == 8:
		b.move(to, from)
	case fill == ir.Sign:
		b.op(8, [...]opcode{1: signedByte, 2: signedShort, 4: signedWord}[size], to, from)
	case size == 1:
		b.op(1, zeroedByte, to, from)
	default:
		b.op(4, [...]opcode{2: zeroedShort, 4: load}[size], to, from)
	}
}

// second returns the second operand, which it puts in CX if that is a constant.
func (b *Backend) second(op *ir.Op) operand {
	if op.B == 0 {
		b.constant(reg(cx), op.Imm)
		return reg(cx)
	}
	return b.place(op.B)
}

var alus = [...]alu{sem.Add: add, sem.Sub: sub, sem.And: and, sem.Or: or, sem.Xor: xor}

// arithmetic returns the register that it has made the result in.
func (b *Backend) arithmetic(op *ir.Op, size int, to uint8) uint8 {
	first := b.place(op.A)
	if op.B == 0 && fits32(op.Imm) && op.Fn != sem.Mul {
		if op.Fn == sem.Add && isReg(first) && first.Reg.Num != to {
			b.op(size, lea, to, at(first.Reg.Num, op.Imm))
		} else {
			b.move(to, first)
			b.aluImm(size, alus[op.Fn], reg(to), op.Imm)
		}
		return to
	}

	other := b.second(op)
	if op.Dst == op.B && op.Fn != sem.Sub {
		first, other, to = other, first, b.target(op.Dst)
	}
	switch {
	case op.Fn == sem.Add && isReg(first) && isReg(other) && first.Reg.Num != to:
		b.op(size, lea, to, indexed(first.Reg.Num, other.Reg.Num, 1, 0))
	case op.Fn == sem.Mul:
		b.move(to, first)
		b.op(size, imul, to, other)
	default:
		b.move(to, first)
		b.alu(size, alus[op.Fn], to, other)
	}
	return to
}

func (b *Backend) shifted(op *ir.Op, size int, to uint8) {
	switch a, kind := b.place(op.A), op.Fn-sem.ShiftLeft; {
	case op.Fn == sem.RotateRight && op.B == 0:
		b.rotateRight(size, to, a, op.Imm)
	case op.Fn == sem.RotateRight:
		b.move(cx, b.place(op.B))
		b.move(to, a)
		b.op(size, 0xd3, 1, reg(to)) // ror by CL
	case op.B == 0:
		b.move(to, a)
		b.shift(size, [...]uint8{shl, shr, sar}[kind], to, op.Imm)
	default:
		b.vex(size, [...]vexOpcode{shlx, shrx, sarx}[kind], to, b.inRegister(op.B, cx), a)
	}
}

// compare sets the flags, and returns the condition under which the operation gives 1.
// A branch's Imm is not an operand.
func (b *Backend) compare(op *ir.Op, size int) condition {
	switch a := b.place(op.A); {
	case op.B != 0:
		b.alu(size, cmp, b.inRegister(op.A, ax), b.place(op.B))
	case op.Kind == ir.Branch && isReg(a):
		b.op(size, test, a.Reg.Num, a)
	case op.Kind == ir.Branch:
		b.aluImm(size, cmp, a, 0)
	default:
		b.aluImm(size, cmp, a, op.Imm)
	}
	return [...]condition{equal, less, below}[op.Fn-sem.Equal]
}

// withDX makes a result in AX by an instruction that also needs DX.
func (b *Backend) withDX(op *ir.Op, size int) {
	home := b.field(&b.Regs[inDX])
	b.move(ax, b.place(op.A))
	b.move(cx, b.second(op))
	b.op(8, store, dx, home)
	switch op.Fn {
	case sem.MulHigh:
		b.op(8, unary, imulWide, reg(cx))
		b.move(ax, reg(dx))
	case sem.MulHighU:
		b.op(8, unary, mulWide, reg(cx))
		b.move(ax, reg(dx))
	case sem.MulHighSU: // a negative first operand takes the second from the unsigned result
		b.push(ax)
		b.op(8, unary, mulWide, reg(cx))
		b.bytes(0x58) // pop AX
		b.shift(8, sar, ax, 63)
		b.alu(8, and, cx, reg(ax))
		b.alu(8, sub, dx, reg(cx))
		b.move(ax, reg(dx))
	default:
		b.divide(op.Fn, size)
	}
	b.move(dx, home)
}

// divide divides AX by CX. The host would fault on 0, and might on -1, so cold code has the results for those.
func (b *Backend) divide(fn sem.Op, size int) {
	b.op(size, test, cx, reg(cx))
	byZero := b.jump(equal, b.here())
	if fn == sem.DivU || fn == sem.RemU {
		b.constant(reg(dx), 0)
		b.op(size, unary, div, reg(cx))
	} else {
		b.aluImm(size, cmp, reg(cx), -1)
		b.jump(equal, b.cold.here())
		if size == 8 {
			b.bytes(0x48)
		}
		b.bytes(0x99) // extend AX into DX
		b.op(size, unary, idiv, reg(cx))
		b.cold.op(size, unary, neg, reg(ax))
		b.cold.constant(reg(dx), 0)
		b.cold.jump(always, b.here())
	}
	b.cold.land(byZero)
	b.cold.move(dx, reg(ax))
	b.cold.constant(reg(ax), -1)
	b.cold.jump(always, b.here())
	if fn == sem.Rem || fn == sem.RemU {
		b.move(ax, reg(dx))
	}
}
