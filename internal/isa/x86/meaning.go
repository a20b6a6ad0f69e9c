package x86

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// Fences lists the names that barriers and cache flushes have in memory models.
var Fences = []string{"MFENCE", "LFENCE", "SFENCE", "CLFLUSH"}

// A core is a machine at one instruction.
type core struct {
	sem.M
	args    []isa.Operand
	size    int       // of the operation, in bytes
	mode    sem.Mode  // of its accesses
	address sem.Value // of its memory operand, if it has one
}

// A meaning does not know its size or its prefix, which its row adds.
type meaning func(core)

func (run meaning) sized(size int, mode sem.Mode) isa.Meaning {
	return func(m sem.M, args []isa.Operand) {
		c := core{M: m, args: args, size: size, mode: mode}
		for i := range args {
			if args[i].Kind == isa.Memory {
				c.address = c.effective(&args[i])
			}
		}
		run(c)
	}
}

func (c core) effective(o *isa.Operand) sem.Value {
	var base sem.Value
	if o.Reg.Valid() {
		base = c.read(o.Reg)
	} else {
		base = c.Variable(o.Name)
	}
	if o.Index.Valid() {
		base = c.Apply(sem.Add, base, c.With(sem.Mul, c.read(o.Index), int64(o.Amount)))
	}
	return c.With(sem.Add, base, o.Value)
}

func (c core) read(r isa.Reg) sem.Value {
	v := c.Reg(sem.Reg(r.Num))
	if r.High {
		v = c.With(sem.ShiftRight, v, 8)
	}
	return c.Low(v, int(r.Size))
}

// write sets a register. Writing 32 bits clears the rest; writing fewer keeps it.
func (c core) write(r isa.Reg, v sem.Value) {
	v = c.Low(v, int(r.Size))
	if r.Size < 4 {
		mask := int64(1)<<(8*r.Size) - 1
		if r.High {
			v, mask = c.With(sem.ShiftLeft, v, 8), mask<<8
		}
		v = c.Apply(sem.Or, v, c.With(sem.AndNot, c.Reg(sem.Reg(r.Num)), mask))
	}
	c.SetReg(sem.Reg(r.Num), v)
}

func (c core) memory() sem.Access { return sem.Access{Address: c.address, Size: c.size, Mode: c.mode} }

func (c core) last() int { return len(c.args) - 1 }

func (c core) get(i int) sem.Value {
	switch o := &c.args[i]; o.Kind {
	case isa.Immediate:
		return c.Const(o.Value)
	case isa.Target:
		return c.Code(o.Name, o.Value)
	case isa.Memory:
		return c.Load(c.memory())
	default:
		return c.read(o.Reg)
	}
}

func (c core) set(i int, v sem.Value) {
	if o := &c.args[i]; o.Kind == isa.Memory {
		c.Store(c.memory(), v)
	} else {
		c.write(o.Reg, v)
	}
}

func move(c core) { c.set(1, c.get(0)) }

func moveNonTemporal(c core) {
	c.mode = sem.NonTemporal
	move(c)
}

func extend(how sem.Extension, from int) meaning {
	return func(c core) {
		c.size = from
		c.set(1, how(c.M, c.get(0), from))
	}
}

// An operation computes a result from a destination and a source, and sets flags.
type operation func(c core, a, b sem.Value) sem.Value

// into keeps the result in the last operand.
func into(op operation) meaning { return func(c core) { c.set(c.last(), op.apply(c)) } }

// flagsOf keeps only the flags.
func flagsOf(op operation) meaning { return func(c core) { op.apply(c) } }

// apply takes 1 as the source if the instruction has none.
func (op operation) apply(c core) sem.Value {
	source := c.Const(1)
	if len(c.args) > 1 {
		source = c.get(0)
	}
	return op(c, c.get(c.last()), source)
}

// describe sets the flags that follow from a result alone, and returns it.
func (c core) describe(result sem.Value) sem.Value {
	c.SetReg(sem.Zero, c.Not(c.Low(result, c.size)))
	c.SetReg(sem.Negative, c.Sign(result, c.size))
	c.SetReg(sem.Parity, c.Not(c.Bit(c.With(sem.CountOnes, c.Low(result, 1), 0), 0)))
	return result
}

func (c core) add(a, b, carry sem.Value) sem.Value {
	sum := c.describe(c.Apply(sem.Add, c.Apply(sem.Add, a, b), carry))
	carries := c.Apply(sem.Or, c.Apply(sem.And, a, b), c.Apply(sem.AndNot, c.Apply(sem.Or, a, b), sum))
	c.SetReg(sem.Carry, c.Sign(carries, c.size))
	c.SetReg(sem.Overflow, c.Overflows(a, b, sum, c.size))
	return sum
}

func (c core) subtract(a, b, borrow sem.Value) sem.Value {
	difference := c.describe(c.Apply(sem.Sub, c.Apply(sem.Sub, a, b), borrow))
	ties := c.Apply(sem.And, c.Narrow(sem.Equal, a, b, c.size), borrow)
	c.SetReg(sem.Carry, c.Apply(sem.Or, c.Narrow(sem.LessU, a, b, c.size), ties))
	c.SetReg(sem.Overflow, c.Overflows(a, c.Invert(b), difference, c.size))
	return difference
}

func plus(c core, a, b sem.Value) sem.Value        { return c.add(a, b, c.Const(0)) }
func plusCarry(c core, a, b sem.Value) sem.Value   { return c.add(a, b, c.Reg(sem.Carry)) }
func minusBorrow(c core, a, b sem.Value) sem.Value { return c.subtract(a, b, c.Reg(sem.Carry)) }
func negation(c core, a, _ sem.Value) sem.Value    { return minus(c, c.Const(0), a) }
func inversion(c core, a, _ sem.Value) sem.Value   { return c.Invert(a) }

