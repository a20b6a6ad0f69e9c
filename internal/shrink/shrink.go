// Package shrink makes a failing racy test small.
//
// Such a test fails in few of its runs, and each operation that goes changes
// how few. So the search breeds variants, and keeps those that no other beats
// in both size and rate of failure. A larger test that fails more often may
// lead to a smaller one. Nothing here depends on a clock.
package shrink

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/script"
)

const (
	// goal is the number of instructions below which the search soon rests.
	goal = 12
	// short is the most operations of a test whose single ones are worth an edit.
	short = 40
	// A test that fails in this share of its runs is as good as any.
	ample = 0.03
	// So many failures give a fair idea of a rate.
	convincing = 6
)

// ErrNoFailure says that no run of a test, or of anything like it, failed.
var ErrNoFailure = errors.New("it does not fail")

// An effort says how much to run, in operations.
type effort struct {
	trial    int // for each candidate in a round
	brood    int // candidates in a round
	patience int // with no smaller test, once the goal is met
	budget   int
	// floor is the least rate of a result.
	floor float64
}

func effortFor(traits script.Traits) effort {
	switch {
	case !traits.Slow: // rates come and go with the host's load, and runs are cheap
		return effort{trial: 60_000, brood: 24, patience: 10_000_000, budget: 150_000_000, floor: 2e-4}
	case traits.Pace >= 1_000_000:
		return effort{trial: 3000, brood: 24, patience: 1_000_000, budget: 16_000_000, floor: 3e-4}
	}
	return effort{trial: 1000, brood: 8, patience: 50_000, budget: 60 * max(traits.Pace, 10_000), floor: 2e-3}
}

type shrinker struct {
	lab
	effort
	root  *candidate
	known []uint32
}

// Shrink returns a small test that fails as a finding's does: with a violation,
// or with the same fault. On an exact device it is a function of its arguments.
// After an error it returns the best so far, which may be the finding itself.
func Shrink(ctx context.Context, device script.Device, checker *script.Checker, f *finding.Finding) (*finding.Finding, error) {
	s := &shrinker{effort: effortFor(device.Traits())}
	s.lab = lab{ctx: ctx, device: device, checker: checker, first: f, random: rand.New(rand.NewPCG(1, 2)), tried: map[string]*candidate{}}
	first := draftOf(f)
	if s.root = s.candidate(first); s.root == nil {
		_, err := f.Test.Program()
		return f, err
	}
	s.known = first.addresses()
	s.root = &candidate{size: s.root.size, cost: s.root.cost, draft: first}
	s.evolve()
	best := s.best()
	if best == nil {
		return f, cmp.Or(s.err, ErrNoFailure)
	}
	if best = s.polish(best); s.explain(best) == nil || finding.Instructions(best.finding.Script.Program) > finding.Instructions(f.Script.Program) {
		return f, s.err
	}
	return best.finding, s.err
}

// evolve breeds until the budget is spent, or the best test is small and stays the best.
func (s *shrinker) evolve() {
	smallest, since := math.Inf(1), 0
	for s.err == nil && s.spent < s.budget {
		front := s.front()
		s.try(s.breed(front), s.trial)
		// Luck puts tests on the front, so they run on until their rates are known.
		s.try(slices.DeleteFunc(s.front(), func(c *candidate) bool { return c.failures >= convincing }), 2*s.trial)

		best := s.best()
		if best == nil || !s.isReliable(best) {
			if best == nil && s.spent > s.budget/2 {
				return
			}
			continue
		}
		if size := math.Floor(best.size); size < smallest {
			smallest, since = size, s.spent
			if debug {
				println("spent", s.spent, "size", int(size), "rate", best.failures, best.runs)
			}
		}
		patience := float64(s.patience) * math.Pow(max(smallest/goal, 0.25), 2)
		if smallest > goal {
			patience *= 3
		}
		if float64(s.spent-since) > patience {
			return
		}
	}
}

var debug bool

func merit(c *candidate) float64 { return min(c.rate(), ample) }

// front returns the candidates that fail more often than any smaller one, the smallest first.
func (s *shrinker) front() (front []*candidate) {
	slices.SortStableFunc(s.failing, func(a, b *candidate) int { return cmp.Compare(a.size, b.size) })
	known := 0.0
	for _, c := range s.failing {
		if merit(c) > known {
			if front = append(front, c); c.failures >= 3 {
				known = merit(c)
			}
		}
	}
	return front
}

// breed returns the candidates of one round.
func (s *shrinker) breed(front []*candidate) (brood []*candidate) {
	for attempt := 0; attempt < 8*s.brood && len(brood) < s.brood; attempt++ {
		d := s.explain(s.parent(front))
		if d == nil {
			break
		}
		e := editor{draft: d.clone(), random: s.random, known: s.known}
		e.vary()
		c := s.candidate(e.draft)
		// One that has been tried gets another turn ever more seldom.
		if c != nil && c.failures < convincing && !slices.Contains(brood, c) && s.random.IntN(1+c.runs*c.cost/s.trial) == 0 {
			brood = append(brood, c)
		}
	}
	if len(brood) == 0 {
		s.spent += s.brood * s.trial
	}
	return brood
}

// parent picks from the front, at a random price of size against rate.
func (s *shrinker) parent(front []*candidate) *candidate {
	if len(front) == 0 || s.random.IntN(4) == 0 && front[0].size > goal+1 {
		return s.root
	}
	price := 1.5 * math.Pow(2, 3*s.random.Float64())
	var chosen *candidate
	most := math.Inf(-1)
	for _, c := range front {
		if worth := math.Log(merit(c)) - price*math.Log(c.size) + 0.5*s.random.NormFloat64(); worth > most {
			chosen, most = c, worth
		}
	}
	return chosen
}

func (s *shrinker) isReliable(c *candidate) bool { return c.failures >= 3 && c.rate() >= s.floor }

// best returns the smallest reliable candidate, or else the one that fails at the least cost, or nil.
func (s *shrinker) best() *candidate {
	front := s.front()
	if i := slices.IndexFunc(front, s.isReliable); i >= 0 {
		return front[i]
	} else if len(front) == 0 {
		return nil
	}
	return slices.MaxFunc(front, func(a, b *candidate) int { return cmp.Compare(merit(a)/a.size, merit(b)/b.size) })
}

// explain returns the draft of a candidate that has failed, or nil after an error.
func (s *shrinker) explain(c *candidate) *draft {
	if c.draft != nil && (c.finding == nil || c.finding.Script == c.trial) {
		return c.draft
	}
	test := c.test
	test.Scene = c.trial.Scene
	// The trial's program lacks its seed. Explaining is quick, and is worth doing when interrupted.
	program, err := test.Program()
	var trial *script.Script
	if err == nil {
		trial, err = script.Of(program)
	}
	if err == nil {
		c.finding, err = finding.Examine(context.WithoutCancel(s.ctx), s.checker, &test, trial, c.recording)
	}
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return nil
	}
	c.trial, c.draft = trial, draftOf(c.finding)
	return c.draft
}
