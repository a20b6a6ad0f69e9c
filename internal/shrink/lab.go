package shrink

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

const (
	// runOverhead is what a run costs beside its operations, in operations.
	runOverhead = 10
	// leastRuns in a trial let the caches warm up.
	leastRuns = 4
	// plenty is as many failures as one trial need show.
	plenty = 16
	// mostSeeds keeps the seed in a file short.
	mostSeeds = 9999
)

// A candidate is a test, with all that is known of how often it fails.
type candidate struct {
	test   racy.Test
	script *script.Script // nil between trials, until it has failed
	// size counts instructions, and a fraction for all else that a reader must take in.
	size           float64
	cost           int // of a run
	runs, failures int
	// The trial in which it failed soonest, that run, and a recording of it alone.
	trial   script.Trial
	soonest int
	witness *script.Recording
	// Once that has been explained:
	finding *finding.Finding
	draft   *draft
}

// merit returns a cautious guess at the share of its runs that fail, up to an
// ample one. The first failure counts for little, since it is why the candidate was noticed.
func (c *candidate) merit() float64 {
	return min(max(float64(c.failures)-0.7, 0)/float64(max(c.runs, 1)), ample)
}

// A lab runs candidates on a device, and counts the failures of one class.
type lab struct {
	effort
	ctx      context.Context
	device   script.Device
	span     uint32 // is above every address
	checker  *script.Checker
	first    *finding.Finding
	random   *rand.Rand
	tried    map[string]*candidate
	failing  []*candidate
	recurred bool  // some run has failed, even if it did not count
	spent    int   // operations
	err      error // that has ended the work
}

// candidate returns the one for a draft, or nil if that is no test for the device.
func (l *lab) candidate(d *draft) *candidate {
	if !l.fits(d) {
		return nil
	}
	test := *l.first.Test
	test.Threads, test.Scene = d.finish()
	key := keyOf(&test)
	c, known := l.tried[key]
	if !known {
		if c = (&candidate{test: test}); !c.prepare() {
			c = nil
		}
		l.tried[key] = c
	}
	return c
}

func (l *lab) fits(d *draft) bool {
	return len(d.find(func(s step) bool { return s.HasAddress() && s.Address >= l.span })) == 0
}

func keyOf(t *racy.Test) string {
	key := fmt.Append(nil, t.Scene)
	for _, ops := range t.Threads {
		key = binary.AppendUvarint(key, uint64(len(ops)))
		for _, op := range ops {
			key = binary.AppendUvarint(append(key, byte(op.Kind), byte(op.Flags), byte(op.Orders), byte(op.Dependency), op.Cycles), uint64(op.Address))
		}
	}
	return string(key)
}

// prepare lowers the test, and reports whether it can be.
func (c *candidate) prepare() bool {
	var err error
	if c.script, err = c.test.Script(); err != nil {
		return false
	}
	program := c.script.Program
	clutter := 8*len(program.Threads) + len(program.Memory) + len(c.test.Scene.AppendMeta(nil))
	c.cost = runOverhead
	for _, ops := range c.test.Threads {
		c.cost += len(ops)
		for _, op := range ops {
			clutter += len(plainer(op))
		}
	}
	c.size = float64(finding.Instructions(program)) + float64(clutter)/float64(clutter+100)
	return true
}

// try gives each candidate a trial with a fresh seed, of about so many operations.
func (l *lab) try(candidates []*candidate, operations int) {
	if l.err != nil || len(candidates) == 0 {
		return
	}
	trials := make([]script.Trial, len(candidates))
	for i, c := range candidates {
		if c.script == nil {
			c.prepare()
		}
		s := *c.script
		s.Scene.Seed = 1 + l.random.Uint32N(mostSeeds)
		trials[i] = script.Trial{Script: &s, Runs: max(operations/c.cost, leastRuns)}
	}
	l.record(candidates, trials)
}

func (l *lab) record(candidates []*candidate, trials []script.Trial) {
	recordings, err := l.device.Record(l.ctx, trials)
	for i, r := range recordings {
		l.count(candidates[i], trials[i], r)
	}
	l.err = cmp.Or(l.err, err)
}

// count adds up what came of a trial.
func (l *lab) count(c *candidate, trial script.Trial, r *script.Recording) {
	runs := r.Runs
	if r.Fault != nil {
		runs++
		l.spent += l.restart
	}
	l.spent += runs * c.cost
	bad, witness := l.failures(c, trial.Script, r)
	if len(bad) == plenty {
		runs = bad[plenty-1] + 1
	}
	if len(bad) > 0 && c.failures == 0 {
		l.failing = append(l.failing, c)
	}
	if len(bad) > 0 && (c.failures == 0 || bad[0] < c.soonest) {
		c.trial, c.soonest, c.witness, c.finding = trial, bad[0], witness, nil
	}
	if c.runs, c.failures = c.runs+runs, c.failures+len(bad); c.failures == 0 {
		c.script = nil
	}
}

// failures returns the runs of a recording that fail as the first finding
// does, with a recording of just the first of them.
func (l *lab) failures(c *candidate, s *script.Script, r *script.Recording) (bad []int, witness *script.Recording) {
	if l.first.Fault != nil {
		if r.Fault == nil || finding.CauseOf(r.Fault) != finding.CauseOf(l.first.Fault) {
			return nil, nil
		}
		l.recurred = true
		return []int{r.Runs}, &script.Recording{Fault: r.Fault}
	}
	bad, err := l.checker.Forbidden(l.ctx, s, r, plenty)
	l.recurred = l.recurred || len(bad) > 0
	// A short test must show its failure in its values, so that its outcome is a forbidden one.
	if len(bad) > 0 && r.Replaced != nil && c.cost <= runOverhead+short {
		r = &script.Recording{Runs: r.Runs, Values: r.Values}
		bad, err = l.checker.Forbidden(l.ctx, s, r, plenty)
	}
	if l.err = cmp.Or(l.err, err); len(bad) == 0 {
		return nil, nil
	}
	witness = &script.Recording{Runs: 1, Values: slices.Clone(s.Values(r, bad[0]))}
	if n := len(s.Trace.Ops); r.Replaced != nil {
		witness.Replaced = slices.Clone(r.Replaced[bad[0]*n:][:n])
	}
	return bad, witness
}

// explain fills in the finding and the draft of a candidate that has failed,
// and reports whether it could.
func (l *lab) explain(c *candidate) bool {
	if c.finding != nil {
		return true
	}
	test := c.test
	test.Scene = c.trial.Scene
	// This is quick, and is worth doing after an interrupt.
	f, err := finding.Examine(context.WithoutCancel(l.ctx), l.checker, &test, c.trial, c.witness)
	if f == nil {
		l.err = cmp.Or(l.err, err)
		return false
	}
	f.SetRun(c.soonest)
	c.finding, c.draft = f, draftOf(f)
	return true
}
