package cat

import (
	"slices"

	"github.com/concord-verify/concord/internal/rel"
)

// A builder makes nodes. It computes those whose operands are known. The rest
// it shares, and arranges so that as much as possible is fixed.
type builder struct {
	space  rel.Space
	all    *node
	shared map[shape]*node
	count  int // of nodes that are not known
}

var (
	emptySet      = constant(false, nil)
	emptyRelation = constant(true, nil)
)

func constant(relation bool, bits rel.Bits) *node {
	return &node{shape: shape{relation: relation}, known: true, bits: bits}
}

func empty(relation bool) *node {
	if relation {
		return emptyRelation
	}
	return emptySet
}

// fresh returns a node that is neither known nor shared. Its id is not 0,
// which is that of all known nodes.
func (b *builder) fresh(s shape) *node {
	b.count++
	return &node{shape: s, id: b.count}
}

// make returns the node of an operation. If that takes one operand, y is nil.
func (b *builder) make(o op, relation bool, x, y *node) *node {
	s := shape{op: o, relation: relation, a: x, b: y}
	if y == nil {
		y = x
	}
	switch {
	case x.isEmpty() && o != opUnion || y.isEmpty() && o.needsBoth():
		return empty(relation)
	case x.known && y.known:
		n := &node{shape: s, known: true}
		n.bits = o.apply(b.space, make(rel.Bits, n.size(b.space)), x.bits, y.bits)
		return n
	case b.shared[s] == nil:
		n := b.fresh(s)
		n.varies, n.open = x.varies|y.varies, x.open|y.open
		b.shared[s] = n
	}
	return b.shared[s]
}

// split returns the fixed part of a union and the rest.
func split(n *node) (fixed, varying *node) {
	switch {
	case n.isFixed():
		return n, empty(n.relation)
	case n.op == opUnion && n.a.isFixed():
		return n.a, n.b
	}
	return empty(n.relation), n
}

func (b *builder) union(x, y *node) *node {
	fixedX, varyingX := split(x)
	fixedY, varyingY := split(y)
	return b.plainUnion(b.plainUnion(fixedX, fixedY), b.plainUnion(varyingX, varyingY))
}

func (b *builder) plainUnion(x, y *node) *node {
	switch {
	case x.isEmpty() || x == y:
		return y
	case y.isEmpty():
		return x
	}
	return b.make(opUnion, x.relation, x, y)
}

func (b *builder) intersection(x, y *node) *node {
	switch {
	case x == y || y == b.all:
		return x
	case x == b.all:
		return y
	}
	return b.make(opIntersection, x.relation, x, y)
}

func (b *builder) difference(x, y *node) *node {
	switch {
	case x == y:
		return empty(x.relation)
	case y.isEmpty():
		return x
	}
	return b.make(opDifference, x.relation, x, y)
}

// sequence groups the fixed operands of a chain together, and turns an identity
// at either end into a cheaper restriction.
func (b *builder) sequence(x, y *node) *node {
	switch {
	case x.op == opIdentity && y.op == opIdentity:
		return b.identity(b.intersection(x.a, y.a))
	case x.op == opIdentity:
		return b.make(opFrom, true, x.a, y)
	case x.op == opSequence && !x.isFixed() && x.b.isFixed() && y.isFixed():
		return b.sequence(x.a, b.sequence(x.b, y))
	case x.op == opTo && !x.isFixed() && x.b.isFixed() && y.isFixed():
		return b.sequence(x.a, b.sequence(b.identity(x.b), y))
	case y.op == opIdentity && y.a == b.all:
		return x
	case y.op == opIdentity:
		return b.make(opTo, true, x, y.a)
	}
	return b.make(opSequence, true, x, y)
}

func (b *builder) product(x, y *node) *node { return b.make(opProduct, true, x, y) }
func (b *builder) identity(set *node) *node { return b.make(opIdentity, true, set, nil) }
func (b *builder) inverse(r *node) *node    { return b.make(opInverse, true, r, nil) }
func (b *builder) closure(r *node) *node    { return b.make(opClosure, true, b.unclosed(r), nil) }

func (b *builder) optional(r *node) *node {
	if r.op == opIdentity {
		r = emptyRelation
	}
	return b.union(r, b.identity(b.all))
}

// everything returns the set of all events, or the relation of all pairs.
func (b *builder) everything(relation bool) *node {
	if relation {
		return b.product(b.all, b.all)
	}
	return b.all
}

// unclosed returns a relation with the same closure, and no closures at its top.
func (b *builder) unclosed(r *node) *node {
	return b.mapUnion(r, func(part *node) *node {
		if part.op == opClosure {
			return part.a
		}
		return part
	})
}

// mapUnion replaces the parts of a union, unless it is known.
func (b *builder) mapUnion(r *node, replace func(*node) *node) *node {
	done := map[*node]*node{}
	var visit func(n *node) *node
	visit = func(n *node) *node {
		switch {
		case n.known:
			return n
		case n.op != opUnion:
			return replace(n)
		case done[n] == nil:
			done[n] = b.union(visit(n.a), visit(n.b))
		}
		return done[n]
	}
	return visit(r)
}

// breach returns a node that is empty if and only if r passes a test.
func (b *builder) breach(test Test, r *node) *node {
	switch {
	case test == Empty:
		return r
	case test == Acyclic || r.op == opClosure:
		return b.make(opCycle, false, b.unclosed(r), nil)
	}
	return b.intersection(b.identity(b.all), r)
}

// asClosure solves x = r | x;x and its like, or returns nil.
func (b *builder) asClosure(x, body *node) *node {
	closes := false
	rest := b.mapUnion(body, func(part *node) *node {
		if part.op == opSequence && part.a == x && part.b == x {
			closes = true
			return emptyRelation
		}
		return part
	})
	switch {
	case rest.open&x.open != 0:
		return nil
	case closes:
		return b.closure(rest)
	}
	return rest
}

// solve returns the solution of a fixpoint, or nil if its bodies can shrink
// as its variables grow.
func (b *builder) solve(fix *fixpoint) []*node {
	own, monotone := fix.variables[0].open, true
	walk(func(n *node) bool {
		if n.open&own == 0 {
			return false
		}
		monotone = monotone && (n.op != opDifference || n.b.open&own == 0)
		if n.op != opVariable {
			fix.inner = append(fix.inner, n)
		}
		return true
	}, fix.bodies...)
	if !monotone {
		return nil
	}
	for i, variable := range fix.variables {
		n := b.fresh(shape{op: opFixpoint, relation: variable.relation, index: i})
		for _, body := range fix.bodies {
			n.varies, n.open = n.varies|body.varies, n.open|body.open&^own
		}
		n.fix, fix.results = fix, append(fix.results, n)
	}
	return slices.Clone(fix.results)
}

// named returns a known node under a name, for explanations.
func named(n *node, name string) *node {
	if !n.known || !n.relation || n.isEmpty() {
		return n
	}
	return &node{shape: shape{op: opNamed, relation: true, a: n}, known: true, bits: n.bits, name: name}
}