func minus(c core, a, b sem.Value) sem.Value {
	difference := c.subtract(a, b, c.Const(0))
	c.SetReg(sem.Zero, c.Narrow(sem.Equal, a, b, c.size)) // known even for two addresses
	return difference
}

func keepingCarry(op operation) operation {
	return func(c core, a, b sem.Value) sem.Value {
		defer c.SetReg(sem.Carry, c.Reg(sem.Carry))
		return op(c, a, b)
	}
}

func logic(op sem.Op) operation {
	return func(c core, a, b sem.Value) sem.Value {
		c.SetReg(sem.Carry, c.Const(0))
		c.SetReg(sem.Overflow, c.Const(0))
		return c.describe(c.Apply(op, a, b))
	}
}

// shift leaves the flags alone if the count is zero.
func shift(op sem.Op) operation {
	return func(c core, a, count sem.Value) sem.Value {
		count = c.With(sem.And, count, int64(8*max(c.size, 4)-1))
		if a = c.Low(a, c.size); op == sem.ShiftSigned {
			a = c.Signed(a, c.size)
		}
		result := c.Apply(op, a, count)
		c.If(c.Not(count), nil, func() {
			almost := c.Apply(op, a, c.With(sem.Sub, count, 1))
			carry := c.Bit(almost, 0)
			if op == sem.ShiftLeft {
				carry = c.Sign(almost, c.size)
			}
			c.SetReg(sem.Carry, carry)
			c.SetReg(sem.Overflow, c.Sign(c.Apply(sem.Xor, almost, c.describe(result)), c.size))
		})
		return result
	}
}

func product(c core, a, b sem.Value) sem.Value {
	a, b = c.Signed(a, c.size), c.Signed(b, c.size)
	low := c.Apply(sem.Mul, a, b)
	fits := c.Apply(sem.And, c.Apply(sem.Equal, low, c.Signed(low, c.size)),
		c.Apply(sem.Equal, c.Apply(sem.MulHigh, a, b), c.With(sem.ShiftSigned, low, 63)))
	c.SetReg(sem.Carry, c.Not(fits))
	c.SetReg(sem.Overflow, c.Not(fits))
	return low
}

// changeBit copies a bit to the carry flag and then changes it.
func changeBit(op sem.Op) operation {
	return func(c core, a, _ sem.Value) sem.Value {
		bit := int(c.args[0].Value) & (8*c.size - 1)
		c.SetReg(sem.Carry, c.Bit(a, bit))
		return c.With(op, a, 1<<bit)
	}
}

// exchange is atomic with or without a lock prefix.
func exchange(c core) {
	c.mode = sem.Atomic
	a, b := c.get(0), c.get(1)
	c.set(0, b)
	c.set(1, a)
}

func exchangeAndAdd(c core) {
	old := c.get(1)
	sum := plus(c, old, c.get(0))
	c.set(0, old)
	c.set(1, sum)
}

// compareExchange is cmpxchg with its destination as operand at. One that
// fails counts as a read alone, since what it writes back cannot be seen.
func compareExchange(at int) meaning {
	return func(c core) {
		accumulator, old := isa.Reg{Num: AX, Size: uint8(c.size)}, c.get(at)
		minus(c, c.read(accumulator), old)
		c.mode |= sem.Ordered
		c.If(c.Reg(sem.Zero), func() { c.set(at, c.get(1-at)) }, func() { c.write(accumulator, old) })
	}
}

// compareExchangePair is cmpxchg8b and cmpxchg16b, whose size is that of a half.
func compareExchangePair(c core) {
	part := func(num uint8) isa.Reg { return isa.Reg{Num: num, Size: uint8(c.size)} }
	low, high := c.memory(), c.memory()
	high.Address, high.Mode = c.With(sem.Add, low.Address, int64(c.size)), c.mode|sem.Joined
	a, d := c.Load(low), c.Load(high)
	equal := c.Apply(sem.And, c.Apply(sem.Equal, a, c.read(part(AX))), c.Apply(sem.Equal, d, c.read(part(DX))))
	c.SetReg(sem.Zero, equal)
	low.Mode, high.Mode = low.Mode|sem.Ordered, high.Mode|sem.Ordered
	c.If(equal, func() {
		c.Store(low, c.read(part(BX)))
		c.Store(high, c.read(part(CX)))
	}, func() {
		c.write(part(AX), a)
		c.write(part(DX), d)
	})
}

// holds returns 1 if the flags satisfy the condition with an encoding.
func (c core) holds(code int) sem.Value {
	less := func() sem.Value { return c.Apply(sem.Xor, c.Reg(sem.Negative), c.Reg(sem.Overflow)) }
	var v sem.Value
	switch conditions[code&^1] {
	case "o":
		v = c.Reg(sem.Overflow)
	case "b":
		v = c.Reg(sem.Carry)
	case "e":
		v = c.Reg(sem.Zero)
	case "be":
		v = c.Apply(sem.Or, c.Reg(sem.Carry), c.Reg(sem.Zero))
	case "s":
		v = c.Reg(sem.Negative)
	case "p":
		v = c.Reg(sem.Parity)
	case "l":
		v = less()
	default:
		v = c.Apply(sem.Or, less(), c.Reg(sem.Zero))
	}
	return c.With(sem.Xor, v, int64(code&1))
}
