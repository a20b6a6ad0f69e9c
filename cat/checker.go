package cat

import (
	"context"
	"slices"

	"github.com/concord-verify/concord/internal/rel"
)

// A Checker follows one execution at a time while its choices are made and
// unmade. It is not safe for concurrent use.
type Checker struct {
	program   *Program
	execution Execution
	space     rel.Space
	complete  bool
	slots     []slot // for each node, its lower and its upper bound
	clock     uint64
	changed   [allChoices + 1]uint64 // when any of some choices last did
}

// A slot holds a value until one of the choices that it was computed from changes.
type slot struct {
	bits, room rel.Bits
	time       uint64
	varies     Choices
}

// NewChecker returns a checker, which should be closed after use.
func (p *Program) NewChecker() *Checker {
	if c, ok := p.checkers.Get().(*Checker); ok {
		return c
	}
	return &Checker{program: p, slots: make([]slot, 2*p.nodes)}
}

// Close lets the program use the checker's memory again.
func (c *Checker) Close() { c.program.checkers.Put(c) }

// Start turns to an execution with new events.
func (c *Checker) Start(x Execution) {
	c.execution, c.space = x, rel.NewSpace(x.Events())
	c.Changed(allChoices)
	c.changed[0] = c.clock
}

// Changed tells the checker that some choices of the execution have changed.
func (c *Checker) Changed(choices Choices) {
	c.clock++
	for set := range c.changed {
		if Choices(set)&choices != 0 {
			c.changed[set] = c.clock
		}
	}
}

// Allows reports whether the execution passes the compiled rules, or if it is
// not complete, whether any way to complete it could. It leaves out the rules
// that waived marks, by their index.
func (c *Checker) Allows(complete bool, waived []bool) bool {
	c.complete = complete
	for i, rule := range c.program.rules {
		if (i >= len(waived) || !waived[i]) && c.fires(rule) {
			return false
		}
	}
	return true
}

func (c *Checker) fires(rule check) bool {
	return rule.fires(len(c.eval(rule.breach, rule.negated).bits) == 0)
}

// Count returns how many times the model accepts a complete execution that
// the compiled rules allow: once, unless it makes choices of its own. It calls
// raise for each flag.
func (c *Checker) Count(ctx context.Context, raise func(flag string)) (count uint64, err error) {
	c.complete = true
	if c.program.partial {
		err = c.program.interpret(ctx, c.execution, branch{}, func(_ *evaluator, b branch) {
			count++
			for _, flag := range b.flags {
				raise(flag)
			}
		})
		return count, err
	}
	for _, note := range c.program.notes {
		if c.fires(note) {
			if err := guard(func() { raise(note.flag()) }); err != nil {
				return 0, err
			}
		}
	}
	return 1, nil
}

// interpret runs the whole model on a complete execution.
func (p *Program) interpret(ctx context.Context, x Execution, start branch, accept func(*evaluator, branch)) error {
	return guard(func() {
		e := p.newEvaluator(ctx, x)
		start.scope = e.initialScope()
		e.run(p.body, start, func(b branch) { accept(e, b) })
	})
}

func (c *Checker) slot(n *node, upper bool) *slot {
	if upper && !c.complete && !n.isFixed() && n.op != opVariable {
		return &c.slots[2*n.id+1]
	}
	return &c.slots[2*n.id]
}

// eval returns the lower or the upper bound of a node.
func (c *Checker) eval(n *node, upper bool) *slot {
	s := c.slot(n, upper)
	if s.time < c.changed[s.varies] {
		c.compute(n, upper, s)
	}
	return s
}

func (c *Checker) room(n *node, s *slot) rel.Bits {
	if size := n.size(c.space); size != len(s.room) {
		s.room = slices.Grow(s.room[:0], size)[:size]
	}
	return s.room
}

// compute skips the operands that an empty one makes needless. What they vary
// with then does not count, so that much of a model falls away for a test
// that has none of the events that it is about.
func (c *Checker) compute(n *node, upper bool, s *slot) {
	s.time, s.varies = c.clock, n.varies
	switch n.op {
	case opConstant:
	case opAll:
		s.bits = c.space.All(c.room(n, s))
	case opPrimitive:
		room := c.room(n, s)
		if n.varies == 0 {
			clear(room)
		}
		s.bits = c.execution.Primitive(n.index, upper && !c.complete, room)
	case opFixpoint:
		c.iterate(n.fix, upper)
	default:
		first, second, swapped := n.a, n.b, n.op.needsBoth() && n.b.isFixed() && !n.a.isFixed()
		if swapped {
			first, second = second, first
		}
		x := c.eval(first, upper)
		if s.varies, s.bits = x.varies, nil; len(x.bits) == 0 && n.op != opUnion {
			return
		}
		y := x
		if second != nil {
			y = c.eval(second, upper != (n.op == opDifference))
		}
		if len(y.bits) == 0 && n.op.needsBoth() {
			s.varies = y.varies
			return
		}
		if swapped {
			x, y = y, x
		}
		s.varies, s.bits = x.varies|y.varies, n.op.apply(c.space, c.room(n, s), x.bits, y.bits)
	}
}

// iterate finds a fixpoint by growing its variables from nothing.
func (c *Checker) iterate(fix *fixpoint, upper bool) {
	for _, variable := range fix.variables {
		s := c.slot(variable, upper)
		s.time, s.bits = c.clock, nil
	}
	for grown := true; grown; {
		for _, n := range fix.inner {
			c.slots[2*n.id].time, c.slots[2*n.id+1].time = 0, 0
		}
		for i, result := range fix.results {
			s := c.slot(result, upper)
			s.time, s.varies = c.clock, result.varies
			s.bits = append(c.room(result, s)[:0], c.eval(fix.bodies[i], upper).bits...)
		}
		grown = false
		for i, variable := range fix.variables {
			if s, next := c.slot(variable, upper), c.slot(fix.results[i], upper).bits; !slices.Equal(s.bits, next) {
				grown, s.bits = true, append(c.room(variable, s)[:0], next...)
			}
		}
	}
}
