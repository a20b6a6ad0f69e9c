package port

import (
	"fmt"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// RISC-V with the I and M extensions, in both word sizes.
var (
	RV64 = newRISCV(8)
	RV32 = newRISCV(4)
)

func newRISCV(wordSize int) *Machine {
	return &Machine{
		Name: fmt.Sprint("riscv", 8*wordSize), Set: riscv.Set{}, WordSize: wordSize, SP: riscv.SP, link: riscv.RA,
		CArgs: []Reg{10, 11, 12, 13},
		args:  [...]Reg{10, 11, 12}, self: 27,
		variables:  []Reg{8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29, 30},
		stable:     11,
		spare:      []Reg{31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5},
		besideTest: 3,
		syscall:    []Reg{17, 10, 11, 12, 13, 14, 15},
		lower:      func(u *asm.Unit) lowering { return riscvLowering{u, wordSize} },
	}
}

type riscvLowering struct {
	*asm.Unit
	wordSize int
}

func (l riscvLowering) takesConstant(op Op, v int64) bool {
	return op == compare && v == 0 || op < mul && v > -2048 && v < 2048
}

func (riscvLowering) takesOffset(v int64, _ int) bool { return v >= -2048 && v < 2048 }

func (l riscvLowering) move(dst, src Reg) {
	if dst != src {
		l.Emit("mv", riscv.X(dst), riscv.X(src))
	}
}

func (l riscvLowering) constant(dst Reg, v int64) {
	if l.wordSize == 4 {
		v = int64(int32(v))
	}
	for _, in := range riscv.Constant(riscv.X(dst), v, l.wordSize) {
		l.Add(in, 0, 0)
	}
}

func (l riscvLowering) address(dst Reg, of asm.Label) { l.EmitTo(of, "la", riscv.X(dst), isa.Ahead(0)) }

func (l riscvLowering) combine(op Op, dst, left Reg, right source) {
	if op == sub && right.isConstant() {
		op, right.value = add, -right.value
	}
	mnemonic := [...]string{"add", "sub", "and", "or", "xor", "sll", "srl", "sra", "mul", "divu"}[op]
	if right.isConstant() {
		mnemonic += "i"
	}
	l.Emit(mnemonic, riscv.X(dst), riscv.X(left), right.operand())
}

var riscvSizes = [...]string{1: "b", 2: "h", 4: "w", 8: "d"}

func (l riscvLowering) load(dst Reg, from isa.Operand, size int, signed bool) {
	mnemonic := "l" + riscvSizes[size]
	if !signed && size < l.wordSize {
		mnemonic += "u"
	}
	l.Emit(mnemonic, riscv.X(dst), from)
}

func (l riscvLowering) store(src Reg, to isa.Operand, size int) {
	l.Emit("s"+riscvSizes[size], riscv.X(src), to)
}

// branch skips a jump, since a branch alone could not span a long test.
func (l riscvLowering) branch(when relation, left Reg, right source, to asm.Label) {
	if right.isConstant() {
		right.reg = riscv.Zero
	}
	opposite := [...]string{"beq", "bne", "bltu", "bgeu", "blt", "bge"}[when^1]
	l.Emit(opposite, riscv.X(left), riscv.X(right.reg), isa.Ahead(8))
	l.jump(to)
}

func (l riscvLowering) jump(to asm.Label)   { l.EmitTo(to, "j", isa.Ahead(0)) }
func (l riscvLowering) jumpIndirect(to Reg) { l.Emit("jr", riscv.X(to)) }
func (l riscvLowering) call(function asm.Label) {
	l.EmitTo(function, "jal", riscv.X(riscv.RA), isa.Ahead(0))
}
func (l riscvLowering) callIndirect(function Reg) {
	l.Emit("jalr", riscv.X(riscv.RA), isa.At(function, 0))
}
func (l riscvLowering) ret()        { l.Emit("ret") }
func (l riscvLowering) systemCall() { l.Emit("ecall") }

func (l riscvLowering) fence(kind Fence) {
	l.Emit("fence", isa.Word([...]string{Acquire: "r", Full: "rw"}[kind]), isa.Word("rw"))
}

// flush does nothing: cbo.flush traps unless the system has enabled it.
func (l riscvLowering) flush(Reg) {}

func (l riscvLowering) prefetchForWrite(address Reg) { l.Emit("prefetch.w", isa.At(address, 0)) }
func (l riscvLowering) ticks(dst Reg)                { l.Emit("rdtime", riscv.X(dst)) }
func (l riscvLowering) clearFlags(Reg)               {}

func (l riscvLowering) dropReservation(scratch Reg) {
	l.Emit("sc.w", riscv.X(riscv.Zero), riscv.X(riscv.Zero), isa.At(scratch, 0))
}

func (l riscvLowering) linkTo(slot Reg) { l.load(riscv.RA, isa.At(slot, 0), l.wordSize, false) }
