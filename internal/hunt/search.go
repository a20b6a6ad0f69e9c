// Package hunt looks for ordering bugs: it generates tests, records them on a
// device, checks every run, and lets the generator learn from each.
package hunt

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Search is one generator at work on one device. It goes in rounds: tests
// are proposed together, run side by side, and learnt from in order. On an
// exact device it depends only on its seed.
type Search struct {
	Progress
	generator gen.Generator
	device    script.Device
	setting   gen.Setting
	seed      uint64
	checkers  sync.Pool
	names     []string // of the counts, unless those are of races
	places    []int    // of each of the device's counters among them
}

// mostThreads limits the cores that a test uses.
const mostThreads = 32

// NewSearch returns a search that has run nothing.
func NewSearch(device script.Device, arch litmus.Arch, model trace.Model, choice Choice, seed uint64) (*Search, error) {
	setting := gen.Setting{Arch: arch, Traits: device.Traits()}
	if setting.Cores = min(setting.Cores, mostThreads); setting.Cores < 2 {
		return nil, fmt.Errorf("a hunt needs at least two cores, and the device has %d", setting.Cores)
	}
	s := &Search{generator: choice.build(setting), device: device, setting: setting, seed: seed}
	s.checkers.New = func() any { return script.NewChecker(model) }
	return s, nil
}

// An Attempt is a test with what came of it.
type Attempt struct {
	gen.Proposal
	gen.Outcome
	// Failed is set if the model forbids a run, or the device had a fault.
	Failed bool

	checked int // runs, with the first that is forbidden
	lesson  gen.Lesson
	err     error
}

// Round runs about n tests, and shows each to visit once it is counted. If
// visit returns false, the rest are dropped.
func (s *Search) Round(ctx context.Context, n int, visit func(*Attempt) bool) error {
	start, before := time.Now(), s.Seconds
	if s.Proposed == 0 && s.setting.Arch == litmus.AArch64 {
		s.Baseline = !s.runsExtensions(ctx)
	}
	attempts, trials, err := s.propose(n)
	if err != nil {
		return err
	}
	recordings, err := s.device.Record(ctx, trials)
	if err == nil {
		recordings, err = s.chain(ctx, attempts, recordings)
	}
	s.renumber(recordings)
	for i, recording := range recordings {
		attempts[i].Recording = recording
	}
	for a := range parallel.Map(slices.Values(attempts[:len(recordings)]), func(a *Attempt) *Attempt { return s.examine(ctx, a) }) {
		if a.err != nil {
			return a.err
		}
		s.Seconds = before + time.Since(start).Seconds()
		s.add(a.Outcome, a.checked)
		if a.lesson != nil {
			a.lesson()
		}
		if !visit(a) {
			break
		}
	}
	return err
}

// chain makes tests that ran side by side follow one another. The rare test
// whose forerunner has left something stale in the device runs again, with that.
func (s *Search) chain(ctx context.Context, attempts []*Attempt, recordings []*script.Recording) ([]*script.Recording, error) {
	for i, a := range attempts {
		if a.Test.Scene.Stale = s.Stale; len(s.Stale) > 0 {
			if a.lower().err != nil {
				return recordings[:i], a.err
			}
			again, err := s.device.Record(ctx, []script.Trial{a.trial()})
			if err != nil {
				return recordings[:i], err
			}
			recordings[i] = again[0]
		}
		s.Stale = recordings[i].Stale
	}
	return recordings, nil
}

// runsExtensions reports whether the device runs a test with Arm's optional instructions.
func (s *Search) runsExtensions(ctx context.Context) bool {
	test := racy.Test{Arch: s.setting.Arch, Threads: [][]racy.Op{{{Kind: racy.Swap}}, {{Kind: racy.Load, Flags: trace.AcquirePC}}}}
	probe, err := test.Script()
	if err == nil {
		_, err = s.device.Record(ctx, []script.Trial{{Script: probe, Runs: 1}})
	}
	return err == nil
}

// ExactRound returns the size of the next round on an exact device. Rounds
// start small, so that a generator learns early, and grow to fill many cores.
func (s *Search) ExactRound() int {
	return int(min(2+s.Proposed/8, max(8, uint64(s.setting.Pace)/16_000)))
}

func (s *Search) propose(n int) (attempts []*Attempt, trials []script.Trial, _ error) {
	random := rand.New(rand.NewPCG(s.seed, s.Proposed))
	for _, p := range s.generator.Propose(random, n) {
		s.stage(p, random)
		attempts = append(attempts, &Attempt{Proposal: p})
	}
	for a := range parallel.Map(slices.Values(attempts), (*Attempt).lower) {
		if a.err != nil {
			return nil, nil, a.err
		}
		trials = append(trials, a.trial())
	}
	return attempts, trials, nil
}

// stage completes a test's scene. An exact device starts each test afresh, so
// the scene tells it how many stores its cores have made in earlier tests.
func (s *Search) stage(p gen.Proposal, random *rand.Rand) {
	s.Proposed++
	p.Test.Scene.Seed, p.Test.Baseline = 1+random.Uint32N(1<<31-1), s.Baseline
	if !s.setting.Exact {
		return
	}
	s.Stores = room.Extend(s.Stores, len(p.Test.Threads))
	p.Test.Scene.Stores = slices.Clone(s.Stores[:len(p.Test.Threads)])
	for thread, ops := range p.Test.Threads {
		for _, op := range ops {
			if op.Writes() {
				s.Stores[thread] += uint64(p.Runs)
			}
		}
	}
}

func (a *Attempt) lower() *Attempt {
	a.Script, a.err = a.Test.Script()
	return a
}

func (a *Attempt) trial() script.Trial { return script.Trial{Script: a.Script, Runs: a.Proposal.Runs} }

func (s *Search) examine(ctx context.Context, a *Attempt) *Attempt {
	checker := s.checkers.Get().(*script.Checker)
	defer s.checkers.Put(checker)
	forbidden, err := checker.Forbidden(ctx, a.Script, a.Recording, 1)
	a.Failed, a.checked, a.err = a.Fault != nil, a.Recording.Runs, cmp.Or(ctx.Err(), err)
	if len(forbidden) > 0 {
		a.Failed, a.checked = true, forbidden[0]+1
	}
	if a.Counts = a.Coverage; len(a.Counts) == 0 {
		a.Counts = a.Races()
	}
	if a.Review != nil {
		a.lesson = a.Review(a.Outcome)
	}
	return a
}
