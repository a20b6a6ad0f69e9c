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
	enum.Outcomes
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

// UnmarshalText is the inverse of MarshalText.
func (v *Verdict) UnmarshalText(name []byte) error {
	for *v = range Forbidden + 1 {
		if v.String() == string(name) {
			return nil
		}
	}
	return fmt.Errorf("%.40q is no verdict", name)
}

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
	case r.TimedOut && slices.ContainsFunc(r.Program.Threads, litmus.Thread.HasLabels):
		return textfile.Errorf(test.File, 0, "%s timed out; raise -timeout, or lower -unroll from %d", test.Name, r.unroll)
	case r.TimedOut:
		return textfile.Errorf(test.File, 0, "%s timed out; raise -timeout", test.Name)
	case r.Loop != nil:
		return textfile.Errorf(test.File, r.Loop.Line, "%s can loop more often than -unroll %d, so states may be missing", test.Name, r.unroll)
	}
	return nil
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
	r := &Result{Program: p, Model: m.Name(p.Test.Arch), unroll: search.Unroll, focus: focus}
	r.Outcomes, err = search.Tally(ctx, focus == FirstWitness)
	if r.TimedOut = errors.Is(err, context.DeadlineExceeded); err != nil && !r.TimedOut {
		return nil, err
	}
	return r, nil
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
