package harness

import (
	"slices"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

// A Store is a write of four bytes, at an offset in the arena.
type Store struct{ Offset, Value uint32 }

// replaced returns what each operation of each run overwrote. It returns nil
// unless the stores are just those that the runs and their resets have made,
// which leaves the checker to search for the order.
func (t Trial) replaced(r *script.Recording, stores []Store) []uint32 {
	if len(stores) == 0 {
		return nil
	}
	history := map[uint32][]uint32{}
	for _, s := range stores {
		history[s.Offset] = append(history[s.Offset], s.Value)
	}
	ops := t.Trace.Ops
	writers := map[Store]int{}
	for i, op := range ops {
		if op.Kind == trace.Store || op.Kind == trace.Atomic {
			writers[Store{t.cells[op.Addr], uint32(op.Value)}] = i
		}
	}

	// A zero follows each run, but any number may come first. So it works backwards.
	replaced, due := make([]uint32, t.Runs*len(ops)), make([]bool, len(ops))
	for run := t.Runs - 1; run >= 0; run-- {
		for _, op := range writers {
			due[op] = true
		}
		for i, slot := range t.Slots {
			if ops[slot.Op].Kind == trace.Store && r.Values[run*len(t.Slots)+i] != 0 {
				due[slot.Op] = false // a store-exclusive that failed
			}
		}
		for _, final := range ops[len(t.Steps):] {
			cell := t.cells[final.Addr]
			offset := cell + uint32(run%copies)*t.shift
			values := history[offset]
			if pop(&values) != 0 {
				return nil
			}
			for last(values) != 0 {
				op, known := writers[Store{cell, pop(&values)}]
				if !known || !due[op] {
					return nil
				}
				replaced[run*len(ops)+op], due[op] = last(values), false
			}
			history[offset] = values
		}
		if slices.Contains(due, true) {
			return nil
		}
	}
	return replaced
}

// last returns the newest value of a cell's history.
func last(values []uint32) uint32 {
	if len(values) == 0 {
		return 0
	}
	return values[len(values)-1]
}

func pop(values *[]uint32) uint32 {
	v := last(*values)
	*values = (*values)[:max(len(*values)-1, 0)]
	return v
}
