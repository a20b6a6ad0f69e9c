package rel

import (
	"iter"
	"math/bits"
	"slices"
)

// MaxEvents is the size of the largest space.
const MaxEvents = 2048

// A row is room for a set that need not outlive a call.
type row [MaxEvents / 64]uint64

// Closure relates the ends of each path.
func (s Space) Closure(room, r Bits) Bits {
	room = room[:len(r)]
	rows := len(r) / s.Width
	// Most pairs lead to a later event, whose row is by then closed.
	var buffer row
	open := Bits(buffer[:s.Width])
	for from := rows - 1; from >= 0; from-- {
		reached := s.Row(room, from)
		copy(reached, s.Row(r, from))
		copy(open, reached)
		for i := 0; i < len(open); {
			if open[i] == 0 {
				i++
				continue
			}
			next := i<<6 + bits.TrailingZeros64(open[i])
			open[i] &= open[i] - 1
			if next > from {
				for j, word := range s.Row(room, next) {
					reached[j], open[j] = reached[j]|word, open[j]&^word
				}
				continue
			}
			for j, word := range s.Row(r, next) {
				reached[j], open[j] = reached[j]|word, open[j]|word&^reached[j]
			}
			i = 0
		}
	}
	return room
}

// Cyclic reports whether a relation has a cycle.
func (s Space) Cyclic(r Bits) bool {
	if s.Width == 1 {
		return cyclicInWord(r)
	}
	if rows := len(r) / s.Width; rows <= 64 { // the other events lead nowhere
		var narrow [64]uint64
		for e := range rows {
			narrow[e] = r[e*s.Width]
		}
		return cyclicInWord(narrow[:rows])
	}
	var fresh, onPath row
	unseen := Space{len(r) / s.Width, (len(r)/s.Width + 63) / 64}.All(fresh[:])
	for e := range len(r) / s.Width {
		if unseen.Has(e) && s.leadsBack(r, e, unseen, onPath[:len(unseen)]) {
			return true
		}
	}
	return false
}

func (s Space) leadsBack(r Bits, from int, unseen, onPath Bits) bool {
	unseen.Remove(from)
	onPath.Add(from)
	for i, word := range r[from*s.Width:][:len(unseen)] {
		if word&onPath[i] != 0 {
			return true
		}
		for word&unseen[i] != 0 {
			if s.leadsBack(r, i<<6+bits.TrailingZeros64(word&unseen[i]), unseen, onPath) {
				return true
			}
		}
	}
	onPath.Remove(from)
	return false
}

// cyclicInWord strikes out events that lead to no other, and those that none
// leads to, until none is left.
func cyclicInWord(r Bits) bool {
	for left := uint64(1)<<len(r) - 1; left != 0; {
		before, reached := left, uint64(0)
		for todo := left; todo != 0; {
			e := (bits.Len64(todo) - 1) & 63
			todo &^= 1 << e
			next := r[e] & left
			reached |= next
			left &^= (next - 1) &^ next >> 63 << e // if next is 0, with no branch to mispredict
		}
		if left &= reached; left == before {
			return true
		}
	}
	return false
}

// Path returns the events on a shortest path of one or more pairs, with both
// of its ends, or nil if there is none.
func (s Space) Path(r Bits, from, to int) []int {
	before := slices.Repeat([]int{-1}, s.Events)
	for queue := []int{from}; len(queue) > 0 && before[to] < 0; queue = queue[1:] {
		for next := range s.Row(r, queue[0]).Members() {
			if before[next] < 0 {
				before[next], queue = queue[0], append(queue, next)
			}
		}
	}
	if before[to] < 0 {
		return nil
	}
	path := []int{to, before[to]}
	for e := before[to]; e != from; e = before[e] {
		path = append(path, before[e])
	}
	slices.Reverse(path)
	return path
}

// ShortestCycle returns a path that ends where it starts, or nil.
func (s Space) ShortestCycle(r Bits) []int {
	var best []int
	for e := range s.Events {
		if cycle := s.Path(r, e, e); cycle != nil && (best == nil || len(cycle) < len(best)) {
			best = cycle
		}
	}
	return best
}

// Orders yields each total order of a set that has the pairs of r within it.
func (s Space) Orders(set, r Bits) iter.Seq[Bits] {
	return func(yield func(Bits) bool) {
		order, left := make(Bits, s.Size()), slices.Clone(set)
		var place func() bool
		place = func() bool {
			members := slices.Collect(left.Members())
			for _, first := range members {
				if slices.ContainsFunc(members, func(e int) bool { return s.Row(r, e).Has(first) }) {
					continue
				}
				left.Remove(first)
				copy(s.Row(order, first), left)
				if !place() {
					return false
				}
				left.Add(first)
			}
			return len(members) > 0 || yield(slices.Clone(s.Trim(order)))
		}
		place()
	}
}
