package sem

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
)

// An Op is an operation on two values of 64 bits.
type Op uint8

// The operations. Those that end in U take their operands as unsigned.
const (
	First Op = iota // the first operand
	Second
	Add
	Sub
	Mul
	MulHigh
	MulHighSU // the first operand is signed
	MulHighU
	Div // by zero gives all ones
	DivU
	Rem // by zero gives the dividend
	RemU
	And
	AndNot
	Or
	Xor
	ShiftLeft // by the second operand modulo 64
	ShiftRight
	ShiftSigned
	RotateRight
	Equal // gives 0 or 1
	Less
	LessU
	Min
	MinU
	Max
	MaxU
	ZeroExtend // keeps as many bytes as the second operand says
	SignExtend
	ReverseBytes // within each group of as many bytes as the second operand says
	ReverseBits  // this and the rest ignore the second operand
	LeadingZeros
	TrailingZeros
	CountOnes
)

// Eval returns the result of the operation.
func (op Op) Eval(a, b int64) int64 {
	ua, ub := uint64(a), uint64(b)
	switch op {
	case First:
		return a
	case Second:
		return b
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case MulHigh:
		return MulHighSU.Eval(a, b) - b>>63&a
	case MulHighSU:
		return MulHighU.Eval(a, b) - a>>63&b
	case MulHighU:
		high, _ := bits.Mul64(ua, ub)
		return int64(high)
	case Div, DivU, Rem, RemU:
		return op.divide(a, b)
	case And:
		return a & b
	case AndNot:
		return a &^ b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case ShiftLeft:
		return a << (ub % 64)
	case ShiftRight:
		return int64(ua >> (ub % 64))
	case ShiftSigned:
		return a >> (ub % 64)
	case RotateRight:
		return int64(bits.RotateLeft64(ua, -int(ub%64)))
	case Equal:
		return arith.Bit[int64](a == b)
	case Less:
		return arith.Bit[int64](a < b)
	case LessU:
		return arith.Bit[int64](ua < ub)
	case Min:
		return min(a, b)
	case MinU:
		return int64(min(ua, ub))
	case Max:
		return max(a, b)
	case MaxU:
		return int64(max(ua, ub))
	case ZeroExtend:
		return int64(ua << (64 - 8*ub) >> (64 - 8*ub))
	case SignExtend:
		return a << (64 - 8*ub) >> (64 - 8*ub)
	case ReverseBytes:
		var reversed uint64
		for i := range uint64(8) {
			reversed |= ua >> (8 * i) & 0xff << (8 * (i ^ (ub - 1)))
		}
		return int64(reversed)
	case ReverseBits:
		return int64(bits.Reverse64(ua))
	case LeadingZeros:
		return int64(bits.LeadingZeros64(ua))
	case TrailingZeros:
		return int64(bits.TrailingZeros64(ua))
	}
	return int64(bits.OnesCount64(ua))
}

// EvalWord returns the result of [M.Narrow] on four bytes, extended with its sign.
func (op Op) EvalWord(a, b int64) int64 {
	switch op.widening() {
	case SignExtend:
		a, b = int64(int32(a)), int64(int32(b))
	case ZeroExtend:
		a, b = int64(uint32(a)), int64(uint32(b))
	}
	if op.shifts() {
		b &= 31
	}
	if op == RotateRight {
		a |= a << 32
	}
	return int64(int32(op.Eval(a, b)))
}

// widening returns the extension that narrow operands need, or First for none.
func (op Op) widening() Op {
	switch op {
	case Div, Rem, Less, Min, Max, ShiftSigned:
		return SignExtend
	case DivU, RemU, LessU, MinU, MaxU, Equal, ShiftRight, RotateRight:
		return ZeroExtend
	}
	return First
}

func (op Op) shifts() bool { return op >= ShiftLeft && op <= RotateRight }

func (op Op) divide(a, b int64) int64 {
	switch {
	case b == 0 && op <= DivU:
		return -1
	case b == 0:
		return a
	case op == Div:
		return a / b
	case op == DivU:
		return int64(uint64(a) / uint64(b))
	case op == Rem:
		return a % b
	}
	return int64(uint64(a) % uint64(b))
}
