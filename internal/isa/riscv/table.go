package riscv

import (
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

	opLoadFloat  = 0x07
	opStoreFloat = 0x27
	opFused      = 0x43 // the first of four
	opFloat      = 0x53
)

func opcode(major, funct3, funct7 uint32) isa.Opcode {
	return isa.Opcode(funct7<<25 | funct3<<12 | major)
}

// table holds the rows of litmus tests and their harness.
var table = sync.OnceValue(func() *isa.Table {
	t := rows{Table: new(isa.Table), xlen: 8}
	t.addBase()

	t.Add("li", constantEncoding{8}, rd, imm64).Means(moves)
	t.Add("la", addressEncoding{}, rd, farTarget).With(isa.Links).Means(moves)
	// Hints: a CPU without the extension runs them as no-ops.
	t.Add("pause", opcode(opFence, 0, 0)|0x010<<20).Need("Zihintpause").Means(isa.Nothing)
	t.Add("prefetch.r", opcode(opImm, 6, 0)|1<<20, prefetchAddress).Need("Zicbop").Means(isa.Nothing)
	t.Add("prefetch.w", opcode(opImm, 6, 0)|3<<20, prefetchAddress).Need("Zicbop").Means(isa.Nothing)
	return t.Table
})

// rows is a table that is being built.
type rows struct {
	*isa.Table
	xlen int // the size of a register in bytes
	// whole is set for the table of a core. That of litmus tests takes M, A,
	// Zicsr and Zifencei for granted.
	whole bool
}

// common returns what a row needs if it is in an extension of RV64G.
func (t rows) common(e isa.Extension) isa.Extension {
	if t.whole {
		return e
	}
	return ""
}

// shamt returns the slot of a shift amount for size bytes.
func shamt(size int) *isa.Slot {
	if size == 4 {
		return shamt5
	}
	return shamt6
}

func (t rows) addBase() {
	t.addArithmetic()
	t.addMultiplication()
	t.addControl()
	t.addAccesses()
	t.addAtomics()
	t.Add("fence", opcode(opFence, 0, 0), predecessors, successors).Means(fencesMemory)
	t.Add("fence.tso", opcode(opFence, 0, 0)|0x833<<20).Means(isa.Fences("Fence.tso"))
	t.Add("fence.i", opcode(opFence, 1, 0)).Need(t.common(Zifencei)).Means(isa.Fences("Fence.i"))
	t.Add("ecall", opcode(opSystem, 0, 0)).With(isa.System).Means(asks(EnvironmentCall))
	t.Add("rdtime", opcode(opSystem, 2, 0)|isa.Opcode(Time)<<20, rd).Need(t.common(Zicsr)).With(isa.System).
		Means(does(func(h hart) { h.set(h.core().CSR(CSRUse{Number: Time, Reads: true}, h.Const(0))) }))
}

// An operation is a row of the register-register kind.
type operation struct {
	name           string
	funct3, funct7 uint32
	op             sem.Op
	hasWord        bool // RV64 has a 32-bit twin, such as addw
}

func (t rows) addOperations(needs isa.Extension, operations []operation) {
	for _, op := range operations {
		t.Add(op.name, opcode(opReg, op.funct3, op.funct7), rd, rs1, rs2).Need(needs).Means(computes(op.op, t.xlen))
		if op.hasWord && t.xlen == 8 {
			t.Add(op.name+"w", opcode(opReg32, op.funct3, op.funct7), rd, rs1, rs2).Need(needs).Means(computes(op.op, 4))
		}
	}
}

