// Package finding explains a failing test, and keeps it in a folder.
package finding

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Finding is a run of a test that failed. It has a Violation or else a Fault.
type Finding struct {
	Test      *racy.Test
	Script    *script.Script
	Recording *script.Recording
	// Run counts from 0 in its trial. Runs is how many a replay should make with the test's seed.
	Run, Runs int
	Violation *script.Violation
	Fault     *script.Fault
	// Messages holds the run's transitions on the lines that it involves, after [Finding.Listen].
	Messages []uarch.Transition
}

// Examine returns the first failure in a recording of a test's trial, or nil if there is none.
func Examine(ctx context.Context, checker *script.Checker, test *racy.Test, trial script.Trial, r *script.Recording) (*Finding, error) {
	// A replay needs the whole trial, as some devices do not say which run had their fault.
	f := &Finding{Test: test, Script: trial.Script, Recording: r, Runs: trial.Runs}
	violation, err := checker.Check(ctx, trial.Script, r)
	switch {
	case violation != nil:
		f.Run, f.Violation = violation.Run, violation
	case err == nil && r.Fault != nil:
		f.Run, f.Fault = r.Runs, r.Fault
	default:
		return nil, err
	}
	return f, nil
}

// SetRun gives a finding whose recording holds only its own run the place of that run in its trial.
func (f *Finding) SetRun(run int) {
	if f.Run = run; f.Violation != nil {
		f.Violation.Run = run
	}
}

// Instructions returns how many a program has.
func Instructions(p *litmus.Program) (n int) {
	for _, thread := range p.Threads {
		for range thread.Instructions() {
			n++
		}
	}
	return n
}

// proven returns the operations of the violation's trace that its proof names, in order.
func (f *Finding) proven() (ops []int) {
	var visit func(*trace.Explanation)
	visit = func(e *trace.Explanation) {
		for _, step := range e.Cycle {
			ops = append(append(ops, step.Op), step.Because...)
		}
		for i := range e.Cases {
			visit(&e.Cases[i].Explanation)
		}
	}
	switch v := f.Violation; {
	case v == nil:
	case v.Explanation == nil:
		ops = []int{v.Reader}
	default:
		visit(v.Explanation)
	}
	slices.Sort(ops)
	return slices.Compact(ops)
}

// A Place is that of an operation in a racy test.
type Place struct{ Thread, Index int }

// Culprits returns the operations that the proof rests on, with the stores that they read.
func (f *Finding) Culprits() (culprits []Place) {
	if f.Violation == nil {
		return nil
	}
	ops, sources := f.proven(), sourcesIn(f.Violation.Trace)
	for _, i := range ops {
		if op := f.Violation.Trace.Ops[i]; op.Kind != trace.Store {
			if source, ok := sources.of(op); ok && source >= 0 {
				ops = append(ops, source)
			}
		}
	}
	places := f.places()
	for _, op := range ops {
		if p, ok := places[f.Violation.Origins[op]]; ok {
			culprits = append(culprits, p)
		}
	}
	return culprits
}

// places returns where the operations of the script come from. It leaves out
// final values, and fences that are part of an access.
func (f *Finding) places() map[int]Place {
	places, next := map[int]Place{}, make([]int, len(f.Test.Threads))
	for i, op := range f.Script.Trace.Ops[:len(f.Script.Steps)] {
		thread := int(op.Thread)
		rest := f.Test.Threads[thread][next[thread]:]
		skip := slices.IndexFunc(rest, func(o racy.Op) bool {
			return o.Reads() || o.Writes() || o.Kind == racy.Fence && op.Kind == trace.Fence
		})
		switch {
		case op.Kind == trace.Store && op.Flags&trace.Exclusive != 0:
			places[i] = Place{thread, next[thread] - 1}
		case skip >= 0 && op.Kind != trace.ISB && (op.Kind == trace.Fence) == (rest[skip].Kind == racy.Fence):
			places[i] = Place{thread, next[thread] + skip}
			next[thread] += skip + 1
		}
	}
	return places
}

// sources holds the index of the store of each cell and value.
type sources map[[2]uint64]int

func sourcesIn(t *trace.Trace) sources {
	s := sources{}
	for i, op := range t.Ops {
		if op.Kind == trace.Store || op.Kind == trace.Atomic {
			s[[2]uint64{op.Addr, op.Value}] = i
		}
	}
	return s
}

// of returns the store that an operation read or replaced, or -1 for the
// initial value. It reports false if there is none, or none is known.
func (s sources) of(op trace.Op) (store int, ok bool) {
	switch {
	case op.Kind == trace.Atomic || op.Flags&trace.Overwrites != 0:
		op.Value = op.Old
	case op.Kind != trace.Load && op.Kind != trace.Final:
		return 0, false
	}
	if op.Value == 0 {
		return -1, true
	}
	store, ok = s[[2]uint64{op.Addr, op.Value}]
	return store, ok
}

// cells returns the address in the racy test of each cell that the script accesses.
func (f *Finding) cells() map[uint64]uint32 {
	cells := map[uint64]uint32{}
	for i, p := range f.places() {
		if op := f.Test.Threads[p.Thread][p.Index]; op.HasAddress() {
			cells[f.Script.Trace.Ops[i].Addr] = op.Address
		}
	}
	return cells
}

// Addresses returns those that the proof involves, or those of the test on a line that the fault names.
func (f *Finding) Addresses() (addresses []uint32) {
	cells := f.cells()
	for _, i := range f.proven() {
		if op := f.Violation.Trace.Ops[i]; op.Kind != trace.Fence && op.Kind != trace.ISB {
			addresses = append(addresses, cells[op.Addr])
		}
	}
	if f.Fault != nil {
		lines := namedLines(f.Fault.Cause)
		for _, op := range slices.Concat(f.Test.Threads...) {
			if op.HasAddress() && slices.Contains(lines, lineOf(op.Address)) {
				addresses = append(addresses, op.Address)
			}
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func lineOf(address uint32) uint64 { return uint64(address) &^ (uarch.LineSize - 1) }

// namedLines returns those of the hexadecimal numbers in a text.
func namedLines(text string) (lines []uint64) {
	for _, word := range strings.FieldsFunc(text, isSeparator) {
		if address, err := strconv.ParseUint(word, 0, 32); err == nil && strings.HasPrefix(word, "0x") {
			lines = append(lines, lineOf(uint32(address)))
		}
	}
	return lines
}
