package cat

import (
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/rel"
)

// builtins returns the functions that every model starts with.
func builtins() (s *scope) {
	add := func(name string, f builtinFunction) { s = s.with(name, f) }
	onRelation := func(name string, f func(e *evaluator, at position, r *node) value) {
		add(name, func(e *evaluator, at position, arg value) value { return f(e, at, e.node(at, name, arg, true)) })
	}
	onRelation("domain", func(e *evaluator, _ position, r *node) value { return e.make(opDomain, false, r, nil) })
	onRelation("range", func(e *evaluator, _ position, r *node) value { return e.make(opRange, false, r, nil) })
	onRelation("as_transitive", func(e *evaluator, _ position, r *node) value { return e.closure(r) })
	onRelation("different-values", func(e *evaluator, at position, r *node) value {
		return e.intersection(r, e.primitive(at, DifferentValues))
	})
	onRelation("classes", func(e *evaluator, at position, r *node) value {
		return e.classes(at, e.make(opDomain, false, r, nil), r)
	})
	add("classes-loc", func(e *evaluator, at position, arg value) value {
		return e.classes(at, e.node(at, "classes-loc", arg, false), e.primitive(at, "loc"))
	})
	add("linearisations", (*evaluator).linearisations)
	add("lift", (*evaluator).lift)
	add("delift", (*evaluator).delift)
	add("deliftinter", func(e *evaluator, at position, arg value) value {
		parts := partsOf(at, "deliftinter", arg, 2)
		return e.combine(at, "&", parts[0], e.delift(at, parts[1]))
	})
	add("bisimulation", (*evaluator).bisimulation)
	add("tag2events", func(e *evaluator, at position, arg value) value {
		name := string(as[tag](at, "tag2events", arg))
		return e.primitive(at, strings.ToUpper(name[:1])+name[1:])
	})
	// No event is a page table entry.
	for _, name := range []string{"same-oa", "at-least-one-writable"} {
		onRelation(name, func(*evaluator, position, *node) value { return emptyRelation })
	}
	add("fail", func(e *evaluator, at position, _ value) value {
		at.failf("the model called fail")
		return nil
	})
	for _, name := range strings.Fields("fromto loc2events tag2fenced tag2level tag2scope") {
		add(name, func(_ *evaluator, at position, _ value) value {
			at.failf("the function %s is not supported", name)
			return nil
		})
	}
	return s
}

// classes splits a set by an equivalence.
func (e *evaluator) classes(at position, set, equivalence *node) value {
	var all []value
	for member := range bitsOf(set).Members() {
		if class := e.intersection(set, constant(false, e.space.Trim(e.space.Row(bitsOf(equivalence), member)))); !class.isEmpty() {
			all = append(all, class)
		}
	}
	return e.gather(at, all)
}

// maxLinearisations limits the orders that are held in memory at once.
const maxLinearisations = 1 << 19

// linearisations returns the total orders of a set of events, or of classes,
// that extend a relation.
func (e *evaluator) linearisations(at position, arg value) value {
	const user = "linearisations"
	parts := partsOf(at, user, arg, 2)
	members := e.members(at, user, parts[0])
	s := rel.NewSpace(len(members))
	within := make(rel.Bits, s.Size())
	for _, pair := range e.members(at, user, parts[1]) {
		ends := partsOf(at, user, pair, 2)
		from, hasFrom := e.search(at, members, ends[0])
		if to, hasTo := e.search(at, members, ends[1]); hasFrom && hasTo {
			s.Row(within, from).Add(to)
		}
	}
	if s.Cyclic(s.Trim(within)) {
		return nothing{}
	}
	var all []value
	for order := range s.Orders(s.All(make(rel.Bits, s.Width)), within) {
		var pairs []value
		for from, to := range s.Pairs(order) {
			pairs = append(pairs, tuple{members[from], members[to]})
		}
		if all = append(all, e.setOf(at, pairs)); len(all) > maxLinearisations {
			at.failf("there are more linearisations than the limit of %d", maxLinearisations)
		}
		e.step(at)
	}
	return e.gather(at, all)
}

