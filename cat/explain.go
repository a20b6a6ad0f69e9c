package cat

import (
	"context"
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/rel"
)

// An Edge is a pair of events with the name of a relation that holds it.
type Edge struct {
	From, To int
	Name     string
}

// A Violation is a check that an execution fails.
type Violation struct {
	// Rule is the name of the check, or else its file and line.
	Rule    string
	Test    Test
	Negated bool
	// Edges is a cycle, or for an Empty test a way between the ends of a pair
	// that should not exist. It is empty if the test is negated or of a set.
	Edges []Edge
}

// Violation returns nil if the model allows a complete execution. Otherwise it
// returns, of the checks that fail, the one whose evidence is shortest.
func (p *Program) Violation(ctx context.Context, x Execution) (*Violation, error) {
	var best *Violation
	failed := func(e *evaluator, s *statement, r *node) {
		v, t := &Violation{Rule: s.title(), Test: s.test, Negated: s.negated}, tracer{Space: e.space, accesses: e.all.bits}
		attempt[*Error](e, func() { t.accesses = e.primitive(s.position, "M").bits })
		if !s.negated && r.relation {
			v.Edges = t.breach(s.test, r)
		}
		if best == nil || len(v.Edges) > 0 && (len(best.Edges) == 0 || len(v.Edges) < len(best.Edges)) {
			best = v
		}
	}
	allowed := false
	err := p.interpret(ctx, x, branch{failed: failed}, func(_ *evaluator, b branch) { allowed = allowed || !b.rejected })
	if allowed || err != nil {
		return nil, err
	}
	if best == nil { // a `with` had nothing to choose from
		best = &Violation{Rule: "with", Test: Empty, Negated: true}
	}
	return best, nil
}

// Shown returns the pairs of the relations that the model shows in pictures
// of a complete execution, and of those with the given names. A name that the
// model lacks has none.
func (p *Program) Shown(ctx context.Context, x Execution, names ...string) (edges []Edge, err error) {
	done := false
	err = p.interpret(ctx, x, branch{shown: map[string]func() value{}}, func(e *evaluator, b branch) {
		if done {
			return
		}
		done = true
		for _, name := range names {
			b.shown[name] = func() value { return e.lookup(b.scope, position{}, name) }
		}
		for _, name := range slices.Sorted(maps.Keys(b.shown)) {
			if get := b.shown[name]; get != nil {
				attempt[*Error](e, func() {
					for from, to := range e.space.Pairs(e.node(position{}, "show", get(), true).bits) {
						edges = append(edges, Edge{from, to, name})
					}
				})
			}
		}
	})
	return edges, err
}

// A tracer finds out why a known node holds a pair.
type tracer struct {
	rel.Space
	accesses rel.Bits
}

// join appends the steps of a definition. Those that meet at another event
// than an access are one step to a reader, and get that definition's name.
func (t tracer) join(first, second []Edge, name string) []Edge {
	if len(first) > 0 && len(second) > 0 && !t.accesses.Has(second[0].From) && name != "" {
		for i := len(first) - 1; i >= 0 && !t.accesses.Has(first[i].To); i-- {
			first[i].Name = name
		}
	}
	return append(first, second...)
}

func (t tracer) breach(test Test, r *node) []Edge {
	if inner := unnamed(r); test == Irreflexive && inner.op == opClosure {
		test, r = Acyclic, named(inner.a, r.name)
	}
	if test == Acyclic {
		return t.path(r, t.ShortestCycle(r.bits), r.name)
	}
	for from, to := range t.Pairs(r.bits) {
		if from == to || test == Empty {
			return t.trace(r, from, to, r.name)
		}
	}
	return nil
}

func (t tracer) path(r *node, events []int, name string) (edges []Edge) {
	for i := 1; i < len(events); i++ {
		edges = t.join(edges, t.trace(r, events[i-1], events[i], name), name)
	}
	return edges
}

// basic lists the relations that explanations do not take apart.
var basic = []string{"rf", "co", "fr", "addr", "data", "ctrl", "rmw"}

// trace returns the steps that put a pair in a relation. A step has the name
// of the innermost definition that it is a part of.
func (t tracer) trace(n *node, from, to int, name string) []Edge {
	has := func(r *node, from, to int) bool { return t.Row(r.bits, from).Has(to) }
	if slices.Contains(basic, n.name) {
		return []Edge{{from, to, n.name}}
	}
	switch n.op {
	case opNamed:
		return t.trace(n.a, from, to, n.name)
	case opUnion:
		if has(n.a, from, to) {
			return t.trace(n.a, from, to, name)
		}
		return t.trace(n.b, from, to, name)
	case opIntersection:
		// The side that takes more steps says more.
		a, b := t.trace(n.a, from, to, name), t.trace(n.b, from, to, name)
		if len(b) > len(a) {
			return b
		}
		return a
	case opDifference, opTo:
		return t.trace(n.a, from, to, name)
	case opFrom:
		return t.trace(n.b, from, to, name)
	case opClosure:
		return t.path(n.a, t.Path(n.a.bits, from, to), name)
	case opSequence:
		for middle := range t.Row(n.a.bits, from).Members() {
			if has(n.b, middle, to) {
				return t.join(t.trace(n.a, from, middle, name), t.trace(n.b, middle, to, name), name)
			}
		}
	}
	if from == to {
		return nil
	}
	if name == "" {
		name = n.name
	}
	return []Edge{{from, to, name}}
}
