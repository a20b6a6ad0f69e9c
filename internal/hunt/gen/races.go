package gen

import (
	"slices"

	"github.com/concord-verify/concord/trace"
)

// sampledRuns is how many runs tell whether an operation races.
const sampledRuns = 16

// Sources returns, for each operation of the trace, how many different stores
// it read from or replaced in the first runs. The initial value counts as a store.
// It is 0 for what is no access, and 1 for a store if the device hides coherence order.
func (o Outcome) Sources() []int {
	sources := make([]int, len(o.Trace.Ops))
	var seen []uint32
	distinct := func(values []uint32, first, stride int) int {
		seen = seen[:0]
		for i := first; i < min(len(values), sampledRuns*stride); i += stride {
			if !slices.Contains(seen, values[i]) {
				seen = append(seen, values[i])
			}
		}
		return len(seen)
	}
	for i, op := range o.Trace.Ops {
		if op.Kind == trace.Store {
			sources[i] = max(1, distinct(o.Replaced, i, len(sources)))
		}
	}
	for i, slot := range o.Slots {
		if kind := o.Trace.Ops[slot.Op].Kind; kind == trace.Load || kind == trace.Atomic {
			sources[slot.Op] = distinct(o.Recording.Values, i, len(o.Slots))
		}
	}
	return sources
}

// Address returns the address that the test gives to an access of its trace.
func (o Outcome) Address(op int) uint32 {
	cell := o.Cells[o.Trace.Ops[op].Addr]
	return uint32(o.Addresses[cell.Variable]) + 4*uint32(cell.Index)
}

// raceCounters is a prime number of counters, which the kinds of race share.
const raceCounters = 1021

// Races stands in for coverage on a device that reports none. It counts the
// reads whose value changed from run to run, by what they are and by what
// comes before them in their thread.
func (o Outcome) Races() []uint64 {
	counts, ops := make([]uint64, raceCounters), o.Trace.Ops
	var last trace.Op
	var fences trace.Orders
	for i, sources := range o.Sources() {
		op := ops[i]
		if sources == 0 {
			fences |= op.Orders
			continue
		}
		if sources > 1 && last.Thread == op.Thread {
			kind := uint64(last.Kind)<<32 | uint64(last.Flags)<<24 | uint64(fences)<<16 | uint64(op.Kind)<<8 | uint64(op.Flags)
			counts[(kind<<1|min(last.Addr^op.Addr, 1))%raceCounters] += uint64(sources - 1)
		}
		last, fences = op, 0
	}
	return counts
}
