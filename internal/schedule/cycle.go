package schedule

import "github.com/concord-verify/concord/internal/room"

// onCycle returns a node on a cycle of edges, or None. All nodes must be idle.
//
// It runs each node after those that it needs, depth first. Most of them have
// run already if the nodes are numbered roughly in order.
func (s *Solver) onCycle() Node {
	nodes, edges, stack := s.nodes, s.edges, s.stack[:0]
	var roots, needs, lists room.Front
	for root := range nodes {
		roots = room.Ahead(nodes, roots, root)
		if nodes[root].place != idle {
			continue
		}
		n, e := Node(root), nodes[root].edges
		for lists = room.Ahead(edges, lists, int(e)); ; {
			for e != None && nodes[edges[e].from()].place > idle {
				e = edges[e].next
			}
			if e != None {
				nodes[n].place, stack = waiting, append(stack, frame{node: n, edge: edges[e].next})
				if n = edges[e].from(); nodes[n].place == waiting {
					s.stack = stack
					return n
				}
				e, needs = nodes[n].edges, room.Ahead(nodes, needs, int(n))
				continue
			}
			if nodes[n].place = 1; len(stack) == 0 {
				break
			}
			top := len(stack) - 1
			n, e, stack = stack[top].node, stack[top].edge, stack[:top]
		}
	}
	s.stack = stack
	return None
}
