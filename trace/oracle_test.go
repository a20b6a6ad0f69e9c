package trace_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/tracegen"
	. "github.com/concord-verify/concord/trace"
)

// This file holds the checker against slow ones that follow the axioms in Axe's
// manual, by trying every order.

// keeps reports whether a model keeps operation i before the later j.
func keeps(m Model, t *Trace, i, j int) bool {
	a, b := t.Ops[i], t.Ops[j]
	switch {
	case i >= j || a.Thread != b.Thread || b.Kind == Final:
		return false
	case m == SC, a.Kind == Fence, b.Kind == Fence:
		return true
	case m == TSO:
		return reads(a) || writes(b)
	case m == PSO && reads(a):
		return true
	}
	return a.Addr == b.Addr && (reads(a) || writes(b)) || m != PSO && endsBefore(t, i, j)
}

// endsBefore reports whether i ended before j, or an operation between them, began.
func endsBefore(t *Trace, i, j int) bool {
	for k := i + 1; k <= j && len(t.Times) > 0 && t.Times[i].End != NoTime; k++ {
		if t.Ops[k].Thread == t.Ops[i].Thread && t.Times[k].Begin > t.Times[i].End {
			return true
		}
	}
	return false
}

// hasMemoryOrder looks for one order of all operations in which each load has
// the latest value of memory or of its thread's stores.
func hasMemoryOrder(m Model, t *Trace) bool {
	type state struct {
		done   uint64
		memory [4]uint64
	}
	failed := map[state]bool{}
	var extend func(s state) bool
	extend = func(s state) bool {
		if failed[s] {
			return false
		}
		failed[s] = true
		complete := true
		for j, op := range t.Ops {
			if s.done>>j&1 != 0 || op.Kind == Final {
				continue
			}
			ready, visible := true, s.memory[op.Addr]
			for i, earlier := range t.Ops[:j] {
				if s.done>>i&1 == 0 {
					if ready = ready && !keeps(m, t, i, j); writes(earlier) && earlier.Thread == op.Thread && earlier.Addr == op.Addr {
						visible = earlier.Value
					}
				}
			}
			next := state{s.done | 1<<j, s.memory}
			if complete = false; writes(op) {
				next.memory[op.Addr] = op.Value
			}
			right := (!reads(op) || seen(op) == visible) && (op.Flags&Overwrites == 0 || op.Old == visible)
			if ready && right && extend(next) {
				return true
			}
		}
		return complete && !slices.ContainsFunc(t.Ops, func(op Op) bool { return op.Kind == Final && op.Value != s.memory[op.Addr] })
	}
	return extend(state{})
}

// hasPowerOrder looks for an order of the fences that leaves an order of the
// values of each address.
func hasPowerOrder(t *Trace, globalClock bool) bool {
	var fences []int
	for i, op := range t.Ops {
		if op.Kind == Fence {
			fences = append(fences, i)
		}
	}
	given := make([]uint64, len(t.Ops)) // for each operation, the set of those after it
	for i, a := range t.Ops {
		for j, b := range t.Ops {
			source := writes(a) && reads(b) && a.Addr == b.Addr && a.Value == seen(b)
			timed := globalClock && a.Kind == Fence && b.Kind == Fence && len(t.Times) > 0 && t.Times[i].End != NoTime && t.Times[i].End < t.Times[j].Begin
			if keeps(POW, t, i, j) || source || timed {
				given[i] |= 1 << j
			}
		}
	}
	for order := range permutations(fences) {
		after := slices.Clone(given)
		for i := 1; i < len(order); i++ {
			after[order[i-1]] |= 1 << order[i]
		}
		cyclic := false
		for k := range after {
			for i := range after {
				if after[i]>>k&1 != 0 {
					after[i] |= after[k]
				}
				cyclic = cyclic || after[i]>>i&1 != 0
			}
		}
		if !cyclic && !slices.ContainsFunc([]uint64{0, 1, 2, 3}, func(addr uint64) bool { return !hasValueOrder(t, addr, after) }) {
			return true
		}
	}
	return false
}

// precedes reports whether POW makes access j see at least what access i did.
func precedes(t *Trace, i, j int, after []uint64) bool {
	if t.Ops[i].Thread == t.Ops[j].Thread && i < j {
		return true
	}
	for f, fence := range t.Ops {
		for k, op := range t.Ops[:j] {
			if fence.Kind == Fence && keeps(POW, t, i, f) && after[f]>>k&1 != 0 && op.Thread == t.Ops[j].Thread && (op.Kind == Fence || endsBefore(t, k, j)) {
				return true
			}
		}
	}
	return false
}

