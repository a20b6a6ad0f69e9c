package sim

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/hunt/mcversi"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var (
	operations = flag.Float64("operations", 6e6, "memory operations that TestSoak runs on each protocol")
	firstSeed  = flag.Uint64("seed", 0, "seed of TestSoak's first session")
)

// A soak runs long random tests on one design in many sizes, and holds every
// execution against x86-TSO.
type soak struct {
	design     *protocol.Design
	checker    *script.Checker
	coverage   uarch.Coverage
	operations int
	wraps      int
}

func newSoak(t *testing.T, design string) *soak {
	d := open(t, design, 1).design
	return &soak{design: d, checker: script.NewChecker(trace.TSO), coverage: uarch.NewCoverage(d)}
}

// session runs one test on one machine, both of which the seed decides.
func (s *soak) session(ctx context.Context, seed uint64) error {
	random, sizes := rand.New(rand.NewPCG(seed, 0)), map[string]int{}
	if random.IntN(8) != 0 {
		sizes = randomSizes(random)
	}
	d := New(s.design, Options{Parameters: sizes}, harness.Config{Seed: random.Uint32()})
	cores := d.Traits().Cores
	test := mcversiTest(random, chance.OneOf(random, 2, min(3, cores), cores, cores), chance.OneOf(random, 1, 3, 8))
	if len(sizes) > 0 {
		reshape(test, random)
	}
	if err := s.try(ctx, d, test, 60); err != nil {
		return fmt.Errorf("seed %d, with %v: %w", seed, sizes, err)
	}
	return nil
}

// randomSizes favours small caches and narrow timestamps, so that evictions and wraps are common.
func randomSizes(r *rand.Rand) map[string]int {
	of := func(choices ...int) int { return chance.OneOf(r, choices...) }
	return map[string]int{
		"cores": of(2, 3, 4, 8, 8, 8, 16), "width": of(1, 4, 4, 8), "rob": of(1, 8, 40, 40, 128), "lsq": of(1, 4, 32, 32),
		"l1-sets": of(1, 2, 8, 128), "l1-ways": of(1, 2, 4, 4), "l1-latency": of(1, 3, 10),
		"l2-sets": of(1, 2, 512), "l2-ways": of(1, 2, 4, 4), "l2-latency": of(0, 5, 20),
		"memory-latency": of(1, 20, 120), "hop-latency": of(1, 4), "jitter": of(0, 8, 8, 100), "tail": of(0, 64, 256, 2000),
		"shared-hits": of(1, 16, 16, 256), "decay": of(4, 256, 1<<20), "stamp-bits": of(2, 4, 6, 12), "group-bits": of(0, 1, 3),
	}
}

// mcversiTest returns a random test of McVerSi's, in scenes that the simulator draws.
func mcversiTest(random *rand.Rand, threads, kibibytes int) *racy.Test {
	setting := gen.Setting{Arch: litmus.X86_64, Traits: script.Traits{Cores: threads, Span: racy.MaxAddress}}
	test := mcversi.NewRandom(setting, kibibytes).Propose(random, 1)[0].Test
	test.Scene = script.Scene{}
	return test
}

// reshape may give a test fewer lines, variables or stores, and adds the kinds that McVerSi's lack.
func reshape(test *racy.Test, r *rand.Rand) {
	const partition = 1 << 20
	lines, variables := chance.OneOf[uint32](r, 1, 2, 8), chance.OneOf[uint32](r, 1, 2, 4)
	spacing := chance.OneOf[uint32](r, 512, 8<<10, partition)
	storesKept, extras := chance.OneOf(r, 5, 30, 100), chance.OneOf(r, 0, 1, 1, 5) // in a hundred
	for _, thread := range test.Threads {
		for i := range thread {
			op := &thread[i]
			line, variable := op.Address%partition/uarch.LineSize, op.Address%uarch.LineSize/16
			op.Address = op.Address/partition*spacing + line%lines*uarch.LineSize + variable%variables*16
			switch {
			case r.IntN(100) < extras:
				op.Kind, op.Orders = chance.OneOf(r, racy.Fence, racy.Swap, racy.Flush), trace.Full
			case r.IntN(100) < extras:
				op.Kind, op.Dependency = racy.Store, chance.OneOf(r, racy.ByAddress, racy.ByData)
			case op.Kind == racy.Store && r.IntN(100) >= storesKept:
				op.Kind = racy.Load
			}
		}
	}
}

// try checks some runs by the values that moved through the caches.
func (s *soak) try(ctx context.Context, d *Device, test *racy.Test, runs int) error {
	accesses, err := test.Script()
	if err != nil {
		return err
	}
	prepared, err := d.Prepare(accesses.Program)
	if err != nil {
		return err
	}
	l, r := prepared.newLeg(0), newRecorder(script.Trial{Script: accesses, Runs: runs})
	defer machines.Put(l.machine)
	for range runs {
		x, err := l.run()
		if err == nil {
			err = checkSources(x)
		}
		if err != nil {
			return err
		}
		r.add(x, l.machine)
		s.operations += len(x.Accesses)
	}
	s.coverage.Collect(l.machine)
	s.wraps += l.machine.Wraps()
	violation, err := s.checker.Check(ctx, accesses, &r.Recording)
	if violation != nil {
		return errors.New(strings.Join(violation.Lines(), "\n"))
	}
	return err
}

