// Package schedule puts the nodes of a graph in an order that follows its
// edges and in which no two sections of one lock overlap.
//
// That is the whole of checking a trace. The lock is an address, and a section
// runs from a store to the last load that sees it.
//
// The problem is NP-complete, but real instances are tight and their choices
// are local. So a [Solver] just runs the nodes, each as late as it can, and
// reasons only when that deadlocks: it orders the two sections at fault, takes
// back the last few nodes, and goes on.
package schedule

import (
	"context"
	"errors"
	"slices"
)

// A Node is a point to be ordered. Nodes are numbered from 0.
type Node = int32

// None is no node, edge, section or choice.
const None = -1

// A Label is the caller's note on an edge.
type Label uint32

// ErrTooHard means that the search outgrew the memory that it may use.
var ErrTooHard = errors.New("the search is too large")

// A Solver holds one problem at a time, and keeps its memory for the next.
type Solver struct {
	nodes    []node
	edges    []edge
	sections []section
	holders  []int32 // by lock: the section that took it last

	order  []Node  // the nodes that have run
	stack  []frame // each node on it waits for the next
	height []int32 // by node: the length of the longest path from it
	goals  []Node  // all nodes, the highest first
	counts []int32
	goal   int // the goals before this one have run

	learner
	cyclic bool    // the edges alone have a cycle, which is on the stack
	onward []int32 // zeros, for path to mark nodes in
}

type node struct {
	edges   int32 // the first of the list that leads to it
	place   int32 // its index in order, or else idle or waiting
	section int32 // the one that it opens
}

// The places of nodes that have not run.
const (
	idle    = -1
	waiting = -2 // it is on the stack
)

type edge struct {
	from  Node
	next  int32
	label Label
}

type section struct {
	first, last Node
	lock        int32
	choices     int32 // the first of the list of those that put another before it
	// While it has run: the holder before it, and the goal that made it run.
	previous, goal int32
}

// Reset starts a problem with some nodes and locks. It makes room for about so
// many nodes in all, and so many edges and sections.
func (s *Solver) Reset(nodes, locks, allNodes, edges, sections int) {
	s.nodes = fill(slices.Grow(s.nodes[:0], allNodes), nodes, node{None, idle, None})
	s.holders = fill(s.holders, locks, None)
	s.edges = slices.Grow(s.edges[:0], edges)
	s.sections = slices.Grow(s.sections[:0], sections)
}

// fill returns n copies of a value, in the memory of list if they fit.
func fill[T any](list []T, n int, value T) []T {
	if cap(list) < n {
		list = make([]T, n)
	}
	list = list[:n]
	for i := range list {
		list[i] = value
	}
	return list
}

// Node adds a node.
func (s *Solver) Node() Node {
	s.nodes = append(s.nodes, node{None, idle, None})
	return Node(len(s.nodes) - 1)
}

// Edge puts one node before another. It does nothing if from is None.
func (s *Solver) Edge(from, to Node, label Label) {
	if from != None {
		n := &s.nodes[to]
		s.edges = append(s.edges, edge{from, n.edges, label})
		n.edges = int32(len(s.edges) - 1)
	}
}

// Section makes a lock held from one node to another, which may be the same.
// Edges must lead from first to last, and a node opens at most one section.
func (s *Solver) Section(lock int32, first, last Node) {
	s.nodes[first].section = int32(len(s.sections))
	s.sections = append(s.sections, section{first: first, last: last, lock: lock, choices: None})
}

// Solve reports whether there is an order. With no sections it takes linear time.
func (s *Solver) Solve(ctx context.Context) (bool, error) {
	s.forget()
	s.order, s.cyclic = slices.Grow(s.order[:0], len(s.nodes)), false
	for n := range s.nodes {
		if s.nodes[n].place == idle && !s.run(Node(n), false) {
			s.cyclic = true
			return false, nil
		}
	}
	if len(s.sections) == 0 {
		return true, nil
	}
	s.setGoals()
	for deadlocks := 0; s.goal < len(s.goals); {
		if n := s.goals[s.goal]; s.nodes[n].place != idle || s.run(n, true) {
			s.goal++
			continue
		}
		if !s.resolve() {
			return false, nil
		}
		if deadlocks++; deadlocks%64 == 0 && ctx.Err() != nil {
			return false, ctx.Err()
		}
		if len(s.choices)+len(s.lists) > maxRecords+len(s.nodes) {
			return false, ErrTooHard
		}
	}
	return true, nil
}

// setGoals sorts the nodes by how soon others need them, and takes all back.
func (s *Solver) setGoals() {
	s.height = fill(s.height, len(s.nodes), 0)
	top := int32(0)
	for _, n := range slices.Backward(s.order) {
		above := s.height[n] + 1
		top = max(top, above)
		for e := s.nodes[n].edges; e != None; e = s.edges[e].next {
			from := s.edges[e].from
			s.height[from] = max(s.height[from], above)
		}
		s.nodes[n].place = idle
	}
	s.counts = fill(s.counts, int(top)+1, 0)
	for _, h := range s.height {
		s.counts[top-h]++
	}
	for i := range top {
		s.counts[i+1] += s.counts[i]
	}
	s.goals = fill(s.goals, len(s.nodes), 0)
	for n, h := range s.height {
		next := &s.counts[top-h-1]
		s.goals[*next] = Node(n)
		*next++
	}
	s.order, s.goal = s.order[:0], 0
}
