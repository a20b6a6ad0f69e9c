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

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/room"
)

// A Node is a point to be ordered. Nodes are numbered from 0.
type Node = int32

// None is no node, edge, section or choice.
const None = -1

// A Label is the caller's note on an edge. It has labelBits bits.
type Label uint8

const (
	labelBits = 4
	maxNodes  = 1 << (32 - labelBits)
)

// ErrTooHard means that the search outgrew the memory that it may use.
var ErrTooHard = errors.New("the search is too large")

// A Solver holds one problem at a time, and keeps its memory for the next.
type Solver struct {
	nodes    []node
	edges    []edge
	sections []section
	holders  []int32 // by lock: the section that took it last

	goals []Node  // all nodes, against their edges: those needed soonest are last
	goal  int32   // the goals from this one on have run
	order []Node  // the nodes that have run
	stack []frame // each node on it waits for the next

	learner
	cyclic bool // the edges alone have a cycle
}

type node struct {
	edges int32 // the first of the list that leads to it
	// place is from 1 where it has run, or else idle or waiting. Until the
	// goals are set, it counts the edges that leave the node.
	place   int32
	section int32 // the one that it opens
}

// The places of nodes that have not run.
const (
	idle    = 0
	waiting = -1 // it is on the stack
)

type edge struct {
	source uint32 // the node that it comes from, above its label
	next   int32
}

func (e edge) from() Node   { return Node(e.source >> labelBits) }
func (e edge) label() Label { return Label(e.source & (1<<labelBits - 1)) }

type section struct {
	first, last Node
	lock        int32
	choices     int32 // the first of the list of those that put another before it
	// While it has run: the holder before it, and the goal that made it run.
	previous, goal int32
}

// Reset starts a problem with some nodes and locks. It makes room for about so
// many sections, and for a few edges and further nodes for each node.
func (s *Solver) Reset(nodes, locks, sections int) {
	s.nodes = room.Filled(room.Between(s.nodes, nodes, 4*nodes), nodes, node{None, idle, None})
	s.holders = room.Filled(s.holders, locks, None)
	s.edges, s.sections = room.Between(s.edges, 3*nodes, 8*nodes), room.Between(s.sections, sections/2, sections)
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
		s.edges = append(s.edges, edge{uint32(from)<<labelBits | uint32(label), n.edges})
		n.edges = int32(len(s.edges) - 1)
	}
}

// Edges returns how many edges there are, which is the index of the next.
func (s *Solver) Edges() int32 { return int32(len(s.edges)) }

// Ahead is [room.Ahead] for a pass that adds edges near one node after another.
func (s *Solver) Ahead(front room.Front, n Node) room.Front {
	return room.Ahead(s.nodes, front, int(n))
}

// A pass in the order of the goals hops about, but drifts along each part of
// the lists. So once in sampling nodes it fetches what lies lead nodes on, unless
// the graph stays in the cache.
const sampling, lead, cached = 16, 1024, 20_000

// fetchNear starts to bring into the cache what is some way on from a node.
func (s *Solver) fetchNear(id Node, way int) {
	n := &s.nodes[id]
	room.FetchPart(s.nodes, int(id)+way, 3*sampling)
	room.FetchPart(s.edges, int(n.edges)+3*way, 8*sampling)
	if way > 0 && n.section != None {
		room.FetchPart(s.sections, int(n.section)+way/2, 3*sampling)
	}
}

// Section makes a lock held from one node to another, which may be the same.
// Edges must lead from first to last, and a node opens at most one section.
func (s *Solver) Section(lock int32, first, last Node) {
	s.nodes[first].section = int32(len(s.sections))
	s.sections = append(s.sections, section{})
	added := &s.sections[len(s.sections)-1] // filled in place, which is much faster than a copy
	added.first, added.last, added.lock, added.choices = first, last, lock, None
}

// Solve reports whether there is an order. With no sections it takes linear time.
func (s *Solver) Solve(ctx context.Context) (bool, error) {
	if s.forget(); len(s.nodes) > maxNodes {
		return false, ErrTooHard
	}
	if len(s.sections) == 0 {
		s.cyclic = s.onCycle() != None
		return !s.cyclic, nil
	}
	if s.cyclic = !s.setGoals(); s.cyclic {
		return false, nil
	}
	s.order, s.goal = room.For(s.order, len(s.nodes)), int32(len(s.goals))
	for deadlocks := 0; !s.run(); deadlocks++ {
		if deadlocks%64 == 0 && ctx.Err() != nil {
			return false, ctx.Err()
		}
		if len(s.choices)+len(s.lists) > maxRecords+len(s.nodes) {
			return false, ErrTooHard
		}
		if !s.resolve() {
			return false, nil
		}
	}
	return true, nil
}

// setGoals takes nodes off the end of the graph, as the edges that leave them
// go. It returns false if a cycle stops that.
//
// It writes each node before it knows whether to keep it, which spares a branch
// that no processor can predict.
func (s *Solver) setGoals() bool {
	nodes, edges := s.nodes, s.edges
	for _, e := range edges {
		nodes[e.from()].place++
	}
	goals, count := room.Of(s.goals, len(nodes)+1), 0
	for n := range nodes {
		goals[count] = Node(n)
		count += arith.Bit[int](nodes[n].place == 0)
	}
	for taken := 0; taken < count; taken++ {
		if taken%sampling == 0 && len(nodes) > cached {
			s.fetchNear(goals[taken], -lead)
		}
		for e := nodes[goals[taken]].edges; e != None; e = edges[e].next {
			from := edges[e].from()
			nodes[from].place--
			goals[count] = from
			count += arith.Bit[int](nodes[from].place == 0)
		}
	}
	s.goals = goals[:count]
	return count == len(nodes)
}