func (t rows) addArithmetic() {
	t.addOperations("", []operation{
		{"add", 0, 0, sem.Add, true}, {"sub", 0, 0x20, sem.Sub, true},
		{"slt", 2, 0, sem.Less, false}, {"sltu", 3, 0, sem.LessU, false},
		{"xor", 4, 0, sem.Xor, false}, {"or", 6, 0, sem.Or, false}, {"and", 7, 0, sem.And, false},
		{"sll", 1, 0, sem.ShiftLeft, true}, {"srl", 5, 0, sem.ShiftRight, true}, {"sra", 5, 0x20, sem.ShiftSigned, true},
	})
	t.Add("addi", opcode(opImm, 0, 0), rd, rs1, imm12).Means(computes(sem.Add, t.xlen))
	t.Add("slti", opcode(opImm, 2, 0), rd, rs1, imm12).Means(computes(sem.Less, t.xlen))
	t.Add("sltiu", opcode(opImm, 3, 0), rd, rs1, imm12).Means(computes(sem.LessU, t.xlen))
	t.Add("xori", opcode(opImm, 4, 0), rd, rs1, imm12).Means(computes(sem.Xor, t.xlen))
	t.Add("ori", opcode(opImm, 6, 0), rd, rs1, imm12).Means(computes(sem.Or, t.xlen))
	t.Add("andi", opcode(opImm, 7, 0), rd, rs1, imm12).Means(computes(sem.And, t.xlen))
	t.Add("slli", opcode(opImm, 1, 0), rd, rs1, shamt(t.xlen)).Means(computes(sem.ShiftLeft, t.xlen))
	t.Add("srli", opcode(opImm, 5, 0), rd, rs1, shamt(t.xlen)).Means(computes(sem.ShiftRight, t.xlen))
	t.Add("srai", opcode(opImm, 5, 0x20), rd, rs1, shamt(t.xlen)).Means(computes(sem.ShiftSigned, t.xlen))
	if t.xlen == 8 {
		t.Add("addiw", opcode(opImm32, 0, 0), rd, rs1, imm12).Means(computes(sem.Add, 4))
		t.Add("slliw", opcode(opImm32, 1, 0), rd, rs1, shamt5).Means(computes(sem.ShiftLeft, 4))
		t.Add("srliw", opcode(opImm32, 5, 0), rd, rs1, shamt5).Means(computes(sem.ShiftRight, 4))
		t.Add("sraiw", opcode(opImm32, 5, 0x20), rd, rs1, shamt5).Means(computes(sem.ShiftSigned, 4))
		t.Add("sext.w", opcode(opImm32, 0, 0), rd, rs1).Means(extends(sem.M.Signed, 4))
	}
	t.Add("lui", opcode(opLUI, 0, 0), rd, imm20).Means(does(func(h hart) { h.set(h.Const(h.upper())) }))
	t.Add("auipc", opcode(opAUIPC, 0, 0), rd, imm20).With(isa.Links).Means(does(func(h hart) { h.set(h.Code("", h.upper())) }))

	// The assembler's shorthands.
	t.Add("nop", opcode(opImm, 0, 0)).Means(isa.Nothing)
	t.Add("mv", opcode(opImm, 0, 0), rd, rs1).Means(moves)
	t.Add("not", opcode(opImm, 4, 0)|0xfff<<20, rd, rs1).Means(maps(sem.M.Invert))
	t.Add("neg", opcode(opReg, 0, 0x20), rd, rs2).Means(maps(sem.M.Negate))
	t.Add("seqz", opcode(opImm, 3, 0)|1<<20, rd, rs1).Means(maps(sem.M.Not))
	t.Add("snez", opcode(opReg, 3, 0), rd, rs2).Means(does(func(h hart) { h.set(h.Apply(sem.LessU, h.Const(0), h.get(1))) }))
}

func (t rows) addMultiplication() {
	products := t.common(Zmmul)
	t.addOperations(products, []operation{{"mul", 0, 1, sem.Mul, true}})
	t.Add("mulh", opcode(opReg, 1, 1), rd, rs1, rs2).Need(products).Means(multipliesHigh(sem.MulHigh, t.xlen))
	t.Add("mulhsu", opcode(opReg, 2, 1), rd, rs1, rs2).Need(products).Means(multipliesHigh(sem.MulHighSU, t.xlen))
	t.Add("mulhu", opcode(opReg, 3, 1), rd, rs1, rs2).Need(products).Means(multipliesHigh(sem.MulHighU, t.xlen))
	t.addOperations(t.common(M), []operation{
		{"div", 4, 1, sem.Div, true}, {"divu", 5, 1, sem.DivU, true},
		{"rem", 6, 1, sem.Rem, true}, {"remu", 7, 1, sem.RemU, true},
	})
}

func (t rows) addControl() {
	t.Add("beq", opcode(opBranch, 0, 0), rs1, rs2, branchTarget).Means(branches(sem.Equal, 1))
	t.Add("bne", opcode(opBranch, 1, 0), rs1, rs2, branchTarget).Means(branches(sem.Equal, 0))
	t.Add("blt", opcode(opBranch, 4, 0), rs1, rs2, branchTarget).Means(branches(sem.Less, 1))
	t.Add("bge", opcode(opBranch, 5, 0), rs1, rs2, branchTarget).Means(branches(sem.Less, 0))
	t.Add("bltu", opcode(opBranch, 6, 0), rs1, rs2, branchTarget).Means(branches(sem.LessU, 1))
	t.Add("bgeu", opcode(opBranch, 7, 0), rs1, rs2, branchTarget).Means(branches(sem.LessU, 0))
	t.Add("beqz", opcode(opBranch, 0, 0), rs1, branchTarget).Means(branches(sem.Equal, 1))
	t.Add("bnez", opcode(opBranch, 1, 0), rs1, branchTarget).Means(branches(sem.Equal, 0))
	t.Add("j", opcode(opJAL, 0, 0), jumpTarget).Means(does(func(h hart) { h.Goto(h.get(0)) }))
	t.Add("jal", opcode(opJAL, 0, 0), rd, jumpTarget).With(isa.Links).Means(calls(4))
	t.Add("jr", opcode(opJALR, 0, 0), rs1).Means(does(func(h hart) { h.jumpTo(h.get(0)) }))
	t.Add("jalr", opcode(opJALR, 0, 0), rd, loadAddress).With(isa.Links).Means(calls(4))
	t.Add("ret", opcode(opJALR, 0, 0)|isa.Opcode(RA)<<15).With(isa.Returns).Uses(RA).Means(does(func(h hart) { h.Return(h.Reg(sem.Reg(RA))) }))
}
