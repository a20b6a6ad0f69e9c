package cycle

import (
	"cmp"
	"errors"
	"slices"
)

// A shape is the directions of the first and last accesses of a thread.
type shape uint8

// The shapes, in the order that picks the first thread of a test.
const (
	loneWrite shape = iota
	writeWrite
	readRead
	readWrite
	writeRead
	loneRead
)

func (s shape) String() string { return [...]string{"W", "WW", "RR", "RW", "WR", "R"}[s] }

// A stretch is the edges of one thread, with those of its detours.
type stretch struct {
	start int // the first that is not an insert
	shape shape
}

var errOnlyDetours = errors.New("the cycle has no communication edge outside its detours")

// stretches splits the cycle into threads, beginning near its first edge.
func (c Cycle) stretches() ([]stretch, error) {
	outside, depth, least := 0, 0, 0
	for i := range c {
		if depth += c[i].detourStep(); depth < least {
			outside, least = i+1, depth
		}
	}
	// Edges that end a thread; failing those, any that communicates.
	ends := c.outsideDetours(outside, (*Edge).endsThread)
	if len(ends) == 0 {
		if ends = c.outsideDetours(outside, func(e *Edge) bool { return e.Kind == Communication }); len(ends) == 0 {
			return nil, errOnlyDetours
		}
		ends = ends[:1]
	}
	previous := ends[len(ends)-1] - len(c)
	if !c.at(previous+len(c)).External || c.skipInserts(previous+1) != outside {
		previous, ends = ends[0], append(ends[1:], ends[0]+len(c))
	}

	threads := make([]stretch, len(ends))
	for i, end := range ends {
		start := c.skipInserts(previous + 1)
		first, last := c.at(start+len(c)).From, c.at(end).From
		threads[i].start, previous = (start+len(c))%len(c), end
		switch {
		case start == end:
			threads[i].shape = choose(first == Write, loneWrite, loneRead)
		case first == Write:
			threads[i].shape = choose(last == Write, writeWrite, writeRead)
		default:
			threads[i].shape = choose(last == Write, readWrite, readRead)
		}
	}
	return threads, nil
}

// outsideDetours lists the edges that match, once round from an index.
func (c Cycle) outsideDetours(from int, matches func(*Edge) bool) []int {
	found, depth := make([]int, 0, 8), 0
	for i := from; i < from+len(c); i++ {
		if depth += c.at(i).detourStep(); depth == 0 && matches(c.at(i)) {
			found = append(found, i)
		}
	}
	return found
}

func (c Cycle) skipInserts(i int) int {
	for c.at(i+len(c)).Kind == Insert {
		i++
	}
	return i
}

// Normal returns the one rotation of the cycle that all its rotations have.
func (c Cycle) Normal() (Cycle, error) {
	threads, err := c.stretches()
	if err != nil {
		return nil, err
	}
	best := 0
	for i := 1; i < len(threads); i++ {
		if c.compareRotations(threads, best, i) >= 0 {
			best = i
		}
	}
	start := threads[best].start
	return slices.Concat(c[start:], c[:start]), nil
}

// compareRotations orders the rotations that begin with threads i and j: by
// their shapes, then by the length of the first thread, then edge by edge.
func (c Cycle) compareRotations(threads []stretch, i, j int) int {
	for k := range threads {
		if order := cmp.Compare(threads[(i+k)%len(threads)].shape, threads[(j+k)%len(threads)].shape); order != 0 {
			return order
		}
	}
	i, j = threads[i].start, threads[j].start
	for k := 0; !c.at(i+k).External || !c.at(j+k).External; k++ {
		if a, b := c.at(i+k).External, c.at(j+k).External; a != b {
			return choose(a, -1, 1)
		}
	}
	for k := range c {
		if order := strongerFirst(c.at(i+k), c.at(j+k)); order != 0 {
			return order
		}
	}
	return 0
}

// strongerFirst puts a fence before a dependency, and both before program
// order and reads-from. Other edges go by rank.
func strongerFirst(a, b *Edge) int {
	if x, y := a.weakness(), b.weakness(); x != y && x != 0 && y != 0 {
		return cmp.Compare(x, y)
	}
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), compareAnnotations(a, b))
}

func (e *Edge) weakness() int {
	switch {
	case e.Kind == Fenced:
		return 1
	case e.Kind == Dependent:
		return 2
	case e.Kind == ProgramOrder || e.Is(Rf):
		return 3
	}
	return 0
}
