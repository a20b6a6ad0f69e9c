package enum

import "github.com/concord-verify/concord/internal/sem"

// Most choices at a busy location break coherence. A model that is known to
// forbid those need not be asked: the methods of this file rule them out by
// comparing places in co, at a fraction of the cost of a check.

// before reports whether one access is of an earlier instruction of another's thread.
func (l *layout) before(a, b int) bool {
	return l.nodes[a].thread == l.nodes[b].thread && l.nodes[a].first < l.nodes[b].first
}

// areAtomic reports whether a read and a write belong to one atomic instruction.
func (l *layout) areAtomic(r, w int) bool {
	a, b := &l.nodes[r], &l.nodes[w]
	return a.thread == b.thread && a.first == b.first && a.mode&b.mode&sem.Atomic != 0
}

// mustWait reports whether write i of a location, which has no place yet,
// follows another such write in its thread.
func (x *Execution) mustWait(at *location, i int) bool {
	return i > at.placed && x.before(at.writes[i-1], at.writes[i])
}

// A window is the ranks from first to last.
type window struct{ first, last int }

func (w window) has(rank int) bool { return w.first <= rank && rank <= w.last }

// window returns the ranks that the source of a read can have, given the
// other accesses that its thread makes to the location.
func (x *Execution) window(r int) window {
	at := &x.locations[x.nodes[r].location]
	first, last := 0, len(at.writes)
	for i, w := range at.writes {
		switch {
		case x.before(w, r):
			first = max(first, x.rank[w])
		case i >= at.placed && at.placed < len(at.writes)-1: // its rank says nothing yet
		case x.before(r, w):
			last = min(last, x.rank[w]-1)
		case x.areAtomic(r, w):
			first, last = max(first, x.rank[w]-1), min(last, x.rank[w]-1)
		}
	}
	for _, other := range at.reads {
		switch source := x.source[other]; {
		case source == unread:
		case x.before(other, r):
			first = max(first, x.rank[source])
		case x.before(r, other):
			last = min(last, x.rank[source])
		}
	}
	return window{first, last}
}
