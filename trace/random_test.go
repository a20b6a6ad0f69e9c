package trace_test

import (
	"flag"
	"iter"
	"math/rand/v2"
	"slices"

	. "github.com/concord-verify/concord/trace"
)

var effort = flag.Int("effort", 1, "multiplies the number of random cases")

var models = []Model{SC, TSO, PSO, WMO, POW, RVWMO, Armv8}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func writes(op Op) bool   { return op.Kind == Store || op.Kind == Atomic }
func reads(op Op) bool    { return op.Kind == Load || op.Kind == Atomic }
func accesses(op Op) bool { return reads(op) || writes(op) }

// seen returns the value that a load or an atomic read.
func seen(op Op) uint64 {
	if op.Kind == Atomic {
		return op.Old
	}
	return op.Value
}

// ring returns a program whose threads lead from one address to the next, as
// those of litmus tests do. Its loads and final values are still zero.
func ring(rng *rand.Rand, kinds ...Kind) *Trace {
	t, threads := &Trace{}, pick(rng, 2, 2, 2, 3)
	var stored [3]uint64
	add := func(thread, addr int, kind Kind) {
		op := Op{Thread: uint32(thread), Addr: uint64(addr), Kind: kind}
		if writes(op) {
			stored[addr]++
			op.Value = stored[addr]
		} else if kind == Fence {
			op.Addr, op.Orders = 0, Full
		}
		t.Ops = append(t.Ops, op)
	}
	for thread := range threads {
		add(thread, thread, pick(rng, kinds...))
		for range rng.IntN(6 - threads) {
			add(thread, rng.IntN(3), pick(rng, pick(rng, kinds...), Fence))
		}
		add(thread, (thread+1)%threads, pick(rng, kinds...))
	}
	for addr, n := range stored {
		if n > 1 {
			t.Ops = append(t.Ops, Op{Kind: Final, Addr: uint64(addr)})
		}
	}
	return t
}

// outcomes sets the loads and final values of a program in each way, possible
// or not. It yields nothing if there are more ways than a limit.
func outcomes(t *Trace, limit int) iter.Seq[*Trace] {
	stored := map[uint64]int{}
	for _, op := range t.Ops {
		if writes(op) {
			stored[op.Addr]++
		}
	}
	ways := 1
	for _, op := range t.Ops {
		if reads(op) || op.Kind == Final {
			ways *= stored[op.Addr] + 1
		}
	}
	return func(yield func(*Trace) bool) {
		for way := 0; way < ways && ways <= limit; way++ {
			rest := way
			for i := range t.Ops {
				op := &t.Ops[i]
				if !reads(*op) && op.Kind != Final {
					continue
				}
				value, n := &op.Value, stored[op.Addr]+1
				if op.Kind == Atomic {
					value = &op.Old
				}
				*value, rest = uint64(rest%n), rest/n
			}
			if !yield(t) {
				return
			}
		}
	}
}

// permutations yields each order of a list, in the list itself.
func permutations[T any](list []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var from func(i int) bool
		from = func(i int) bool {
			if i >= len(list) {
				return yield(list)
			}
			for j := i; j < len(list); j++ {
				list[i], list[j] = list[j], list[i]
				more := from(i + 1)
				if list[i], list[j] = list[j], list[i]; !more {
					return false
				}
			}
			return true
		}
		from(0)
	}
}

// coherenceOrders yields a trace with each order of the writes to each address
// recorded in its stores.
func coherenceOrders(t *Trace) iter.Seq[*Trace] {
	return func(yield func(*Trace) bool) {
		ordered := &Trace{Ops: slices.Clone(t.Ops), Deps: t.Deps, Times: t.Times}
		var from func(addr uint64) bool
		from = func(addr uint64) bool {
			if addr == 3 {
				return yield(ordered)
			}
			var stores []*Op
			for i, op := range t.Ops {
				if writes(op) && op.Addr == addr {
					stores = append(stores, &ordered.Ops[i])
				}
			}
			for order := range permutations(stores) {
				last := uint64(0)
				for _, op := range order {
					if op.Kind == Store {
						op.Flags, op.Old = op.Flags|Overwrites, last
					}
					last = op.Value
				}
				if !from(addr + 1) {
					return false
				}
			}
			return true
		}
		from(0)
	}
}
