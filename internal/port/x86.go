package port

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
)

// X86_64 is 64-bit x86. Shifts by a variable, division and the clock use the
// three argument registers as scratch.
var X86_64 = &Machine{
	Name: "x86_64", Set: x86.ATT{}, WordSize: 8, SP: x86.SP, link: isa.NoReg,
	CArgs: []Reg{x86.DI, x86.SI, x86.DX, x86.CX},
	args:  [...]Reg{x86.AX, x86.CX, x86.DX}, self: x86.R15,
	variables: []Reg{x86.BX, x86.BP, x86.R12, x86.R13, x86.R14, x86.SI, x86.DI, x86.R8, x86.R9, x86.R10, x86.R11},
	stable:    5,
	spare: []Reg{x86.R8, x86.R9, x86.R10, x86.R11, x86.R12, x86.R13, x86.R14, x86.R15,
		x86.BP, x86.DI, x86.SI, x86.DX, x86.CX, x86.BX, x86.AX},
	besideTest: 2,
	syscall:    []Reg{x86.AX, x86.DI, x86.SI, x86.DX, x86.R10, x86.R8, x86.R9},
	lower:      func(u *asm.Unit) lowering { return x86Lowering{u} },
}

type x86Lowering struct{ *asm.Unit }

func quad(r Reg) isa.Operand { return isa.R(r, 8) }

func (x86Lowering) takesConstant(op Op, v int64) bool {
	return op != mul && op != div && v == int64(int32(v))
}

func (x86Lowering) takesOffset(v int64, _ int) bool { return v == int64(int32(v)) }

func (l x86Lowering) move(dst, src Reg) {
	if dst != src {
		l.Emit("movq", quad(src), quad(dst))
	}
}

func (l x86Lowering) constant(dst Reg, v int64) {
	if v == int64(uint32(v)) {
		l.Emit("movl", isa.Imm(v), isa.R(dst, 4))
	} else {
		l.Emit("movq", isa.Imm(v), quad(dst))
	}
}

func (l x86Lowering) address(dst Reg, of asm.Label) { l.EmitTo(of, "leaq", isa.Ahead(0), quad(dst)) }

func (l x86Lowering) combine(op Op, dst, left Reg, right source) {
	operand := right.operand()
	switch {
	case op == add && right.isConstant():
		l.Emit("leaq", isa.At(left, right.value), quad(dst))
		return
	case op == div:
		l.move(x86.AX, left)
		l.constant(x86.DX, 0)
		l.Emit("divq", operand)
		l.move(dst, x86.AX)
		return
	case op >= shl && op <= sar && !right.isConstant():
		l.move(x86.CX, right.reg)
		operand = isa.R(x86.CX, 1)
	}
	l.move(dst, left)
	l.Emit([...]string{"addq", "subq", "andq", "orq", "xorq", "shlq", "shrq", "sarq", "imulq"}[op], operand, quad(dst))
}

func (l x86Lowering) load(dst Reg, from isa.Operand, size int, signed bool) {
	switch {
	case size == 8:
		l.Emit("movq", from, quad(dst))
	case signed:
		l.Emit(x86.Sized("movs", size)+"q", from, quad(dst))
	case size == 4:
		l.Emit("movl", from, isa.R(dst, 4))
	default:
		l.Emit(x86.Sized("movz", size)+"l", from, isa.R(dst, 4))
	}
}

func (l x86Lowering) store(src Reg, to isa.Operand, size int) {
	l.Emit(x86.Sized("mov", size), isa.R(src, size), to)
}

func (l x86Lowering) branch(when relation, left Reg, right source, to asm.Label) {
	l.Emit("cmpq", right.operand(), quad(left))
	l.EmitTo(to, [...]string{"je", "jne", "jb", "jae", "jl", "jge"}[when], isa.Ahead(0))
}

func (l x86Lowering) jump(to asm.Label)         { l.EmitTo(to, "jmp", isa.Ahead(0)) }
func (l x86Lowering) jumpIndirect(to Reg)       { l.Emit("jmpq", quad(to)) }
func (l x86Lowering) call(function asm.Label)   { l.EmitTo(function, "call", isa.Ahead(0)) }
func (l x86Lowering) callIndirect(function Reg) { l.Emit("callq", quad(function)) }
func (l x86Lowering) ret()                      { l.Emit("ret") }
func (l x86Lowering) systemCall()               { l.Emit("syscall") }

func (l x86Lowering) fence(kind Fence) {
	if kind == Full { // every load is an acquire
		l.Emit("mfence")
	}
}

func (l x86Lowering) flush(address Reg)            { l.Emit("clflush", isa.At(address, 0)) }
func (l x86Lowering) prefetchForWrite(address Reg) { l.Emit("prefetchw", isa.At(address, 0)) }

func (l x86Lowering) ticks(dst Reg) {
	l.Emit("rdtsc")
	l.combine(shr, dst, x86.AX, source{isa.NoReg, 9})
}

func (l x86Lowering) clearFlags(positive Reg) { l.Emit("testq", quad(positive), quad(positive)) }
func (l x86Lowering) dropReservation(Reg)     {}
func (l x86Lowering) linkTo(slot Reg)         { l.move(x86.SP, slot) }
