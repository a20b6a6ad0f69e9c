package script

import (
	"slices"

	"github.com/concord-verify/concord/internal/sem"
)

// A value is what is known of 64 bits in every run. With more than four
// fields, the compiler would not keep it in registers.
type value struct {
	n    int64 // a number, or an offset
	of   int32 // a variable, or an operation
	from sources
	kind valueKind
}

type valueKind uint8

const (
	number     valueKind = iota
	address              // n bytes into a variable
	indexed              // the same, plus multiples of what its sources read
	read                 // what an operation read, extended with zeros
	signedRead           // the same, extended with its sign
	multiple             // the same, times some number
	status               // 0 if an operation, a store-exclusive, stored
	claim                // 1 if the store-exclusive of this step may store
	nextStep             // the address of the next instruction
	unknown
)

func (v value) isZero() bool    { return v.kind == number && v.n == 0 }
func (v value) isAddress() bool { return v.kind == address || v.kind == indexed }
func (v value) isRead() bool    { return v.kind == read || v.kind == signedRead }

// apply returns what is known of an operation's result, but for its sources.
func apply(op sem.Op, a, b value) value {
	switch {
	case op == sem.First || op == sem.Add && b.isZero():
		return a
	case op == sem.Second:
		return b
	case a.kind == number && b.kind == number:
		return value{n: op.Eval(a.n, b.n)}
	case a.isAddress() && b.kind == number && (op == sem.Add || op == sem.Sub):
		a.n = op.Eval(a.n, b.n)
		return a
	case b.isAddress() && !a.isAddress() && op == sem.Add:
		return apply(op, b, a)
	case a.isAddress() && (b.isRead() || b.kind == multiple) && op == sem.Add:
		a.kind = indexed
		return a
	case (op == sem.ZeroExtend || op == sem.SignExtend) && b.n == cellSize:
		return extend(op, a)
	case (op == sem.Xor || op == sem.Sub) && a.isRead() && a.kind == b.kind && a.of == b.of,
		(op == sem.Xor || op == sem.Sub) && a.kind == status && b.kind == status && a.of == b.of,
		(op == sem.And || op == sem.Mul) && (a.isZero() || b.isZero()):
		return value{}
	case a.isRead() && b.kind == number && (op == sem.Mul || op == sem.ShiftLeft):
		return value{kind: multiple, of: a.of}
	case op == sem.Equal && a.kind == claim && b.isZero():
		return value{kind: status, of: a.of}
	}
	return value{kind: unknown}
}

// extend returns the low four bytes of a value that is no number.
func extend(op sem.Op, v value) value {
	switch {
	case v.isRead() && op == sem.ZeroExtend:
		v.kind = read
	case v.isRead():
		v.kind = signedRead
	case v.kind != status:
		v.kind = unknown
	}
	return v
}

// Sources are the operations that a value is computed from: none if it is 0,
// operation n-1 if it is n, and list n-1 of a sourceTable if it is -n.
type sources int32

// maxSources bounds a list, since a register that gathers every load would
// make the dependencies of a test grow with the square of its length.
const maxSources = 256

// A sourceTable holds sorted lists of several operations.
type sourceTable [][]int32

// appendTo adds the operations to a list.
func (t sourceTable) appendTo(list []int32, s sources) []int32 {
	switch {
	case s > 0:
		return append(list, int32(s-1))
	case s < 0:
		return append(list, t[-s-1]...)
	}
	return list
}

// union returns the sources of both, and false if they are too many.
func (t *sourceTable) union(a, b sources) (sources, bool) {
	list := t.appendTo(t.appendTo(nil, a), b)
	slices.Sort(list)
	if list = slices.Compact(list); len(list) > maxSources {
		return a, false
	}
	*t = append(*t, list)
	return -sources(len(*t)), true
}
