package enum

import (
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A datum is a number, or an offset from an address that stays symbolic.
type datum struct {
	n      int64
	symbol symbol
}

// A symbol is 0 for numbers, and else an index in the symbols of a test.
type symbol int32

// undefined is the result of arithmetic that would need to know an address.
var undefined = datum{symbol: -1}

func number(n int64) datum { return datum{n: n} }

func boolean(b bool) datum {
	if b {
		return number(1)
	}
	return number(0)
}

// as returns the datum as a cell of a type holds it.
func (d datum) as(t litmus.Type) datum {
	if d.symbol == 0 {
		d.n = t.Cut(d.n)
	}
	return d
}

// addressSize is the bytes that are taken to be enough for an address.
const addressSize = 4

// isNeutral reports whether an operation with b on its right changes nothing.
func isNeutral(op sem.Op, b datum) bool {
	switch op {
	case sem.Add, sem.Sub, sem.Or, sem.Xor, sem.AndNot, sem.ShiftLeft, sem.ShiftRight, sem.ShiftSigned:
		return b == number(0)
	case sem.And:
		return b == number(-1)
	}
	return op == sem.Mul && b == number(1)
}

// absorbs reports whether an operation with b as either operand gives 0.
func absorbs(op sem.Op, b datum) bool { return (op == sem.And || op == sem.Mul) && b == number(0) }

// cancels reports whether an operation on two equal operands gives 0.
func cancels(op sem.Op) bool {
	return op == sem.Xor || op == sem.Sub || op == sem.AndNot || op == sem.Less || op == sem.LessU
}

func commutes(op sem.Op) bool {
	return op == sem.Add || op == sem.Or || op == sem.Xor || op == sem.And || op == sem.Mul
}

func apply(op sem.Op, a, b datum) datum {
	if a.symbol == 0 && b.symbol == 0 {
		return number(op.Eval(a.n, b.n))
	}
	if a.symbol == 0 && commutes(op) {
		a, b = b, a
	}
	switch {
	case absorbs(op, b):
		return number(0)
	case a == undefined || b == undefined:
	case isNeutral(op, b), a == b && (op == sem.And || op == sem.Or):
		return a
	case (op == sem.ZeroExtend || op == sem.SignExtend) && b.n >= addressSize:
		return a
	case (op == sem.Add || op == sem.Sub) && b.symbol == 0:
		return datum{op.Eval(a.n, b.n), a.symbol}
	case op == sem.Equal && a.symbol != b.symbol, a == b && cancels(op):
		return number(0)
	case a.symbol == b.symbol && (op == sem.Sub || op == sem.Equal || op == sem.Less):
		return number(op.Eval(a.n, b.n))
	case a.symbol == b.symbol && op == sem.LessU:
		return number(sem.Less.Eval(a.n, b.n))
	}
	return undefined
}

// A fragment is some bytes of a datum.
type fragment struct {
	whole      datum
	skip, size int
}

// An assembly puts fragments together, from the lowest byte up.
type assembly struct {
	low     int64 // the bytes that are numbers
	address datum // the one whose bytes have come, if any
	size    int
	matched int // the bytes of address that are in their place
}

func (a *assembly) add(f fragment) {
	switch {
	case f.whole.symbol == 0:
		a.low |= sem.ZeroExtend.Eval(f.whole.n>>(8*f.skip), int64(f.size)) << (8 * a.size)
	case f.skip >= addressSize && f.whole != undefined:
	case f.skip == a.matched && f.skip == a.size && (f.skip == 0 || f.whole == a.address):
		a.address, a.matched = f.whole, a.matched+f.size
	default:
		a.address = undefined
	}
	a.size += f.size
}

func (a *assembly) result() datum {
	switch {
	case a.address.symbol == 0:
		return number(a.low)
	case a.low != 0 || a.matched < addressSize:
		return undefined
	}
	return a.address
}
