package port

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
)

// Scope runs body, whose variables end with it.
func (b *Builder) Scope(body func()) {
	defer b.release(b.taken)
	body()
}

// Goto jumps to a label.
func (b *Builder) Goto(l asm.Label) { b.lower.jump(l) }

// GotoAddress jumps to a computed address.
func (b *Builder) GotoAddress(address Expr) { b.using(address, b.lower.jumpIndirect) }

// GotoIf jumps to a label if c holds.
func (b *Builder) GotoIf(c Cond, l asm.Label) {
	defer b.release(b.taken)
	left := b.inRegister(&c.left, isa.NoReg)
	b.lower.branch(c.when, left, b.source(compare, &c.right), l)
}

// If runs then if c holds.
func (b *Builder) If(c Cond, then func()) {
	end := b.Label()
	b.GotoIf(c.Not(), end)
	b.Scope(then)
	b.Mark(end)
}

// IfElse runs then if c holds, and otherwise if it does not.
func (b *Builder) IfElse(c Cond, then, otherwise func()) {
	end := b.Label()
	b.If(c, func() {
		then()
		b.Goto(end)
	})
	b.Scope(otherwise)
	b.Mark(end)
}

// SetIf assigns if c holds.
func (b *Builder) SetIf(c Cond, place, value Expr) { b.If(c, func() { b.Set(place, value) }) }

// AtMost lowers a variable to limit if it is above it.
func (b *Builder) AtMost(place, limit Expr) { b.SetIf(limit.Lt(place), place, limit) }

// AtLeast raises a variable to limit if it is below it.
func (b *Builder) AtLeast(place, limit Expr) { b.SetIf(place.Lt(limit), place, limit) }

// Loop repeats body until it jumps to done.
func (b *Builder) Loop(body func(done asm.Label)) {
	top, done := b.Here(), b.Label()
	b.Scope(func() { body(done) })
	b.Goto(top)
	b.Mark(done)
}

// DoWhile runs body, and repeats it while c holds.
func (b *Builder) DoWhile(c Cond, body func()) {
	top := b.Here()
	b.Scope(body)
	b.GotoIf(c, top)
}

// While repeats body while c holds.
func (b *Builder) While(c Cond, body func()) { b.If(c, func() { b.DoWhile(c, body) }) }

// Range runs body with a variable that goes from start up to end in steps.
// It computes end and step anew each time.
func (b *Builder) Range(start, end, step Expr, body func(i Expr)) {
	defer b.release(b.taken)
	i := b.Var(start)
	b.While(i.Lt(end), func() {
		b.Scope(func() { body(i) })
		b.Inc(i, step)
	})
}

// Count runs body for each number from 0 up to n.
func (b *Builder) Count(n Expr, body func(i Expr)) { b.Range(K(0), n, K(1), body) }
