package riscv

import (
	"errors"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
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
	t.Add("ecall", opcode(opSystem, 0, 0)).With(isa.System)
	t.Add("rdtime", opcode(opSystem, 2, 0)|0xc01<<20, rd).With(isa.System)
	return t
})

func addArithmetic(t *isa.Table) {
	for _, op := range []struct {
		name           string
		funct3, funct7 uint32
		hasWord        bool // there is a 32-bit twin, such as addw
	}{
		{"add", 0, 0, true}, {"sub", 0, 0x20, true}, {"slt", 2, 0, false}, {"sltu", 3, 0, false},
		{"xor", 4, 0, false}, {"or", 6, 0, false}, {"and", 7, 0, false},
		{"sll", 1, 0, true}, {"srl", 5, 0, true}, {"sra", 5, 0x20, true},
		{"mul", 0, 1, true}, {"mulh", 1, 1, false}, {"mulhsu", 2, 1, false}, {"mulhu", 3, 1, false},
		{"div", 4, 1, true}, {"divu", 5, 1, true}, {"rem", 6, 1, true}, {"remu", 7, 1, true},
	} {
		t.Add(op.name, opcode(opReg, op.funct3, op.funct7), rd, rs1, rs2)
		if op.hasWord {
			t.Add(op.name+"w", opcode(opReg32, op.funct3, op.funct7), rd, rs1, rs2)
		}
	}

	t.Add("addi", opcode(opImm, 0, 0), rd, rs1, imm12)
	t.Add("slti", opcode(opImm, 2, 0), rd, rs1, imm12)
	t.Add("sltiu", opcode(opImm, 3, 0), rd, rs1, imm12)
	t.Add("xori", opcode(opImm, 4, 0), rd, rs1, imm12)
	t.Add("ori", opcode(opImm, 6, 0), rd, rs1, imm12)
	t.Add("andi", opcode(opImm, 7, 0), rd, rs1, imm12)
	t.Add("slli", opcode(opImm, 1, 0), rd, rs1, shamt6)
	t.Add("srli", opcode(opImm, 5, 0), rd, rs1, shamt6)
	t.Add("srai", opcode(opImm, 5, 0x20), rd, rs1, shamt6)
	t.Add("addiw", opcode(opImm32, 0, 0), rd, rs1, imm12)
	t.Add("slliw", opcode(opImm32, 1, 0), rd, rs1, shamt5)
	t.Add("srliw", opcode(opImm32, 5, 0), rd, rs1, shamt5)
	t.Add("sraiw", opcode(opImm32, 5, 0x20), rd, rs1, shamt5)
	t.Add("lui", opcode(opLUI, 0, 0), rd, imm20)
	t.Add("auipc", opcode(opAUIPC, 0, 0), rd, imm20).With(isa.Links)

	// The assembler's shorthands.
	t.Add("nop", opcode(opImm, 0, 0))
	t.Add("mv", opcode(opImm, 0, 0), rd, rs1)
	t.Add("not", opcode(opImm, 4, 0)|0xfff<<20, rd, rs1)
	t.Add("neg", opcode(opReg, 0, 0x20), rd, rs2)
	t.Add("seqz", opcode(opImm, 3, 0)|1<<20, rd, rs1)
	t.Add("snez", opcode(opReg, 3, 0), rd, rs2)
	t.Add("sext.w", opcode(opImm32, 0, 0), rd, rs1)
	t.Add("li", constantEncoding{}, rd, imm64)
	t.Add("la", addressEncoding{}, rd, farTarget).With(isa.Links)
}

