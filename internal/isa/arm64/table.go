package arm64

import (
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

type op = isa.Opcode

// Fields that an alias fixes to the zero register.
const (
	zrD op = 31
	zrN op = 31 << 5
	zrA op = 31 << 10
	zrM op = 31 << 16
)

var table = sync.OnceValue(func() *isa.Table {
	t := new(isa.Table)
	for _, w := range []*width{w32, w64} {
		addSums(t, w)
		addLogic(t, w)
		addMoves(t, w)
		addBitfields(t, w)
		addProducts(t, w)
		addSelects(t, w)
	}
	addLongForms(t)
	addBranches(t)
	addAccesses(t)
	addSystem(t)
	return t
})

func addSums(t *isa.Table, w *width) {
	const subtract, setFlags op = 1 << 30, 1 << 29
	plus, minus, shifted, extended := addend(1), addend(-1), w.shifted(isa.ASR), w.extended()
	sum := func(name string, code op, d, dSP []*isa.Slot, meaning isa.Meaning) {
		t.Add(name, w.sf|0x11000000|code, append(dSP, w.nSP, plus)...).Means(meaning)
		t.Add(name, w.sf|0x11000000|(code^subtract), append(dSP, w.nSP, minus)...).Means(meaning)
		t.Add(name, w.sf|0x0b000000|code, append(d, w.n, shifted)...).Means(meaning)
		t.Add(name, w.sf|0x0b200000|code, append(dSP, w.nSP, extended)...).Means(meaning)
	}
	d, dSP := []*isa.Slot{w.d}, []*isa.Slot{w.dSP}
	sum("ADD", 0, d, dSP, computes(sem.Add, 0))
	sum("SUB", subtract, d, dSP, computes(sem.Sub, 0))
	sum("ADDS", setFlags, d, d, computes(sem.Add, setsFlags))
	sum("SUBS", subtract|setFlags, d, d, computes(sem.Sub, setsFlags))
	sum("CMN", setFlags|zrD, nil, nil, computes(sem.Add, setsFlags|discards))
	sum("CMP", subtract|setFlags|zrD, nil, nil, computes(sem.Sub, setsFlags|discards))
	t.Add("NEG", w.sf|0x0b000000|subtract|zrN, w.d, shifted).Means(computes(sem.Sub, fromZero))
	t.Add("NEGS", w.sf|0x0b000000|subtract|setFlags|zrN, w.d, shifted).Means(computes(sem.Sub, fromZero|setsFlags))
	t.Add("ABS", w.sf|0x5ac02000, w.d, w.n).Need(CSSC).Means(yields(func(c core) sem.Value {
		v := c.get(1)
		return c.Narrow(sem.Max, v, c.Negate(v), w.bytes)
	}))
}

func addLogic(t *isa.Table, w *width) {
	const withMask, withRegister, invert op = 0x12000000, 0x0a000000, 1 << 21
	mask, inverse := w.constant("#bitmask", 0, bitmask), w.constant("#bitmask", -1, bitmask)
	shifted := w.shifted(isa.ROR)
	for i, row := range []struct {
		name, inverted string
		op             sem.Op
		shape          shape
		d              *isa.Slot
	}{
		{"AND", "BIC", sem.And, 0, w.dSP}, {"ORR", "ORN", sem.Or, 0, w.dSP},
		{"EOR", "EON", sem.Xor, 0, w.dSP}, {"ANDS", "BICS", sem.And, setsFlags, w.d},
	} {
		code := w.sf | op(i)<<29
		t.Add(row.name, code|withMask, row.d, w.n, mask).Means(computes(row.op, row.shape))
		t.Add(row.name, code|withRegister, w.d, w.n, shifted).Means(computes(row.op, row.shape))
		t.Add(row.inverted, code|withRegister|invert, w.d, w.n, shifted).Means(computes(row.op, row.shape|inverts))
	}
	t.Add("BIC", w.sf|withMask, w.dSP, w.n, inverse).Means(computes(sem.And, inverts))
	t.Add("TST", w.sf|3<<29|withMask|zrD, w.n, mask).Means(computes(sem.And, setsFlags|discards))
	t.Add("TST", w.sf|3<<29|withRegister|zrD, w.n, shifted).Means(computes(sem.And, setsFlags|discards))
	t.Add("MVN", w.sf|1<<29|withRegister|invert|zrN, w.d, shifted).Means(computes(sem.Or, fromZero|inverts))
}

func addMoves(t *isa.Table, w *width) {
	const movn, movz, movk op = 0x12800000, 0x52800000, 0x72800000
	const oneInstruction = "#imm that MOVZ, MOVN or ORR can make"
	t.Add("MOV", w.sf|movz, w.d, w.constant(oneInstruction, 0, oneHalfword)).Means(moves)
	t.Add("MOV", w.sf|movn, w.d, w.constant(oneInstruction, -1, oneHalfword)).Means(moves)
	t.Add("MOV", w.sf|0x32000000|zrN, w.dSP, w.constant(oneInstruction, 0, bitmask)).Means(moves)
	t.Add("MOV", w.sf|0x2a000000|zrN, w.d, w.m).Means(moves)
	t.Add("MOV", w.sf|0x11000000, w.dSP, w.nSP).Means(moves)
	t.Add("MOVN", w.sf|movn, w.d, w.halfword()).Means(computes(sem.Or, fromZero|inverts))
	t.Add("MOVZ", w.sf|movz, w.d, w.halfword()).Means(moves)
	t.Add("MOVK", w.sf|movk, w.d, w.halfword()).Means(yields(func(c core) sem.Value {
		return c.insert(c.get(1), 0xffff<<c.args[1].Amount)
	}))
}

const sbfm, bfm, ubfm, extr op = 0x13000000, 0x33000000, 0x53000000, 0x13800000

func addBitfields(t *isa.Table, w *width) {
	top := uint32(w.bits() - 1)
	immr, imms := below(w.bits(), at(16)), below(w.bits(), at(10))
	t.Add("SBFM", w.sfN()|sbfm, w.d, w.n, immr, imms).Means(movesField(sem.ShiftSigned, false))
	t.Add("BFM", w.sfN()|bfm, w.d, w.n, immr, imms).Means(movesField(sem.ShiftRight, true))
	t.Add("UBFM", w.sfN()|ubfm, w.d, w.n, immr, imms).Means(movesField(sem.ShiftRight, false))
	t.Add("EXTR", w.sfN()|extr, w.d, w.n, w.m, imms).Means(extracts)
	t.Add("SXTB", w.sfN()|sbfm|7<<10, w.d, w32.n).Means(extends(sem.M.Signed, 1))
	t.Add("SXTH", w.sfN()|sbfm|15<<10, w.d, w32.n).Means(extends(sem.M.Signed, 2))

	left := below(w.bits(), func(n uint32) uint32 { return -n&top<<16 | (top-n)<<10 })
	t.Add("LSL", w.sfN()|ubfm, w.d, w.n, left).Means(shifts(isa.LSL))
	t.Add("LSR", w.sfN()|ubfm|op(top)<<10, w.d, w.n, immr).Means(shifts(isa.LSR))
	t.Add("ASR", w.sfN()|sbfm|op(top)<<10, w.d, w.n, immr).Means(shifts(isa.ASR))
	t.Add("ROR", w.sfN()|extr, w.d, w.twice(), imms).Means(shifts(isa.ROR))
	for mod := isa.LSL; mod <= isa.ROR; mod++ {
		code := w.sf | 0x1ac02000 | op(mod-isa.LSL)<<10
		t.Add(mod.String(), code, w.d, w.n, w.m).Means(shifts(mod))
		t.Add(mod.String()+"V", code, w.d, w.n, w.m).Means(shifts(mod))
	}

	t.Add("RBIT", w.sf|0x5ac00000, w.d, w.n).Means(yields(func(c core) sem.Value {
		return c.With(sem.ShiftRight, c.With(sem.ReverseBits, c.get(1), 0), 64-w.bits())
	}))
	t.Add("REV16", w.sf|0x5ac00400, w.d, w.n).Means(reverses(2))
	t.Add("REV", w.sf|0x5ac00800|w.sf>>21, w.d, w.n).Means(reverses(w.bytes))
	t.Add("CLZ", w.sf|0x5ac01000, w.d, w.n).Means(yields(func(c core) sem.Value {
		return c.With(sem.Sub, c.With(sem.LeadingZeros, c.get(1), 0), 64-w.bits())
	}))
}

const multiplyAdd, multiplySubtract op = 0x1b000000, 0x1b008000

func addProducts(t *isa.Table, w *width) {
	adds, subtracts := multiplies(sem.Add, sem.M.Low), multiplies(sem.Sub, sem.M.Low)
	t.Add("MADD", w.sf|multiplyAdd, w.d, w.n, w.m, w.a).Means(adds)
	t.Add("MSUB", w.sf|multiplySubtract, w.d, w.n, w.m, w.a).Means(subtracts)
	t.Add("MUL", w.sf|multiplyAdd|zrA, w.d, w.n, w.m).Means(adds)
	t.Add("MNEG", w.sf|multiplySubtract|zrA, w.d, w.n, w.m).Means(subtracts)
	t.Add("UDIV", w.sf|0x1ac00800, w.d, w.n, w.m).Means(divides(sem.DivU))
	t.Add("SDIV", w.sf|0x1ac00c00, w.d, w.n, w.m).Means(divides(sem.Div))
}

// addLongForms adds the arithmetic that exists in one width only.
func addLongForms(t *isa.Table) {
	long := func(sign string, code op, extend sem.Extension) {
		adds, subtracts := multiplies(sem.Add, extend), multiplies(sem.Sub, extend)
		t.Add(sign+"MADDL", code|multiplyAdd, w64.d, w32.n, w32.m, w64.a).Means(adds)
		t.Add(sign+"MSUBL", code|multiplySubtract, w64.d, w32.n, w32.m, w64.a).Means(subtracts)
		t.Add(sign+"MULL", code|multiplyAdd|zrA, w64.d, w32.n, w32.m).Means(adds)
		t.Add(sign+"MNEGL", code|multiplySubtract|zrA, w64.d, w32.n, w32.m).Means(subtracts)
	}
	long("S", w64.sf|1<<21, sem.M.Signed)
	long("U", w64.sf|1<<21|1<<23, sem.M.Low)
	t.Add("SXTW", w64.sfN()|sbfm|31<<10, w64.d, w32.n).Means(extends(sem.M.Signed, 4))
	t.Add("UXTB", ubfm|7<<10, w32.d, w32.n).Means(extends(sem.M.Low, 1))
	t.Add("UXTH", ubfm|15<<10, w32.d, w32.n).Means(extends(sem.M.Low, 2))
	t.Add("REV32", op(0xdac00800), w64.d, w64.n).Means(reverses(4))
	t.Add("REV64", op(0xdac00c00), w64.d, w64.n).Means(reverses(8))
}

func addSelects(t *isa.Table, w *width) {
	const csel, csinc, csinv, csneg op = 0x1a800000, 0x1a800400, 0x5a800000, 0x5a800400
	cond, opposite := condition(0), condition(1)
	t.Add("CSEL", w.sf|csel, w.d, w.n, w.m, cond).Means(selects(same))
	t.Add("CSINC", w.sf|csinc, w.d, w.n, w.m, cond).Means(selects(increment))
	t.Add("CSINV", w.sf|csinv, w.d, w.n, w.m, cond).Means(selects(sem.M.Invert))
	t.Add("CSNEG", w.sf|csneg, w.d, w.n, w.m, cond).Means(selects(sem.M.Negate))
	t.Add("CSET", w.sf|csinc|zrN|zrM, w.d, opposite).Means(selects(increment))
	t.Add("CSETM", w.sf|csinv|zrN|zrM, w.d, opposite).Means(selects(sem.M.Invert))
	t.Add("CINC", w.sf|csinc, w.d, w.twice(), opposite).Means(selects(increment))
}

func addBranches(t *isa.Table) {
	far, near, nearest := target(26, 0), target(19, 5), target(14, 5)
	t.Add("B", op(0x14000000), far).Means(does(func(c core) { c.Goto(c.get(0)) }))
	t.Add("BL", op(0x94000000), far).With(isa.Links).Uses(LR).Means(does(func(c core) { c.Goto(c.get(0)); c.link() }))
	t.Add("BR", op(0xd61f0000), w64.n).Means(does(core.jump))
	t.Add("BLR", op(0xd63f0000), w64.n).With(isa.Links).Uses(LR).Means(does(func(c core) { c.jump(); c.link() }))
	t.Add("RET", op(0xd65f0000)|op(LR)<<5).With(isa.Returns).Uses(LR).Means(returns)
	t.Add("RET", op(0xd65f0000), w64.n).Means(does(core.jump))
	t.Add("ADR", op(0x10000000), w64.d, byteTarget).With(isa.Links).Means(moves)
	for code, name := range conditions[:15] {
		t.Add("B."+name, 0x54000000|op(code), near).Means(branches(func(c core) sem.Value { return c.holds(name) }))
	}
	for _, w := range []*width{w32, w64} {
		bit := below(w.bits(), func(n uint32) uint32 { return n>>5<<31 | n&31<<19 })
		t.Add("CBZ", w.sf|0x34000000, w.d, near).Means(branches(func(c core) sem.Value { return c.Not(c.get(0)) }))
		t.Add("CBNZ", w.sf|0x35000000, w.d, near).Means(branches(func(c core) sem.Value { return c.Not(c.Not(c.get(0))) }))
		t.Add("TBZ", op(0x36000000), w.d, bit, nearest).Means(branches(func(c core) sem.Value { return c.Not(c.testedBit()) }))
		t.Add("TBNZ", op(0x37000000), w.d, bit, nearest).Means(branches(core.testedBit))
	}
}

func addSystem(t *isa.Table) {
	option := isa.Keywords("option", barrierOptions, 8)
	t.Add("DMB", op(0xd50330bf), option).Means(fences("DMB."))
	t.Add("DSB", op(0xd503309f), option).Means(fences("DSB."))
	t.Add("ISB", op(0xd5033fdf)).Means(isa.Fences("ISB"))
	t.Add("CLREX", op(0xd5033f5f)).Means(does(core.Unreserve))
	t.Add("NOP", op(0xd503201f)).Means(isa.Nothing)
	t.Add("YIELD", op(0xd503203f)).Means(isa.Nothing)
	t.Add("DC", op(0xd50b7020), isa.Keywords("CVAC|CIVAC", map[string]uint32{"CVAC": 10, "CIVAC": 14}, 8), w64.d).Means(isa.Nothing)

	flags := isa.Keywords("NZCV", map[string]uint32{"NZCV": 0}, 0)
	t.Add("MRS", op(0xd53b4200), w64.d, flags).Means(readsFlags)
	t.Add("MSR", op(0xd51b4200), flags, w64.d).Means(writesFlags)
	t.Add("MRS", op(0xd53be040), w64.d, isa.Keywords("CNTVCT_EL0", map[string]uint32{"CNTVCT_EL0": 0}, 0)).With(isa.System)
	t.Add("SVC", op(0xd4000001), below(1<<16, at(5))).With(isa.System)
}