// lift relates two classes if a relation has a pair from one to the other.
func (e *evaluator) lift(at position, arg value) value {
	parts := partsOf(at, "lift", arg, 2)
	classes, r := e.members(at, "lift", parts[0]), e.node(at, "lift", parts[1], true)
	var pairs []value
	for _, from := range classes {
		for _, to := range classes {
			if pair := (tuple{from, to}); len(bitsOf(e.intersection(r, e.between(at, pair)))) > 0 {
				pairs = append(pairs, pair)
			}
		}
	}
	return e.setOf(at, pairs)
}

// delift relates the events of classes that are related.
func (e *evaluator) delift(at position, arg value) value {
	r := emptyRelation
	for _, pair := range e.members(at, "delift", arg) {
		r = e.union(r, e.between(at, pair))
	}
	return r
}

func (e *evaluator) between(at position, classes value) *node {
	const user = "a relation on classes"
	ends := partsOf(at, user, classes, 2)
	return e.product(e.node(at, user, ends[0], false), e.node(at, user, ends[1], false))
}

// bisimulation returns the greatest part of an equivalence in which each step
// from one end of a pair is matched by a step from the other.
func (e *evaluator) bisimulation(at position, arg value) value {
	const user = "bisimulation"
	parts := partsOf(at, user, arg, 2)
	steps, kept := e.members(at, user, parts[0]), e.members(at, user, parts[1])
	next := func(from value) (all []value) {
		for _, step := range steps {
			if ends := partsOf(at, user, step, 2); e.compare(at, ends[0], from) == 0 {
				all = append(all, ends[1])
			}
		}
		return all
	}
	unmatched := func(these, those []value) bool {
		return slices.ContainsFunc(these, func(a value) bool {
			return !slices.ContainsFunc(those, func(b value) bool {
				_, found := e.search(at, kept, tuple{a, b})
				return found
			})
		})
	}
	for before := -1; len(kept) != before; {
		before, kept = len(kept), slices.DeleteFunc(slices.Clone(kept), func(pair value) bool {
			e.step(at)
			ends := partsOf(at, user, pair, 2)
			a, b := next(ends[0]), next(ends[1])
			return e.compare(at, ends[0], ends[1]) != 0 && (unmatched(a, b) || unmatched(b, a))
		})
	}
	return e.setOf(at, kept)
}

// ordersByLocation reports whether f is the function by which libraries
// list coherence orders. It must have the usual name, see nothing of an
// execution but loc, and give the right orders for a sample.
func (e *evaluator) ordersByLocation(f *closure) (right bool) {
	if f.text != "generate_orders" || e.space.Events > 0 {
		return false
	}
	// Events 0, 1, 2 and 5 share a location, as do 3 and 4. Event 5 is not ordered.
	set, loc := constant(false, rel.Bits{0b11111}), rel.Bits{0b100111, 0b100111, 0b100111, 0b11000, 0b11000, 0b100111}
	samples := []struct {
		base rel.Bits
		want []rel.Bits
	}{
		{rel.Bits{0b10, 0, 0b100000, 0b1}, []rel.Bits{
			{0b110, 0b100, 0, 0b10000}, {0b110, 0, 0b10, 0b10000}, {0b10, 0, 0b11, 0b10000},
			{0b110, 0b100, 0, 0, 0b1000}, {0b110, 0, 0b10, 0, 0b1000}, {0b10, 0, 0b11, 0, 0b1000},
		}},
		{rel.Bits{0, 0, 0, 0b10000, 0b1000}, nil},
	}
	outer := e.primitive(f.position, "loc")
	e.space, e.primitives["loc"] = rel.NewSpace(len(loc)), constant(true, loc)
	defer func() { e.space, e.primitives["loc"] = rel.Space{}, outer }()
	attempt[error](e, func() {
		for _, sample := range samples {
			got := e.members(f.position, f.text, e.enter(f.position, f, tuple{set, constant(true, sample.base)}))
			if !slices.EqualFunc(got, slices.SortedFunc(slices.Values(sample.want), slices.Compare), func(v value, want rel.Bits) bool {
				return slices.Equal(bitsOf(e.node(f.position, f.text, v, true)), want)
			}) {
				return
			}
		}
		right = true
	})
	return right
}
