// Package judge holds what a device did against what a memory model allows.
package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// A Judge applies one model. It is safe for concurrent use.
type Judge struct {
	model       *model.Model
	timeout     time.Duration
	hasVariants bool
}

// New returns a judge whose model may take some time for each test.
func New(options model.Options, timeout time.Duration) (*Judge, error) {
	m, err := model.Load(options.ForDevices())
	return &Judge{m, timeout, len(options.Variants) > 0}, err
}

// Model returns the name of the model for an architecture.
func (j *Judge) Model(arch litmus.Arch) string { return j.model.Name(arch) }

// A Case is a test with the states that the model allows it.
type Case struct {
	judge   *Judge
	program *litmus.Program
	canShow func(litmus.State) bool
	allowed *model.Result
	err     error
}

// Open works out what a test may do. If the model fails, rulings say so.
// canShow reports whether a run that ends in a state would be seen to.
func (j *Judge) Open(ctx context.Context, program *litmus.Program, canShow func(litmus.State) bool) *Case {
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	c := &Case{judge: j, program: program, canShow: canShow}
	c.allowed, c.err = j.model.Allowed(ctx, c.program)
	return c
}

// HasFailed reports whether the model could not list all states.
func (c *Case) HasFailed() bool { return c.err != nil || c.allowed.CutShort() != nil }

// A Ruling is the model's answer to a histogram.
type Ruling struct {
	Model string
	// Verdicts holds one for each outcome.
	Verdicts []model.Verdict
	// Explanations says why, for the first few forbidden outcomes, by their index.
	Explanations map[int]*model.Explanation
	// Unseen lists the allowed states that no run ended in.
	Unseen []litmus.State
	// Doubt says why some verdicts are unknown, and is nil if none is.
	Doubt error
}

// Rule judges each outcome of the test.
func (c *Case) Rule(ctx context.Context, outcomes []harness.Outcome) *Ruling {
	r := &Ruling{Model: c.judge.Model(c.program.Test.Arch), Verdicts: make([]model.Verdict, len(outcomes))}
	if c.err != nil {
		r.Doubt = c.err
		return r
	}

	// Cutting values to their types can unsort states, and make them equal.
	allowed := slices.Clone(c.allowed.States)
	slices.SortFunc(allowed, compareStates)
	allowed = slices.CompactFunc(allowed, slices.Equal)
	seen, doubt := make([]bool, len(allowed)), sync.OnceValue(c.doubt)
	for i, outcome := range outcomes {
		if at, found := slices.BinarySearchFunc(allowed, outcome.State, compareStates); found {
			r.Verdicts[i], seen[at] = model.Allowed, true
		} else if r.Doubt = doubt(); r.Doubt == nil {
			r.Verdicts[i] = model.Forbidden
			c.explain(ctx, r, i, outcome.State)
		}
	}
	for i, state := range allowed {
		if !seen[i] {
			r.Unseen = append(r.Unseen, state)
		}
	}
	return r
}

func compareStates(a, b litmus.State) int { return slices.CompareFunc(a, b, litmus.CompareValues) }

// doubt says why a state that the model did not list may still be allowed.
func (c *Case) doubt() error {
	if c.allowed.Undefined() {
		return &litmus.Error{File: c.program.Test.File, Err: errors.New("the model leaves the test's behaviour undefined")}
	}
	for _, state := range c.allowed.States {
		if !c.canShow(state) {
			return &litmus.Error{File: c.program.Test.File, Err: fmt.Errorf("a run cannot tell the address in %s from a number", c.program.FormatState(state, false))}
		}
	}
	return c.allowed.CutShort()
}

// explain adds an explanation if it can. The verdict stands without one.
func (c *Case) explain(ctx context.Context, r *Ruling, outcome int, state litmus.State) {
	if len(r.Explanations) == model.MostExplanations {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, c.judge.timeout)
	defer cancel()
	if e, err := c.judge.model.ExplainState(ctx, c.program, state); err == nil && e.Verdict == model.Forbidden {
		if r.Explanations == nil {
			r.Explanations = map[int]*model.Explanation{}
		}
		r.Explanations[outcome] = e
	}
}

// Count returns how many outcomes have a verdict.
func (r *Ruling) Count(verdict model.Verdict) (n int) {
	for _, v := range r.Verdicts {
		if v == verdict {
			n++
		}
	}
	return n
}

// Verdict returns the worst verdict of any outcome.
func (r *Ruling) Verdict() model.Verdict {
	switch {
	case r.Count(model.Forbidden) > 0:
		return model.Forbidden
	case r.Doubt != nil:
		return model.Unknown
	}
	return model.Allowed
}

// String sums the ruling up in a line.
func (r *Ruling) String() string {
	seen := r.Count(model.Allowed)
	text := fmt.Sprintf("%s, %d of %d allowed states seen", r.Model, seen, seen+len(r.Unseen))
	for _, verdict := range []model.Verdict{model.Forbidden, model.Unknown} {
		if n := r.Count(verdict); n > 0 {
			text += fmt.Sprintf(", %d %s", n, verdict)
		}
	}
	return text
}
