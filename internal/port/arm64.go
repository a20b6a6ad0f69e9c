package port

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
)

// AArch64 is Armv8.0 with no extension.
var AArch64 = &Machine{
	Name: "aarch64", Set: arm64.Set{}, WordSize: 8, SP: arm64.SP, link: arm64.LR,
	CArgs: []Reg{0, 1, 2, 3},
	args:  [...]Reg{0, 1, 2}, self: 28,
	variables:  []Reg{19, 20, 21, 22, 23, 24, 25, 26, 27, 9, 10, 11, 12, 13},
	stable:     9,
	spare:      []Reg{27, 26, 25, 24, 23, 22, 21, 20, 19, 28, 29, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0},
	besideTest: 3,
	syscall:    []Reg{8, 0, 1, 2, 3, 4, 5},
	lower:      func(u *asm.Unit) lowering { return arm64Lowering{u} },
}

type arm64Lowering struct{ *asm.Unit }

var arm64Ops = [...]string{"ADD", "SUB", "AND", "ORR", "EOR", "LSL", "LSR", "ASR", "MUL", "UDIV", compare: "SUBS"}

func (arm64Lowering) takesConstant(op Op, v int64) bool {
	if op == mul || op == div {
		return false
	}
	_, err := arm64.Set{}.Table().Must(arm64Ops[op], arm64.X(0), arm64.X(0), isa.Imm(v)).SlotBits()
	return err == nil
}

func (arm64Lowering) takesOffset(v int64, size int) bool {
	return v >= -256 && v < 256 || v >= 0 && v < 4096*int64(size) && v%int64(size) == 0
}

func (l arm64Lowering) move(dst, src Reg) {
	if dst != src {
		l.Emit("MOV", arm64.X(dst), arm64.X(src))
	}
}

func (l arm64Lowering) constant(dst Reg, v int64) {
	first, filler := "MOVZ", uint16(0)
	if v < 0 {
		first, filler = "MOVN", 0xffff
	}
	l.Emit(first, arm64.X(dst), isa.Imm(int64(uint16(v)^filler)))
	for shift := uint8(16); shift < 64; shift += 16 {
		if half := uint16(v >> shift); half != filler {
			l.Emit("MOVK", arm64.X(dst), isa.Imm(int64(half)).Shifted(isa.LSL, shift))
		}
	}
}

func (l arm64Lowering) address(dst Reg, of asm.Label) {
	l.EmitTo(of, "ADR", arm64.X(dst), isa.Ahead(0))
}

func (l arm64Lowering) combine(op Op, dst, left Reg, right source) {
	l.Emit(arm64Ops[op], arm64.X(dst), arm64.X(left), right.operand())
}

var arm64Sizes = [...]string{1: "B", 2: "H", 4: "", 8: ""}

func (l arm64Lowering) load(dst Reg, from isa.Operand, size int, signed bool) {
	if signed && size < 8 {
		l.Emit([...]string{1: "LDRSB", 2: "LDRSH", 4: "LDRSW"}[size], arm64.X(dst), from)
	} else {
		l.Emit("LDR"+arm64Sizes[size], isa.R(dst, max(size, 4)), from)
	}
}

func (l arm64Lowering) store(src Reg, to isa.Operand, size int) {
	l.Emit("STR"+arm64Sizes[size], isa.R(src, max(size, 4)), to)
}

func (l arm64Lowering) branch(when relation, left Reg, right source, to asm.Label) {
	l.Emit("CMP", arm64.X(left), right.operand())
	l.EmitTo(to, [...]string{"B.EQ", "B.NE", "B.CC", "B.CS", "B.LT", "B.GE"}[when], isa.Ahead(0))
}

func (l arm64Lowering) jump(to asm.Label)         { l.EmitTo(to, "B", isa.Ahead(0)) }
func (l arm64Lowering) jumpIndirect(to Reg)       { l.Emit("BR", arm64.X(to)) }
func (l arm64Lowering) call(function asm.Label)   { l.EmitTo(function, "BL", isa.Ahead(0)) }
func (l arm64Lowering) callIndirect(function Reg) { l.Emit("BLR", arm64.X(function)) }
func (l arm64Lowering) ret()                      { l.Emit("RET") }
func (l arm64Lowering) systemCall()               { l.Emit("SVC", isa.Imm(0)) }

func (l arm64Lowering) fence(kind Fence) {
	l.Emit("DMB", isa.Word([...]string{Acquire: "LD", Full: "SY"}[kind]))
}

func (l arm64Lowering) flush(address Reg) { l.Emit("DC", isa.Word("CIVAC"), arm64.X(address)) }

func (l arm64Lowering) prefetchForWrite(address Reg) {
	l.Emit("PRFM", isa.Word("PSTL1KEEP"), isa.At(address, 0))
}

func (l arm64Lowering) ticks(dst Reg) {
	l.Emit("MRS", arm64.X(dst), isa.Word("CNTVCT_EL0"))
	l.combine(shr, dst, dst, source{isa.NoReg, 5})
}

func (l arm64Lowering) clearFlags(positive Reg) { l.Emit("CMN", arm64.X(positive), isa.Imm(0)) }
func (l arm64Lowering) dropReservation(Reg)     { l.Emit("CLREX") }
func (l arm64Lowering) linkTo(slot Reg)         { l.load(arm64.LR, isa.At(slot, 0), 8, false) }
