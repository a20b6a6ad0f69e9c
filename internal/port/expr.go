package port

import "github.com/concord-verify/concord/internal/asm"

type exprKind uint8

const (
	registerExpr exprKind = iota + 1
	constantExpr
	labelExpr
	memoryExpr
	combinedExpr
)

// An Expr is a word that the generated code computes where it is used.
// Variables and memory can also be assigned to.
type Expr struct {
	kind        exprKind
	reg         Reg
	op          Op
	size        uint8 // of a memory access; 0 is a word
	signed      bool
	value       int64 // a constant, a label or an offset
	left, right *Expr // left is also the base of a memory access
}

// K returns a constant.
func K[N ~int | ~int64 | ~uint8 | ~uint16 | ~uint32](n N) Expr {
	return Expr{kind: constantExpr, value: int64(n)}
}

// Register returns a particular register, as a variable.
func Register(r Reg) Expr { return Expr{kind: registerExpr, reg: r} }

// Reg returns the register of a variable.
func (e Expr) Reg() Reg { return e.reg }

// AddressOf returns the address of a label.
func AddressOf(l asm.Label) Expr { return Expr{kind: labelExpr, value: int64(l)} }

func (e Expr) with(op Op, right Expr) Expr {
	if right.kind == constantExpr && right.value == 0 && op != and && op < mul {
		return e
	}
	return Expr{kind: combinedExpr, op: op, left: &e, right: &right}
}

func (e Expr) Add(other Expr) Expr { return e.with(add, other) }
func (e Expr) Sub(other Expr) Expr { return e.with(sub, other) }
func (e Expr) And(other Expr) Expr { return e.with(and, other) }
func (e Expr) Or(other Expr) Expr  { return e.with(or, other) }
func (e Expr) Xor(other Expr) Expr { return e.with(xor, other) }
func (e Expr) Mul(other Expr) Expr { return e.with(mul, other) }

// Div divides as unsigned numbers.
func (e Expr) Div(other Expr) Expr { return e.with(div, other) }

// Mod is the remainder of Div.
func (e Expr) Mod(other Expr) Expr { return e.Sub(e.Div(other).Mul(other)) }

// Plus adds a constant.
func (e Expr) Plus(n int) Expr { return e.Add(K(n)) }

// Shl shifts left.
func (e Expr) Shl(n int) Expr { return e.with(shl, K(n)) }

// Shr shifts right and fills with zeros.
func (e Expr) Shr(n int) Expr { return e.with(shr, K(n)) }

// Sar shifts right and fills with the sign.
func (e Expr) Sar(n int) Expr { return e.with(sar, K(n)) }

// Bit returns 1 shifted left by e.
func (e Expr) Bit() Expr { return K(1).with(shl, e) }

// A Field is the place of a word in a record. Every field takes eight bytes
// on every machine, so records have one layout.
type Field int

// Offset returns the field's offset in bytes, which is also the size of a
// record that ends before it.
func (f Field) Offset() int { return 8 * int(f) }

// At returns a field of the record that e points to.
func (e Expr) At(f Field) Expr { return e.Load(f.Offset(), 0, false) }

// Index returns element i of the array of fields that e points to.
func (e Expr) Index(i Expr) Expr { return e.Add(i.Shl(3)).At(0) }

// Load returns size bytes of memory at an offset from e.
func (e Expr) Load(offset, size int, signed bool) Expr {
	return Expr{kind: memoryExpr, left: &e, value: int64(offset), size: uint8(size), signed: signed}
}

func (e Expr) U8(offset int) Expr  { return e.Load(offset, 1, false) }
func (e Expr) U16(offset int) Expr { return e.Load(offset, 2, false) }
func (e Expr) U32(offset int) Expr { return e.Load(offset, 4, false) }
func (e Expr) S32(offset int) Expr { return e.Load(offset, 4, true) }

// A Cond is a comparison. All but Negative treat words as unsigned.
type Cond struct {
	when        relation
	left, right Expr
}

func (e Expr) Eq(other Expr) Cond { return Cond{equal, e, other} }
func (e Expr) Ne(other Expr) Cond { return Cond{notEqual, e, other} }
func (e Expr) Lt(other Expr) Cond { return Cond{below, e, other} }
func (e Expr) Ge(other Expr) Cond { return Cond{notBelow, e, other} }
func (e Expr) Gt(other Expr) Cond { return other.Lt(e) }
func (e Expr) Zero() Cond         { return e.Eq(K(0)) }
func (e Expr) NonZero() Cond      { return e.Ne(K(0)) }
func (e Expr) Negative() Cond     { return Cond{less, e, K(0)} }

// Not returns the opposite condition.
func (c Cond) Not() Cond { return Cond{c.when ^ 1, c.left, c.right} }
