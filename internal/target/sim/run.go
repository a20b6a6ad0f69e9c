package sim

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/litmus"
)

// A Report is what the simulator knows of a test's runs, beyond their histogram.
type Report struct {
	// Runs counts them, with the one that failed.
	Runs int `json:"-"`
	// Cycles includes the warm-ups.
	Cycles uint64 `json:"cycles"`
	// Operations counts the loads, stores and fences that retired.
	Operations uint64 `json:"operations"`
	// Coverage holds the uses of each cell of the tables, by its name.
	Coverage Coverage `json:"coverage"`
	// Failure, unless it is nil, has ended the runs.
	Failure *uarch.Failure `json:"failure,omitempty"`
	// Witnesses is filled in by [Report.Examine].
	Witnesses []Witness `json:"executions"`

	test      *Test
	outcomes  []harness.Outcome
	firstRuns []int // of each outcome
}

// Coverage holds a count for every cell of a design.
type Coverage map[string]uint64

// Plus adds other counts to these, which may be nil, and returns them.
func (c Coverage) Plus(other Coverage) Coverage { return arith.AddCounts(c, other) }

// String says how many of the cells were used.
func (c Coverage) String() string {
	return fmt.Sprintf("%d of %d transitions", arith.Reached(c), len(c))
}

// A tally is what came of one leg.
type tally struct {
	sightings  []sighting // in the order of their first runs
	runs       int
	operations uint64
	machine    *uarch.Machine
	err        error // of the run after those
}

// Run runs the test on all of the host's cores. The first N runs are the same
// whatever the host, and however many follow. An error is a fault of the test,
// or the end of the context.
func (t *Test) Run(ctx context.Context) (*harness.Result, *Report, error) {
	start, total := time.Now(), t.config.Size*t.config.Repeats
	if err := t.rehearse(); err != nil {
		return nil, nil, err
	}
	var over atomic.Bool
	defer context.AfterFunc(ctx, func() { over.Store(true) })()
	if t.config.Budget > 0 {
		total = math.MaxInt
		defer time.AfterFunc(t.config.Budget, func() { over.Store(true) }).Stop()
	}
	legs := func(yield func(int) bool) {
		for index := 0; index*legRuns < total && yield(index); index++ {
		}
	}

	h := histogram{Test: t, result: harness.Result{Teams: 1, Cores: t.Machine.Cores}, index: map[string]int{}}
	report, coverage := &Report{test: t}, uarch.NewCoverage(t.design)
	var err error
	for leg := range parallel.Map(legs, func(index int) *tally { return t.runLeg(index, min(legRuns, total-index*legRuns), &over) }) {
		h.add(leg.sightings, report.Runs)
		coverage.Collect(leg.machine)
		report.Runs, report.Cycles, report.Operations = report.Runs+leg.runs, report.Cycles+leg.machine.Cycles(), report.Operations+leg.operations
		machines.Put(leg.machine)
		err = cmp.Or(leg.err, checkSize(h.shown))
		if until := uint64(t.config.Until); err != nil || leg.runs < legRuns || until > 0 && h.result.Marked >= until {
			over.Store(true)
			break
		}
	}
	if failure, ok := errors.AsType[*uarch.Failure](err); ok {
		report.Failure, err = failure, nil
		report.Runs++
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}

	report.Coverage = Coverage{}
	for p := range t.design.Positions() {
		report.Coverage[t.design.Name(p)] = coverage.At(p)
	}
	report.firstRuns = h.finish()
	report.outcomes, h.result.Elapsed = h.result.Outcomes, time.Since(start)
	return &h.result, report, nil
}

// rehearse makes the first run alone, and returns any fault of the test. An
// endless one would otherwise fill memory with accesses on each of the host's cores.
func (t *Test) rehearse() error {
	l := t.newLeg(0)
	_, err := l.run()
	if _, failed := errors.AsType[*uarch.Failure](err); err != nil && !failed {
		return err
	}
	machines.Put(l.machine)
	return nil
}

// runLeg makes some runs, or fewer once the test is over. The first leg makes at least one.
func (t *Test) runLeg(index, runs int, over *atomic.Bool) *tally {
	l := t.newLeg(index)
	result, known := &tally{machine: l.machine}, map[string]int{}
	var held []int64
	var key []byte
	for ; result.runs < runs && (index+result.runs == 0 || !over.Load()); result.runs++ {
		execution, err := l.run()
		result.operations += uint64(len(execution.Accesses))
		if result.err = err; err != nil {
			break
		}
		held, key = l.machine.AppendState(held[:0]), key[:0]
		for _, bits := range held {
			key = binary.AppendVarint(key, bits)
		}
		i, ok := known[string(key)]
		if !ok {
			state := make(litmus.State, len(held))
			for cell, bits := range held {
				state[cell] = t.Value(bits, t.Cells[cell].Type)
			}
			i, known[string(key)] = len(known), len(known)
			result.sightings = append(result.sightings, sighting{state: state, first: result.runs})
		}
		result.sightings[i].count++
		if result.err = checkSize(result.sightings); result.err != nil {
			break
		}
	}
	return result
}