func addControl(t *isa.Table) {
	for funct3, name := range []string{0: "beq", 1: "bne", 4: "blt", 5: "bge", 6: "bltu", 7: "bgeu"} {
		if name != "" {
			t.Add(name, opcode(opBranch, uint32(funct3), 0), rs1, rs2, branchTarget)
		}
	}
	t.Add("beqz", opcode(opBranch, 0, 0), rs1, branchTarget)
	t.Add("bnez", opcode(opBranch, 1, 0), rs1, branchTarget)
	t.Add("j", opcode(opJAL, 0, 0), jumpTarget)
	t.Add("jal", opcode(opJAL, 0, 0), rd, jumpTarget).With(isa.Links)
	t.Add("jr", opcode(opJALR, 0, 0), rs1)
	t.Add("jalr", opcode(opJALR, 0, 0), rd, loadAddress).With(isa.Links)
	t.Add("ret", opcode(opJALR, 0, 0)|isa.Opcode(RA)<<15).With(isa.Returns).Uses(RA)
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
	for size, letter := range sizeLetters {
		load, store, width := "l"+letter, "s"+letter, 1<<size
		t.Add(load, opcode(opLoad, uint32(size), 0), rd, loadAddress).Access(width)
		t.Add(store, opcode(opStore, uint32(size), 0), rs2, storeAddress).Access(width)
		t.Add(load+".aq", atomic(6, size, acquire), rd, atomicAddress).Access(width).Need(Zalasr)
		t.Add(load+".aqrl", atomic(6, size, acquire|release), rd, atomicAddress).Access(width).Need(Zalasr)
		t.Add(store+".rl", atomic(7, size, release), rs2, atomicAddress).Access(width).Need(Zalasr)
		t.Add(store+".aqrl", atomic(7, size, acquire|release), rs2, atomicAddress).Access(width).Need(Zalasr)
		t.Add(load+".rl", Unencodable("a load can only release if it also acquires"), rd, atomicAddress).Access(width)
		t.Add(store+".aq", Unencodable("a store can only acquire if it also releases"), rs2, atomicAddress).Access(width)
		if width < 8 {
			signedOnly := Unencodable("Zalasr's loads all extend the sign")
			t.Add(load+"u", opcode(opLoad, 4|uint32(size), 0), rd, loadAddress).Access(width)
			t.Add(load+"u.aq", signedOnly, rd, atomicAddress).Access(width)
			t.Add(load+"u.aqrl", signedOnly, rd, atomicAddress).Access(width)
		}
	}
}

func addAtomics(t *isa.Table) {
	operations := []struct {
		name   string
		funct5 uint32
	}{
		{"amoadd", 0}, {"amoswap", 1}, {"amoxor", 4}, {"amoor", 8}, {"amoand", 12},
		{"amomin", 16}, {"amomax", 20}, {"amominu", 24}, {"amomaxu", 28},
	}
	for size, letter := range sizeLetters {
		for ordering, order := range orderings {
			suffix, width := "."+letter+order, 1<<size
			for _, op := range operations {
				form := t.Add(op.name+suffix, atomic(op.funct5, size, ordering), rd, rs2, atomicAddress).Access(width)
				if width < 4 {
					form.Need(Zabha)
				}
			}
			if width >= 4 {
				t.Add("amocas"+suffix, atomic(5, size, ordering), rd, rs2, atomicAddress).Access(width).Need(Zacas)
				t.Add("lr"+suffix, atomic(2, size, ordering), rd, atomicAddress).Access(width).With(isa.Exclusive)
				t.Add("sc"+suffix, atomic(3, size, ordering), rd, rs2, atomicAddress).Access(width).With(isa.Exclusive)
			}
		}
	}
}

func addFences(t *isa.Table) {
	t.Add("fence", opcode(opFence, 0, 0), predecessors, successors)
	t.Add("fence.tso", opcode(opFence, 0, 0)|0x833<<20)
	t.Add("fence.i", opcode(opFence, 1, 0))

	// Hints: a CPU without the extension runs them as no-ops.
	t.Add("pause", opcode(opFence, 0, 0)|0x010<<20).Need("Zihintpause")
	t.Add("prefetch.r", opcode(opImm, 6, 0)|1<<20, prefetchAddress).Need("Zicbop")
	t.Add("prefetch.w", opcode(opImm, 6, 0)|3<<20, prefetchAddress).Need("Zicbop")
}
