package trace

import (
	"cmp"
	"slices"
	"sort"

	"github.com/concord-verify/concord/internal/schedule"
)

// This file leads back from the graph to the operations. The graph keeps no
// note of them, since few of its edges are ever asked about.

// owner returns the operation that a node stands for, or none.
func (c *Checker) owner(n node) int {
	id := int(n) - len(c.ops)
	if id < 0 {
		return int(n)
	}
	if c.Model == POW && id < len(c.values) {
		return int(c.values[id].store)
	}
	if i, found := slices.BinarySearchFunc(c.halves, n, func(h half, n node) int { return cmp.Compare(h.node, n) }); found {
		return int(c.halves[i].op)
	}
	return none
}

// cause returns the link of an edge, and the operation that called for it or none.
func (c *Checker) cause(edge schedule.Edge) (link, int) {
	if edge.Supposed {
		return overwritten, none
	}
	op := sort.Search(len(c.ops), func(i int) bool { return c.ops[i].edges > edge.Index }) - 1
	switch {
	case edge.Index >= c.placed:
		op = none // a global clock has ordered two fences
	case edge.Label == observed && op == none:
		op = int(c.addresses[c.cells[c.ops[c.owner(edge.To)].cell].address].final)
	case edge.Label == publishes:
		op = c.firstSight(op, edge.From)
	}
	return edge.Label, op
}

// firstSight returns the access by which the thread of a fence met the value
// that starts at a node.
func (c *Checker) firstSight(fence int, start node) (first int) {
	for i := fence - 1; i >= 0; i-- {
		switch op := &c.ops[i]; {
		case c.threadOf(i) != c.threadOf(fence):
		case op.kind == Fence:
			return first
		case op.kind.accesses() && c.start(op.value) == start:
			first = i
		}
	}
	return first
}

// witnesses returns an access with the one before it to the same address in
// its thread, if there is one, or else a final value.
func (c *Checker) witnesses(op int) []int {
	for i := op - 1; i >= 0 && c.ops[op].kind != Final; i-- {
		if c.ops[i].cell == c.ops[op].cell && c.ops[i].kind.accesses() {
			return []int{i, op}
		}
	}
	return []int{op}
}
