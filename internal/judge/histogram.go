package judge

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

// A histogram counts the final states of recorded runs. Nearly every run of a
// long test has a state of its own, so it lists only the first few of each sort.
type histogram struct {
	*litmus.Program
	view   *script.View
	lines  map[string]*line
	room   map[sort]int // how many more states it lists
	result harness.Result
	hits   int

	state litmus.State
	key   []byte
}

type sort struct{ isHit, isForbidden bool }

type line struct {
	harness.Outcome
	isTainted bool
}

func newHistogram(p *litmus.Program, view *script.View) *histogram {
	const cells, fewest = 4096, 4
	most := max(cells/max(p.Shown, 1), fewest)
	room := map[sort]int{{false, false}: most, {true, false}: most, {false, true}: most, {true, true}: most}
	return &histogram{Program: p, view: view, lines: map[string]*line{}, room: room}
}

func (h *histogram) add(values []uint32, isForbidden bool) {
	h.state, h.key = h.view.AppendState(h.state[:0], values), h.key[:0]
	if h.Filter != nil && !h.Filter.Holds(h.state) {
		h.result.Filtered++
		return
	}
	s := sort{h.Cond.Holds(h.state) != (h.Test.Quantifier == litmus.Forall), isForbidden}
	if s.isHit {
		h.hits++
	}
	for i := range h.Shown {
		h.key = binary.AppendVarint(h.key, h.state[i].Int)
	}
	l := h.lines[string(h.key)]
	if l == nil && h.room[s] > 0 {
		l = &line{Outcome: harness.Outcome{State: slices.Clone(h.state[:h.Shown]), Hit: s.isHit}}
		h.lines[string(h.key)] = l
		h.room[s]--
	}
	if l != nil {
		l.Count, l.isTainted = l.Count+1, l.isTainted || isForbidden
	}
}

// finish returns the result, and for each outcome whether a forbidden run ended in it.
func (h *histogram) finish() (result *harness.Result, tainted []bool) {
	h.result.Teams = 1
	for _, l := range slices.SortedFunc(maps.Values(h.lines), func(a, b *line) int { return compareStates(a.State, b.State) }) {
		if h.result.Outcomes, tainted = append(h.result.Outcomes, l.Outcome), append(tainted, l.isTainted); l.Hit {
			h.result.Marked += l.Count
		} else {
			h.result.Unmarked += l.Count
		}
	}
	return &h.result, tainted
}
