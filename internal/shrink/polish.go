package shrink

import (
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// polish tries each single step towards a plainer test, until none holds.
func (s *shrinker) polish(best *candidate) *candidate {
	end := s.spent + s.budget/4
	for improved := true; improved && s.err == nil && s.explain(best); {
		var rivals []*candidate
		for d := range simplifications(best.draft) {
			if c := s.candidate(d); c != nil && c.size < best.size && !slices.Contains(rivals, c) {
				rivals = append(rivals, c)
			}
		}
		winner := s.race(rivals, best, end)
		if improved = winner != nil; improved {
			best = winner
		}
	}
	for _, mask := range []uint32{racy.MaxAddress - 1, 1<<setBits - 1, 1<<(setBits+6) - 1} {
		if s.explain(best) {
			if c := s.candidate(tidied(best.draft, mask)); c != nil && s.race([]*candidate{c}, best, end+s.budget/16) != nil {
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

// simplifications yields the drafts that are one step plainer.
func simplifications(d *draft) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		goOn := true
		offer := func(change func(*draft)) {
			if goOn {
				other := d.clone()
				change(other)
				goOn = yield(other)
			}
		}
		offer(func(d *draft) { d.scene = script.Scene{} })
		if len(d.find(isAny)) > 2*short {
			return
		}
		for _, p := range d.find(isSpare) {
			offer(func(d *draft) { d.remove(p) })
		}
		for _, p := range d.find(isAny) {
			for _, op := range plainer(d.at(p).Op) {
				offer(func(d *draft) { d.at(p).Op = op })
			}
		}
	}
}

// tidied returns a draft with low addresses. Lines that agree in the bits of a
// mask still do, unless they are few, and words keep their order in a line.
func tidied(d *draft, mask uint32) *draft {
	d = d.clone()
	moved := map[uint32]uint32{}
	sets, lines := map[uint32]uint32{}, map[uint32]uint32{}
	members := map[uint32]uint32{}
	var last uint32
	for _, address := range d.addresses() {
		line := lineOf(address)
		if _, known := lines[line]; known {
			last += 4
		} else {
			set, known := sets[line&mask]
			if !known {
				set = uint32(len(sets)+1) * lineSize
				sets[line&mask] = set
			}
			last = set + members[set]*(mask+1)
			lines[line] = last
			members[set]++
		}
		moved[address] = last
	}
	d.relocate(func(address uint32) uint32 { return moved[address] })
	return d
}
