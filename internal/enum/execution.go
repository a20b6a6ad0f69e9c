package enum

import (
	"iter"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/room"
)

// An Execution is a layout with the choices of rf and co that are made so far.
// The search changes it in place, and shows it to others only when complete.
type Execution struct {
	layout
	primitives   []primitive
	dependencies dependencies
	program      *cat.Program
	checker      *cat.Checker

	rf, co     rel.Bits
	source     []int   // for each access: the write that it reads, or unread
	candidates [][]int // for each access: the writes that it could read
	rank       []int   // for each write: its place in co, from 0; until it has one, the last place
	epoch      uint32  // counts the changes of rf
	cells      []cell
	fixed      []datum // for each write: its value if that needs no read, or else undefined
	computed   []int   // the writes that need one
}

const unread = -1

// start makes no choice but those that all executions of the layout share.
func (x *Execution) start() {
	size := x.memory() * x.space.Width
	x.rf, x.co, x.epoch, x.dependencies.ready = room.Zeroed(x.rf, size), room.Zeroed(x.co, size), 1, false
	x.source, x.candidates = room.Of(x.source, x.accesses), room.Of(x.candidates, x.accesses)
	x.rank = room.Zeroed(x.rank, x.memory())
	for i := range x.locations {
		at := &x.locations[i]
		for _, w := range at.writes {
			x.space.Row(x.co, at.initialWrite).Add(w)
			x.rank[w] = len(at.writes)
		}
		for _, r := range at.reads {
			x.source[r], x.candidates[r] = unread, append(x.candidates[r][:0], at.initialWrite)
			for _, w := range at.writes {
				if !x.leadsTo(&x.nodes[r], &x.nodes[w]) {
					x.candidates[r] = append(x.candidates[r], w)
				}
			}
		}
	}
	x.fixWrites()
	x.findCells()
}

// read makes a read take its value from a write, or from none.
func (x *Execution) read(r, w int) {
	if old := x.source[r]; old != unread {
		x.space.Row(x.rf, old).Remove(r)
	}
	if x.source[r] = w; w != unread {
		x.space.Row(x.rf, w).Add(r)
	}
	x.epoch++
	x.checker.Changed(cat.ReadsFrom)
}

// place makes write i of a location, which has no place yet, the next in co.
// The writes that have none stay in the order of their numbers.
func (x *Execution) place(at *location, i int) {
	w := at.writes[i]
	copy(at.writes[at.placed+1:], at.writes[at.placed:i])
	at.writes[at.placed] = w
	at.placed++
	if x.rank[w] = at.placed; at.placed < len(at.writes) {
		for _, later := range at.writes[at.placed:] {
			x.space.Row(x.co, w).Add(later)
		}
		x.checker.Changed(cat.Coherence)
	}
}

// unplace undoes place.
func (x *Execution) unplace(at *location, i int) {
	w := at.writes[at.placed-1]
	if x.rank[w] = len(at.writes); at.placed < len(at.writes) {
		clear(x.space.Row(x.co, w))
		x.checker.Changed(cat.Coherence)
	}
	at.placed--
	copy(at.writes[at.placed:i], at.writes[at.placed+1:])
	at.writes[i] = w
}

// finalWrite returns the last write of a location, if that is settled.
func (at *location) finalWrite() (int, bool) {
	if len(at.writes) == 0 {
		return at.initialWrite, true
	}
	return at.writes[len(at.writes)-1], at.placed >= len(at.writes)-1
}

// reads yields the accesses that read.
func (l *layout) reads() iter.Seq[int] {
	return func(yield func(int) bool) {
		for id := range l.accesses {
			if l.nodes[id].kind&Read != 0 && !yield(id) {
				return
			}
		}
	}
}

// The methods below compute the primitives that vary. Each returns what every
// way to complete the execution holds, or if upper is set, what any does.

func (x *Execution) readsFrom(upper bool, room rel.Bits) rel.Bits {
	if !upper {
		return x.rf
	}
	room = append(room[:0], x.rf...)
	for r := range x.reads() {
		for _, w := range x.candidates[r] {
			if x.source[r] == unread {
				x.space.Row(room, w).Add(r)
			}
		}
	}
	return room
}

func (x *Execution) coherence(upper bool, room rel.Bits) rel.Bits {
	if !upper {
		return x.co
	}
	room = append(room[:0], x.co...)
	for i := range x.locations {
		open := x.locations[i].writes[x.locations[i].placed:]
		for _, a := range open {
			for _, b := range open {
				x.space.Row(room, a).Add(b)
			}
			x.space.Row(room, a).Remove(a)
		}
	}
	return room
}

func (x *Execution) finalWrites(upper bool, room rel.Bits) rel.Bits {
	clear(room)
	for i := range x.locations {
		at := &x.locations[i]
		if w, settled := at.finalWrite(); at.observed && settled {
			room.Add(w)
		} else if at.observed && upper {
			for _, w := range at.writes[at.placed:] {
				room.Add(w)
			}
		}
	}
	return room
}

func (x *Execution) differentValues(upper bool, room rel.Bits) rel.Bits {
	clear(room)
	x.pairs(room, func(a, b *node) bool {
		first, hasFirst := x.carried(a)
		second, hasSecond := x.carried(b)
		if a.kind&(Memory|register) == 0 || b.kind&(Memory|register) == 0 {
			return false
		} else if !hasFirst || !hasSecond {
			return upper
		}
		return first != second
	})
	return room
}
