package arm64

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// A core is a machine at one instruction.
type core struct {
	sem.M
	args []isa.Operand
}

func does(meaning func(core)) isa.Meaning {
	return func(m sem.M, args []isa.Operand) { meaning(core{m, args}) }
}

// size is the width in bytes of the operation: that of its first operand.
func (c core) size() int { return int(c.args[0].Reg.Size) }

func (c core) last() int { return len(c.args) - 1 }

func (c core) read(r isa.Reg) sem.Value { return c.Low(c.Reg(sem.Reg(r.Num)), int(r.Size)) }

// get returns the value of operand i, after its shift or extension.
func (c core) get(i int) sem.Value {
	switch o := &c.args[i]; o.Kind {
	case isa.Immediate:
		return c.Const(o.Value << o.Amount)
	case isa.Target:
		return c.Code(o.Name, o.Value)
	default:
		return c.modified(o.Reg, o)
	}
}

// modified reads a register and applies the modifier of an operand.
func (c core) modified(r isa.Reg, o *isa.Operand) sem.Value {
	v := c.read(r)
	switch {
	case o.Mod == isa.Plain:
		return v
	case o.Mod >= isa.SXTB:
		v = c.Signed(v, 1<<(o.Mod-isa.SXTB))
	case o.Mod >= isa.UXTB:
		v = c.Low(v, 1<<(o.Mod-isa.UXTB))
	default:
		return c.shift(o.Mod, v, c.Const(int64(o.Amount)), int(r.Size))
	}
	return c.With(sem.ShiftLeft, v, int64(o.Amount))
}

func (c core) shift(mod isa.Modifier, v, amount sem.Value, size int) sem.Value {
	if mod == isa.ROR {
		return c.Apply(sem.Or, c.shift(isa.LSR, v, amount, size), c.shift(isa.LSL, v, c.Negate(amount), size))
	}
	ops := [...]sem.Op{isa.LSL: sem.ShiftLeft, isa.LSR: sem.ShiftRight, isa.ASR: sem.ShiftSigned}
	return c.Narrow(ops[mod], v, amount, size)
}

// set writes the register that operand i names.
func (c core) set(i int, v sem.Value) {
	r := c.args[i].Reg
	c.SetReg(sem.Reg(r.Num), c.Low(v, int(r.Size)))
}

// yields sets the first operand to the result of f.
func yields(f func(core) sem.Value) isa.Meaning {
	return does(func(c core) { c.set(0, f(c)) })
}

var moves = yields(func(c core) sem.Value { return c.get(1) })

// A shape says which operands an arithmetic or logical instruction has, and
// what becomes of its result.
type shape uint8

const (
	setsFlags shape = 1 << iota
	discards        // it has no destination
	fromZero        // it has no first source
	inverts         // its second source is inverted
)

// nzcv lists the flags from bit 31 of the NZCV register down.
var nzcv = [...]sem.Reg{sem.Negative, sem.Zero, sem.Carry, sem.Overflow}

func computes(op sem.Op, s shape) isa.Meaning {
	return does(func(c core) {
		a, b := c.Const(0), c.get(c.last())
		if s&fromZero == 0 {
			a = c.get(c.last() - 1)
		}
		if s&inverts != 0 {
			b = c.Invert(b)
		}
		result := c.Apply(op, a, b)
		if s&discards == 0 {
			c.set(0, result)
		}
		if s&setsFlags != 0 {
			c.setFlags(op, a, b, result)
		}
	})
}

func (c core) setFlags(op sem.Op, a, b, result sem.Value) {
	size, none := c.size(), c.Tied(c.Const(0), result)
	zero, carry, overflow := c.Not(c.Low(result, size)), none, none
	switch op {
	case sem.Add:
		carry, overflow = c.Narrow(sem.LessU, result, a, size), c.Overflows(a, b, result, size)
	case sem.Sub:
		zero = c.Narrow(sem.Equal, a, b, size)
		carry, overflow = c.Not(c.Narrow(sem.LessU, a, b, size)), c.Overflows(a, c.Invert(b), result, size)
	}
	for i, v := range [...]sem.Value{c.Sign(result, size), zero, carry, overflow} {
		c.SetReg(nzcv[i], v)
	}
}

// holds returns 1 if the flags satisfy a condition.
func (c core) holds(condition string) sem.Value {
	code := slices.Index(conditions, condition)
	agree := func() sem.Value { return c.Apply(sem.Equal, c.Reg(sem.Negative), c.Reg(sem.Overflow)) }
	var v sem.Value
	switch conditions[code&^1] {
	case "EQ":
		v = c.Reg(sem.Zero)
	case "CS":
		v = c.Reg(sem.Carry)
	case "MI":
		v = c.Reg(sem.Negative)
	case "VS":
		v = c.Reg(sem.Overflow)
	case "HI":
		v = c.Apply(sem.AndNot, c.Reg(sem.Carry), c.Reg(sem.Zero))
	case "GE":
		v = agree()
	case "GT":
		v = c.Apply(sem.AndNot, agree(), c.Reg(sem.Zero))
	default:
		return c.Const(1)
	}
	return c.With(sem.Xor, v, int64(code&1))
}

