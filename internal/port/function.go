package port

import (
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
)

// A frame is what a function keeps on the stack.
type frame struct {
	saved  []Reg
	locals int // bytes, below the saved registers
	exit   asm.Label
}

func (f *frame) preserve(r Reg) {
	if !slices.Contains(f.saved, r) {
		f.saved = append(f.saved, r)
	}
}

// Func defines a function at a label. It preserves its caller's variables.
// Its body starts with Args, if it has any.
func (b *Builder) Func(at asm.Label, name string, body func()) {
	b.Comment(name)
	b.Align(16)
	b.Mark(at)
	start := b.Position()
	b.frame = &frame{exit: b.Label()}
	b.Scope(body)
	b.Mark(b.frame.exit)

	// The stack stays aligned as C needs it, a pushed return address included.
	m, saved := b.Machine, b.frame.saved
	locals := b.frame.locals
	size := (locals + 8*len(saved) + 15) &^ 15
	if m.link == isa.NoReg {
		size += 8
	}
	slot := func(i int) isa.Operand { return isa.At(m.SP, int64(locals+8*i)) }
	b.Insert(start, func() {
		b.lower.combine(sub, m.SP, m.SP, source{isa.NoReg, int64(size)})
		for i, r := range saved {
			b.lower.store(r, slot(i), m.WordSize)
		}
	})
	for i, r := range saved {
		b.lower.load(r, slot(i), m.WordSize, false)
	}
	b.lower.combine(add, m.SP, m.SP, source{isa.NoReg, int64(size)})
	b.lower.ret()
	b.pool, b.frame = m.variables, nil
}

// Arg declares a variable that holds argument i, of at most three. A
// function takes its arguments before it does anything else.
func (b *Builder) Arg(i int) Expr { return b.Var(Register(b.Machine.args[i])) }

// CArg is Arg for a function that C or the kernel calls.
func (b *Builder) CArg(i int) Expr { return b.Var(Register(b.Machine.CArgs[i])) }

// Local returns the address of size bytes, a multiple of eight, on the stack.
func (b *Builder) Local(size int) Expr {
	b.frame.locals += size
	return Register(b.Machine.SP).Plus(b.frame.locals - size)
}

// Entry adds code that calls a function with the stack pointer as its
// argument. The function must not return.
func (b *Builder) Entry(function asm.Label) {
	b.lower.move(b.Machine.args[0], b.Machine.SP)
	b.lower.call(function)
}

// SetSelf changes Self until the function returns.
func (b *Builder) SetSelf(value Expr) {
	b.frame.preserve(b.Machine.self)
	b.Set(b.Self, value)
}

// Return leaves the function with a result.
func (b *Builder) Return(result Expr) {
	b.using(result, func(r Reg) { b.lower.move(b.Machine.args[0], r) })
	b.Leave()
}

// Leave leaves the function with no result.
func (b *Builder) Leave() { b.Goto(b.frame.exit) }

// LeaveIf leaves the function with no result if c holds.
func (b *Builder) LeaveIf(c Cond) { b.GotoIf(c, b.frame.exit) }

// ReturnIf leaves the function with a result if c holds.
func (b *Builder) ReturnIf(c Cond, result Expr) { b.If(c, func() { b.Return(result) }) }

// Call calls a function. The result must be used at once, and by itself.
func (b *Builder) Call(function asm.Label, args ...Expr) Expr {
	return b.call(b.Machine.args[:], args, func() { b.lower.call(function) })
}

// CallAddress is Call for a function whose address is computed.
func (b *Builder) CallAddress(function Expr, args ...Expr) Expr {
	return b.callIndirect(b.Machine.args[:], function, args)
}

// CallC is CallAddress for a C function. It ends the use of all but the
// first five variables.
func (b *Builder) CallC(function Expr, args ...Expr) Expr {
	b.preserveUnstable()
	// No temporary may lie in a register that an argument is about to take.
	defer b.release(b.taken)
	for i, r := range b.pool {
		if slices.Contains(b.Machine.CArgs, r) {
			b.taken = max(b.taken, i+1)
		}
	}
	return b.callIndirect(b.Machine.CArgs, function, args)
}

// Syscall calls Linux, and otherwise is like CallC. Its arguments must not
// need a division or a variable shift.
func (b *Builder) Syscall(number int, args ...Expr) Expr {
	b.preserveUnstable()
	for i, arg := range append([]Expr{K(number)}, args...) {
		b.Set(Register(b.Machine.syscall[i]), arg)
	}
	b.lower.systemCall()
	return Register(b.Machine.args[0])
}

func (b *Builder) preserveUnstable() {
	for _, r := range b.Machine.variables[b.Machine.stable:] {
		b.frame.preserve(r)
	}
}

func (b *Builder) callIndirect(regs []Reg, function Expr, args []Expr) Expr {
	defer b.release(b.taken)
	address := b.inRegister(&function, isa.NoReg)
	return b.call(regs, args, func() { b.lower.callIndirect(address) })
}

func (b *Builder) call(regs []Reg, args []Expr, emit func()) Expr {
	defer b.release(b.taken)
	if b.Machine.link != isa.NoReg {
		b.frame.preserve(b.Machine.link)
	}
	// Arithmetic may use the argument registers as scratch, so it comes first.
	args = slices.Clone(args)
	for i := range args {
		if args[i].kind >= memoryExpr {
			args[i] = Register(b.inRegister(&args[i], isa.NoReg))
		}
	}
	for i := range args {
		b.compute(regs[i], &args[i])
	}
	emit()
	return Register(b.Machine.args[0])
}

// ReturnRegister returns the register that LinkTo changes.
func (m *Machine) ReturnRegister() Reg {
	if m.link == isa.NoReg {
		return m.SP
	}
	return m.link
}

// Spare returns the registers that are left beside those of a test, and
// whether they are enough for two variables.
func (m *Machine) Spare(test []Reg) (spare []Reg, enough bool) {
	spare = slices.DeleteFunc(slices.Clone(m.spare), func(r Reg) bool { return slices.Contains(test, r) })
	return spare, len(spare) >= m.besideTest
}

// Lend gives registers to foreign code for the rest of the function, which
// must not have a variable yet. Its variables then come from spare, it calls
// nothing, Self is lost, and it must restore the stack pointer itself.
func (b *Builder) Lend(lent, spare []Reg) {
	b.pool = spare
	for _, r := range lent {
		if r != b.Machine.SP {
			b.frame.preserve(r)
		}
	}
}
