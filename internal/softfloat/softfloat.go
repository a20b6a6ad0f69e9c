// Package softfloat is IEEE 754 arithmetic as RISC-V defines it: five rounding
// modes, exact flags, tininess detected after rounding, and canonical NaNs.
//
// Values are bit patterns. A single is in the low 32 bits, with zeros above.
package softfloat

// Format is a floating-point format, numbered as an instruction's fmt field.
type Format uint8

// The formats.
const (
	Single Format = iota
	Double
)

// Rounding is a rounding mode, numbered as frm.
type Rounding uint8

// The rounding modes.
const (
	NearestEven Rounding = iota
	TowardZero
	Down
	Up
	NearestAway
)

// Flags is a set of exceptions, laid out as fflags.
type Flags uint8

// The exceptions.
const (
	Inexact Flags = 1 << iota
	Underflow
	Overflow
	DivideByZero
	Invalid
)

// Op is an operation on up to three operands a, b and c.
type Op uint8

// The operations. A 32-bit integer result is sign-extended, and the upper half
// of a 32-bit integer operand is ignored.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Sqrt
	MulAdd // a*b + c, rounded once
	Min
	Max
	Equal
	Less
	LessOrEqual
	Class
	ToInt32
	ToUint32
	ToInt64
	ToUint64
	FromInt32
	FromUint32
	FromInt64
	FromUint64
	FromOther // a is in the other format
)

// Eval returns the result of the operation and the exceptions that it raises.
func (op Op) Eval(f Format, r Rounding, a, b, c uint64) (uint64, Flags) {
	if op <= MulAdd && r == NearestEven {
		if f == Single {
			return op.hostSingle(a, b, c)
		}
		return op.hostDouble(a, b, c)
	}
	return op.soft(f, r, a, b, c)
}

// soft is Eval in integer arithmetic alone.
func (op Op) soft(f Format, r Rounding, a, b, c uint64) (uint64, Flags) {
	l := &layouts[f&1]
	switch op {
	case Add:
		return l.mulAdd(r, a, l.one(), b)
	case Sub:
		return l.mulAdd(r, a, l.one(), b^l.sign)
	case Mul:
		// Adding a zero of the product's own sign changes nothing in any mode.
		return l.mulAdd(r, a, b, (a^b)&l.sign)
	case Div:
		return l.div(r, a, b)
	case Sqrt:
		return l.sqrt(r, a)
	case MulAdd:
		return l.mulAdd(r, a, b, c)
	case Min, Max:
		return l.pick(op, a, b)
	case Equal, Less, LessOrEqual:
		return l.compare(op, a, b)
	case Class:
		return l.class(a), 0
	case ToInt32:
		return signExtend(l.toInt(r, a, 1<<31, 1<<31-1))
	case ToUint32:
		return signExtend(l.toInt(r, a, 0, 1<<32-1))
	case ToInt64:
		return l.toInt(r, a, 1<<63, 1<<63-1)
	case ToUint64:
		return l.toInt(r, a, 0, 1<<64-1)
	case FromInt32:
		return l.fromSigned(r, int64(int32(a)))
	case FromUint32:
		return l.fromInt(r, 0, uint64(uint32(a)))
	case FromInt64:
		return l.fromSigned(r, int64(a))
	case FromUint64:
		return l.fromInt(r, 0, a)
	default:
		return l.convert(r, &layouts[f&1^1], a)
	}
}

func signExtend(v uint64, flags Flags) (uint64, Flags) { return uint64(int32(v)), flags }