// selects sets the destination to one source, if the condition holds, or to
// a function of the other. Only the source that is chosen is read.
func selects(f func(sem.M, sem.Value) sem.Value) isa.Meaning {
	return does(func(c core) {
		first, second := func() sem.Value { return c.get(1) }, func() sem.Value { return f(c.M, c.get(2)) }
		// The aliases have the opposite condition, and one source or none.
		switch len(c.args) {
		case 2:
			first, second = func() sem.Value { return f(c.M, c.Const(0)) }, func() sem.Value { return c.Const(0) }
		case 3:
			first, second = func() sem.Value { return f(c.M, c.get(1)) }, first
		}
		picked := c.Pick(c.holds(c.args[c.last()].Name))
		c.If(picked, func() { c.set(0, c.Tied(first(), picked)) }, func() { c.set(0, c.Tied(second(), picked)) })
	})
}

func same(_ sem.M, v sem.Value) sem.Value      { return v }
func increment(m sem.M, v sem.Value) sem.Value { return m.With(sem.Add, v, 1) }

// movesField is SBFM, UBFM and BFM. The last keeps the rest of its destination.
func movesField(down sem.Op, keeps bool) isa.Meaning {
	return yields(func(c core) sem.Value {
		immr, imms := c.args[2].Value, c.args[3].Value
		from, to, length := immr, int64(0), imms-immr+1
		if imms < immr {
			from, to, length = 0, int64(8*c.size())-immr, imms+1
		}
		field := c.With(sem.ShiftLeft, c.With(down, c.With(sem.ShiftLeft, c.get(1), 64-from-length), 64-length), to)
		if keeps {
			return c.insert(field, int64(^uint64(0)>>(uint64(64-length)%64)<<(uint64(to)%64)))
		}
		return field
	})
}

// insert returns the destination with the bits of mask replaced by field.
func (c core) insert(field sem.Value, mask int64) sem.Value {
	return c.Apply(sem.Or, c.With(sem.AndNot, c.get(0), mask), field)
}

var extracts = yields(func(c core) sem.Value {
	high, low, lsb := c.get(1), c.get(2), c.args[3].Value
	above := c.With(sem.ShiftLeft, c.With(sem.ShiftLeft, high, 1), int64(8*c.size())-lsb-1)
	return c.Apply(sem.Or, c.With(sem.ShiftRight, low, lsb), above)
})

func extends(extend sem.Extension, size int) isa.Meaning {
	return yields(func(c core) sem.Value { return extend(c.M, c.get(1), size) })
}

func shifts(mod isa.Modifier) isa.Meaning {
	return yields(func(c core) sem.Value { return c.shift(mod, c.get(1), c.get(2), c.size()) })
}

// reverses turns round the bytes in each group of some size.
func reverses(group int) isa.Meaning {
	return yields(func(c core) sem.Value { return c.With(sem.ReverseBytes, c.get(1), int64(group)) })
}

// multiplies adds a product to the last operand or to zero, or subtracts it.
func multiplies(op sem.Op, extend sem.Extension) isa.Meaning {
	return yields(func(c core) sem.Value {
		size, base := int(c.args[1].Reg.Size), c.Const(0)
		if len(c.args) == 4 {
			base = c.get(3)
		}
		return c.Apply(op, base, c.Apply(sem.Mul, extend(c.M, c.get(1), size), extend(c.M, c.get(2), size)))
	})
}

// divides gives zero for a divisor of zero.
func divides(op sem.Op) isa.Meaning {
	return yields(func(c core) sem.Value {
		a, b := c.get(1), c.get(2)
		return c.Select(c.Not(b), c.Const(0), c.Narrow(op, a, b, c.size()))
	})
}

func branches(cond func(core) sem.Value) isa.Meaning {
	return does(func(c core) { c.Branch(cond(c), c.get(c.last())) })
}

func (c core) link() { c.SetReg(sem.Reg(LR), c.Code("", 4)) }

func (c core) testedBit() sem.Value { return c.Bit(c.get(0), int(c.args[1].Value)) }

// jump is an indirect jump, which carries a control dependency.
func (c core) jump() { c.Branch(c.Const(1), c.get(0)) }

var returns = does(func(c core) {
	to := c.Reg(sem.Reg(LR))
	c.Control(to)
	c.Return(to)
})

var readsFlags = yields(func(c core) sem.Value {
	v := c.Const(0)
	for i, flag := range nzcv {
		v = c.Apply(sem.Or, v, c.With(sem.ShiftLeft, c.Reg(flag), int64(31-i)))
	}
	return v
})

var writesFlags = does(func(c core) {
	v := c.get(1)
	for i, flag := range nzcv {
		c.SetReg(flag, c.Bit(v, 31-i))
	}
})

// barrierOptions holds the options of DMB and DSB with their encodings.
var barrierOptions = map[string]uint32{
	"OSHLD": 1, "OSHST": 2, "OSH": 3, "NSHLD": 5, "NSHST": 6, "NSH": 7,
	"ISHLD": 9, "ISHST": 10, "ISH": 11, "LD": 13, "ST": 14, "SY": 15,
}

// Fences returns the names that barriers have in memory models.
func Fences() []string {
	names := []string{"ISB"}
	for option := range barrierOptions {
		names = append(names, "DMB."+option, "DSB."+option)
	}
	return names
}

func fences(prefix string) isa.Meaning {
	return does(func(c core) { c.Fence(prefix + c.args[0].Name) })
}
