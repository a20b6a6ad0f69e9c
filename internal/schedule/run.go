package schedule

// A frame is a node that waits, with how far it has got through its needs:
// first its edges, then the choices that hold it back, then its lock.
type frame struct {
	node   Node
	edge   int32 // the one that it waits on, or None when all are met
	choice int32 // likewise
}

// run runs a node after all that it needs. On a deadlock it returns false, and
// the top of the stack repeats a node below.
func (s *Solver) run(goal Node, locking bool) bool {
	nodes, edges, stack := s.nodes, s.edges, s.stack[:0]
	for next := goal; ; {
		if next != None {
			n := &nodes[next]
			f := frame{next, n.edges, None}
			if n.place == waiting {
				s.stack = append(stack, f)
				return false
			}
			n.place = waiting
			if locking && n.section != None {
				f.choice = s.sections[n.section].choices
			}
			stack = append(stack, f)
		}
		f := &stack[len(stack)-1]
		for next = None; f.edge != None; f.edge = edges[f.edge].next {
			if from := edges[f.edge].from; nodes[from].place < 0 {
				next = from
				break
			}
		}
		n := &nodes[f.node]
		if next == None && locking && n.section != None {
			next = s.enter(f, n.section)
		}
		if next == None {
			n.place = int32(len(s.order))
			s.order = append(s.order, f.node)
			if stack = stack[:len(stack)-1]; len(stack) == 0 {
				s.stack = stack
				return true
			}
		}
	}
}

// enter gives a section its lock, or else returns a node that must run first.
func (s *Solver) enter(f *frame, id int32) Node {
	for ; f.choice != None; f.choice = s.choices[f.choice].next {
		if last := s.sections[s.choices[f.choice].before].last; s.nodes[last].place < 0 {
			return last
		}
	}
	section := &s.sections[id]
	holder := s.holders[section.lock]
	if holder != None {
		if last := s.sections[holder].last; s.nodes[last].place < 0 {
			return last
		}
	}
	section.previous, section.goal = holder, int32(s.goal)
	s.holders[section.lock] = id
	return None
}

// undo takes back the first node of a section, and all that ran after it.
func (s *Solver) undo(id int32) {
	place := s.nodes[s.sections[id].first].place
	for i := len(s.order) - 1; i >= int(place); i-- {
		n := &s.nodes[s.order[i]]
		if n.place = idle; n.section != None {
			section := &s.sections[n.section]
			s.holders[section.lock] = section.previous
		}
	}
	Undone += len(s.order) - int(place)
	s.order, s.goal = s.order[:place], int(s.sections[id].goal)
}

var Undone, Units, Decisions, Conflicts, Stacked int
