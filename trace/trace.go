// Package trace checks recorded executions against memory models.
//
// A [Trace] lists what each thread stored and loaded. A [Reader] reads traces
// in the format of Axe, with an extension for the finer points of RISC-V and
// Arm, and a [Checker] says whether a [Model] allows one, and why not.
//
// Memory starts at zero. No store writes zero, and no two write the same value
// to one address, so that each load names the store that it saw.
package trace

import (
	"errors"
	"fmt"
	"sort"
)

// MaxOps is how many operations a trace may have, and how many dependencies.
const MaxOps = 50_000_000

// A Trace is one execution. Only the order of Ops within each thread counts.
type Trace struct {
	Ops []Op
	// Deps is sorted by To.
	Deps []Dep
	// Times and Lines run beside Ops, or are empty.
	Times []Time
	Lines []int32
}

// A Listing tells of operations by their indexes. A [Trace] is one, and so is a
// [Checker] for the last trace that it took.
type Listing interface {
	Line(op int) int
	Text(op int) string
}

// Reset empties the trace and keeps its memory.
func (t *Trace) Reset() {
	t.Ops, t.Deps, t.Times, t.Lines = t.Ops[:0], t.Deps[:0], t.Times[:0], t.Lines[:0]
}

// Line returns the line of an operation: the one that it was read from, or
// else the one that [Trace.String] gives it.
func (t *Trace) Line(op int) int {
	if len(t.Lines) == 0 {
		return op + 1
	}
	return int(t.Lines[op])
}

// An Op is one operation of a thread, or a final value.
type Op struct {
	Addr uint64
	// Value is what a Load or a Final saw, or what a Store or an Atomic wrote.
	Value uint64
	// Old is what an Atomic read, or what a Store with [Overwrites] replaced.
	Old    uint64
	Thread uint32
	Kind   Kind
	Flags  Flags
	// Orders is what a Fence keeps in order.
	Orders Orders
}

// A Kind is a kind of operation.
type Kind uint8

// The kinds.
const (
	Load   Kind = iota
	Store       // one that took effect: a failed store-exclusive is left out
	Atomic      // a read and a write in one instruction
	Fence
	ISB   // Arm's instruction barrier, which only Armv8 heeds
	Final // the value of an address after all threads have ended; it has no thread
)

func (k Kind) writes() bool     { return k == Store || k == Atomic }
func (k Kind) accesses() bool   { return k <= Atomic }
func (k Kind) hasAddress() bool { return k.accesses() || k == Final }

// Flags qualify an access.
type Flags uint8

// The flags.
const (
	// Acquire is LDAR and the A of Arm's atomics, or RISC-V's aq.
	Acquire Flags = 1 << iota
	// AcquirePC is LDAPR: an acquire that may pass an earlier release.
	AcquirePC
	// Release is STLR and the L of Arm's atomics, or RISC-V's rl.
	Release
	// Exclusive marks LDXR, STXR, LR and SC. Such a store pairs with its
	// thread's last such load, which must be of the same address.
	Exclusive
	// NoReturn marks an Atomic of Arm that sets no register, as STADD.
	NoReturn
	// Overwrites says that Old holds the value that a Store replaced. When all
	// stores have it, the check needs no search.
	Overwrites
)

// Orders is a set of the pairs of an earlier and a later access.
type Orders uint8

// The pairs, and the fences of real machines.
const (
	ReadRead Orders = 1 << iota
	ReadWrite
	WriteRead
	WriteWrite

	Full     = ReadRead | ReadWrite | WriteRead | WriteWrite // sync, MFENCE, DMB SY, fence rw,rw
	DMBLD    = ReadRead | ReadWrite
	DMBST    = WriteWrite
	FenceTSO = Full &^ WriteRead
)

// A Dep is a syntactic dependency between two operations of a thread, by their
// indexes. It starts at an access that sets a register.
type Dep struct {
	From, To int32
	Kind     DepKind
}

// A DepKind says what depends on an access.
type DepKind uint8

// The kinds of dependency.
const (
	Addr DepKind = iota // the address of To
	Data                // the value that To writes
	Ctrl                // a branch before To, and so all from To on
)

var depNames = [...]string{Addr: "addr", Data: "data", Ctrl: "ctrl"}

// depsOf returns those that lead to an operation.
func depsOf(deps []Dep, op int) []Dep {
	first := func(to int) int { return sort.Search(len(deps), func(i int) bool { return int(deps[i].To) >= to }) }
	return deps[first(op):first(op+1)]
}

// A Time is when an operation was issued and when it was answered, by the
// clock of its thread. Either may be NoTime.
type Time struct{ Begin, End int64 }

// NoTime is a time that is not known.
const NoTime = -1

var untimed = Time{NoTime, NoTime}

// timeOf returns the time of an operation, from a list that may be empty.
func timeOf(times []Time, op int) Time {
	if len(times) == 0 {
		return untimed
	}
	return times[op]
}

// padded returns a list of times that is no shorter than n.
func padded(times []Time, n int) []Time {
	for len(times) < n {
		times = append(times, untimed)
	}
	return times
}

// An Error is a fault in a trace, which therefore has no verdict.
type Error struct {
	Line int // as [Trace.Line] counts
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// ErrNeverStored is the cause of an [Error] for a value that no store wrote.
var ErrNeverStored = errors.New("never stored")
