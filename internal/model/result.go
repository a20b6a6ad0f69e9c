package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A Result is what a model allows for a test.
type Result struct {
	Program *litmus.Program
	Model   string // its name
	// States holds the shown cells of each allowed state, in the order of logs.
	States []litmus.State
	// Satisfied and Unsatisfied count the allowed executions by whether the
	// condition's proposition holds of them.
	Satisfied, Unsatisfied uint64
	// Flags names, in order, the flags that some allowed execution raises.
	Flags []string
	// Loop is the jump at which a path passed the unroll limit, or nil.
	Loop *litmus.Step
	// TimedOut says that the context's deadline ended the search.
	TimedOut bool

	unroll int
	focus  Focus
}

// A Verdict is what a result says of a state.
type Verdict uint8

// The verdicts.
const (
	Unknown Verdict = iota // the search was cut short before it found the state
	Allowed
	Forbidden
)

func (v Verdict) String() string { return [...]string{"unknown", "allowed", "forbidden"}[v] }

// MarshalText gives JSON the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Complete reports whether States holds every allowed state.
func (r *Result) Complete() bool { return r.Loop == nil && !r.TimedOut && r.focus == AllStates }

// Judge returns the verdict on a state. Only its shown cells count.
func (r *Result) Judge(state litmus.State) Verdict {
	switch {
	case slices.ContainsFunc(r.States, func(s litmus.State) bool { return slices.Equal(s, state[:len(s)]) }):
		return Allowed
	case r.Complete():
		return Forbidden
	}
	return Unknown
}

// Undefined reports whether some execution fails an undefined_unless check.
func (r *Result) Undefined() bool { return slices.Contains(r.Flags, cat.Undefined) }

// CutShort returns an error that says why states may be missing, or nil.
func (r *Result) CutShort() error {
	test := r.Program.Test
	switch {
	case r.TimedOut && r.loops():
		return textfile.Errorf(test.File, 0, "%s timed out; raise -timeout, or lower -unroll from %d", test.Name, r.unroll)
	case r.TimedOut:
		return textfile.Errorf(test.File, 0, "%s timed out; raise -timeout", test.Name)
	case r.Loop != nil:
		return textfile.Errorf(test.File, r.Loop.Line, "%s can loop more often than -unroll %d, so states may be missing", test.Name, r.unroll)
	}
	return nil
}

func (r *Result) loops() bool {
	return slices.ContainsFunc(r.Program.Threads, func(t litmus.Thread) bool { return slices.ContainsFunc(t, litmus.Step.IsLabel) })
}

// A Focus says which executions to look for. A witness is one that satisfies
// the proposition of an exists, or that breaks that of a forall.
type Focus uint8

// The foci.
const (
	AllStates Focus = iota
	Witnesses
	FirstWitness
)

// maxValues limits the values in all states of a result, to about 150 MB.
const maxValues = 1 << 21

// Allowed lists the states that the model allows. If the context's deadline
// passes, the result has those that were found by then.
func (m *Model) Allowed(ctx context.Context, p *litmus.Program) (*Result, error) {
	return m.Search(ctx, p, AllStates)
}

// Search is Allowed for some of the executions.
func (m *Model) Search(ctx context.Context, p *litmus.Program, focus Focus) (*Result, error) {
	search, err := m.search(p)
	if err != nil {
		return nil, err
	}
	if focus != AllStates {
		search.Goal = both(search.Goal, Witness(p))
	}
	t := tally{Result: &Result{Program: p, Model: m.Name(p.Test.Arch), unroll: search.Unroll, focus: focus}, index: map[string]int{}}
	raise := t.raise
	t.Loop, err = search.Run(ctx, func(x *enum.Execution) error {
		count, err := x.Count(ctx, raise)
		if count == 0 || err != nil {
			return err
		}
		if err = t.add(x, count); err == nil && focus == FirstWitness {
			return enum.Stop
		}
		return err
	})
	if t.TimedOut = errors.Is(err, context.DeadlineExceeded); err != nil && !t.TimedOut {
		return nil, err
	}
	t.finish()
	return t.Result, nil
}

// Witness returns the check that the witnesses of a program satisfy.
func Witness(p *litmus.Program) *litmus.Check {
	if p.Test.Quantifier == litmus.Forall {
		return Not(p.Cond)
	}
	return p.Cond
}

// Not returns the opposite of a check.
func Not(c *litmus.Check) *litmus.Check {
	return &litmus.Check{Op: litmus.Not, Args: []*litmus.Check{c}}
}

// both returns the conjunction of two checks, of which the first may be nil.
func both(a, b *litmus.Check) *litmus.Check {
	if a == nil {
		return b
	}
	return &litmus.Check{Op: litmus.And, Args: []*litmus.Check{a, b}}
}

// A tally counts executions by their state.
type tally struct {
	*Result
	index  map[string]int
	values litmus.State // of one state after another
	counts []uint64
}

func (t *tally) raise(flag string) {
	if i, found := slices.BinarySearch(t.Flags, flag); !found {
		t.Flags = slices.Insert(t.Flags, i, flag)
	}
}

func (t *tally) add(x *enum.Execution, count uint64) (err error) {
	key := x.Key()
	if i, seen := t.index[string(key)]; seen {
		t.counts[i] += count
		return nil
	}
	if len(t.values) > maxValues {
		return &textfile.Error{File: t.Program.Test.File, Err: fmt.Errorf("the allowed states have more than the limit of %d values", maxValues)}
	}
	t.index[string(key)], t.counts = len(t.counts), append(t.counts, count)
	if cap(t.values)-len(t.values) < t.Program.Shown {
		t.values = slices.Grow(t.values, max(len(t.values), 8*t.Program.Shown))
	}
	t.values, err = x.AppendState(t.values)
	return err
}

// finish sorts the states on their whole values, as herd7 does, and then cuts
// the values to their types.
func (t *tally) finish() {
	p := t.Program
	t.States = make([]litmus.State, len(t.counts))
	for i := range t.States {
		t.States[i] = t.values[i*p.Shown : (i+1)*p.Shown : (i+1)*p.Shown]
	}
	found := slices.Clone(t.States)
	slices.SortFunc(t.States, func(a, b litmus.State) int { return slices.CompareFunc(a, b, litmus.CompareValues) })
	for i, state := range found {
		cutToTypes(p, state)
		if p.Cond.Holds(state) {
			t.Satisfied += t.counts[i]
		} else {
			t.Unsatisfied += t.counts[i]
		}
	}
}

func cutToTypes(p *litmus.Program, state litmus.State) {
	for i := range state {
		if state[i].Kind == litmus.Number {
			state[i].Int = p.Cells[i].Type.Cut(state[i].Int)
		}
	}
}
