package ring

import (
	"cmp"
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

// A Generator draws rings, and keeps for each counter the test that raised it fastest.
type Generator struct {
	Tests    int // so far
	Counters []Counter

	setting  gen.Setting
	features racy.Features
}

// A Counter is one item of coverage.
type Counter struct {
	Count uint64
	// Champion is the plan that has raised it fastest, by Rate in a unit of cost.
	Champion Plan
	Rate     float64
}

// A Plan is the rings of one test.
type Plan []Ring

// New returns a generator that has learnt nothing.
func New(setting gen.Setting) *Generator {
	return &Generator{setting: setting, features: racy.FeaturesOf(setting.Arch, false)}
}

// Propose returns n tests.
func (g *Generator) Propose(random *rand.Rand, n int) []gen.Proposal {
	rarity := make([]float64, len(g.Counters))
	for i, c := range g.Counters {
		if c.Count > 0 {
			rarity[i] = 1 / float64(c.Count)
		}
	}
	proposals := make([]gen.Proposal, n)
	for i := range proposals {
		c := composer{random, styleOf(g.Tests, g.setting.Slow), &g.features, script.ModelFor(g.setting.Arch) == trace.TSO}
		plan := g.plan(c, rarity)
		proposals[i] = g.unroll(c, plan)
		proposals[i].Review = func(outcome gen.Outcome) gen.Lesson {
			cost := cmp.Or(outcome.Cycles, uint64(outcome.Runs*len(outcome.Trace.Ops)))
			return func() { g.learn(plan, outcome.Counts, cost) }
		}
		g.Tests++
	}
	return proposals
}

// plan fills the cores with new rings, or with those of the champions of rare counters.
func (g *Generator) plan(c composer, rarity []float64) (plan Plan) {
	for free := g.setting.Cores; free > 1; {
		var champion Plan
		if g.Tests >= len(opening) && len(rarity) > 0 && c.chance(c.style.bred) {
			champion = g.Counters[chance.Pick(c.Rand, rarity...)].Champion
		}
		var r Ring
		if champion != nil {
			r = c.vary(chance.OneOf(c.Rand, champion...))
		} else {
			r = c.ring()
		}
		if r.Threads >= free-1 {
			r.Threads = free
		}
		plan, free = append(plan, r), free-r.Threads
	}
	return plan
}

func (g *Generator) learn(plan Plan, counts []uint64, cost uint64) {
	g.Counters = room.Extend(g.Counters, len(counts))
	for i, count := range counts {
		c := &g.Counters[i]
		c.Count += count
		if rate := float64(count) / float64(max(cost, 1)); rate > c.Rate {
			c.Champion, c.Rate = plan, rate
		}
	}
}

const (
	// Threads start close together, as their bodies sweep the phases anyway.
	skew = 40
	// A run takes at least so many times the harness's cycles for it.
	overheads = 4
	// Some more runs then pay for loading the test, and show which reads race.
	harnessedRuns = 3
	// Where cycles are the cost, a hunt adds a run to its tests each time
	// that it has made so many, up to the most.
	testsPerRun, mostAddedRuns = 100, 4
	// Where they are not, a trial has about so many operations.
	fastOperations = 100_000
)

// unroll returns the test of a plan.
func (g *Generator) unroll(c composer, plan Plan) gen.Proposal {
	test := &racy.Test{Arch: g.setting.Arch, Scene: script.Scene{Skew: skew, Warmup: script.Kept}}
	cycles, total := max(c.style.cycles, overheads*g.setting.Overhead), 0
	for i := range plan {
		for position := range plan[i].Threads {
			s := seat{Ring: &plan[i], ring: i, position: position, thread: len(test.Threads), rowSize: g.setting.Span / rows}
			ops := s.ops(c.Rand, cycles, racy.MaxOps/g.setting.Cores)
			test.Threads, total = append(test.Threads, ops), total+len(ops)
		}
	}
	if !g.setting.Slow {
		return gen.Proposal{Test: test, Runs: fastOperations / total}
	}
	runs := c.style.runs + c.IntN(1+min(g.Tests/testsPerRun, mostAddedRuns))
	if g.setting.Overhead > 0 {
		runs += harnessedRuns
	}
	return gen.Proposal{Test: test, Runs: runs}
}
