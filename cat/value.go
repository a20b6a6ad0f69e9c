package cat

import (
	"cmp"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/rel"
)

// A value is what an expression stands for.
type value interface {
	// typeName says what the value is, as messages do.
	typeName() string
}

type (
	// nothing is 0 and {}, which are empty whatever type is wanted.
	nothing struct{}
	// everything is _, which is a set or a relation as is wanted.
	everything struct{}
	event      int
	tag        string
	tuple      []value
	// A collection is a set of anything but events and their pairs. It is
	// sorted and not empty.
	collection []value

	closure struct {
		*expr
		scope *scope
	}
	builtinFunction func(e *evaluator, at position, arg value) value
	procedure       struct {
		*statement
		scope *scope
	}
	// orders stands for the relations that order a set of events location
	// by location, and hold the pairs of base that such an order can.
	orders struct{ set, base *node }
)

func (nothing) typeName() string         { return "an empty set" }
func (everything) typeName() string      { return "a set of events" }
func (event) typeName() string           { return "an event" }
func (tag) typeName() string             { return "a tag" }
func (tuple) typeName() string           { return "a tuple" }
func (collection) typeName() string      { return "a set of values" }
func (*closure) typeName() string        { return "a function" }
func (builtinFunction) typeName() string { return "a function" }
func (*procedure) typeName() string      { return "a procedure" }
func (orders) typeName() string          { return "a set of values" }

func (n *node) typeName() string {
	if n.relation {
		return "a relation"
	}
	return "a set of events"
}

// stuck is the panic of an evaluation that needs to see an execution.
type stuck struct{ error }

var errStuck = stuck{errors.New("the value depends on the execution")}

// mismatch reports a value of the wrong type.
func mismatch(at position, user, want string, got value) {
	if _, unexpanded := got.(orders); unexpanded {
		panic(errStuck)
	}
	at.failf("%s needs %s, not %s", user, want, got.typeName())
}

func isEmpty(v value) bool {
	n, isNode := v.(*node)
	_, isNothing := v.(nothing)
	return isNothing || isNode && n.isEmpty()
}

// node returns a value as a set or as a relation.
func (e *evaluator) node(at position, user string, v value, relation bool) *node {
	switch v := v.(type) {
	case nothing:
		return empty(relation)
	case everything:
		return e.everything(relation)
	case *node:
		if v.relation == relation {
			return v
		} else if v.isEmpty() {
			return empty(relation)
		}
	}
	mismatch(at, user, empty(relation).typeName(), v)
	return nil
}

// bitsOf returns the value of a node, which needs an execution.
func bitsOf(n *node) rel.Bits {
	if !n.known {
		panic(errStuck)
	}
	return n.bits
}

// members returns what a set of any kind holds, in order.
func (e *evaluator) members(at position, user string, v value) (all []value) {
	switch v := v.(type) {
	case nothing:
	case everything:
		return e.members(at, user, e.all)
	case collection:
		return v
	case *node:
		if v.isEmpty() {
			return nil
		}
		for from, to := range e.space.Pairs(bitsOf(v)) {
			if v.relation {
				all = append(all, tuple{event(from), event(to)})
			} else {
				all = append(all, event(to))
			}
		}
	default:
		mismatch(at, user, "a set", v)
	}
	return all
}

// asPair returns the events of a tuple of two.
func asPair(v value) (from, to event, ok bool) {
	if pair, isTuple := v.(tuple); isTuple && len(pair) == 2 {
		from, ok = pair[0].(event)
		to, both := pair[1].(event)
		return from, to, ok && both
	}
	return 0, 0, false
}

// setOf returns the set of some values, which are sorted and distinct.
func (e *evaluator) setOf(at position, members []value) value {
	if len(members) == 0 {
		return nothing{}
	}
	_, events := members[0].(event)
	_, _, pairs := asPair(members[0])
	if !events && !pairs {
		return collection(members)
	}
	bits := make(rel.Bits, e.space.Size())
	for _, member := range members {
		if from, to, isPair := asPair(member); isPair && pairs {
			e.space.Row(bits, int(from)).Add(int(to))
		} else if one, isEvent := member.(event); isEvent && events {
			bits.Add(int(one))
		} else {
			mismatch(at, "a set", "members of one type", member)
		}
	}
	return constant(pairs, e.space.Trim(bits))
}

// gather returns the set of some values in any order.
func (e *evaluator) gather(at position, members []value) value {
	order := func(a, b value) int { return e.compare(at, a, b) }
	slices.SortFunc(members, order)
	return e.setOf(at, slices.CompactFunc(members, func(a, b value) bool { return order(a, b) == 0 }))
}

// search finds the place of a value among sorted ones.
func (e *evaluator) search(at position, members []value, v value) (int, bool) {
	return slices.BinarySearchFunc(members, v, func(a, b value) int { return e.compare(at, a, b) })
}

// compare orders two values of one type.
func (e *evaluator) compare(at position, a, b value) int {
	e.step(at)
	order := func(a, b value) int { return e.compare(at, a, b) }
	if x, y, ok := e.nodes(at, "a comparison", a, b); ok && x == y {
		return 0
	} else if ok {
		return slices.Compare(bitsOf(x), bitsOf(y))
	}
	switch a := a.(type) {
	case nothing, collection:
		return slices.CompareFunc(e.members(at, "a comparison", a), e.members(at, "a comparison", b), order)
	case event:
		return cmp.Compare(a, as[event](at, "a comparison", b))
	case tag:
		return cmp.Compare(a, as[tag](at, "a comparison", b))
	case tuple:
		return slices.CompareFunc(a, as[tuple](at, "a comparison", b), order)
	}
	mismatch(at, "a comparison", "sets, events, tags or tuples", a)
	return 0
}

// as returns a value as one type.
func as[T value](at position, user string, v value) T {
	t, ok := v.(T)
	if !ok {
		mismatch(at, user, t.typeName(), v)
	}
	return t
}

// nodes returns two values as two sets or two relations, if either is one.
func (e *evaluator) nodes(at position, user string, a, b value) (x, y *node, ok bool) {
	// The operand that says most about its type decides.
	leader := a
	if certainty(b) > certainty(a) {
		leader = b
	}
	n, isNode := leader.(*node)
	if _, isEverything := leader.(everything); !isNode && !isEverything {
		return nil, nil, false
	}
	relation := isNode && n.relation
	return e.node(at, user, a, relation), e.node(at, user, b, relation), true
}

// certainty ranks how much a value says of its type: {} nothing, _ little, and
// an empty node less than one with members.
func certainty(v value) int {
	switch v.(type) {
	case nothing:
		return 0
	case everything:
		return 1
	}
	if isEmpty(v) {
		return 2
	}
	return 3
}
