package model

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/litmus"
)

// An Explanation says why a model allows or forbids some final states.
type Explanation struct {
	Verdict Verdict `json:"verdict"`
	Model   string  `json:"model"`
	// Subject is the state, or the kind of state, that was asked about.
	Subject string `json:"subject"`
	// Execution ends in such a state: it is an allowed one, or the forbidden
	// one that breaks the fewest rules. It is nil if none was found.
	Execution *Execution `json:"execution,omitempty"`
	// Rule is the check that a forbidden execution fails, and Steps is the
	// cycle or chain of events that fails it.
	Rule  string `json:"rule,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	// Impossible says that no execution has these values, whatever the model.
	Impossible bool `json:"impossible,omitempty"`

	cutShort error
}

// A Step leads from one event of an execution to another.
type Step struct {
	Edge
	// Definition is the model's name for the relation, if that says more.
	Definition string `json:"definition,omitempty"`
	// Fence is the barrier that the step passes, if any.
	Fence string `json:"fence,omitempty"`
}

// MostExplanations is how many states of one test are worth explaining. It
// limits the work for a device that is badly broken.
const MostExplanations = 8

// patience bounds the search for a forbidden execution, which the model's
// rules cannot prune. The verdict does not depend on it.
const patience = 2 * time.Second

// ExplainState explains the verdict on one state. Only its shown cells count.
func (m *Model) ExplainState(ctx context.Context, p *litmus.Program, state litmus.State) (*Explanation, error) {
	goal := &litmus.Check{Op: litmus.And}
	for cell, v := range state[:p.Shown] {
		goal.Args = append(goal.Args, &litmus.Check{Op: litmus.Equals, Cell: cell, Value: v})
	}
	return m.explain(ctx, p, goal, p.FormatState(state, m.options.Hex))
}

// ExplainCondition explains the verdict on the witnesses of a test's condition.
func (m *Model) ExplainCondition(ctx context.Context, p *litmus.Program) (*Explanation, error) {
	subject := p.FormatCondition(m.options.Hex)[len(p.Test.Quantifier.String())+1:]
	if p.Test.Quantifier == litmus.Forall {
		subject = "not " + subject
	}
	return m.explain(ctx, p, Witness(p), subject)
}

func (m *Model) explain(ctx context.Context, p *litmus.Program, goal *litmus.Check, subject string) (*Explanation, error) {
	search, err := m.search(p)
	if err != nil {
		return nil, err
	}
	search.Goal = both(search.Goal, goal)
	e := &Explanation{Model: m.Name(p.Test.Arch), Subject: subject}
	outcome := Result{Program: p, unroll: search.Unroll}
	outcome.Loop, err = search.Run(ctx, allowed(ctx, func(x *enum.Execution) (err error) {
		if e.Execution, err = m.describe(p, x); err != nil {
			return err
		}
		return enum.ErrStop
	}))
	outcome.TimedOut = errors.Is(err, context.DeadlineExceeded)
	switch {
	case err != nil && !outcome.TimedOut:
		return nil, err
	case e.Execution != nil:
		e.Verdict = Allowed
	case !outcome.Complete():
		e.cutShort = outcome.CutShort()
	default:
		e.Verdict = Forbidden
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := m.blame(ctx, search, e); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
	return e, nil
}

// allowed returns a visitor that passes on the executions that the model accepts.
func allowed(ctx context.Context, visit func(*enum.Execution) error) func(*enum.Execution) error {
	return func(x *enum.Execution) error {
		if count, err := x.Count(ctx, func(string) {}); count == 0 || err != nil {
			return err
		}
		return visit(x)
	}
}

// blame finds a forbidden execution for the goal of a search. It starts from
// any, and then asks for one rule after another to hold too, so that the
// execution that it ends with breaks only what it must.
func (m *Model) blame(ctx context.Context, search enum.Search, e *Explanation) error {
	var rules, kept []string
	search.Waived = func(rule string) bool { return !slices.Contains(kept, rule) }
	try := func() (found bool, err error) {
		_, err = search.Run(ctx, func(x *enum.Execution) error {
			if found = true; rules == nil {
				rules = slices.Collect(x.Model().Rules())
			}
			violation, err := x.Model().Violation(ctx, x)
			if err != nil {
				return err
			}
			if e.Execution, err = m.describe(search.Program, x); err != nil {
				return err
			}
			if e.Rule, e.Steps = "co", nil; violation != nil {
				e.Rule, e.Steps = violation.Rule, e.Execution.steps(violation.Edges)
			}
			return enum.ErrStop
		})
		return found, err
	}
	found, err := try()
	e.Impossible = !found && err == nil
	for i := 0; i < len(rules) && err == nil; i++ {
		kept = append(kept, rules[i])
		if found, err = try(); !found {
			kept = kept[:len(kept)-1]
		}
	}
	return err
}

// steps joins the edges that a model gave into steps between accesses.
func (x *Execution) steps(edges []cat.Edge) (steps []Step) {
	isAccess := func(id int) bool { return x.all[id].Kind&enum.Memory != 0 }
	if first := slices.IndexFunc(edges, func(e cat.Edge) bool { return isAccess(e.From) }); first > 0 && edges[0].From == edges[len(edges)-1].To {
		edges = slices.Concat(edges[first:], edges[:first])
	}
	for _, edge := range edges {
		if last := len(steps) - 1; last >= 0 && !isAccess(edge.From) {
			steps[last].To = edge.To
			if x.all[edge.From].Kind == enum.Fence {
				steps[last].Fence = x.all[edge.From].Action
			}
			continue
		}
		steps = append(steps, Step{Edge: Edge(edge)})
	}
	for i := range steps {
		s := &steps[i]
		from, to := x.all[s.From], x.all[s.To]
		if _, basic := meanings[s.Name]; !basic || s.Fence != "" {
			s.Definition = s.Name
			switch {
			case s.Fence != "":
				s.Name = "fence"
			case from.Thread == to.Thread && from.Order == to.Order:
				s.Name, s.Definition = "si", ""
			case from.Thread == to.Thread && from.Order < to.Order:
				s.Name = "po"
			}
		}
		if s.Definition == s.Name {
			s.Definition = ""
		}
		s.From, s.To = x.show(s.From), x.show(s.To)
	}
	return steps
}
