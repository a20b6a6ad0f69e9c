package enum

import (
	"slices"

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
	constrained []*thread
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
	s.constrained = s.constrained[:0]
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

const paired = sem.Atomic | sem.Exclusive

// plan lists the tasks location by location. Those with atomic accesses come
// first, since a lock settles the order of much else. The rest come as the
// threads read them, which tends to give the states in order.
func (s *searcher) plan() {
	s.agenda, s.planned = s.agenda[:0], zeroed(s.planned, len(s.locations))
	for _, first := range [...]func(*node) bool{
		func(n *node) bool { return n.kind&Write != 0 && n.mode&paired != 0 },
		func(n *node) bool { return n.kind&Read != 0 },
		func(*node) bool { return true },
	} {
		for id := range s.accesses {
			if n := &s.nodes[id]; !s.planned[n.location] && first(n) {
				s.planned[n.location] = true
				s.planLocation(&s.locations[n.location], n.kind&Write != 0 && n.mode&paired != 0)
			}
		}
	}
	for i := len(s.agenda) - 2; i >= 0; i-- {
		s.agenda[i].leaves *= s.agenda[i+1].leaves
	}
}

func (s *searcher) planLocation(at *location, atomics bool) {
	for left := len(at.writes); left > 1 || left == 1 && atomics; left-- {
		if s.agenda = append(s.agenda, task{at, nextWrite, float64(left)}); atomics {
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
	if len(s.candidates[r]) > 1 && !s.viable(depth) {
		return nil
	}
	for _, w := range s.candidates[r] {
		s.read(r, w)
		if err := s.descend(next); err != nil {
			return err
		}
	}
	s.read(r, unread)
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
	if end-first > 1 && !s.viable(depth) {
		return nil
	}
	for i := first; i < end; i++ {
		s.place(at, i)
		if err := s.descend(depth + 1); err != nil {
			return err
		}
		s.unplace(at, i)
	}
	return nil
}

// earlierRead returns the last read with no source among those that come
// before the write placed last in its thread, or -1. An atomic write leaves
// its own read one source, and its value often hangs on the others.
func (s *searcher) earlierRead(at *location) int {
	w := at.writes[at.placed-1]
	for _, r := range slices.Backward(at.reads) {
		if r <= w && s.nodes[r].thread == s.nodes[w].thread && s.source[r] == unread {
			return r
		}
	}
	return -1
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
