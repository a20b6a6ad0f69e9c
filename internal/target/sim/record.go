package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// Traits returns those of an exact and slow device.
func (d *Device) Traits() script.Traits {
	return script.Traits{Cores: d.machine(0).Cores, Span: racy.MaxAddress, Slow: true, Exact: true, Pace: 2_000_000}
}

// Counters names the cells of the design's tables.
func (d *Device) Counters() []string { return d.cells() }

// Record runs trials on all of the host's cores, each on a new machine.
func (d *Device) Record(ctx context.Context, trials []script.Trial) (recordings []*script.Recording, _ error) {
	type result struct {
		*script.Recording
		err error
	}
	for r := range parallel.Map(slices.Values(trials), func(trial script.Trial) (r result) {
		r.Recording, r.err = d.record(ctx, trial, nil)
		return r
	}) {
		if r.err != nil {
			return recordings, r.err
		}
		recordings = append(recordings, r.Recording)
	}
	return recordings, nil
}

// Messages returns the transitions of one run of a trial, from its warm-up on.
func (d *Device) Messages(ctx context.Context, trial script.Trial, run int) (messages []uarch.Transition, err error) {
	trial.Runs = run + 1
	_, err = d.record(ctx, trial, func(t uarch.Transition) { messages = append(messages, t) })
	return messages, err
}

// record runs a trial, and shows its last run to an observer, which may be nil.
func (d *Device) record(ctx context.Context, trial script.Trial, observe func(uarch.Transition)) (*script.Recording, error) {
	seeded := *d
	seeded.config.Seed = trial.Scene.Seed
	t, err := seeded.prepare(trial.Program, trial.Scene, trial.Addresses)
	if err != nil {
		return nil, err
	}
	r, coverage := newRecorder(trial), uarch.NewCoverage(d.design)
	for index := 0; r.Runs < trial.Runs && err == nil; index++ {
		l := t.newLeg(index)
		for l.runs < legRuns && r.Runs < trial.Runs && err == nil {
			if observe != nil && r.Runs == trial.Runs-1 {
				l.machine.Observe = func(t uarch.Transition) {
					t.Cache, t.From = l.withThread(t.Cache), l.withThread(t.From)
					observe(t)
				}
			}
			var execution *uarch.Execution
			if execution, err = l.run(); err == nil {
				r.add(execution, l.machine)
				err = ctx.Err()
			}
		}
		r.Cycles, r.Stale = r.Cycles+l.machine.Cycles(), l.stale()
		coverage.Collect(l.machine)
		machines.Put(l.machine)
	}
	if failure, ok := errors.AsType[*uarch.Failure](err); ok {
		r.Fault = &script.Fault{Kind: string(failure.Kind), Cause: fmt.Sprintf("on line %#x: %s", failure.Line, failure.Cause)}
	} else if _, strays := errors.AsType[*litmus.Error](err); strays { // which no script can do by itself
		r.Fault = &script.Fault{Kind: "stray-address", Cause: "an address depends on a load, and that load returned a value that nobody stored"}
	} else if err != nil {
		return nil, err
	}
	for p := range d.design.Positions() {
		r.Coverage = append(r.Coverage, coverage.At(p))
	}
	return &r.Recording, nil
}

// withThread adds to the name of an L1 that of any thread on its core, as in L1.5/P0.
func (l *leg) withThread(cache string) string {
	for thread, core := range l.cores[:len(l.Code)] {
		if cache == uarch.CacheName(protocol.L1, core) {
			return fmt.Sprint(cache, "/P", thread)
		}
	}
	return cache
}

// A recorder turns the executions of a script into a recording.
type recorder struct {
	script.Recording
	*script.Script
	// opAt holds, for each step of each thread, the index of its access in the trace.
	opAt [][]int32
	read []uint32 // by each operation, in the latest run
}

func newRecorder(trial script.Trial) *recorder {
	r := &recorder{Script: trial.Script, read: make([]uint32, len(trial.Trace.Ops))}
	expected := min(trial.Runs, legRuns)
	r.Recording.Values, r.Replaced = make([]uint32, 0, expected*len(r.Slots)), make([]uint32, 0, expected*len(r.read))
	for _, thread := range r.Program.Threads {
		r.opAt = append(r.opAt, make([]int32, len(thread)))
	}
	for op, step := range r.Steps {
		r.opAt[r.Trace.Ops[op].Thread][step] = int32(op)
	}
	return r
}

func (r *recorder) add(x *uarch.Execution, m *uarch.Machine) {
	start := len(r.Replaced)
	r.Replaced = append(r.Replaced, make([]uint32, len(r.read))...)
	var steps [uarch.MaxCores]int
	for i := range x.Accesses {
		a := &x.Accesses[i]
		step := &steps[a.Thread]
		for thread := r.Program.Threads[a.Thread]; &thread[*step] != a.Step; {
			*step++
		}
		if op := int(r.opAt[a.Thread][*step]); a.Writes() {
			r.Replaced[start+op] = uint32(a.Overwritten)
		} else if a.Kind != uarch.Fence {
			r.read[op] = uint32(a.Value)
		}
	}
	for _, slot := range r.Slots {
		if op := &r.Trace.Ops[slot.Op]; op.Kind == trace.Final {
			cell := r.Cells[op.Addr]
			r.read[slot.Op] = uint32(m.Memory(cell.Variable, cell.Index))
		}
		r.Recording.Values = append(r.Recording.Values, r.read[slot.Op])
	}
	r.Runs, r.Ends = r.Runs+1, append(r.Ends, r.Cycles+m.Cycles())
}
