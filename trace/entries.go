package trace

import (
	"fmt"
	"sort"
)

// entries is a checker's own form of a trace. It holds addresses, threads and
// values by their numbers, and so takes less than half of the room.
type entries struct {
	ops   []entry
	deps  []Dep
	times []Time // beside ops, or empty
	jumps []jump
}

// An entry is an operation.
type entry struct {
	value  int32 // the one that it saw or, if it writes, wrote
	cell   int32 // of its thread and address
	edges  int32 // how many the graph had before it was placed
	kind   Kind
	flags  Flags
	orders Orders
}

// A jump is an operation that is not on the line after that of the one before.
type jump struct{ op, line int32 }

// hasOld reports whether the operation names the value that it replaced, which
// is the previous one in the chain of its own.
func (e *entry) hasOld() bool { return e.kind == Atomic || e.flags&Overwrites != 0 }

func (e *entry) isAtomic() bool { return e.kind == Atomic || e.flags&Exclusive != 0 }

// noteLines takes the lines of the next operations.
func (e *entries) noteLines(lines []int32) {
	expected := int32(e.line(len(e.ops)))
	for i, line := range lines {
		if line != expected {
			e.jumps = append(e.jumps, jump{int32(len(e.ops) + i), line})
		}
		expected = line + 1
	}
}

func (e *entries) line(op int) int {
	last := jump{0, 1}
	if n := sort.Search(len(e.jumps), func(i int) bool { return int(e.jumps[i].op) > op }); n > 0 {
		last = e.jumps[n-1]
	}
	return int(last.line) + op - int(last.op)
}

func (e *entries) errorf(op int, format string, args ...any) error {
	return &Error{e.line(op), fmt.Errorf(format, args...)}
}

// Len returns how many operations the last trace has.
func (c *Checker) Len() int { return len(c.ops) }

// Line is [Trace.Line] for the last trace.
func (c *Checker) Line(op int) int { return c.line(op) }

// Text is [Trace.Text] for the last trace.
func (c *Checker) Text(op int) string {
	return string(appendLine(make([]byte, 0, 64), c.op(op), timeOf(c.times, op), depsOf(c.deps, op), c))
}

// op returns an operation as it was given.
func (c *Checker) op(i int) Op {
	e := &c.ops[i]
	place := c.cellTable.keys[e.cell]
	op := Op{Addr: place.a, Thread: uint32(place.b), Kind: e.kind, Flags: e.flags, Orders: e.orders}
	if e.kind.hasAddress() {
		op.Value = c.content(e.value)
	}
	if e.hasOld() {
		op.Old = c.content(c.values[e.value].prev)
	}
	return op
}
