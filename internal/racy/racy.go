// Package racy describes the tests that a hunt makes and shrinks: threads of
// loads, stores and fences with no loop, apart from any instruction set. It
// lowers them to litmus tests, which are what runs and what is judged.
package racy

import (
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Kind is a kind of operation.
type Kind uint8

// The kinds. Those up to Flush name a variable.
const (
	Load      Kind = iota
	Store          // each store of a test writes a value of its own
	Swap           // an atomic exchange
	Exclusive      // a load-exclusive, and then a store-exclusive that may fail
	Flush          // evicts the variable's line
	Fence
	Delay // some no-ops
)

// A Dependency ties an access to the last earlier operation of its thread that reads.
type Dependency uint8

// The dependencies. With no earlier read, each is Free.
const (
	Free      Dependency = iota
	ByAddress            // its address is computed from the value
	ByData               // so is the value that it writes
	ByControl            // a branch on the value comes before it
	ByISB                // that branch, and then Arm's ISB
)

// An Op is one operation of a thread. What an instruction set lacks is lowered
// to the nearest thing that it has, or left out.
type Op struct {
	Kind Kind
	// Flags may hold Acquire, AcquirePC and Release.
	Flags trace.Flags
	// Orders is what a Fence keeps in order.
	Orders     trace.Orders
	Dependency Dependency
	// Cycles is the number of no-ops in a Delay.
	Cycles uint8
	// Address is that of its variable, which has four bytes.
	Address uint32
}

// HasAddress reports whether the operation names a variable.
func (op Op) HasAddress() bool { return op.Kind <= Flush }

// Reads reports whether the operation returns a value from memory.
func (op Op) Reads() bool { return op.Kind == Load || op.Kind == Swap || op.Kind == Exclusive }

// Writes reports whether the operation may change memory.
func (op Op) Writes() bool { return op.Kind == Store || op.Kind == Swap || op.Kind == Exclusive }

// Limits of a test. Every instruction set can lower one that keeps them.
const (
	// MaxAddress is above every address.
	MaxAddress = 16 << 20
	// A thread's variables lie in at most MaxRegions aligned blocks of RegionSize bytes.
	MaxRegions, RegionSize = 16, 2048
	MaxOps                 = 8192
)

// A Test is some threads, and the scene that they run in.
type Test struct {
	Arch    litmus.Arch
	Threads [][]Op
	Scene   script.Scene
	// Baseline keeps the test to the base architecture. Arm then has neither
	// SWP nor LDAPR, so it gets exclusives and LDAR.
	Baseline bool
}
