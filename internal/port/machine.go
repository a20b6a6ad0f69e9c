// Package port is the portable assembler that the test harness is written in.
//
// A [Machine] lowers some twenty operations to the rows of one instruction
// table. A [Builder] adds variables, expressions, loops and functions on top
// of them, so that the harness is written once for every architecture.
package port

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
)

// A Reg is a register, by its number in the instruction table.
type Reg = uint8

// A Machine is a kind of processor that code can be built for.
type Machine struct {
	Name     string // as uname and QEMU know it
	Set      isa.Set
	WordSize int // bytes in a register
	SP       Reg
	// CArgs holds the arguments of a C function. Its result is in args[0].
	CArgs []Reg

	link      Reg    // holds the return address, or is NoReg if the stack does
	args      [3]Reg // of our own functions; the first is also the result
	self      Reg
	variables []Reg // every function preserves these
	stable    int   // how many of the first variables C and Linux also preserve
	spare     []Reg // what code beside a test may use
	// besideTest is how many of them two variables need, with temporaries.
	besideTest int
	syscall    []Reg // the number of a Linux system call, then its arguments
	lower      func(*asm.Unit) lowering
}

// An Op combines two words.
type Op uint8

// The operators. Div is unsigned, and so is Shr.
const (
	add Op = iota
	sub
	and
	or
	xor
	shl
	shr
	sar
	mul
	div
	compare // only for lowering.takesConstant
)

// A relation compares two words. Each is the opposite of its neighbour.
type relation uint8

const (
	equal relation = iota
	notEqual
	below // unsigned
	notBelow
	less // signed
	notLess
)

// A Fence orders memory accesses.
type Fence uint8

// The fences.
const (
	// Acquire orders earlier loads before all later accesses.
	Acquire Fence = iota
	// Full orders all earlier accesses before all later ones.
	Full
)

// A source is the second operand of an operation: a register, or a constant
// if reg is NoReg.
type source struct {
	reg   Reg
	value int64
}

func (s source) isConstant() bool { return s.reg == isa.NoReg }

func (s source) operand() isa.Operand {
	if s.isConstant() {
		return isa.Imm(s.value)
	}
	return isa.R(s.reg, 8)
}

// A lowering turns each portable operation into instructions.
type lowering interface {
	takesConstant(op Op, value int64) bool
	takesOffset(offset int64, size int) bool

	move(dst, src Reg)
	constant(dst Reg, value int64)
	address(dst Reg, of asm.Label)
	combine(op Op, dst, left Reg, right source) // right is not dst
	load(dst Reg, from isa.Operand, size int, signed bool)
	store(src Reg, to isa.Operand, size int)

	branch(when relation, left Reg, right source, to asm.Label)
	jump(to asm.Label)
	jumpIndirect(to Reg)
	call(function asm.Label)
	callIndirect(function Reg)
	ret()
	systemCall()

	fence(kind Fence)
	flush(address Reg)
	prefetchForWrite(address Reg)
	ticks(dst Reg)

	clearFlags(positive Reg)
	dropReservation(scratch Reg)
	linkTo(slot Reg) // a return jumps to the address that slot points at
}
