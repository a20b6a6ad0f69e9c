package judge

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/script"
)

// An Audit is what came of recording a test's runs, and of judging each.
type Audit struct {
	// Model is empty if none was asked.
	Model string `json:"-"`
	Runs  int    `json:"runs"`
	// Hits counts as in a log. Unlisted counts the runs that the histogram has no room for.
	Hits     int `json:"hits"`
	Unlisted int `json:"unlisted,omitempty"`
	// Forbidden counts runs. Violation tells of the first, unless it could not be explained.
	Forbidden int             `json:"forbidden"`
	Violation *script.Account `json:"violation,omitempty"`
	// Doubt says why a run has no verdict, and is nil if all have one.
	Doubt error `json:"-"`
	// Fault has ended the run after the last.
	Fault *script.Fault `json:"-"`
	// Cycles and Coverage are there if the device counts them.
	Cycles   uint64            `json:"cycles,omitempty"`
	Coverage map[string]uint64 `json:"-"`
	// Repeat is 0, unless the device is exact. That count of runs, with the
	// same seed, then gives these runs again.
	Repeat int `json:"-"`

	// Result is the histogram. Tainted holds, for each of its outcomes, whether a forbidden run ended in it.
	Result  *harness.Result `json:"-"`
	Tainted []bool          `json:"-"`
}

// What a test gets unless the user gives a count or a time.
const (
	// firstRuns is the size of the trial that has the test's own seed, and
	// slowRuns is that on a device as slow as RTL.
	firstRuns, slowRuns = 1000, 100
	// usualSeconds is reckoned from the device's pace. It gets patience by the clock too, unless it is slow.
	usualSeconds = 2
	patience     = 10 * time.Second
)

// A schedule cuts the runs of a test into trials, and those into rounds.
type schedule struct {
	total, first, later int
	round               int // in trials
	deadline            time.Time
}

// schedule heeds the config's count only if the user chose it, or if it is small.
func (d *Dossier) schedule(traits script.Traits, c harness.Config, isSized bool) schedule {
	const fastPace, slowPace, runCost, mostValues = 10_000_000, 10_000, 20, 16 << 20
	pace := fastPace
	if traits.Slow {
		pace = cmp.Or(traits.Pace, slowPace)
	}
	cost := len(d.script.Trace.Ops) + runCost*len(d.script.Program.Threads)
	s := schedule{total: c.Size * c.Repeats, later: min(max(pace/32/cost, 10), firstRuns)}
	if s.first = firstRuns; pace < fastPace/10 {
		s.first = slowRuns
	}
	s.first, s.round = min(cmp.Or(d.runs, s.first), max(mostValues/cost, 1)), max(pace/4/cost/s.later, 1)
	switch {
	case c.Budget > 0:
		s.total, s.deadline = math.MaxInt, time.Now().Add(c.Budget)
	case !isSized:
		if s.total = max(min(s.total, usualSeconds*pace/cost), s.first, d.runs); !traits.Slow && d.runs == 0 {
			s.deadline = time.Now().Add(patience)
		}
	}
	return s
}

// Record runs a fit test until its runs or its time are spent, or a trial goes
// wrong. The first trial has the test's own seed, and the others follow from
// that of the config. An error is the device's.
func (d *Dossier) Record(ctx context.Context, device script.Device, config harness.Config, isSized bool) (*Audit, error) {
	start, traits := time.Now(), device.Traits()
	a, h := new(Audit), newHistogram(d.script.Program, d.view)
	if d.judge != nil {
		a.Model = d.judge.model.Name(d.script.Program.Test.Arch)
	}
	plan, seeds := d.schedule(traits, config, isSized), rand.New(rand.NewPCG(uint64(config.Seed), 0))
	trial := func(runs int, seed uint32) script.Trial {
		s := *d.script
		s.Scene.Seed = cmp.Or(seed, 1+seeds.Uint32N(math.MaxUint32))
		runs = min(runs, plan.total)
		plan.total -= runs
		return script.Trial{Script: &s, Runs: runs}
	}
	isOver := func() bool {
		return a.Forbidden > 0 || a.Fault != nil || a.Doubt != nil || config.Until > 0 && h.hits >= config.Until
	}
	for trials := []script.Trial{trial(plan.first, d.script.Scene.Seed)}; len(trials) > 0; {
		recordings, err := device.Record(ctx, trials)
		for checked := range parallel.Map(slices.Values(recordings), func(r *script.Recording) verdict { return d.check(ctx, r) }) {
			if traits.Exact {
				a.Repeat += trials[0].Runs
			}
			trials = trials[1:]
			if a.add(d.script, checked, h, device.Counters()); isOver() {
				break
			}
		}
		if err = cmp.Or(ctx.Err(), err); err != nil && a.Forbidden == 0 && a.Fault == nil {
			return nil, err
		}
		goesOn := !isOver() && (plan.deadline.IsZero() || time.Now().Before(plan.deadline))
		for trials = nil; goesOn && plan.total > 0 && len(trials) < plan.round; {
			trials = append(trials, trial(plan.later, 0))
		}
	}
	threads := len(d.script.Program.Threads)
	a.Result, a.Tainted = h.finish()
	a.Hits, a.Unlisted = h.hits, a.Runs-int(a.Result.Runs())
	a.Result.Elapsed, a.Result.Cores = time.Since(start), min(threads, traits.Cores)
	if a.Result.Crowded = threads > traits.Cores && !traits.Slow; traits.Slow {
		a.Result.Cores = max(threads, traits.Cores)
	}
	return a, nil
}

// A verdict is that on one trial.
type verdict struct {
	*script.Recording
	forbidden []int // runs
	violation *script.Violation
	doubt     error
}

func (d *Dossier) check(ctx context.Context, r *script.Recording) verdict {
	v := verdict{Recording: r}
	if d.judge == nil {
		return v
	}
	checker := script.NewChecker(d.model)
	checking, cancel := context.WithTimeout(ctx, d.judge.timeout)
	defer cancel()
	if v.forbidden, v.doubt = checker.Forbidden(checking, d.script, r, r.Runs); len(v.forbidden) > 0 {
		explaining, cancel := context.WithTimeout(ctx, d.judge.timeout)
		defer cancel()
		v.violation, _ = checker.Explain(explaining, d.script, r, v.forbidden[0]) // the verdict stands without
	}
	return v
}

func (a *Audit) add(s *script.Script, v verdict, h *histogram, counters []string) {
	for run := range v.Runs {
		_, isForbidden := slices.BinarySearch(v.forbidden, run)
		h.add(s.Values(v.Recording, run), isForbidden)
	}
	if v.violation != nil {
		a.Violation = v.violation.Account()
		a.Violation.Run += a.Runs
	}
	if a.Coverage == nil && len(v.Coverage) > 0 {
		a.Coverage = map[string]uint64{}
	}
	for i, count := range v.Coverage {
		a.Coverage[counters[i]] += count
	}
	a.Runs, a.Cycles, a.Forbidden, a.Doubt, a.Fault = a.Runs+v.Runs, a.Cycles+v.Cycles, len(v.forbidden), v.doubt, v.Fault
}
