// Package rel is the algebra of sets of events and of relations between them,
// as rows of bits.
package rel

import (
	"iter"
	"math/bits"
)

// Bits is a relation, with a row for each event, or a set, which is one row.
//
// Empty rows at the end are left out, so that nothing is empty but a Bits of
// length 0, and work on a relation stops at the last event that it starts from.
type Bits []uint64

// A Space is a number of events. Its operations write their result to room,
// which must have the size of a whole result and be none of the operands, and
// return the part that they used. They may also return an operand.
type Space struct {
	Events int
	Width  int // the words in a row
}

// NewSpace returns the space of some events.
func NewSpace(events int) Space { return Space{events, max(1, (events+63)/64)} }

// Size returns the words in a whole relation.
func (s Space) Size() int { return max(1, s.Events) * s.Width }

// Has reports whether a set holds an event.
func (b Bits) Has(e int) bool { return e>>6 < len(b) && b[e>>6]>>(e&63)&1 != 0 }

// Add puts an event in a set that has its whole length.
func (b Bits) Add(e int) { b[e>>6] |= 1 << (e & 63) }

// Remove takes an event from a set that has its whole length.
func (b Bits) Remove(e int) { b[e>>6] &^= 1 << (e & 63) }

// Merge adds the members of a set or relation that is no longer than b.
func (b Bits) Merge(other Bits) {
	for i, word := range other {
		b[i] |= word
	}
}

// Members yields the events of a set in order.
func (b Bits) Members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Row returns the set of events that a relation leads to from one.
func (s Space) Row(r Bits, from int) Bits {
	if start := from * s.Width; start < len(r) {
		return r[start : start+s.Width]
	}
	return nil
}

// Pairs yields the pairs of a relation in order.
func (s Space) Pairs(r Bits) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for bit := range r.Members() {
			if !yield(bit/(64*s.Width), bit%(64*s.Width)) {
				return
			}
		}
	}
}

// Trim leaves out the empty rows at the end.
func (s Space) Trim(b Bits) Bits {
	n := len(b)
	for n > 0 && b[n-1] == 0 {
		n--
	}
	if s.Width > 1 {
		n = (n + s.Width - 1) / s.Width * s.Width
	}
	return b[:n]
}

// Union returns what is in a or b.
func Union(room, a, b Bits) Bits {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 {
		return a
	}
	room = room[:len(a)]
	for i, word := range b {
		room[i] = a[i] | word
	}
	for i := len(b); i < len(a); i++ {
		room[i] = a[i]
	}
	return room
}

// Intersection returns what is in a and b.
func (s Space) Intersection(room, a, b Bits) Bits {
	room = room[:min(len(a), len(b))]
	a, b = a[:len(room)], b[:len(room)]
	for i := range room {
		room[i] = a[i] & b[i]
	}
	return s.Trim(room)
}

// Difference returns what is in a and not in b.
func (s Space) Difference(room, a, b Bits) Bits {
	if len(b) == 0 {
		return a
	}
	room, b = room[:len(a)], b[:min(len(a), len(b))]
	for i, word := range b {
		room[i] = a[i] &^ word
	}
	copy(room[len(b):], a[len(b):])
	return s.Trim(room)
}

// All returns the set of all events.
func (s Space) All(room Bits) Bits {
	room = room[:s.Width]
	for i := range room {
		room[i] = 1<<min(64, s.Events-64*i) - 1
	}
	return s.Trim(room)
}

// rowsFor returns empty rows up to that of the last member of a set.
func (s Space) rowsFor(room, set Bits) Bits {
	rows := 0
	for i, word := range set {
		if word != 0 {
			rows = 64*i + bits.Len64(word)
		}
	}
	room = room[:rows*s.Width]
	clear(room)
	return room
}

// Identity relates each member of a set to itself.
func (s Space) Identity(room, set Bits) Bits {
	room = s.rowsFor(room, set)
	for e := range set.Members() {
		room[e*s.Width:].Add(e)
	}
	return room
}

// Product relates each member of one set to each of another.
func (s Space) Product(room, from, to Bits) Bits {
	room = s.rowsFor(room, from)
	for e := range from.Members() {
		room[e*s.Width:].Merge(to)
	}
	return s.Trim(room)
}

// From returns the pairs that start in a set.
func (s Space) From(room, set, r Bits) Bits {
	room = room[:len(r)]
	clear(room)
	for e := range set.Members() {
		if e*s.Width >= len(r) {
			break
		}
		for i := e * s.Width; i < (e+1)*s.Width; i++ {
			room[i] = r[i]
		}
	}
	return s.Trim(room)
}

// To returns the pairs that end in a set.
func (s Space) To(room, r, set Bits) Bits {
	if len(set) == 0 {
		return nil
	}
	room = room[:len(r)]
	for column, mask := range set {
		for i := column; i < len(r); i += len(set) {
			room[i] = r[i] & mask
		}
	}
	return s.Trim(room)
}

// Domain returns the events that pairs start from.
func (s Space) Domain(room, r Bits) Bits {
	room = room[:s.Width]
	clear(room)
	for i, word := range r {
		if word != 0 {
			room.Add(i / s.Width)
		}
	}
	return s.Trim(room)
}

// Range returns the events that pairs end at.
func (s Space) Range(room, r Bits) Bits {
	room = room[:s.Width]
	for column := range room {
		var all uint64
		for i := column; i < len(r); i += len(room) {
			all |= r[i]
		}
		room[column] = all
	}
	return s.Trim(room)
}

// Inverse turns each pair round.
func (s Space) Inverse(room, r Bits) Bits {
	room = s.rowsFor(room, s.Range(room, r))
	for from, start := 0, 0; start < len(r); from, start = from+1, start+s.Width {
		for i, word := range r[start : start+s.Width] {
			for ; word != 0; word &= word - 1 {
				room[(i<<6+bits.TrailingZeros64(word))*s.Width+from>>6] |= 1 << (from & 63)
			}
		}
	}
	return room
}

// Sequence relates the ends of a pair of a that is followed by a pair of b.
func (s Space) Sequence(room, a, b Bits) Bits {
	room = room[:len(a)]
	if s.Width == 1 {
		useful := uint64(1)<<len(b) - 1
		for i, word := range a {
			var row uint64
			for word &= useful; word != 0; word &= word - 1 {
				row |= b[bits.TrailingZeros64(word)]
			}
			room[i] = row
		}
		return s.Trim(room)
	}
	clear(room)
	for start := 0; start < len(a); start += s.Width {
		row := room[start : start+s.Width]
		for middle := range a[start : start+s.Width].Members() {
			if middle*s.Width >= len(b) {
				break
			}
			row.Merge(b[middle*s.Width:][:s.Width])
		}
	}
	return s.Trim(room)
}
