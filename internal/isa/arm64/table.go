package arm64

import (
	"sync"

	"github.com/concord-verify/concord/internal/isa"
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
	sum := func(name string, code op, d, dSP []*isa.Slot) {
		t.Add(name, w.sf|0x11000000|code, append(dSP, w.nSP, plus)...)
		t.Add(name, w.sf|0x11000000|(code^subtract), append(dSP, w.nSP, minus)...)
		t.Add(name, w.sf|0x0b000000|code, append(d, w.n, shifted)...)
		t.Add(name, w.sf|0x0b200000|code, append(dSP, w.nSP, extended)...)
	}
	d, dSP := []*isa.Slot{w.d}, []*isa.Slot{w.dSP}
	sum("ADD", 0, d, dSP)
	sum("SUB", subtract, d, dSP)
	sum("ADDS", setFlags, d, d)
	sum("SUBS", subtract|setFlags, d, d)
	sum("CMN", setFlags|zrD, nil, nil)
	sum("CMP", subtract|setFlags|zrD, nil, nil)
	t.Add("NEG", w.sf|0x0b000000|subtract|zrN, w.d, shifted)
	t.Add("NEGS", w.sf|0x0b000000|subtract|setFlags|zrN, w.d, shifted)
	t.Add("ABS", w.sf|0x5ac02000, w.d, w.n).Need(CSSC)
}

func addLogic(t *isa.Table, w *width) {
	const withMask, withRegister, invert op = 0x12000000, 0x0a000000, 1 << 21
	mask, inverse := w.constant("#bitmask", 0, bitmask), w.constant("#bitmask", -1, bitmask)
	shifted := w.shifted(isa.ROR)
	for i, names := range [][2]string{{"AND", "BIC"}, {"ORR", "ORN"}, {"EOR", "EON"}, {"ANDS", "BICS"}} {
		code, d := w.sf|op(i)<<29, w.dSP
		if names[0] == "ANDS" {
			d = w.d
		}
		t.Add(names[0], code|withMask, d, w.n, mask)
		t.Add(names[0], code|withRegister, w.d, w.n, shifted)
		t.Add(names[1], code|withRegister|invert, w.d, w.n, shifted)
	}
	t.Add("BIC", w.sf|withMask, w.dSP, w.n, inverse)
	t.Add("TST", w.sf|3<<29|withMask|zrD, w.n, mask)
	t.Add("TST", w.sf|3<<29|withRegister|zrD, w.n, shifted)
	t.Add("MVN", w.sf|1<<29|withRegister|invert|zrN, w.d, shifted)
}

func addMoves(t *isa.Table, w *width) {
	const movn, movz, movk op = 0x12800000, 0x52800000, 0x72800000
	const oneInstruction = "#imm that MOVZ, MOVN or ORR can make"
	t.Add("MOV", w.sf|movz, w.d, w.constant(oneInstruction, 0, oneHalfword))
	t.Add("MOV", w.sf|movn, w.d, w.constant(oneInstruction, -1, oneHalfword))
	t.Add("MOV", w.sf|0x32000000|zrN, w.dSP, w.constant(oneInstruction, 0, bitmask))
	t.Add("MOV", w.sf|0x2a000000|zrN, w.d, w.m)
	t.Add("MOV", w.sf|0x11000000, w.dSP, w.nSP)
	t.Add("MOVN", w.sf|movn, w.d, w.halfword())
	t.Add("MOVZ", w.sf|movz, w.d, w.halfword())
	t.Add("MOVK", w.sf|movk, w.d, w.halfword())
}

const sbfm, bfm, ubfm, extr op = 0x13000000, 0x33000000, 0x53000000, 0x13800000

func addBitfields(t *isa.Table, w *width) {
	top := uint32(w.bits() - 1)
	immr, imms := below(w.bits(), at(16)), below(w.bits(), at(10))
	t.Add("SBFM", w.sfN()|sbfm, w.d, w.n, immr, imms)
	t.Add("BFM", w.sfN()|bfm, w.d, w.n, immr, imms)
	t.Add("UBFM", w.sfN()|ubfm, w.d, w.n, immr, imms)
	t.Add("EXTR", w.sfN()|extr, w.d, w.n, w.m, imms)
	t.Add("SXTB", w.sfN()|sbfm|7<<10, w.d, w32.n)
	t.Add("SXTH", w.sfN()|sbfm|15<<10, w.d, w32.n)

	t.Add("LSL", w.sfN()|ubfm, w.d, w.n, below(w.bits(), func(n uint32) uint32 { return -n&top<<16 | (top-n)<<10 }))
	t.Add("LSR", w.sfN()|ubfm|op(top)<<10, w.d, w.n, immr)
	t.Add("ASR", w.sfN()|sbfm|op(top)<<10, w.d, w.n, immr)
	t.Add("ROR", w.sfN()|extr, w.d, w.twice(), imms)
	for i, name := range []string{"LSL", "LSR", "ASR", "ROR"} {
		t.Add(name, w.sf|0x1ac02000|op(i)<<10, w.d, w.n, w.m)
		t.Add(name+"V", w.sf|0x1ac02000|op(i)<<10, w.d, w.n, w.m)
	}

	t.Add("RBIT", w.sf|0x5ac00000, w.d, w.n)
	t.Add("REV16", w.sf|0x5ac00400, w.d, w.n)
	t.Add("REV", w.sf|0x5ac00800|w.sf>>21, w.d, w.n)
	t.Add("CLZ", w.sf|0x5ac01000, w.d, w.n)
}