// checkSources holds the rf and co that the simulator reports against the values.
func checkSources(x *uarch.Execution) error {
	for i := range x.Accesses {
		a := &x.Accesses[i]
		seen, stored := a.Value, uint64(0)
		if a.Writes() {
			seen = a.Overwritten
		}
		if source := x.Source(a); source != uarch.Initial {
			stored = x.Access(source).Value
		}
		if seen != stored {
			return fmt.Errorf("thread %d met the value %d, but its source wrote %d", a.Thread, seen, stored)
		}
	}
	return nil
}

func TestSoak(t *testing.T) {
	for _, p := range protocol.Protocols {
		t.Run(p.Name, func(t *testing.T) {
			s := newSoak(t, p.Name)
			for seed := *firstSeed; float64(s.operations) < *operations; seed++ {
				if err := s.session(t.Context(), seed); err != nil {
					t.Fatal(err)
				}
				if seed%1000 == 0 {
					t.Logf("seed %d: %d operations so far", seed, s.operations)
				}
			}
			t.Logf("%d operations, %d timestamp wraps", s.operations, s.wraps)
			for p := range s.design.Positions() {
				if s.coverage.At(p) == 0 {
					t.Errorf("%s is never reached", s.design.Name(p))
				}
			}
		})
	}
}

// TestSoakFindsEachBug shows that a soak can fail, and that no bug needs its directed test.
func TestSoakFindsEachBug(t *testing.T) {
	for _, bug := range protocol.Bugs {
		t.Run(bug.Name, func(t *testing.T) {
			s := newSoak(t, cmp.Or(bug.Protocol, "mesi")+"+"+bug.Name)
			for seed := range uint64(2000) {
				if err := s.session(t.Context(), seed); err != nil {
					t.Logf("after %d operations: %.400v", s.operations, err)
					return
				}
			}
			t.Errorf("not found in %d operations", s.operations)
		})
	}
}

// TestMutantsNeverBreakTheSimulator edits each cell of each table. A run must
// then end, well or with a failure, and all three kinds of failure must come up.
func TestMutantsNeverBreakTheSimulator(t *testing.T) {
	sizes := map[string]int{"cores": 4, "lsq": 8, "l1-sets": 1, "l1-ways": 2, "l2-sets": 1, "l2-ways": 2, "memory-latency": 10, "tail": 40, "stamp-bits": 3}
	random, kinds := rand.New(rand.NewPCG(5, 6)), map[uarch.FailureKind]int{}
	for _, p := range protocol.Protocols {
		s := newSoak(t, p.Name)
		try := func(name string, design *protocol.Design) {
			test := mcversiTest(random, 4, 3)
			reshape(test, random)
			err := s.try(t.Context(), New(design, Options{Parameters: sizes}, harness.Config{Seed: random.Uint32()}), test, 1)
			if failure, ok := errors.AsType[*uarch.Failure](err); ok {
				kinds[failure.Kind]++
			} else if errors.Is(err, uarch.ErrEndless) {
				t.Errorf("%s, %s: the test is blamed", p.Name, name)
			}
		}
		for _, mutant := range s.design.Mutants() {
			try(mutant.Name, s.design.With(mutant))
		}
		for _, at := range slices.Collect(s.design.Positions()) {
			cell := s.design.Cell(at)
			sound, anywhere := *cell, protocol.State(random.IntN(len(s.design.Tables[at.Level])))
			for _, *cell = range []protocol.Cell{{Kind: protocol.Stall}, {Kind: protocol.Move, Next: anywhere, Actions: sound.Actions}} {
				try(fmt.Sprintf("%s as %+v", s.design.Name(at), *cell), s.design)
			}
			*cell = sound
		}
	}
	if len(kinds) != 3 {
		t.Errorf("failures: %v", kinds)
	}
}

// warm returns a function that runs a test of McVerSi's, on a machine that has often done so.
func warm(t testing.TB, design string, kibibytes int) func() int {
	program, err := mcversiTest(rand.New(rand.NewPCG(1, 2)), 8, kibibytes).Program()
	if err != nil {
		t.Fatal(err)
	}
	test, err := open(t, design, 1).Prepare(program)
	if err != nil {
		t.Fatal(err)
	}
	test.scene.Warmup = script.Kept
	l := test.newLeg(0)
	run := func() int {
		x, err := l.run()
		if err != nil {
			t.Fatal(err)
		}
		return len(x.Accesses)
	}
	for range 200 {
		run()
	}
	return run
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	for _, p := range protocol.Protocols {
		run := warm(t, p.Name, 8)
		if n := testing.AllocsPerRun(100, func() { run() }); n != 0 {
			t.Errorf("%s: %v allocations in a run", p.Name, n)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, p := range protocol.Protocols {
		for _, kibibytes := range []int{1, 8} {
			b.Run(fmt.Sprintf("%s/%dk", p.Name, kibibytes), func(b *testing.B) {
				run, total := warm(b, p.Name, kibibytes), 0
				for b.Loop() {
					total += run()
				}
				b.ReportMetric(float64(total)/b.Elapsed().Seconds()/1e6, "Mops/s")
			})
		}
	}
}
