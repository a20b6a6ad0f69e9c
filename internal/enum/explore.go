package enum

import (
	"slices"

	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// An aim says what to look for among the executions of a layout.
type aim struct {
	checked bool // the model's rules apply
	goal    *litmus.Check
	leaf    func(*Execution) error
	steps   int // if not 0, the steps after which to give up with ErrStop
}

// An explorer walks the tree of choices of one layout.
type explorer struct {
	aim
	agenda      []task
	planned     []bool // by location
	waived      []bool
	orders      bool // every coherence order counts, and not just every final write
	coherent    bool // choices that break coherence need not be tried
	constrained []*thread
	options     []int // a stack with the ways to do each task in hand
	taken       int
}

// A task is a choice to make: the next write of a location, or the source of a read.
type task struct {
	at     *location
	read   int     // or one of the values below
	leaves float64 // about how many ways there are to do this task and the rest
}

const (
	nextWrite    = -1
	earlierReads = -2 // those that lead up to the write placed last, in its thread
)

// fewLeaves is the size of a subtree that is quicker to walk than to check first.
const fewLeaves = 4

// explore walks the executions of the layout in hand.
func (s *searcher) explore(a aim) error {
	s.aim, s.taken, s.orders = a, 0, a.checked && s.program.ChoosesCoherence()
	s.coherent = a.checked && s.Causal && s.Waived == nil
	s.constrained, s.options = s.constrained[:0], s.options[:0]
	for id := range s.threads {
		if t := &s.threads[id]; len(t.constraints) > 0 {
			s.constrained = append(s.constrained, t)
		}
	}
	if !s.narrow() {
		return nil
	}
	s.plan()
	return s.descend(0)
}

// narrow drops the sources that alone would take a thread off its path, and
// reports whether each read has some left.
func (s *searcher) narrow() bool {
	for r := range s.reads() {
		if t := &s.threads[s.nodes[r].thread]; len(t.constraints) > 0 {
			s.candidates[r] = slices.DeleteFunc(s.candidates[r], func(w int) bool {
				s.read(r, w)
				ok, _ := s.obeys(t)
				return !ok
			})
			if s.read(r, unread); len(s.candidates[r]) == 0 {
				return false
			}
		}
	}
	return true
}

func (n *node) writesAtomically() bool {
	return n.kind&Write != 0 && n.mode&(sem.Atomic|sem.Exclusive) != 0
}

// plan lists the tasks location by location. Those with atomic accesses come
// first, since a lock settles the order of much else. The rest come as the
// threads read them, which tends to give the states in order.
func (s *searcher) plan() {
	s.agenda, s.planned = s.agenda[:0], room.Zeroed(s.planned, len(s.locations))
	for _, first := range [...]func(*node) bool{
		(*node).writesAtomically,
		func(n *node) bool { return n.kind&Read != 0 },
		func(*node) bool { return true },
	} {
		for id := range s.accesses {
			if n := &s.nodes[id]; !s.planned[n.location] && first(n) {
				s.planned[n.location] = true
				s.planLocation(&s.locations[n.location], n.writesAtomically() || len(s.constrained) > 0)
			}
		}
	}
	for i := len(s.agenda) - 2; i >= 0; i-- {
		s.agenda[i].leaves *= s.agenda[i+1].leaves
	}
}

// planLocation lists the writes and then the reads. If eager, each write is
// followed by the reads that lead up to it, so that its value is known early:
// atomics and branches then rule out most of what could follow.
func (s *searcher) planLocation(at *location, eager bool) {
	for left := len(at.writes); left > 1 || left == 1 && eager; left-- {
		if s.agenda = append(s.agenda, task{at, nextWrite, float64(left)}); eager {
			s.agenda = append(s.agenda, task{at, earlierReads, 1})
		}
	}
	for _, r := range at.reads {
		s.agenda = append(s.agenda, task{at, r, float64(len(s.candidates[r]))})
	}
}

// descend does the tasks from one on, in every way.
func (s *searcher) descend(depth int) error {
	if s.taken++; s.taken == s.steps {
		return ErrStop
	} else if s.taken%1024 == 0 && s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if depth == len(s.agenda) {
		return s.finish()
	}
	t := &s.agenda[depth]
	r := t.read
	if r == nextWrite {
		return s.tryWrites(depth, t.at)
	}
	next := depth + 1
	if r == earlierReads {
		r, next = s.earlierRead(t.at), depth
	}
	if r < 0 || s.source[r] != unread {
		return s.descend(depth + 1)
	}
	return s.trySources(depth, next, r)
}

// trySources makes a read take each write that it can, and goes on with task next.
func (s *searcher) trySources(depth, next, r int) error {
	start, ranks := len(s.options), window{0, s.memory()}
	if s.coherent {
		ranks = s.window(r)
	}
	for _, w := range s.candidates[r] {
		if ranks.has(s.rank[w]) {
			s.options = append(s.options, w)
		}
	}
	for _, w := range s.worthwhile(depth, s.options[start:]) {
		s.read(r, w)
		if err := s.descend(next); err != nil {
			return err
		}
	}
	s.read(r, unread)
	s.options = s.options[:start]
	return nil
}

// tryWrites puts each write of a location that has no place yet next in co.
func (s *searcher) tryWrites(depth int, at *location) error {
	first, end := at.placed, len(at.writes)
	if !s.orders && end-first > 1 {
		// One order stands for each final write: the one that has the others
		// by number. A write that is passed over must then wait until the end.
		if end = first + 1; at.observed && s.checked {
			end++
		}
		if first > 0 && at.writes[first] < at.writes[first-1] {
			first++
		}
	}
	start := len(s.options)
	for i := first; i < end; i++ {
		if !s.coherent || !s.mustWait(at, i) {
			s.options = append(s.options, i)
		}
	}
	for _, i := range s.worthwhile(depth, s.options[start:]) {
		s.place(at, i)
		if err := s.descend(depth + 1); err != nil {
			return err
		}
		s.unplace(at, i)
	}
	s.options = s.options[:start]
	return nil
}

// earlierRead returns the last read with no source among those that come
// before the write placed last in its thread, or -1.
func (s *searcher) earlierRead(at *location) int {
	w := at.writes[at.placed-1]
	for _, r := range slices.Backward(at.reads) {
		if r <= w && s.nodes[r].thread == s.nodes[w].thread && s.source[r] == unread {
			return r
		}
	}
	return -1
}

// worthwhile returns the ways to do a task, or none if they lead nowhere. With
// only one, it is quicker to find that out further on.
func (s *searcher) worthwhile(depth int, options []int) []int {
	if len(options) > 1 && !s.viable(depth) {
		return nil
	}
	return options
}

// viable reports whether it is worth going on from the choices so far.
func (s *searcher) viable(depth int) bool {
	for _, t := range s.constrained {
		if ok, _ := s.obeys(t); !ok {
			return false
		}
	}
	return depth == 0 || s.agenda[depth].leaves <= fewLeaves ||
		(s.goal == nil || s.satisfies(s.goal) != no) && (!s.checked || s.checker.Allows(false, s.waived))
}

// finish hands on a complete execution, if it is one that the aim asks for.
func (s *searcher) finish() error {
	defined := true
	for _, t := range s.constrained {
		ok, sure := s.obeys(t)
		if defined = defined && sure; !ok {
			return nil
		}
	}
	wanted := yes
	if s.goal != nil {
		wanted = s.satisfies(s.goal)
	}
	switch {
	case wanted == no || !s.grounded() || s.checked && !s.checker.Allows(true, s.waived):
		return nil
	case !defined && s.checked:
		return s.needsAddress("a branch or an address")
	case wanted == maybe:
		return s.needsAddress("the final state")
	}
	return s.leaf(&s.Execution)
}
