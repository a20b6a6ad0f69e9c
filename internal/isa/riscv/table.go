package riscv

import (
	"errors"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// Major opcodes.
const (
	opLoad   = 0x03
	opFence  = 0x0f
	opImm    = 0x13
	opAUIPC  = 0x17
	opImm32  = 0x1b
	opStore  = 0x23
	opAtomic = 0x2f
	opReg    = 0x33
	opLUI    = 0x37
	opReg32  = 0x3b
	opBranch = 0x63
	opJALR   = 0x67
	opJAL    = 0x6f
	opSystem = 0x73
)

const timeCSR = 0xc01

func opcode(major, funct3, funct7 uint32) isa.Opcode {
	return isa.Opcode(funct7<<25 | funct3<<12 | major)
}

var table = sync.OnceValue(func() *isa.Table {
	t := new(isa.Table)
	addArithmetic(t)
	addControl(t)
	addAccesses(t)
	addAtomics(t)
	addFences(t)
	t.Add("ecall", opcode(opSystem, 0, 0)).With(isa.System).Means(does(func(h hart) { h.Trap("environment call") }))
	t.Add("rdtime", opcode(opSystem, 2, 0)|timeCSR<<20, rd).With(isa.System).Means(does(func(h hart) { h.set(h.CSR(timeCSR)) }))
	return t
})

func addArithmetic(t *isa.Table) {
	for _, op := range []struct {
		name           string
		funct3, funct7 uint32
		op             sem.Op
		hasWord        bool // there is a 32-bit twin, such as addw
	}{
		{"add", 0, 0, sem.Add, true}, {"sub", 0, 0x20, sem.Sub, true},
		{"slt", 2, 0, sem.Less, false}, {"sltu", 3, 0, sem.LessU, false},
		{"xor", 4, 0, sem.Xor, false}, {"or", 6, 0, sem.Or, false}, {"and", 7, 0, sem.And, false},
		{"sll", 1, 0, sem.ShiftLeft, true}, {"srl", 5, 0, sem.ShiftRight, true}, {"sra", 5, 0x20, sem.ShiftSigned, true},
		{"mul", 0, 1, sem.Mul, true}, {"mulh", 1, 1, sem.MulHigh, false},
		{"mulhsu", 2, 1, sem.MulHighSU, false}, {"mulhu", 3, 1, sem.MulHighU, false},
		{"div", 4, 1, sem.Div, true}, {"divu", 5, 1, sem.DivU, true},
		{"rem", 6, 1, sem.Rem, true}, {"remu", 7, 1, sem.RemU, true},
	} {
		t.Add(op.name, opcode(opReg, op.funct3, op.funct7), rd, rs1, rs2).Means(computes(op.op, xlen))
		if op.hasWord {
			t.Add(op.name+"w", opcode(opReg32, op.funct3, op.funct7), rd, rs1, rs2).Means(computes(op.op, 4))
		}
	}

	t.Add("addi", opcode(opImm, 0, 0), rd, rs1, imm12).Means(computes(sem.Add, xlen))
	t.Add("slti", opcode(opImm, 2, 0), rd, rs1, imm12).Means(computes(sem.Less, xlen))
	t.Add("sltiu", opcode(opImm, 3, 0), rd, rs1, imm12).Means(computes(sem.LessU, xlen))
	t.Add("xori", opcode(opImm, 4, 0), rd, rs1, imm12).Means(computes(sem.Xor, xlen))
	t.Add("ori", opcode(opImm, 6, 0), rd, rs1, imm12).Means(computes(sem.Or, xlen))
	t.Add("andi", opcode(opImm, 7, 0), rd, rs1, imm12).Means(computes(sem.And, xlen))
	t.Add("slli", opcode(opImm, 1, 0), rd, rs1, shamt6).Means(computes(sem.ShiftLeft, xlen))
	t.Add("srli", opcode(opImm, 5, 0), rd, rs1, shamt6).Means(computes(sem.ShiftRight, xlen))
	t.Add("srai", opcode(opImm, 5, 0x20), rd, rs1, shamt6).Means(computes(sem.ShiftSigned, xlen))
	t.Add("addiw", opcode(opImm32, 0, 0), rd, rs1, imm12).Means(computes(sem.Add, 4))
	t.Add("slliw", opcode(opImm32, 1, 0), rd, rs1, shamt5).Means(computes(sem.ShiftLeft, 4))
	t.Add("srliw", opcode(opImm32, 5, 0), rd, rs1, shamt5).Means(computes(sem.ShiftRight, 4))
	t.Add("sraiw", opcode(opImm32, 5, 0x20), rd, rs1, shamt5).Means(computes(sem.ShiftSigned, 4))
	t.Add("lui", opcode(opLUI, 0, 0), rd, imm20).Means(does(func(h hart) { h.set(h.Const(h.upper())) }))
	t.Add("auipc", opcode(opAUIPC, 0, 0), rd, imm20).With(isa.Links).Means(does(func(h hart) { h.set(h.Code("", h.upper())) }))

	// The assembler's shorthands.
	t.Add("nop", opcode(opImm, 0, 0)).Means(isa.Nothing)
	t.Add("mv", opcode(opImm, 0, 0), rd, rs1).Means(moves)
	t.Add("not", opcode(opImm, 4, 0)|0xfff<<20, rd, rs1).Means(maps(sem.M.Invert))
	t.Add("neg", opcode(opReg, 0, 0x20), rd, rs2).Means(maps(sem.M.Negate))
	t.Add("seqz", opcode(opImm, 3, 0)|1<<20, rd, rs1).Means(maps(sem.M.Not))
	t.Add("snez", opcode(opReg, 3, 0), rd, rs2).Means(does(func(h hart) { h.set(h.Not(h.Not(h.get(1)))) }))
	t.Add("sext.w", opcode(opImm32, 0, 0), rd, rs1).Means(does(func(h hart) { h.set(h.Signed(h.get(1), 4)) }))
	t.Add("li", constantEncoding{}, rd, imm64).Means(moves)
	t.Add("la", addressEncoding{}, rd, farTarget).With(isa.Links).Means(moves)
}

func addControl(t *isa.Table) {
	t.Add("beq", opcode(opBranch, 0, 0), rs1, rs2, branchTarget).Means(branches(sem.Equal, 1))
	t.Add("bne", opcode(opBranch, 1, 0), rs1, rs2, branchTarget).Means(branches(sem.Equal, 0))
	t.Add("blt", opcode(opBranch, 4, 0), rs1, rs2, branchTarget).Means(branches(sem.Less, 1))
	t.Add("bge", opcode(opBranch, 5, 0), rs1, rs2, branchTarget).Means(branches(sem.Less, 0))
	t.Add("bltu", opcode(opBranch, 6, 0), rs1, rs2, branchTarget).Means(branches(sem.LessU, 1))
	t.Add("bgeu", opcode(opBranch, 7, 0), rs1, rs2, branchTarget).Means(branches(sem.LessU, 0))
	t.Add("beqz", opcode(opBranch, 0, 0), rs1, branchTarget).Means(branches(sem.Equal, 1))
	t.Add("bnez", opcode(opBranch, 1, 0), rs1, branchTarget).Means(branches(sem.Equal, 0))
	t.Add("j", opcode(opJAL, 0, 0), jumpTarget).Means(does(func(h hart) { h.Goto(h.get(0)) }))
	t.Add("jal", opcode(opJAL, 0, 0), rd, jumpTarget).With(isa.Links).Means(does(func(h hart) { h.Goto(h.get(1)); h.link() }))
	t.Add("jr", opcode(opJALR, 0, 0), rs1).Means(does(func(h hart) { h.jumpTo(h.get(0)) }))
	t.Add("jalr", opcode(opJALR, 0, 0), rd, loadAddress).With(isa.Links).Means(does(func(h hart) { h.jumpTo(h.get(1)); h.link() }))
	t.Add("ret", opcode(opJALR, 0, 0)|isa.Opcode(RA)<<15).With(isa.Returns).Uses(RA).Means(does(func(h hart) { h.Return(h.Reg(sem.Reg(RA))) }))
}

// sizeLetters names the access sizes by their logarithm, which is also funct3.
var sizeLetters = [...]string{"b", "h", "w", "d"}

// orderings names the suffixes by their aq and rl bits.
var orderings = [...]string{"", ".rl", ".aq", ".aqrl"}

const (
	release = 1
	acquire = 2
)

func atomic(funct5 uint32, size, ordering int) isa.Opcode {
	return opcode(opAtomic, uint32(size), funct5<<2|uint32(ordering))
}

// Unencodable is the Encoding of accesses that litmus tests can write and
// RISC-V does not have. It holds the reason.
type Unencodable string

// Append implements isa.Encoding.
func (why Unencodable) Append(code []byte, _ isa.Instr) ([]byte, error) {
	return code, errors.New(string(why))
}

func addAccesses(t *isa.Table) {
	const both = acquire | release
	for size, letter := range sizeLetters {
		width := 1 << size
		load := func(sign string, ordering int, e isa.Encoding, address *isa.Slot) *isa.Form {
			extend := sem.M.Signed
			if sign == "u" {
				extend = sem.M.Low
			}
			return t.Add("l"+letter+sign+orderings[ordering], e, rd, address).Access(width).Means(loads(width, extend, ordering))
		}
		store := func(ordering int, e isa.Encoding, address *isa.Slot) *isa.Form {
			return t.Add("s"+letter+orderings[ordering], e, rs2, address).Access(width).Means(stores(width, ordering))
		}
		load("", 0, opcode(opLoad, uint32(size), 0), loadAddress)
		store(0, opcode(opStore, uint32(size), 0), storeAddress)
		load("", acquire, atomic(6, size, acquire), atomicAddress).Need(Zalasr)
		load("", both, atomic(6, size, both), atomicAddress).Need(Zalasr)
		store(release, atomic(7, size, release), atomicAddress).Need(Zalasr)
		store(both, atomic(7, size, both), atomicAddress).Need(Zalasr)
		load("", release, Unencodable("a load can only release if it also acquires"), atomicAddress)
		store(acquire, Unencodable("a store can only acquire if it also releases"), atomicAddress)
		if width < 8 {
			signedOnly := Unencodable("Zalasr's loads all extend the sign")
			load("u", 0, opcode(opLoad, 4|uint32(size), 0), loadAddress)
			load("u", acquire, signedOnly, atomicAddress)
			load("u", both, signedOnly, atomicAddress)
		}
	}
}

func addAtomics(t *isa.Table) {
	operations := []struct {
		name   string
		funct5 uint32
		op     sem.Op
	}{
		{"amoadd", 0, sem.Add}, {"amoswap", 1, sem.Second}, {"amoxor", 4, sem.Xor}, {"amoor", 8, sem.Or}, {"amoand", 12, sem.And},
		{"amomin", 16, sem.Min}, {"amomax", 20, sem.Max}, {"amominu", 24, sem.MinU}, {"amomaxu", 28, sem.MaxU},
	}
	for size, letter := range sizeLetters {
		for ordering, order := range orderings {
			suffix, width := "."+letter+order, 1<<size
			add := func(name string, funct5 uint32, slots ...*isa.Slot) *isa.Form {
				return t.Add(name+suffix, atomic(funct5, size, ordering), slots...).Access(width)
			}
			for _, op := range operations {
				form := add(op.name, op.funct5, rd, rs2, atomicAddress).Means(updates(op.op, width, ordering))
				if width < 4 {
					form.Need(Zabha)
				}
			}
			if width >= 4 {
				add("amocas", 5, rd, rs2, atomicAddress).Need(Zacas).Means(comparesAndSwaps(width, ordering))
				add("lr", 2, rd, atomicAddress).With(isa.Exclusive).Means(loadsReserved(width, ordering))
				add("sc", 3, rd, rs2, atomicAddress).With(isa.Exclusive).Means(storesConditionally(width, ordering))
			}
		}
	}
}

func addFences(t *isa.Table) {
	t.Add("fence", opcode(opFence, 0, 0), predecessors, successors).Means(fencesMemory)
	t.Add("fence.tso", opcode(opFence, 0, 0)|0x833<<20).Means(isa.Fences("Fence.tso"))
	t.Add("fence.i", opcode(opFence, 1, 0)).Means(isa.Fences("Fence.i"))

	// Hints: a CPU without the extension runs them as no-ops.
	t.Add("pause", opcode(opFence, 0, 0)|0x010<<20).Need("Zihintpause").Means(isa.Nothing)
	t.Add("prefetch.r", opcode(opImm, 6, 0)|1<<20, prefetchAddress).Need("Zicbop").Means(isa.Nothing)
	t.Add("prefetch.w", opcode(opImm, 6, 0)|3<<20, prefetchAddress).Need("Zicbop").Means(isa.Nothing)
}