const multiplyAdd, multiplySubtract op = 0x1b000000, 0x1b008000

func addProducts(t *isa.Table, w *width) {
	t.Add("MADD", w.sf|multiplyAdd, w.d, w.n, w.m, w.a)
	t.Add("MSUB", w.sf|multiplySubtract, w.d, w.n, w.m, w.a)
	t.Add("MUL", w.sf|multiplyAdd|zrA, w.d, w.n, w.m)
	t.Add("MNEG", w.sf|multiplySubtract|zrA, w.d, w.n, w.m)
	t.Add("UDIV", w.sf|0x1ac00800, w.d, w.n, w.m)
	t.Add("SDIV", w.sf|0x1ac00c00, w.d, w.n, w.m)
}

// addLongForms adds the arithmetic that exists in one width only.
func addLongForms(t *isa.Table) {
	for i, sign := range []string{"S", "U"} {
		code := w64.sf | 1<<21 | op(i)<<23
		t.Add(sign+"MADDL", code|multiplyAdd, w64.d, w32.n, w32.m, w64.a)
		t.Add(sign+"MSUBL", code|multiplySubtract, w64.d, w32.n, w32.m, w64.a)
		t.Add(sign+"MULL", code|multiplyAdd|zrA, w64.d, w32.n, w32.m)
		t.Add(sign+"MNEGL", code|multiplySubtract|zrA, w64.d, w32.n, w32.m)
	}
	t.Add("SXTW", w64.sfN()|sbfm|31<<10, w64.d, w32.n)
	t.Add("UXTB", ubfm|7<<10, w32.d, w32.n)
	t.Add("UXTH", ubfm|15<<10, w32.d, w32.n)
	t.Add("REV32", op(0xdac00800), w64.d, w64.n)
	t.Add("REV64", op(0xdac00c00), w64.d, w64.n)
}

func addSelects(t *isa.Table, w *width) {
	const csel, csinc, csinv, csneg op = 0x1a800000, 0x1a800400, 0x5a800000, 0x5a800400
	cond, opposite := condition(0), condition(1)
	t.Add("CSEL", w.sf|csel, w.d, w.n, w.m, cond)
	t.Add("CSINC", w.sf|csinc, w.d, w.n, w.m, cond)
	t.Add("CSINV", w.sf|csinv, w.d, w.n, w.m, cond)
	t.Add("CSNEG", w.sf|csneg, w.d, w.n, w.m, cond)
	t.Add("CSET", w.sf|csinc|zrN|zrM, w.d, opposite)
	t.Add("CSETM", w.sf|csinv|zrN|zrM, w.d, opposite)
	t.Add("CINC", w.sf|csinc, w.d, w.twice(), opposite)
}

func addBranches(t *isa.Table) {
	far, near, nearest := target(26, 0), target(19, 5), target(14, 5)
	t.Add("B", op(0x14000000), far)
	t.Add("BL", op(0x94000000), far).With(isa.Links).Uses(LR)
	t.Add("BR", op(0xd61f0000), w64.n)
	t.Add("BLR", op(0xd63f0000), w64.n).With(isa.Links).Uses(LR)
	t.Add("RET", op(0xd65f0000)|op(LR)<<5).With(isa.Returns).Uses(LR)
	t.Add("RET", op(0xd65f0000), w64.n)
	t.Add("ADR", op(0x10000000), w64.d, byteTarget).With(isa.Links)
	for code, name := range conditions[:15] {
		t.Add("B."+name, 0x54000000|op(code), near)
	}
	for _, w := range []*width{w32, w64} {
		bit := below(w.bits(), func(n uint32) uint32 { return n>>5<<31 | n&31<<19 })
		t.Add("CBZ", w.sf|0x34000000, w.d, near)
		t.Add("CBNZ", w.sf|0x35000000, w.d, near)
		t.Add("TBZ", op(0x36000000), w.d, bit, nearest)
		t.Add("TBNZ", op(0x37000000), w.d, bit, nearest)
	}
}

func addSystem(t *isa.Table) {
	option := isa.Keywords("option", map[string]uint32{
		"OSHLD": 1, "OSHST": 2, "OSH": 3, "NSHLD": 5, "NSHST": 6, "NSH": 7,
		"ISHLD": 9, "ISHST": 10, "ISH": 11, "LD": 13, "ST": 14, "SY": 15,
	}, 8)
	t.Add("DMB", op(0xd50330bf), option)
	t.Add("DSB", op(0xd503309f), option)
	t.Add("ISB", op(0xd5033fdf))
	t.Add("CLREX", op(0xd5033f5f))
	t.Add("NOP", op(0xd503201f))
	t.Add("YIELD", op(0xd503203f))
	t.Add("DC", op(0xd50b7020), isa.Keywords("CVAC|CIVAC", map[string]uint32{"CVAC": 10, "CIVAC": 14}, 8), w64.d)

	flags := isa.Keywords("NZCV", map[string]uint32{"NZCV": 0}, 0)
	t.Add("MRS", op(0xd53b4200), w64.d, flags)
	t.Add("MSR", op(0xd51b4200), flags, w64.d)
	t.Add("MRS", op(0xd53be040), w64.d, isa.Keywords("CNTVCT_EL0", map[string]uint32{"CNTVCT_EL0": 0}, 0)).With(isa.System)
	t.Add("SVC", op(0xd4000001), below(1<<16, at(5))).With(isa.System)
}
