// Package sem is the small language in which an instruction's meaning is
// written.
//
// A meaning is a Go function that calls a [Machine]. The machine decides what
// the calls amount to: the search for executions records events and terms, and
// the simulators record operations to run later. So a meaning may branch on
// its operands, but on a [Value] only through [Machine.If].
//
// Values have 64 bits. A narrower operation, be it a 32-bit form or a whole
// machine with 32-bit registers, is a wide one between extensions. State
// beyond the general registers, such as flags or floating-point registers,
// is further [Reg] numbers.
package sem

// A Value is a machine's handle on 64 bits. It depends on every value that
// it was computed from, even if the result does not vary with them.
type Value uint64

// A Reg is a general register, by its number, or a flag.
type Reg uint8

// The condition flags. Each holds 0 or 1.
const (
	Negative Reg = 40 + iota
	Zero
	Carry
	Overflow
	Parity
	// Regs is above every Reg.
	Regs
)

// A Mode says how an access is ordered and what it is part of.
type Mode uint16

// The modes, which combine.
const (
	Acquire   Mode = 1 << iota
	AcquirePC      // an acquire that may pass an earlier release
	Release
	Atomic    // part of a read-modify-write instruction
	Exclusive // takes or uses a reservation
	NoReturn  // the read of an atomic whose result is discarded
	NonTemporal
	Ordered // follows the instruction's previous access
	Joined  // single-copy atomic with the instruction's previous access
)

// An Access is a place in memory and the way in which it is used.
type Access struct {
	Address Value
	Size    int // in bytes, up to 8
	Mode    Mode
}

// A Machine carries out the steps of a meaning.
type Machine interface {
	Const(n int64) Value
	Apply(op Op, a, b Value) Value
	// Variable returns the address of a named location.
	Variable(name string) Value
	// Code returns the address of a label plus an offset. With no label, the
	// offset counts from the instruction itself.
	Code(label string, offset int64) Value

	Reg(r Reg) Value
	SetReg(r Reg, v Value)

	// Load returns the bytes at a place, extended with zeros.
	Load(from Access) Value
	// Store returns a zero that depends on the store having happened.
	Store(to Access, v Value) Value
	// Update loads and stores as one operation, and returns the old value.
	// If change gives a cond of 0, it is a load alone, which does not release.
	Update(at Access, change func(old Value) (next, cond Value)) Value
	// Reserve takes a reservation on size bytes.
	Reserve(address Value, size int)
	// Claim gives up the reservation. It returns 1 if a store to size bytes
	// at the address may go ahead, which it never has to.
	Claim(address Value, size int) Value
	// Unreserve gives up the reservation.
	Unreserve()
	// Fence is a barrier, by the name of its set in memory models.
	Fence(name string)

	// If runs then if cond is 1, and otherwise if it is 0. Either may be nil.
	If(cond Value, then, otherwise func())
	// Choose picks one of two behaviours that the architecture allows.
	Choose() bool
	// Pick returns cond as a decision taken inside the instruction. What is
	// computed from the result has a pick dependency and no stronger one.
	Pick(cond Value) Value
	// Control makes all later instructions depend on v by control.
	Control(v Value)
	// Jump sets the address of the next instruction, if cond is 1.
	Jump(cond, target Value)
	// Return jumps to target, or ends the thread if no call has set it.
	Return(target Value)
}

// A WordMachine has operations of its own on four bytes.
type WordMachine interface {
	// ApplyWord is Apply with the result of [Op.EvalWord].
	ApplyWord(op Op, a, b Value) Value
}

// M adds shorthands to a Machine.
type M struct{ Machine }

// With applies an operation to a value and a constant.
func (m M) With(op Op, a Value, n int64) Value { return m.Apply(op, a, m.Const(n)) }

// An Extension widens the low size bytes of a value: it is [M.Low] or [M.Signed].
type Extension func(m M, v Value, size int) Value

// Low returns the low size bytes of v, extended with zeros.
func (m M) Low(v Value, size int) Value { return m.extend(ZeroExtend, v, size) }

// Signed returns the low size bytes of v, extended with their sign.
func (m M) Signed(v Value, size int) Value { return m.extend(SignExtend, v, size) }

func (m M) extend(op Op, v Value, size int) Value {
	if size == 8 {
		return v
	}
	return m.With(op, v, int64(size))
}

// Narrow applies an operation to the low size bytes of two values, as a
// machine of that width would. The result's upper bytes are arbitrary.
func (m M) Narrow(op Op, a, b Value, size int) Value {
	if words, ok := m.Machine.(WordMachine); ok && size == 4 {
		return words.ApplyWord(op, a, b)
	}
	widen := op.widening()
	if widen != First {
		a = m.extend(widen, a, size)
	}
	if op.shifts() {
		b = m.With(And, b, int64(8*size-1))
	} else if widen != First {
		b = m.extend(widen, b, size)
	}
	if op == RotateRight && size < 8 {
		a = m.Apply(Or, a, m.With(ShiftLeft, a, int64(8*size)))
	}
	return m.Apply(op, a, b)
}

// Bit returns bit n of v.
func (m M) Bit(v Value, n int) Value { return m.With(And, m.With(ShiftRight, v, int64(n)), 1) }

// Sign returns the top bit of the low size bytes of v.
func (m M) Sign(v Value, size int) Value { return m.Bit(v, 8*size-1) }

// Not returns 1 for 0, and 0 for anything else.
func (m M) Not(v Value) Value { return m.With(Equal, v, 0) }

// Invert flips every bit.
func (m M) Invert(v Value) Value { return m.With(Xor, v, -1) }

// Negate returns 0 - v.
func (m M) Negate(v Value) Value { return m.Apply(Sub, m.Const(0), v) }

// Select returns a if cond is 1 and b if it is 0. It depends on all three.
func (m M) Select(cond, a, b Value) Value {
	return m.Apply(Or, m.Apply(And, a, m.Negate(cond)), m.Apply(And, b, m.With(Sub, cond, 1)))
}

// Tied returns v with a dependency on another value.
func (m M) Tied(v, to Value) Value { return m.Apply(First, v, to) }

// Overflows returns 1 if sum, made by adding a, b and perhaps a carry, is
// wrong as a signed number of size bytes.
func (m M) Overflows(a, b, sum Value, size int) Value {
	return m.Sign(m.Apply(And, m.Apply(Xor, a, sum), m.Apply(Xor, b, sum)), size)
}

// Goto jumps whatever the state.
func (m M) Goto(target Value) { m.Jump(m.Const(1), target) }

// Branch jumps if cond is 1, and makes what follows depend on it by control.
func (m M) Branch(cond, target Value) {
	m.Control(m.Tied(cond, target))
	m.Jump(cond, target)
}
