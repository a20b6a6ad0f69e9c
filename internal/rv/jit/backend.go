package jit

import (
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/tlb"
	"github.com/concord-verify/concord/internal/softfloat"
)

// A Frame is what generated code works on. All of it lies in one object of
// less than 2 GiB, so that one register reaches it.
type Frame struct {
	Regs          *ir.Regs
	Reserved      *uint64 // the address of the reservation plus 1
	Loads, Stores []tlb.Table
	*Shared

	XLEN            int
	Alignment       uint64 // the bits that must be clear in a jump's target
	MisalignedTraps bool
}

// Shared is the part of a Frame that is the JIT's own.
type Shared struct {
	// Target is the tag that a jump cache lacked.
	Target uint64
	// Scratch is for the back end.
	Scratch [8]uint64
	Jumps   [modes][JumpEntries]Jump
}

// A Jump is an entry of a jump cache, which finds code by its guest address.
type Jump struct {
	Tag  uint64 // the address plus 1
	Code Code
}

// JumpEntries is the size of a jump cache.
const JumpEntries = 1 << 14

// JumpIndex returns the entry for an address.
func JumpIndex(pc uint64) int { return int(pc / 2 % JumpEntries) }

// A Mode is all that code assumes of the hart. Only Go can change it.
type Mode struct {
	Rights uint8 // the index of the TLBs; below 4
	Floats Floats
	Paged  bool
}

// Floats is the state of the floating-point unit.
type Floats uint8

// The states.
const (
	SlowFloats     Floats = iota // it is off, or clean, or rounds as no host does
	NearestFloats                // frm is NearestEven
	DirectedFloats               // frm is TowardZero, Down or Up
)

const modes = 4 * 3

// Index returns the mode's jump cache. The caches are flushed when Paged changes.
func (m Mode) Index() int { return int(m.Floats)*4 + int(m.Rights) }

// Code is the address of a place in generated code.
type Code uintptr

// An Exit is the number with which code returns to Go.
type Exit uint32

// NotCached is the exit for a miss in a jump cache, with Shared.Target set.
const NotCached Exit = 0

// A Backend writes and runs the machine code of one kind of host.
//
// Between guest instructions, code keeps no state but the guest's registers,
// the budget and a stack of predicted returns, which starts empty at each Run.
// So it can be entered at any instruction.
type Backend interface {
	// Reset drops all code.
	Reset()
	// HasRoom reports whether the longest run of instructions would fit.
	HasRoom() bool
	// Here returns where the next code goes.
	Here() Code
	// Charge takes count from the budget, and leaves if that makes it negative.
	Charge(count int, spent Exit)
	// Translate adds the instruction at u.PC.
	Translate(u *Unit, in *ir.Instr)
	// Goto adds a jump.
	Goto(u *Unit, target uint64)
	// Leave adds a return to Go.
	Leave(Exit)
	// Link makes the jump at a site, as given to [Unit.Link], lead to some code.
	Link(site, to Code)
	// Run enters code, and returns what is left of the budget.
	Run(at Code, budget int64, floats Floats, frm softfloat.Rounding) (Exit, int64, softfloat.Flags)
}
