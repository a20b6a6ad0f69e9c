package enum

import (
	"iter"

	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/sem"
)

// The methods of this file fill in the sets and relations that follow from a
// layout. Each is given zeroed bits of the full size.

// relate adds the pairs from the nodes of one span to those of another.
func (l *layout) relate(r rel.Bits, from, to span) {
	for id := from.start; id < from.end; id++ {
		to.addTo(l.space.Row(r, id))
	}
}

// events yields each event of each thread, by its index in the path.
func (l *layout) events() iter.Seq2[*thread, int] {
	return func(yield func(*thread, int) bool) {
		for id := range l.threads {
			for i := range l.threads[id].events {
				if !yield(&l.threads[id], i) {
					return
				}
			}
		}
	}
}

func (l *layout) programOrder(r rel.Bits) {
	var room [rel.MaxEvents / 64]uint64
	later := rel.Bits(room[:l.space.Width])
	for _, t := range l.threads {
		clear(later)
		for end := len(t.events); end > 0; end = int(t.events[end-1].first) {
			instruction := t.spans[t.events[end-1].first:end]
			for _, s := range instruction {
				for id := s.start; id < s.end; id++ {
					l.space.Row(r, id).Merge(later)
				}
			}
			for _, s := range instruction {
				s.addTo(later)
			}
		}
	}
}

// equivalence relates the nodes that have the same class. Classes are small
// numbers, or negative for a node that is in none.
func (l *layout) equivalence(r rel.Bits, class func(n *node) int) {
	var room [256]int16
	leaders := room[:0] // for each class, its first node plus one
	for id := range l.nodes {
		if c := class(&l.nodes[id]); c >= 0 {
			if c >= len(leaders) {
				leaders = append(leaders, make([]int16, c+1-len(leaders))...)
			}
			if leaders[c] == 0 {
				leaders[c] = int16(id + 1)
			}
			l.space.Row(r, int(leaders[c]-1)).Add(id)
		}
	}
	for _, leader := range leaders {
		if leader > 0 {
			members := l.space.Row(r, int(leader-1))
			for id := range members.Members() {
				l.space.Row(r, id).Merge(members)
			}
		}
	}
}

func (l *layout) sameLocation(r rel.Bits) {
	l.equivalence(r, func(n *node) int {
		switch {
		case n.kind&Memory != 0:
			return n.location
		case n.kind&register != 0:
			return len(l.locations) + n.thread*int(sem.Regs) + int(n.reg)
		}
		return -1
	})
}

func (l *layout) sameOffset(r rel.Bits) {
	l.pairs(r, func(a, b *node) bool {
		return a.kind&Memory != 0 && b.kind&Memory != 0 && l.locations[a.location].offset() == l.locations[b.location].offset()
	})
}

func (l *layout) sameThread(r rel.Bits) { l.equivalence(r, func(n *node) int { return n.thread }) }

func (l *layout) otherThread(r rel.Bits) {
	var room [rel.MaxEvents / 64]uint64
	all := l.space.All(room[:])
	l.equivalence(r, func(n *node) int { return n.thread - noThread })
	for id := range l.nodes {
		for i, word := range all {
			r[id*len(all)+i] ^= word
		}
	}
}

func (l *layout) sameInstance(r rel.Bits) {
	for t, i := range l.events() {
		for j := int(t.events[i].first); j <= i; j++ {
			l.relate(r, t.spans[i], t.spans[j])
			l.relate(r, t.spans[j], t.spans[i])
		}
	}
}

func (l *layout) sameInstruction(r rel.Bits) {
	l.pairs(r, func(a, b *node) bool { return a.step != nil && a.step == b.step })
}

// pairs tries all pairs, for relations that few models use.
func (l *layout) pairs(r rel.Bits, related func(a, b *node) bool) {
	for a := range l.nodes {
		for b := range l.nodes {
			if related(&l.nodes[a], &l.nodes[b]) {
				l.space.Row(r, a).Add(b)
			}
		}
	}
}

// previousAccess returns the span of the instruction's last access before event i.
func (t *thread) previousAccess(i int) span {
	for j := i - 1; j >= int(t.events[i].first); j-- {
		if t.events[j].kind&Memory != 0 {
			return t.spans[j]
		}
	}
	return span{}
}

// pieces relates the nodes that are single-copy atomic together.
func (l *layout) pieces(r rel.Bits) {
	for id := range l.memory() {
		l.space.Row(r, id).Add(id)
	}
	for t, i := range l.events() {
		if e, whole := &t.events[i], t.spans[i]; e.kind&Memory != 0 && e.isAligned() {
			if e.mode&sem.Joined != 0 {
				whole.start = t.previousAccess(i).start
			}
			l.relate(r, whole, whole)
		}
	}
}

// within relates events to those that they feed in their instruction: from
// picks if control is set, and else from all others.
func (l *layout) within(r rel.Bits, control bool) {
	for t, i := range l.events() {
		e := &t.events[i]
		for j := range (e.address | e.data).of(e) {
			if (t.events[j].kind == Pick) == control {
				l.relate(r, t.spans[j], t.spans[i])
			}
		}
	}
}

func (l *layout) orderWithin(r rel.Bits) {
	for t, i := range l.events() {
		if t.events[i].mode&sem.Ordered != 0 {
			l.relate(r, t.previousAccess(i), t.spans[i])
		}
	}
}

func (l *layout) registerFlow(r rel.Bits) {
	for t, i := range l.events() {
		if e := &t.events[i]; e.kind == ReadRegister && e.writer >= 0 {
			l.relate(r, t.spans[e.writer], t.spans[i])
		}
	}
}

// port adds the register reads that give accesses their address, or their data.
func (l *layout) port(set rel.Bits, data bool) {
	for _, n := range l.nodes[:l.accesses] {
		t, in := &l.threads[n.thread], n.address
		if data {
			in = t.throughPicks(n.event)
		}
		for j := range in.of(n.event) {
			if t.events[j].kind == ReadRegister {
				t.spans[j].addTo(set)
			}
		}
	}
}
