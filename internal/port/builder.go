package port

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
)

// A Builder writes portable code into a unit.
//
// Variables live in registers. Each lasts to the end of the closure that
// declares it, and a function that needs more than the machine has panics
// when it is built.
type Builder struct {
	*asm.Unit
	Machine *Machine
	// Self is a variable that all functions share. Each thread has its own.
	Self Expr

	lower lowering
	pool  []Reg // registers for variables and temporaries
	taken int   // how many of them are in use
	frame *frame
}

// NewBuilder returns a builder with an empty unit.
func NewBuilder(m *Machine) *Builder {
	u := asm.New(m.Set)
	return &Builder{Unit: u, Machine: m, Self: Register(m.self), lower: m.lower(u), pool: m.variables}
}

func (b *Builder) take() Reg {
	r := b.pool[b.taken]
	b.taken++
	b.frame.preserve(r)
	return r
}

// release frees the registers that were taken since b.taken was n.
func (b *Builder) release(n int) { b.taken = n }

// Var declares a variable with a first value.
func (b *Builder) Var(value Expr) Expr {
	v := Register(b.take())
	b.Set(v, value)
	return v
}

// Set assigns to a variable or to memory.
func (b *Builder) Set(place, value Expr) {
	defer b.release(b.taken)
	if place.kind == registerExpr {
		b.compute(place.reg, &value)
		return
	}
	src := b.inRegister(&value, isa.NoReg)
	address, size := b.address(&place, isa.NoReg)
	b.lower.store(src, address, size)
}

// Inc adds to a variable or to memory.
func (b *Builder) Inc(place, amount Expr) { b.Set(place, place.Add(amount)) }

// compute leaves the value of e in dst.
func (b *Builder) compute(dst Reg, e *Expr) {
	defer b.release(b.taken)
	switch e.kind {
	case registerExpr:
		b.lower.move(dst, e.reg)
	case constantExpr:
		b.lower.constant(dst, e.value)
	case labelExpr:
		b.lower.address(dst, asm.Label(e.value))
	case memoryExpr:
		address, size := b.address(e, dst)
		b.lower.load(dst, address, size, e.signed)
	case combinedExpr:
		right := b.source(e.op, e.right)
		if right.reg == dst {
			right.reg = b.take()
			b.lower.move(right.reg, dst)
		}
		b.lower.combine(e.op, dst, b.inRegister(e.left, dst), right)
	}
}

// inRegister returns a register that holds e. If e is not a variable, that
// is scratch, or a new temporary if scratch is NoReg.
func (b *Builder) inRegister(e *Expr, scratch Reg) Reg {
	if e.kind == registerExpr {
		return e.reg
	}
	if scratch == isa.NoReg {
		scratch = b.take()
	}
	b.compute(scratch, e)
	return scratch
}

func (b *Builder) source(op Op, e *Expr) source {
	if e.kind == constantExpr && b.lower.takesConstant(op, e.value) {
		return source{isa.NoReg, e.value}
	}
	return source{reg: b.inRegister(e, isa.NoReg)}
}

// address returns the operand and the size of a memory access.
func (b *Builder) address(e *Expr, scratch Reg) (isa.Operand, int) {
	size := int(e.size)
	if size == 0 {
		size = b.Machine.WordSize
	}
	if b.lower.takesOffset(e.value, size) {
		return isa.At(b.inRegister(e.left, scratch), e.value), size
	}
	// With the constant on the left, one register is enough.
	whole := K(e.value).Add(*e.left)
	return isa.At(b.inRegister(&whole, scratch), 0), size
}

// using calls emit with a register that holds e.
func (b *Builder) using(e Expr, emit func(Reg)) {
	defer b.release(b.taken)
	emit(b.inRegister(&e, isa.NoReg))
}

// Fence orders the accesses before it with those after it.
func (b *Builder) Fence(kind Fence) { b.lower.fence(kind) }

// Touch loads from an address, to bring its line into the cache.
func (b *Builder) Touch(address Expr) { b.using(address.U32(0), func(Reg) {}) }

// Flush evicts the line of an address from all caches, where that is possible.
func (b *Builder) Flush(address Expr) { b.using(address, b.lower.flush) }

// PrefetchForWrite asks for the line of an address, ready to be written.
func (b *Builder) PrefetchForWrite(address Expr) { b.using(address, b.lower.prefetchForWrite) }

// Ticks sets a variable to a clock that all cores share, and that advances
// about once in a microsecond or less.
func (b *Builder) Ticks(variable Expr) { b.lower.ticks(variable.reg) }

// ClearFlags clears the condition flags, given any positive word.
func (b *Builder) ClearFlags(positive Expr) { b.using(positive, b.lower.clearFlags) }

// DropReservation makes a following store-conditional fail unless it has its
// own load. It may write to the word at scratch.
func (b *Builder) DropReservation(scratch Expr) { b.using(scratch, b.lower.dropReservation) }

// LinkTo makes a return instruction jump to the address stored at slot. It
// changes the link register or, if there is none, the stack pointer.
func (b *Builder) LinkTo(slot Expr) { b.using(slot, b.lower.linkTo) }
