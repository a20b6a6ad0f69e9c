package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/litmus"
)

// A sighting is a final state, with all its cells.
type sighting struct {
	state        litmus.State
	count, first int
}

// A histogram adds up the legs, in order.
type histogram struct {
	*Test
	result harness.Result
	shown  []sighting
	index  map[string]int
}

func (h *histogram) isHit(state litmus.State) bool {
	return h.Cond.Holds(state) != (h.Test.Test.Quantifier == litmus.Forall)
}

func (h *histogram) add(sightings []sighting, earlierRuns int) {
	for _, s := range sightings {
		switch {
		case h.Filter != nil && !h.Filter.Holds(s.state):
			h.result.Filtered += uint64(s.count)
			continue
		case h.isHit(s.state):
			h.result.Marked += uint64(s.count)
		default:
			h.result.Unmarked += uint64(s.count)
		}
		key := fmt.Sprint(s.state[:h.Shown])
		if _, ok := h.index[key]; !ok {
			h.index[key], h.shown = len(h.shown), append(h.shown, sighting{state: s.state[:h.Shown], first: earlierRuns + s.first})
		}
		h.shown[h.index[key]].count += s.count
	}
}

// checkSize applies the limits that the other targets have.
func checkSize(states []sighting) error {
	const mostCells = 1 << 20
	if n := len(states); n > harness.MaxStates || n > 0 && n*len(states[0].state) > mostCells {
		return errors.New(harness.TooManyStates.String())
	}
	return nil
}

// finish lists the outcomes, and returns the first run of each.
func (h *histogram) finish() (firstRuns []int) {
	slices.SortFunc(h.shown, func(a, b sighting) int { return slices.CompareFunc(a.state, b.state, litmus.CompareValues) })
	for _, s := range h.shown {
		h.result.Outcomes = append(h.result.Outcomes, harness.Outcome{State: s.state, Count: uint64(s.count), Hit: h.isHit(s.state)})
		firstRuns = append(firstRuns, s.first)
	}
	return firstRuns
}
