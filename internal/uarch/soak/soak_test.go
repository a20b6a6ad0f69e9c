package soak

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

var (
	operations = flag.Float64("operations", 6e6, "memory operations that TestSoak runs on each protocol")
	firstSeed  = flag.Uint64("seed", 1, "seed of TestSoak's first session")
)

func open(t testing.TB, name string) *protocol.Design {
	design, err := protocol.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	return design
}

func TestSoak(t *testing.T) {
	for _, p := range protocol.Protocols {
		t.Run(p.Name, func(t *testing.T) {
			design := open(t, p.Name)
			s := New(design)
			for seed := *firstSeed; float64(s.Operations) < *operations; seed++ {
				if err := s.Session(t.Context(), seed); err != nil {
					t.Fatal(err)
				}
				if seed%200 == 0 {
					t.Logf("seed %d: %d operations so far", seed, s.Operations)
				}
			}
			var unreached []string
			for p := range design.Positions() {
				if s.Coverage.At(p) == 0 {
					unreached = append(unreached, design.Name(p))
				}
			}
			t.Logf("%d operations, %d cycles, %d timestamp wraps; never reached: %q", s.Operations, s.Cycles, s.Wraps, unreached)
			if len(unreached) > 0 {
				t.Error("every cell should be reached")
			}
		})
	}
}

// In this session an L1 answers a late FwdS for a line that it has evicted and
// another core has since written. If the answer had a timestamp, it would be
// of the new epoch, and make the reader skip a self-invalidation.
func TestLateDataHasNoTimestamp(t *testing.T) {
	if err := New(open(t, "tsocc")).Session(t.Context(), 3543); err != nil {
		t.Error(err)
	}
}

// TestSoakFindsEachBug shows that a soak can fail, and that no bug needs its directed test.
func TestSoakFindsEachBug(t *testing.T) {
	for _, bug := range protocol.Bugs {
		t.Run(bug.Name, func(t *testing.T) {
			name := bug.Protocol
			if name == "" {
				name = "mesi"
			}
			s := New(open(t, name+"+"+bug.Name))
			for seed := range uint64(2000) {
				if err := s.Session(t.Context(), seed); err != nil {
					t.Logf("after %d operations: %.400v", s.Operations, err)
					return
				}
			}
			t.Errorf("not found in %d operations", s.Operations)
		})
	}
}

// warm returns a function that runs a test of McVerSi's shape, on a machine that has often done so.
func warm(t testing.TB, name string, kibibytes int) func() int {
	m := uarch.New(open(t, name), uarch.DefaultConfig(), 1)
	if _, err := McVerSi(kibibytes).Load(m, rand.New(rand.NewPCG(1, 2))); err != nil {
		t.Fatal(err)
	}
	run := func() int {
		x, err := m.Run(nil)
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
		for name, kibibytes := range map[string]int{"1k": 1, "8k": 8} {
			b.Run(p.Name+"/"+name, func(b *testing.B) {
				run, total := warm(b, p.Name, kibibytes), 0
				for b.Loop() {
					total += run()
				}
				b.ReportMetric(float64(total)/b.Elapsed().Seconds()/1e6, "Mops/s")
			})
		}
	}
}
