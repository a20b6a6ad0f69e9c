package shrink

import (
	"cmp"
	"slices"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// polish tries each single step towards a plainer test, until none holds.
func (s *shrinker) polish(best *candidate) *candidate {
	end := s.spent + s.budget/4
	for improved := true; improved && s.err == nil && s.explain(best); {
		var rivals []*candidate
		for _, d := range simplifications(best.draft) {
			if c := s.candidate(d); c != nil && c.size < best.size && !slices.Contains(rivals, c) {
				rivals = append(rivals, c)
			}
		}
		winner := s.race(rivals, best, end)
		if improved = winner != nil; improved {
			best = winner
		}
	}
	// No two lines may need to share a set, or they may need one of a small cache or of a large one.
	for _, stride := range []uint32{racy.MaxAddress, 8 << 10, 256 << 10, 1 << 20} {
		if s.explain(best) {
			if c := s.candidate(tidied(best.draft, stride)); c != nil && s.race([]*candidate{c}, best, end+s.budget/16) != nil {
				return c
			}
		}
	}
	return best
}

// race runs rivals for ever longer, and returns the first that proves to be
// reliable. It gives up on those that fail far less often than the best.
func (s *shrinker) race(rivals []*candidate, best *candidate, end int) *candidate {
	least := max(s.floor, best.merit()/16)
	for operations := s.trial; ; operations = min(2*operations, 4*s.trial) {
		var winner *candidate
		for _, c := range rivals {
			if s.isReliable(c) && (winner == nil || c.merit() > winner.merit()) {
				winner = c
			}
		}
		rivals = slices.DeleteFunc(rivals, func(c *candidate) bool { return float64(c.runs)*least > float64(c.failures+1) })
		if winner != nil || len(rivals) == 0 || s.err != nil || s.spent >= end {
			return winner
		}
		s.try(rivals[:min(len(rivals), 2*s.brood)], operations)
	}
}

// simplifications returns the drafts that are one step plainer.
func simplifications(d *draft) (drafts []*draft) {
	offer := func(change func(*draft)) {
		other := d.clone()
		change(other)
		drafts = append(drafts, other)
	}
	offer(func(d *draft) { d.scene = script.Scene{} })
	if len(d.find(isAny)) > 2*short {
		return drafts
	}
	for _, p := range d.find(isSpare) {
		offer(func(d *draft) { d.remove(p) })
	}
	for _, p := range d.find(isAny) {
		for _, op := range plainer(d.at(p).Op) {
			offer(func(d *draft) { d.at(p).Op = op })
			// The shorter cycle may need acquires and releases that the longer one did not.
			offer(func(d *draft) {
				d.at(p).Op = op
				d.shareFlags()
			})
		}
	}
	return drafts
}

// tidied returns a draft with low addresses. Variables that share a line still
// do, and lines that are a multiple of a stride apart still are.
func tidied(d *draft, stride uint32) *draft {
	next := map[uint32]uint32{} // by a line's remainder: where the next such line goes
	moved, line, to := map[uint32]uint32{}, uint32(racy.MaxAddress), uint32(0)
	for _, address := range d.addresses() {
		if to += 4; lineOf(address) != line {
			line = lineOf(address)
			to = cmp.Or(next[line%stride], uint32(len(next)+1)*lineSize)
			next[line%stride] = to + stride
		}
		moved[address] = to
	}
	d = d.clone()
	d.relocate(func(address uint32) uint32 { return moved[address] })
	return d
}
