// Package script reads, from the instructions of a litmus test with no loop,
// the accesses that each of its runs makes. A device then need only record the
// values that they return, and the trace checker can judge a run of any length.
package script

import (
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Script is a test with the accesses that it makes. It is safe for concurrent use.
type Script struct {
	Program *litmus.Program
	Scene   Scene
	// Addresses holds those that the test fixes, by index into Program.Memory.
	Addresses map[int]uint64
	// Cells lists the cells of memory that it uses. Each has four bytes and starts at 0.
	Cells []Cell
	// Trace holds each thread's operations in turn, and then a Final for each
	// cell that is written. An Addr is an index into Cells. The values that
	// are read are missing, and every store-exclusive is there.
	Trace trace.Trace
	// Steps holds, for each operation but a Final, its index in its thread's code.
	Steps []int
	// Slots lists what a device must record of a run, in the order of Trace.
	Slots []Slot
	// Flushes lists the steps that evict a line, which the trace leaves out.
	Flushes []Flush

	shown []value // by index into Program.Cells: what a register ends as
}

// A Flush is a step of a thread that evicts the line of a cell.
type Flush struct{ Thread, Step, Cell int }

// A Cell is a variable, by its index into Program.Memory, or an element of one.
type Cell struct{ Variable, Index int }

// A Slot is one value to record: what a Load, an Atomic or a Final read, or
// the status of a store-exclusive, which is 0 if it stored.
type Slot struct {
	// Op is an index into the trace.
	Op int
	// Reg holds the value after the operation's step, unless that is a Final.
	Reg uint8
	// Lasts is set if the final state still holds the value.
	Lasts bool
	// Until is the next step of the thread that sets Reg, or else its length.
	Until int32
}
