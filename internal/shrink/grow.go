package shrink

import (
	"slices"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
)

// This file holds the edits that add steps. A few that are aimed can do what
// hundreds did by chance.

// anywhere returns a place for a new step, in a thread that has some.
func (e *editor) anywhere() finding.Place {
	p, ok := pick(e, e.find(isAny))
	if ok {
		p.Index = chance.OneOf(e.random, 0, p.Index, p.Index+1)
	}
	return p
}

// hotAddress returns one that the failure involves, or else any.
func (e *editor) hotAddress() uint32 {
	if address, ok := pick(e, e.hot); ok {
		return address
	}
	address, _ := pick(e, e.addresses())
	return address
}

// rivals returns the known lines that the draft does not use, those first
// that are most likely to share a set with an address.
func (e *editor) rivals(address uint32) []uint32 {
	used := e.addresses()
	var lines []uint32
	for _, known := range e.known {
		line := lineOf(known)
		if i, _ := slices.BinarySearch(used, line); i == len(used) || lineOf(used[i]) != line {
			lines = append(lines, line)
		}
	}
	lines = slices.Compact(lines)
	e.random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	enough := chance.OneOf(e.random, setBits+1, 20)
	slices.SortStableFunc(lines, func(a, b uint32) int { return min(kinship(b, address), enough) - min(kinship(a, address), enough) })
	return lines
}

// loads returns loads of up to n of some lines.
func loads(lines []uint32, n int, dependency racy.Dependency) (steps []step) {
	for _, line := range lines[:min(n, len(lines))] {
		steps = append(steps, step{Op: racy.Op{Kind: racy.Load, Address: line, Dependency: dependency}})
	}
	return steps
}

// delayLoad makes a blamed load wait for a chain of misses, so that later ones can pass it.
func (e *editor) delayLoad() {
	places := e.find(func(s step) bool { return s.blamed && s.Kind == racy.Load })
	if p, ok := pick(e, places[:min(len(places), chance.OneOf(e.random, 1, len(places)))]); ok {
		near := e.at(p).Address
		if e.chance(0.5) {
			near, _ = pick(e, e.known)
		}
		e.at(p).Dependency = racy.ByAddress
		e.insert(p, loads(e.rivals(near), 1+e.random.IntN(5), racy.ByAddress)...)
	}
}

// evict adds loads that push a hot line out of a cache.
func (e *editor) evict() {
	e.insert(e.anywhere(), loads(e.rivals(e.hotAddress()), chance.OneOf(e.random, 1, 4, 4, 5, 8), racy.Free)...)
}

// touch adds an access that changes the state of a hot line.
func (e *editor) touch() {
	op := racy.Op{Kind: chance.OneOf(e.random, racy.Load, racy.Store, racy.Store, racy.Flush), Address: e.hotAddress()}
	if op.Kind == racy.Store {
		op.Address ^= 4
	}
	e.insert(e.anywhere(), step{Op: op})
}
