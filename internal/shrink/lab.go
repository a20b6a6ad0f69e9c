package shrink

import (
	"context"
	"encoding/binary"
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// runOverhead is what a run costs beside its operations, in operations.
const runOverhead = 10

// A candidate is a test, with all that is known of how often it fails.
type candidate struct {
	test   racy.Test
	script *script.Script // nil between trials, until it has failed
	// size counts instructions, and a fraction for all else that a reader must take in.
	size           float64
	cost           int // of a run
	runs, failures int
	// The trial in which it failed soonest.
	trial     *script.Script
	recording *script.Recording
	soonest   int
	// Once it has been explained:
	finding *finding.Finding
	draft   *draft
}

// rate returns a cautious guess at the share of its runs that fail. The first
// failure counts for little, since it is why the candidate was noticed.
func (c *candidate) rate() float64 { return max(float64(c.failures)-0.7, 0) / float64(max(c.runs, 1)) }

// A lab runs candidates on a device, and counts the failures of one class.
type lab struct {
	ctx     context.Context
	device  script.Device
	checker *script.Checker
	first   *finding.Finding
	random  *rand.Rand
	tried   map[string]*candidate
	failing []*candidate // in the order of their first failures
	spent   int          // operations
	err     error        // that has ended the work
}

// candidate returns the one for a draft, or nil if that is no valid test.
func (l *lab) candidate(d *draft) *candidate {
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

func keyOf(t *racy.Test) string {
	key := binary.AppendUvarint([]byte{byte(t.Scene.Warmup), byte(len(t.Scene.Stores))}, uint64(t.Scene.Skew))
	for _, n := range t.Scene.Stores {
		key = binary.AppendUvarint(key, n)
	}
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
	program, err := c.test.Program()
	if err == nil {
		c.script, err = script.Of(program)
	}
	if err != nil {
		return false
	}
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
		s.Scene.Seed = 1 + l.random.Uint32N(9999)
		trials[i] = script.Trial{Script: &s, Runs: max(operations/c.cost, leastRuns)}
	}
	recordings, err := l.device.Record(l.ctx, trials)
	for i, r := range recordings {
		l.count(candidates[i], trials[i].Script, r)
	}
	if l.err == nil {
		l.err = err
	}
}

const (
	// leastRuns lets caches that are kept warm up.
	leastRuns = 4
	// plenty is as many failures as one trial need show.
	plenty = 16
)

// count adds up what came of a trial.
func (l *lab) count(c *candidate, trial *script.Script, r *script.Recording) {
	runs, bad := r.Runs, []int(nil)
	if r.Fault != nil {
		runs++
	}
	l.spent += runs * c.cost
	if l.first.Fault == nil {
		// A short test must show its failure in its values, so that its condition is forbidden.
		if r = &(script.Recording{Runs: r.Runs, Values: r.Values, Replaced: r.Replaced}); c.cost <= runOverhead+short {
			r.Replaced = nil
		}
		var err error
		if bad, err = l.checker.Forbidden(l.ctx, trial, r, plenty); l.err == nil {
			l.err = err
		}
		if len(bad) == plenty {
			runs = bad[plenty-1] + 1
		}
	} else if r.Fault != nil && finding.CauseOf(r.Fault) == l.first.Cause() {
		bad = []int{r.Runs}
	}
	if len(bad) > 0 && c.failures == 0 {
		l.failing = append(l.failing, c)
	}
	if len(bad) > 0 && (c.trial == nil || bad[0] < c.soonest) {
		c.trial, c.recording, c.soonest = trial, r, bad[0]
	}
	if c.runs, c.failures = c.runs+runs, c.failures+len(bad); c.failures == 0 {
		c.script = nil
	}
}
