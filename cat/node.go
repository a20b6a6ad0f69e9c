package cat

import "github.com/concord-verify/concord/internal/rel"

// An op is an operation on sets and relations.
type op uint8

const (
	opConstant  op = iota // bits
	opPrimitive           // the primitive at index
	opAll                 // the set of all events
	opVariable            // a name of fix, while its value is sought
	opFixpoint            // the value of the name of fix at index
	opNamed               // a, under a name; only where values are known
	opUnion
	opIntersection
	opDifference
	opSequence
	opProduct
	opFrom // the pairs of b that start in a
	opTo   // the pairs of a that end in b
	opIdentity
	opInverse
	opClosure
	opDomain
	opRange
	opCycle // not empty if a has a cycle
)

// needsBoth reports whether either operand, by being empty, empties the result.
func (o op) needsBoth() bool { return o == opIntersection || opSequence <= o && o <= opTo }

// witness is the value of opCycle for a relation that has one.
var witness = rel.Bits{1}

// apply computes an operation. Like those of rel, it may return an operand.
func (o op) apply(s rel.Space, room, a, b rel.Bits) rel.Bits {
	switch o {
	case opAll:
		return s.All(room)
	case opUnion:
		return rel.Union(room, a, b)
	case opIntersection:
		return s.Intersection(room, a, b)
	case opDifference:
		return s.Difference(room, a, b)
	case opSequence:
		return s.Sequence(room, a, b)
	case opProduct:
		return s.Product(room, a, b)
	case opFrom:
		return s.From(room, a, b)
	case opTo:
		return s.To(room, a, b)
	case opIdentity:
		return s.Identity(room, a)
	case opInverse:
		return s.Inverse(room, a)
	case opClosure:
		return s.Closure(room, a)
	case opDomain:
		return s.Domain(room, a)
	case opRange:
		return s.Range(room, a)
	}
	if s.Cyclic(a) {
		return witness
	}
	return nil
}

// A node is a set or a relation, as an operation on others. When a model is
// compiled, only the empty ones are known. When it is run on one execution,
// all are, and their operands serve to explain them.
type node struct {
	shape
	id     int
	varies Choices // what its primitives vary with
	open   uint64  // the fixpoints whose variables it holds, a bit for each depth
	known  bool
	bits   rel.Bits
	name   string
	fix    *fixpoint
}

// A shape is what makes two nodes the same.
type shape struct {
	op       op
	relation bool
	index    int
	a, b     *node
}

// A fixpoint is the least solution of variables[i] = bodies[i].
type fixpoint struct {
	variables, bodies, results []*node
	inner                      []*node // the nodes that hold its variables
}

func (n *node) isEmpty() bool { return n.known && len(n.bits) == 0 }

// isFixed reports whether the node keeps its value as rf and co are chosen.
func (n *node) isFixed() bool { return n.varies == 0 && n.open == 0 }

func (n *node) size(s rel.Space) int {
	if n.relation {
		return s.Size()
	}
	return s.Width
}

// operands returns the nodes that n is computed from.
func (n *node) operands() []*node {
	switch {
	case n.op == opFixpoint:
		return n.fix.bodies
	case n.b != nil:
		return []*node{n.a, n.b}
	case n.a != nil:
		return []*node{n.a}
	}
	return nil
}

// walk calls visit once for each node under the roots, roots included. It
// goes below those for which visit returns true.
func walk(visit func(*node) bool, roots ...*node) {
	seen := map[*node]bool{}
	for todo := append([]*node{}, roots...); len(todo) > 0; {
		n := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; !seen[n] && visit(n) {
			todo = append(todo, n.operands()...)
		}
		seen[n] = true
	}
}

// uses reports whether n is computed from any of the targets.
func (n *node) uses(targets ...*node) (found bool) {
	walk(func(below *node) bool {
		for _, target := range targets {
			found = found || below == target
		}
		return !found
	}, n)
	return found
}
