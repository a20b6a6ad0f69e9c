package riscv

import (
	"fmt"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// combines sets rd to a function of the two other operands.
func combines(f func(m sem.M, a, b sem.Value) sem.Value) isa.Meaning {
	return does(func(h hart) { h.set(f(h.M, h.get(1), h.get(2))) })
}

func (t rows) addZba() {
	// addsShifted takes size bytes of the first operand.
	addsShifted := func(shift uint32, size int) isa.Meaning {
		return combines(func(m sem.M, a, b sem.Value) sem.Value {
			return m.Apply(sem.Add, m.With(sem.ShiftLeft, m.Low(a, size), int64(shift)), b)
		})
	}
	for shift := uint32(1); shift <= 3; shift++ {
		name := fmt.Sprintf("sh%dadd", shift)
		t.Add(name, opcode(opReg, 2*shift, 0x10), rd, rs1, rs2).Need(Zba).Means(addsShifted(shift, 8))
		if t.xlen == 8 {
			t.Add(name+".uw", opcode(opReg32, 2*shift, 0x10), rd, rs1, rs2).Need(Zba).Means(addsShifted(shift, 4))
		}
	}
	if t.xlen == 8 {
		t.Add("add.uw", opcode(opReg32, 0, 0x04), rd, rs1, rs2).Need(Zba).Means(addsShifted(0, 4))
		t.Add("slli.uw", opcode(opImm32, 1, 0x04), rd, rs1, shamt6).Need(Zba).Means(combines(func(m sem.M, a, b sem.Value) sem.Value {
			return m.Apply(sem.ShiftLeft, m.Low(a, 4), b)
		}))
	}
}

func (t rows) addZbb() {
	t.addOperations(Zbb, []operation{
		{"andn", 7, 0x20, sem.AndNot, false}, {"ror", 5, 0x30, sem.RotateRight, true},
		{"min", 4, 5, sem.Min, false}, {"minu", 5, 5, sem.MinU, false}, {"max", 6, 5, sem.Max, false}, {"maxu", 7, 5, sem.MaxU, false},
	})
	withInverse := func(op sem.Op) isa.Meaning {
		return combines(func(m sem.M, a, b sem.Value) sem.Value { return m.Apply(op, a, m.Invert(b)) })
	}
	t.Add("orn", opcode(opReg, 6, 0x20), rd, rs1, rs2).Need(Zbb).Means(withInverse(sem.Or))
	t.Add("xnor", opcode(opReg, 4, 0x20), rd, rs1, rs2).Need(Zbb).Means(withInverse(sem.Xor))

	unary := func(name string, major, funct3, funct12 uint32, meaning isa.Meaning) {
		t.Add(name, opcode(major, funct3, 0)|isa.Opcode(funct12<<20), rd, rs1).Need(Zbb).Means(meaning)
	}
	sized := func(suffix string, size int, regMajor, immMajor uint32) {
		rest := int64(64 - 8*size)
		unary("clz"+suffix, immMajor, 1, 0x600, maps(func(m sem.M, v sem.Value) sem.Value {
			return m.With(sem.Add, m.With(sem.LeadingZeros, m.Low(v, size), 0), -rest)
		}))
		unary("ctz"+suffix, immMajor, 1, 0x601, maps(func(m sem.M, v sem.Value) sem.Value {
			return m.With(sem.TrailingZeros, m.With(sem.Or, v, 1<<(8*size)), 0)
		}))
		unary("cpop"+suffix, immMajor, 1, 0x602, maps(func(m sem.M, v sem.Value) sem.Value {
			return m.With(sem.CountOnes, m.Low(v, size), 0)
		}))
		t.Add("rori"+suffix, opcode(immMajor, 5, 0x30), rd, rs1, shamt(size)).Need(Zbb).Means(computes(sem.RotateRight, size))
		t.Add("rol"+suffix, opcode(regMajor, 1, 0x30), rd, rs1, rs2).Need(Zbb).Means(combines(func(m sem.M, a, b sem.Value) sem.Value {
			return m.Signed(m.Narrow(sem.RotateRight, a, m.Negate(b), size), size)
		}))
	}
	sized("", t.xlen, opReg, opImm)
	packs := uint32(opReg)
	if t.xlen == 8 {
		sized("w", 4, opReg32, opImm32)
		packs = opReg32
	}

	unary("sext.b", opImm, 1, 0x604, extends(sem.M.Signed, 1))
	unary("sext.h", opImm, 1, 0x605, extends(sem.M.Signed, 2))
	unary("zext.h", packs, 4, 0x080, extends(sem.M.Low, 2))
	unary("rev8", opImm, 5, 0x680|uint32(8*t.xlen-8), maps(func(m sem.M, v sem.Value) sem.Value {
		return m.With(sem.ShiftSigned, m.With(sem.ReverseBytes, v, 8), int64(64-8*t.xlen))
	}))
	unary("orc.b", opImm, 5, 0x287, maps(func(m sem.M, v sem.Value) sem.Value {
		const lowBits = 0x7f7f7f7f7f7f7f7f // adding them carries into the top bit of a byte that is not zero
		tops := m.With(sem.AndNot, m.Apply(sem.Or, m.With(sem.Add, m.With(sem.And, v, lowBits), lowBits), v), lowBits)
		return m.With(sem.Mul, m.With(sem.ShiftRight, tops, 7), 0xff)
	}))
}

func (t rows) addZbs() {
	both := func(name string, funct3, funct7 uint32, f func(m sem.M, v, index sem.Value) sem.Value) {
		t.Add(name, opcode(opReg, funct3, funct7), rd, rs1, rs2).Need(Zbs).Means(combines(f))
		t.Add(name+"i", opcode(opImm, funct3, funct7), rd, rs1, shamt(t.xlen)).Need(Zbs).Means(combines(f))
	}
	changes := func(op sem.Op) func(m sem.M, v, index sem.Value) sem.Value {
		return func(m sem.M, v, index sem.Value) sem.Value {
			return m.Apply(op, v, m.Narrow(sem.ShiftLeft, m.Const(1), index, t.xlen))
		}
	}
	both("bclr", 1, 0x24, changes(sem.AndNot))
	both("binv", 1, 0x34, changes(sem.Xor))
	both("bset", 1, 0x14, changes(sem.Or))
	both("bext", 5, 0x24, func(m sem.M, v, index sem.Value) sem.Value {
		return m.With(sem.And, m.Narrow(sem.ShiftRight, v, index, t.xlen), 1)
	})
}

func (t rows) addZicond() {
	masks := func(op sem.Op) isa.Meaning {
		return combines(func(m sem.M, v, cond sem.Value) sem.Value { return m.Apply(op, v, m.With(sem.Add, m.Not(cond), -1)) })
	}
	t.Add("czero.eqz", opcode(opReg, 5, 7), rd, rs1, rs2).Need(Zicond).Means(masks(sem.And))
	t.Add("czero.nez", opcode(opReg, 7, 7), rd, rs1, rs2).Need(Zicond).Means(masks(sem.AndNot))
}