func hasValueOrder(t *Trace, addr uint64, after []uint64) bool {
	var values []uint64
	var atMost [][2]uint64
	for i, a := range t.Ops {
		if writes(a) && a.Addr == addr {
			values = append(values, a.Value)
		}
		for j, b := range t.Ops {
			if accesses(a) && accesses(b) && a.Addr == addr && b.Addr == addr && precedes(t, i, j, after) {
				atMost = append(atMost, [2]uint64{a.Value, seen(b)})
			}
		}
	}
	for order := range permutations(values) {
		rank := func(value uint64) int { return slices.Index(order, value) }
		misplaced := func(op Op) bool {
			follows := op.Kind == Atomic || op.Flags&Overwrites != 0
			return op.Addr == addr && (follows && rank(op.Old)+1 != rank(op.Value) || op.Kind == Final && rank(op.Value) != len(order)-1)
		}
		if !slices.ContainsFunc(t.Ops, misplaced) && !slices.ContainsFunc(atMost, func(p [2]uint64) bool { return rank(p[0]) > rank(p[1]) }) {
			return true
		}
	}
	return false
}

func slowlyAllows(options Options, t *Trace) bool {
	if options.Model == POW {
		return hasPowerOrder(t, options.GlobalClock)
	}
	return hasMemoryOrder(options.Model, t)
}

// addTimes gives some operations of a program a begin or an end.
func addTimes(rng *rand.Rand, t *Trace) {
	clocks := map[uint32]int64{}
	for _, op := range t.Ops {
		clocks[op.Thread] += 1 + rng.Int64N(4)
		time := Time{Begin: pick(rng, clocks[op.Thread], clocks[op.Thread], NoTime), End: NoTime}
		if op.Kind != Store && op.Kind != Final && rng.IntN(4) > 0 {
			time.End = clocks[op.Thread] + 1 + rng.Int64N(3)
		}
		t.Times = append(t.Times, time)
	}
}

func TestAgreesWithTheAxioms(t *testing.T) {
	for _, m := range models[:POW+1] {
		t.Run(m.String(), func(t *testing.T) {
			rng, counts := rand.New(rand.NewPCG(2, uint64(m))), map[bool]int{}
			checker := NewChecker(Options{Model: m})
			compare := func(x *Trace) {
				got := allows(t, checker, x)
				if counts[got]++; got != slowlyAllows(checker.Options, x) {
					t.Fatalf("with %+v the checker says %v of\n%s", checker.Options, got, x)
				}
			}
			for range 300 * *effort {
				checker.GlobalClock = rng.IntN(2) == 0
				program := ring(rng, Load, Load, Store, Store, Atomic)
				addTimes(rng, program)
				for outcome := range outcomes(program, 200) {
					compare(outcome)
				}
				// Runs of a weaker machine are longer, and need a search.
				for range 5 {
					run := tracegen.New(tracegen.Config{
						Model: min(m+1, POW), Ops: pick(rng, 10, 14, 14+6*min(int(POW-m), 1)), Threads: 2 + rng.IntN(3), Addresses: 2 + rng.IntN(2),
						Fences: 15, Atomics: 5, Times: rng.IntN(2) == 0, Coherence: rng.IntN(4) == 0, Seed: rng.Uint64(),
					})
					if i := rng.IntN(len(run.Ops)); run.Ops[i].Kind == Load && run.Ops[i].Value > 0 {
						run.Ops[i].Value--
					}
					compare(run)
				}
			}
			if min(counts[true], counts[false]) < 1000 {
				t.Errorf("too few traces were compared: %v", counts)
			}
		})
	}
}

func TestSomeCoherenceOrderFitsEachAllowedTrace(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 * *effort {
		checker, program := NewChecker(Options{Model: pick(rng, models...)}), ring(rng, Load, Load, Store, Store, Atomic)
		if checker.Model != POW {
			pick(rng, &arm, &riscv).decorate(rng, program)
		}
		for outcome := range outcomes(program, 60) {
			some := false
			for ordered := range coherenceOrders(outcome) {
				if some = allows(t, checker, ordered); some {
					break
				}
			}
			if some != allows(t, checker, outcome) {
				t.Fatalf("under %v, the recorded orders give %v of\n%s", checker.Model, some, outcome)
			}
		}
	}
}
