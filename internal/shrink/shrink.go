// Package shrink makes a failing racy test small.
//
// Such a test fails in few of its runs, and each operation that goes changes
// how few. So the search breeds variants, and keeps those that no other beats
// in both size and rate of failure: a larger test that fails more often may
// lead to a smaller one. Nothing here depends on a clock.
package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/script"
)

const (
	// goal is the number of instructions from which the search soon rests.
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

type shrinker struct {
	lab
	root  *candidate
	known []uint32 // as an editor has them
}

// Shrink returns a small test that fails as a finding's does: with a violation,
// or with the same fault. On an exact device it is a function of its arguments.
// After an error it returns the best so far, which may be the finding itself.
func Shrink(ctx context.Context, device script.Device, checker *script.Checker, f *finding.Finding) (*finding.Finding, error) {
	traits, first := device.Traits(), draftOf(f)
	s := &shrinker{known: first.knownAddresses(), lab: lab{
		effort: effortFor(traits), ctx: ctx, device: device, span: traits.Span, checker: checker, first: f,
		random: rand.New(rand.NewPCG(1, 2)), tried: map[string]*candidate{},
	}}
	if f.Fault != nil {
		s.effort = effortForFault(traits)
	}
	if s.root = (&candidate{test: *f.Test, finding: f, draft: first}); !s.root.prepare() || !s.fits(first) {
		return f, fmt.Errorf("unsupported: its addresses must be below %#x on this target", traits.Span)
	}
	s.record([]*candidate{s.root}, []script.Trial{{Script: f.Script, Runs: min(f.Runs, s.budget/4/s.root.cost+1)}})
	s.evolve()
	best := s.best()
	if !s.recurred {
		return f, cmp.Or(s.err, ErrNoFailure)
	} else if best == nil {
		return f, s.err
	}
	if best = s.polish(best); best == s.root || !s.explain(best) || int(best.size) > finding.Instructions(f.Script.Program) {
		return f, s.err
	}
	if !traits.Exact { // so that a replay all but surely fails
		best.finding.Runs = max(best.finding.Runs, 20*best.runs/best.failures)
	}
	return best.finding, s.err
}

// evolve breeds until the budget is spent, or the best test has long been the smallest.
func (s *shrinker) evolve() {
	smallest, since := math.MaxInt, 0
	for s.err == nil && s.spent < s.budget && (s.recurred || s.spent < s.budget/2) {
		s.try(s.breed(), s.trial)
		// Luck puts tests on the front, so they run on until their rates are known.
		s.try(slices.DeleteFunc(s.front(), func(c *candidate) bool { return c.failures >= s.confirmations }), 2*s.trial)
		best := s.best()
		if best == nil || !s.isReliable(best) {
			continue
		}
		if int(best.size) < smallest {
			smallest, since = int(best.size), s.spent
		}
		if excess := float64(smallest) / goal; float64(s.spent-since) > float64(s.patience)*excess*excess*math.Ceil(excess) {
			return
		}
	}
}

// front returns the candidates that fail more often than any smaller one is known to, the smallest first.
func (s *shrinker) front() (front []*candidate) {
	slices.SortStableFunc(s.failing, func(a, b *candidate) int { return cmp.Compare(a.size, b.size) })
	known := 0.0
	for _, c := range s.failing {
		if c.merit() > known {
			if front = append(front, c); c.failures >= s.confirmations/2 {
				known = c.merit()
			}
		}
	}
	return front
}

// breed returns the candidates of one round.
func (s *shrinker) breed() (brood []*candidate) {
	front := s.front()
	for attempt := 0; attempt < 8*s.brood && len(brood) < s.brood; attempt++ {
		parent := s.parent(front)
		if !s.explain(parent) {
			break
		}
		e := editor{draft: parent.draft.clone(), random: s.random, known: s.known}
		e.vary()
		c := s.candidate(e.draft)
		if c == nil || s.isGreedy && len(front) > 0 && c.size >= front[0].size {
			continue
		}
		// One that has been tried gets another turn ever more seldom.
		if c.failures < s.confirmations && !slices.Contains(brood, c) && s.random.IntN(1+c.runs*c.cost/s.trial) == 0 {
			brood = append(brood, c)
		}
	}
	s.spent += (s.brood - len(brood)) * s.trial // so that a search with nothing new to try ends
	return brood
}

// parent picks from the front, at a random price of size against rate. Until
// the goal is in sight it also goes back to the first test.
func (s *shrinker) parent(front []*candidate) *candidate {
	if len(front) == 0 || front[0].size > goal+1 && s.random.IntN(4) == 0 {
		return s.root
	}
	chosen, most, price := front[0], math.Inf(-1), 1.5*math.Exp2(3*s.random.Float64())
	for _, c := range front {
		if worth := math.Log(c.merit()) - price*math.Log(c.size) + s.random.NormFloat64()/2; worth > most {
			chosen, most = c, worth
		}
	}
	return chosen
}

func (s *shrinker) isReliable(c *candidate) bool {
	return c.failures >= s.confirmations && c.merit() >= s.floor
}

// best returns the smallest reliable candidate, or else the one that fails at the least cost, or nil.
func (s *shrinker) best() *candidate {
	front := s.front()
	if i := slices.IndexFunc(front, s.isReliable); i >= 0 {
		return front[i]
	} else if len(front) == 0 {
		return nil
	}
	return slices.MaxFunc(front, func(a, b *candidate) int { return cmp.Compare(a.merit()/a.size, b.merit()/b.size) })
}
