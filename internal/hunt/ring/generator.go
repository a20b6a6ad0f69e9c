package ring

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// A Generator draws rings, and keeps for each counter the test that raised it fastest.
type Generator struct {
	Tests    int // so far
	Counters []Counter

	setting gen.Setting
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
func New(setting gen.Setting) *Generator { return &Generator{setting: setting} }

// Propose returns n tests.
func (g *Generator) Propose(random *rand.Rand, n int) []gen.Proposal {
	rarity := make([]float64, len(g.Counters))
	for i, c := range g.Counters {
		if c.Count > 0 {
			rarity[i] = math.Pow(float64(c.Count), -float64(T["pow"])/100)
		}
	}
	proposals := make([]gen.Proposal, n)
	for i := range proposals {
		plan := g.plan(composer{random, g.setting.Arch}, rarity)
		proposals[i] = g.unroll(random, plan)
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
		r := c.ring(free)
		if len(rarity) > 0 && !c.chance(T["explore"]) && g.Tests > T["after"] {
			if champion := g.Counters[gen.Pick(c.Rand, rarity...)].Champion; champion != nil {
				r = c.vary(champion[c.IntN(len(champion))])
			}
		}
		if r.Threads = min(r.Threads, free); free == r.Threads+1 {
			r.Threads++
		}
		plan, free = append(plan, r), free-r.Threads
	}
	return plan
}

func (g *Generator) learn(plan Plan, counts []uint64, cost uint64) {
	g.Counters = append(g.Counters, make([]Counter, max(0, len(counts)-len(g.Counters)))...)
	for i, count := range counts {
		c := &g.Counters[i]
		c.Count += count
		if rate := float64(count) / float64(max(cost, 1)); rate > c.Rate {
			c.Champion, c.Rate = plan, rate
		}
	}
}

// fastOperations is about how many a trial has where cycles cost nothing.
const fastOperations = 200_000

// unroll returns the test of a plan.
func (g *Generator) unroll(random *rand.Rand, plan Plan) gen.Proposal {
	test := &racy.Test{Arch: g.setting.Arch, Scene: script.Scene{Skew: T["skew"], Warmup: script.Kept}}
	cycles, total := T["len"], 0
	for i := range plan {
		for position := range plan[i].Threads {
			s := seat{Ring: &plan[i], ring: i, position: position, thread: len(test.Threads), rowSize: g.setting.Span / rows}
			ops := s.ops(random, cycles, racy.MaxOps/g.setting.Cores)
			test.Threads, total = append(test.Threads, ops), total+len(ops)
		}
	}
	if g.setting.Slow {
		return gen.Proposal{Test: test, Runs: T["runs"] + random.IntN(1+min(g.Tests/T["grow"], 8))}
	}
	return gen.Proposal{Test: test, Runs: max(10, fastOperations/total)}
}
