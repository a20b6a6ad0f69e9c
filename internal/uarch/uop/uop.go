// Package uop turns x86 litmus tests into the micro-operations that the
// simulator's cores run. It knows no instruction: it records what the meaning
// in each row of the instruction table does.
package uop

import (
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A Reg is a [sem.Reg], Zero, or above that a temporary of one instruction.
type Reg uint8

// Zero always reads as 0. As a destination, it discards the result.
const Zero = Reg(sem.Regs)

// Regs is above every Reg.
const Regs = 256

// An Operand is the sum of a register and a constant.
type Operand struct {
	Const int64
	Reg   Reg
}

// A Kind is what a micro-operation does with its operands A, B and C.
type Kind uint8

// The kinds. Those from Wait on start only when all older ones have retired,
// and those from Fence on only when the store queue is empty too.
const (
	Nop     Kind = iota
	Compute      // Dest = Fn(A, B)
	Load         // Dest = the Size bytes at A
	Store        // the Size bytes at A = B, if C is 1
	Flush        // evict the line at A
	Jump         // go to Target, if A is 1
	Wait
	Fence
	Lock // take the line at A for writing, and run all up to Unlock in one step
	Unlock
)

// An Op is a micro-operation.
type Op struct {
	Kind   Kind
	Fn     sem.Op
	Size   uint8
	Dest   Reg
	Target int32      // an index into the thread's operations
	In     [3]Operand // A, B and C
	Step   *litmus.Step
}

// A Thread is the code of one thread, with its first registers.
type Thread struct {
	Ops       []Op
	Registers [Zero]int64
}

// A Program is a test that is ready for the simulator.
type Program struct {
	*litmus.Program
	Code []Thread
	Space
}
