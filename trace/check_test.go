package trace_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/tracegen"
	. "github.com/concord-verify/concord/trace"
)

func allows(t testing.TB, c *Checker, x *Trace) bool {
	verdict, err := c.Check(context.Background(), x)
	if err != nil {
		t.Fatalf("%v, in\n%.2000s", err, x)
	}
	return verdict == Allowed
}

func parse(t testing.TB, text string) *Trace {
	t.Helper()
	x, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v, in\n%.2000s", err, text)
	}
	return x
}

func TestGivesThePublishedAnswers(t *testing.T) {
	for suite, count := range map[string]int{"litmus": 199, "more-random": 10_000} {
		files := corpus.Traces(t, suite)
		for _, m := range models[:POW+1] {
			answers, err := ParseAnswers(string(files[m.String()+".txt"]))
			if err != nil || len(answers) != count {
				t.Fatalf("%s has %d answers for %v: %v", suite, len(answers), m, err)
			}
			r, checker, x := NewReader(bytes.NewReader(files["tests.axe"])), NewChecker(Options{Model: m}), &Trace{}
			for i, answer := range answers {
				if err := r.Read(x); err != nil {
					t.Fatal(err)
				}
				if allows(t, checker, x) != (answer.Verdict == Allowed) {
					t.Fatalf("trace %d of %s should be %v under %v:\n%s", i, suite, answer.Verdict, m, x)
				}
			}
			if err := r.Read(x); err != io.EOF {
				t.Errorf("%s ends with %v", suite, err)
			}
		}
	}
}

// machine returns a random machine of a model.
func machine(rng *rand.Rand, m Model, ops int) tracegen.Config {
	flip := func() bool { return rng.IntN(2) == 0 }
	return tracegen.Config{
		Model: m, Ops: ops, Threads: pick(rng, 2, 4, 8, 32), Addresses: pick(rng, 2, 8, 32, 300), Seed: rng.Uint64(),
		Window: pick(rng, 1, 8, 32), Fences: pick(rng, 0, 3, 20), Atomics: pick(rng, 0, 5, 50),
		Annotated: m != POW && flip(), Times: flip(), Coherence: rng.IntN(4) == 0, ByThread: flip(), Uneven: flip(),
	}
}

func TestJudgesLongRuns(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 300 * *effort {
		config := machine(rng, pick(rng, models...), 3000)
		config.FailAt = pick(rng, 0, rng.Float64())
		checker := NewChecker(Options{Model: config.Model, GlobalClock: rng.IntN(2) == 0})
		if allows(t, checker, tracegen.New(config)) != (config.FailAt == 0) {
			t.Fatalf("the verdict is wrong for %+v", config)
		}
	}
}

func TestTakesManyThreadsAndAddresses(t *testing.T) {
	config := tracegen.Config{Model: TSO, Ops: 20_000, Threads: 1000, Addresses: 5000, Fences: 3}
	checker := NewChecker(Options{Model: TSO})
	if !allows(t, checker, tracegen.New(config)) {
		t.Error("a run is forbidden")
	}
	if config.FailAt = 0.5; allows(t, checker, tracegen.New(config)) {
		t.Error("a fault is missed")
	}
}

// Each load is still under way when all later ones begin. To keep those in a
// sorted list would take minutes.
func TestTakesManyLoadsInFlight(t *testing.T) {
	const loads, late = 500_000, 1_000_000
	x := parse(t, "0: v0 := 1\n0: sync\n0: v1 := 1\n")
	x.Lines, x.Times = nil, slices.Repeat([]Time{{NoTime, NoTime}}, len(x.Ops))
	for i := range int64(loads) {
		x.Ops, x.Times = append(x.Ops, Op{Thread: 1, Addr: 1, Value: 1}), append(x.Times, Time{i, late + i})
	}
	x.Ops = append(x.Ops, Op{Thread: 1, Addr: 0})
	for begin, want := range map[int64]bool{late: true, late + 1: false} {
		if x.Times = append(x.Times[:len(x.Ops)-1], Time{begin, NoTime}); allows(t, NewChecker(Options{Model: WMO}), x) != want {
			t.Errorf("the verdict is wrong for a stale load that begins at %d", begin)
		}
	}
}

func TestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x := tracegen.New(tracegen.Config{Ops: 20_000, Threads: 16, Addresses: 32})
	checker := NewChecker(Options{})
	if verdict, err := checker.Check(ctx, x); verdict != Unknown || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", verdict, err)
	}
	if _, err := checker.Explain(t.Context()); err == nil {
		t.Error("no verdict has an explanation")
	}
	if !allows(t, checker, x) {
		t.Error("the checker is spoilt")
	}
}

func TestDoesNotAllocateOnceWarm(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, m := range models {
		var traces []*Trace
		for range 30 {
			config := machine(rng, m, 50+rng.IntN(950))
			config.FailAt = pick(rng, 0, 0.5)
			traces = append(traces, tracegen.New(config))
		}
		checker := NewChecker(Options{Model: m, GlobalClock: true})
		all := func() {
			for _, x := range traces {
				allows(t, checker, x)
			}
		}
		if all(); testing.AllocsPerRun(3, all) != 0 {
			t.Errorf("the checker allocates under %v", m)
		}
	}
}

func TestRefusesInconsistentTables(t *testing.T) {
	ops := []Op{{Kind: Load}, {Kind: Load}, {Kind: Load, Thread: 1}}
	for name, x := range map[string]*Trace{
		"short times":       {Ops: ops, Times: []Time{{}}},
		"short lines":       {Ops: ops, Lines: []int32{1}},
		"backward":          {Ops: ops, Deps: []Dep{{From: 1, To: 0}}},
		"past the end":      {Ops: ops, Deps: []Dep{{From: 1, To: 3}}},
		"to another thread": {Ops: ops, Deps: []Dep{{From: 1, To: 2}}},
		"unknown kind":      {Ops: []Op{{Kind: 99}}},
	} {
		if verdict, err := NewChecker(Options{}).Check(t.Context(), x); verdict != Unknown || err == nil {
			t.Errorf("%s: got %v, %v", name, verdict, err)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for name, config := range map[string]tracegen.Config{
		"TSO/200":            {Model: TSO, Ops: 200},
		"TSO/200/coherence":  {Model: TSO, Ops: 200, Coherence: true},
		"Armv8/200":          {Model: Armv8, Ops: 200, Annotated: true},
		"TSO/1M":             {Model: TSO, Ops: 1e6},
		"TSO/1M/coherence":   {Model: TSO, Ops: 1e6, Coherence: true},
		"RVWMO/1M/coherence": {Model: RVWMO, Ops: 1e6, Annotated: true, Coherence: true},
	} {
		b.Run(name, func(b *testing.B) {
			config.Threads, config.Addresses, config.Fences, config.Atomics = 8, 32, 3, 3
			traces := make([]*Trace, 1+100_000/config.Ops)
			for i := range traces {
				config.Seed++
				traces[i] = tracegen.New(config)
			}
			checker := NewChecker(Options{Model: config.Model})
			for i := 0; b.Loop(); i++ {
				allows(b, checker, traces[i%len(traces)])
			}
			b.ReportMetric(float64(b.N*config.Ops)/b.Elapsed().Seconds()/1e6, "Mops/s")
		})
	}
}
