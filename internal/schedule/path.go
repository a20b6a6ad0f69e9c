package schedule

import "slices"

// A finder finds short paths.
type finder struct {
	*Solver
	heights []int32 // by node, if there is no cycle: no edge leads to a higher one
	reached []int32 // by node: its step in the search under way, or 0
}

func (s *Solver) newFinder() finder {
	f := finder{s, make([]int32, len(s.nodes)), make([]int32, len(s.nodes))}
	for i := 0; i < len(s.goals) && !s.cyclic; i++ {
		f.heights[s.goals[i]] = int32(i)
	}
	return f
}

// cycle returns the edges that a lemma closes.
func (f finder) cycle(l lemma) (edges []Edge) {
	for i, p := range slices.Backward(l) {
		from, to := f.sections[p.before].last, f.sections[p.after].first
		edges = append(edges, Edge{From: from, To: to, Supposed: true})
		if next := f.sections[l[(i+len(l)-1)%len(l)].before].last; next != to {
			edges = append(edges, f.path(to, next)...)
		}
	}
	return edges
}

// path returns a shortest way of one edge or more between two nodes.
func (f finder) path(from, to Node) (edges []Edge) {
	// A step is a node that is reached, with its edge to that of an earlier step.
	type step struct{ node, edge, onward int32 }
	steps := []step{{node: to}}
	for i := 0; f.reached[from] == 0; i++ {
		for e := f.nodes[steps[i].node].edges; e != None; e = f.edges[e].next {
			if n := f.edges[e].from(); f.reached[n] == 0 && f.heights[n] <= f.heights[from] {
				f.reached[n], steps = int32(len(steps)), append(steps, step{n, e, int32(i)})
			}
		}
	}
	for i := f.reached[from]; i != 0; i = steps[i].onward {
		edges = append(edges, Edge{From: steps[i].node, To: steps[steps[i].onward].node, Index: steps[i].edge, Label: f.edges[steps[i].edge].label()})
	}
	for _, step := range steps {
		f.reached[step.node] = 0
	}
	return edges
}
