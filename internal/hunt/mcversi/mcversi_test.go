package mcversi

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

var setting = gen.Setting{Arch: litmus.X86_64, Traits: script.Traits{Cores: 8, Span: racy.MaxAddress}}

func TestTestsHaveThePapersShape(t *testing.T) {
	for kibibytes, want := range map[int]int{1: 64, 8: 512} {
		counts, addresses := map[racy.Op]int{}, map[uint32]bool{}
		for _, p := range NewRandom(setting, kibibytes).Propose(rand.New(rand.NewPCG(1, 1)), 100) {
			ops := slices.Concat(p.Test.Threads...)
			if len(ops) != 1000 || len(p.Test.Threads) != 8 || p.Runs != 10 {
				t.Fatalf("%d operations in %d threads, run %d times", len(ops), len(p.Test.Threads), p.Runs)
			}
			for _, op := range ops {
				counts[racy.Op{Kind: op.Kind, Dependency: op.Dependency}]++
				if addresses[op.Address] = true; op.Address%16 != 0 || op.Address%(1<<20) >= 512 {
					t.Fatalf("%#x is outside the partitions", op.Address)
				}
			}
		}
		if len(addresses) != want {
			t.Errorf("%d KiB has %d addresses, want %d", kibibytes, len(addresses), want)
		}
		for i, want := range []float64{50, 5, 42, 1, 1, 1} {
			if got := float64(counts[kinds[i]]) / 1000; math.Abs(got-want) > 0.5 {
				t.Errorf("%+v is %.1f%% of all, want %v%%", kinds[i], got, want)
			}
		}
	}
}

func TestNondeterminism(t *testing.T) {
	const x, y = 0x10, 0x40
	test := racy.Test{Arch: litmus.X86_64, Threads: [][]racy.Op{
		{{Kind: racy.Store, Address: x}, {Kind: racy.Store, Address: x}},
		{{Kind: racy.Load, Address: x}, {Kind: racy.Load, Address: y}},
	}}
	program, err := test.Program()
	if err != nil {
		t.Fatal(err)
	}
	s, err := script.Of(program)
	if err != nil {
		t.Fatal(err)
	}
	// The slots are the two loads and the final x. The load of x has three sources.
	ndt, fit := nondeterminism(gen.Outcome{Script: s, Recording: &script.Recording{Runs: 4, Values: []uint32{0, 0, 2, 1, 0, 2, 2, 0, 2, 1, 0, 2}}})
	if ndt != 6.0/4 || !slices.Equal(fit, []uint32{x}) {
		t.Errorf("NDT is %v, and the fit addresses are %#x", ndt, fit)
	}
}

func TestSelectiveCrossoverKeepsWhatRaces(t *testing.T) {
	random, g := rand.New(rand.NewPCG(2, 2)), NewSelective(setting, 1)
	a, b := Individual{Genome: g.genome(random), Fit: []uint32{0x10, 0x20}}, Individual{Genome: g.genome(random), Fit: []uint32{0x30}}
	inherited := 0
	for i, gene := range g.crossSelectively(random, &a, &b) {
		isInherited := gene == a.Genome[i] || gene == b.Genome[i]
		if !isInherited && (slices.Contains(a.Fit, a.Genome[i].Address) || slices.Contains(b.Fit, b.Genome[i].Address)) {
			t.Errorf("slot %d has lost an operation that raced", i)
		} else if isInherited {
			inherited++
		}
	}
	// Each parent's operation is selected with a chance of a little over a fifth.
	if inherited < 330 || inherited > 450 {
		t.Errorf("%d of 1000 operations are inherited", inherited)
	}

	// A child that would be a copy is mutated.
	for offset := range uint32(64) {
		a.Fit = append(a.Fit, offset/32<<20+offset%32*16)
	}
	slices.Sort(a.Fit)
	changed := 0
	for i, gene := range g.crossSelectively(random, &a, &a) {
		if gene != a.Genome[i] {
			changed++
		}
	}
	if changed != 5 {
		t.Errorf("%d operations are mutated, want 5", changed)
	}
}

func TestFitnessTurnsToRareTransitions(t *testing.T) {
	var c Coverage
	if got := c.fitness([]uint64{firstCutoff, 1, 0, 0}); got != 2.0/4 {
		t.Errorf("at first it is %v", got)
	}
	if got := c.fitness([]uint64{1, 1, 0, 0}); got != 1.0/3 {
		t.Errorf("once one is common it is %v", got)
	}
	for range patience {
		c.fitness([]uint64{0, 0, 0, 0})
	}
	if got := c.fitness([]uint64{1, 1, 0, 0}); got != 2.0/4 {
		t.Errorf("after the cut-off has doubled it is %v", got)
	}
}

// TestThePopulationEvolves scores tests by their exchanges, of which a random one has about 10.
func TestThePopulationEvolves(t *testing.T) {
	exchanges := func(genome Genome) (n float64) {
		for _, gene := range genome {
			if gene.Kind == racy.Swap {
				n++
			}
		}
		return n
	}
	random, g := rand.New(rand.NewPCG(3, 3)), NewStandard(setting, 1)
	for range 200 {
		g.Propose(random, 4)
		for _, drawn := range g.Drawn {
			for _, i := range drawn {
				g.Population[i].Scored, g.Population[i].Fitness = true, exchanges(g.Population[i].Genome)
			}
		}
	}
	if got := exchanges(g.Population[0].Genome); got < 20 {
		t.Errorf("a test has %v exchanges", got)
	}
}
