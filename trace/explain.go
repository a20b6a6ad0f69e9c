package trace

import (
	"context"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/schedule"
)

var errNotForbidden = errors.New("the last trace that was checked is not forbidden")

// Explain says why the last trace that was judged is forbidden.
func (c *Checker) Explain(ctx context.Context) (*Explanation, error) {
	if c.verdict != Forbidden {
		return nil, errNotForbidden
	}
	// The search meets a cycle by chance. That of a shrunk trace is short.
	s := newShrinker(c, 200_000+20*len(c.ops))
	if err := s.shrink(ctx); err != nil {
		return nil, err
	}
	e := &Explanation{Cycle: slices.Clone(s.failing.flaw)}
	if len(e.Cycle) == 0 {
		proof, err := s.failing.graph.Prove(ctx)
		if err != nil {
			return nil, err
		}
		*e = s.failing.explain(proof)
	}
	e.finish(s.origins)
	return e, nil
}

// finish gives each operation its index in the whole trace, and starts each
// cycle at its first.
func (e *Explanation) finish(origins []int) {
	first := 0
	for i := range e.Cycle {
		step := &e.Cycle[i]
		if step.Op = origins[step.Op]; step.Op < e.Cycle[first].Op {
			first = i
		}
		for j, op := range step.Because {
			step.Because[j] = origins[op]
		}
	}
	e.Cycle = slices.Concat(e.Cycle[first:], e.Cycle[:first])
	for i := range e.Cases {
		c := &e.Cases[i]
		c.First, c.Second = origins[c.First], origins[c.Second]
		c.finish(origins)
	}
}

func (c *Checker) explain(proof *schedule.Proof) (e Explanation) {
	if proof.Cycle != nil {
		return Explanation{Cycle: c.steps(proof.Cycle)}
	}
	for i, sub := range proof.Cases {
		e.Cases = append(e.Cases, Case{c.owner(proof.Starts[i]), c.owner(proof.Starts[1-i]), c.explain(sub)})
	}
	return e
}

// A walk turns edges into steps between operations.
type walk struct{ steps []Step }

// leave says how the last operation leads on, unless that is known.
func (w *walk) leave(r Relation) {
	if last := &w.steps[len(w.steps)-1]; last.Relation == "" {
		last.Relation = r
	}
}

// reach goes on to an operation.
func (w *walk) reach(op int) {
	n := len(w.steps)
	last := &w.steps[n-1]
	if !slices.ContainsFunc(last.Because, func(b int) bool { return b != last.Op && b != op }) {
		last.Because = nil
	}
	switch {
	case last.Op == op:
		*last = Step{Op: op}
	case n > 2 && last.Relation == Coherence && w.steps[n-2].Relation == Coherence && last.Because == nil && w.steps[n-2].Because == nil:
		*last = Step{Op: op}
	default:
		w.steps = append(w.steps, Step{Op: op})
	}
}

// steps returns a cycle of the graph as one of operations.
func (c *Checker) steps(cycle []schedule.Edge) []Step {
	first := slices.IndexFunc(cycle, func(e schedule.Edge) bool { return c.owner(e.From) != none })
	w := walk{[]Step{{Op: c.owner(cycle[first].From)}}}
	for _, edge := range slices.Concat(cycle[first:], cycle[:first]) {
		c.follow(&w, edge)
		if op := c.owner(edge.To); op != none {
			w.reach(op)
		}
	}
	if len(w.steps) == 1 {
		return []Step{{Op: w.steps[0].Op, Relation: Coherence}}
	}
	return w.steps[:len(w.steps)-1]
}

// follow adds what an edge says to a walk.
func (c *Checker) follow(w *walk, edge schedule.Edge) {
	l, op := c.cause(edge)
	overwrite := func() {
		if c.ops[w.steps[len(w.steps)-1].Op].kind == Load {
			w.leave(FromRead)
		}
		w.leave(Coherence)
	}
	switch l {
	case ordered:
		w.leave(ProgramOrder)
	case fenced:
		w.leave(ProgramOrder)
		w.reach(op)
		w.leave(ProgramOrder)
	case depends:
		w.leave(Dependency)
	case ended:
		w.leave(TimeOrder)
	case readsFrom:
		w.leave(ReadsFrom)
	case outlived:
		w.leave(FromRead)
	case overwritten:
		overwrite()
	case observed:
		overwrite()
		w.steps[len(w.steps)-1].Because = c.witnesses(op)
	case guards:
		w.leave(ProgramOrder)
		w.reach(op)
		overwrite()
	case publishes:
		w.leave(ReadsFrom)
		w.reach(op)
		w.leave(ProgramOrder)
	}
}
