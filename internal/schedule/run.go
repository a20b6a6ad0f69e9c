package schedule

// A frame is a node that waits, with how far it has got through its needs:
// first its edges, then the choices that hold it back, then its lock.
type frame struct {
	node   Node
	edge   int32 // the one that it waits on, or None when all are met
	choice int32 // likewise, or unopened before the edges are met
}

const unopened = -2

// run runs the goals that are left. On a deadlock it returns false, and the
// top of the stack repeats a node below.
func (s *Solver) run() bool {
	nodes, edges, stack := s.nodes, s.edges, s.stack[:0]
	for ; s.goal > 0; s.goal-- {
		f := frame{node: s.goals[s.goal-1]}
		if s.goal%sampling == 0 && len(nodes) > cached {
			s.fetchNear(f.node, lead)
		}
		if nodes[f.node].place != idle {
			continue
		}
		for f.edge, f.choice = nodes[f.node].edges, unopened; ; {
			n, need := &nodes[f.node], Node(None)
			for ; f.edge != None; f.edge = edges[f.edge].next {
				if from := edges[f.edge].from(); nodes[from].place <= idle {
					need = from
					break
				}
			}
			if need == None && n.section != None {
				need = s.enter(&f, n.section)
			}
			if need != None {
				n.place, stack = waiting, append(stack, f)
				if f = (frame{need, nodes[need].edges, unopened}); nodes[need].place == waiting {
					s.stack = append(stack, f)
					return false
				}
				continue
			}
			s.order = append(s.order, f.node)
			if n.place = int32(len(s.order)); len(stack) == 0 {
				break
			}
			f, stack = stack[len(stack)-1], stack[:len(stack)-1]
		}
	}
	s.stack = stack
	return true
}

// enter gives a section its lock, or else returns a node that must run first.
func (s *Solver) enter(f *frame, id int32) Node {
	section := &s.sections[id]
	if f.choice == unopened {
		f.choice = section.choices
	}
	for ; f.choice != None; f.choice = s.choices[f.choice].next {
		if last := s.sections[s.choices[f.choice].before].last; s.nodes[last].place <= idle {
			return last
		}
	}
	holder := s.holders[section.lock]
	if holder != None {
		if last := s.sections[holder].last; s.nodes[last].place <= idle {
			return last
		}
	}
	section.previous, section.goal = holder, s.goal
	s.holders[section.lock] = id
	return None
}

// undo takes back the first node of a section, and all that ran after it.
func (s *Solver) undo(id int32) {
	place := s.nodes[s.sections[id].first].place - 1
	for i := len(s.order) - 1; i >= int(place); i-- {
		n := &s.nodes[s.order[i]]
		if n.place = idle; n.section != None {
			section := &s.sections[n.section]
			s.holders[section.lock] = section.previous
		}
	}
	s.order, s.goal = s.order[:place], s.sections[id].goal
}
