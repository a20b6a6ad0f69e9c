package hunt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

// Spent is what a search has done.
type Spent struct {
	Tests uint64 `json:"tests"`
	Runs  uint64 `json:"runs"`
	// Operations counts the accesses to memory in the runs that were checked.
	Operations uint64 `json:"operations"`
	// Cycles is 0 unless the device counts them.
	Cycles  uint64  `json:"cycles"`
	Seconds float64 `json:"seconds"`
	// Covered is how many counters are above 0.
	Covered int `json:"covered"`
}

// Progress is all that a search has to go on, beside what its generator has learnt.
type Progress struct {
	Spent
	// Proposed counts tests, with any that a stop left unchecked.
	Proposed uint64 `json:"proposed"`
	// Baseline keeps tests to the base architecture.
	Baseline bool `json:"baseline"`
	// Stores counts those that each thread's core has been given.
	Stores []uint64 `json:"stores"`
	// Stale is what the last test has left for the next.
	Stale []script.Stamp `json:"stale,omitempty"`
	// Counts holds the device's counters, or else those of races.
	Counts []uint64 `json:"counts"`
	// Timeline holds what had been spent each time that coverage grew.
	Timeline []Spent `json:"timeline"`
}

// add counts an outcome, as far as so many of its runs.
func (p *Progress) add(o gen.Outcome, runs int) {
	accesses := 0
	for _, op := range o.Trace.Ops {
		if op.Kind <= trace.Atomic {
			accesses++
		}
	}
	cycles := o.Cycles
	if runs < len(o.Ends) {
		cycles = o.Ends[runs-1]
	}
	p.Tests, p.Runs, p.Operations, p.Cycles = p.Tests+1, p.Runs+uint64(runs), p.Operations+uint64(runs*accesses), p.Cycles+cycles

	before := p.Covered
	p.Counts = room.Extend(p.Counts, len(o.Counts))
	for i, count := range o.Counts {
		if p.Counts[i] == 0 && count > 0 {
			p.Covered++
		}
		p.Counts[i] += count
	}
	if p.Covered > before {
		p.Timeline = append(p.Timeline, p.Spent)
	}
}

// hasLevelled reports whether coverage last grew in the first third of the
// operations so far, and some seconds' worth of them ago.
func (s *Search) hasLevelled() bool {
	const seconds, fewest, fastPace = 10, 1_000_000, 5_000_000
	pace, grown := fastPace, uint64(0)
	if s.setting.Slow {
		pace = s.setting.Pace
	}
	if len(s.Timeline) > 0 {
		grown = s.Timeline[len(s.Timeline)-1].Operations
	}
	return s.Operations-grown > max(2*grown, seconds*uint64(pace), fewest)
}

// Coverage returns the count of each of the device's counters, or nil if it has none.
func (s *Search) Coverage() map[string]uint64 { return s.named(s.names) }

// named returns the counts by their names, or nil if they have none.
func (p *Progress) named(names []string) map[string]uint64 {
	if len(names) == 0 {
		return nil
	}
	coverage := make(map[string]uint64, len(names))
	for i, name := range names {
		if coverage[name] = 0; i < len(p.Counts) {
			coverage[name] = p.Counts[i]
		}
	}
	return coverage
}

// ListsAllCounters reports whether a target names even the counters that no
// test has raised. Others may name each only when they first meet it.
func ListsAllCounters(target string) bool { return strings.HasPrefix(target, "sim:") }

// Reach says how many of a target's counters are covered, and claims no more of their number than is known.
func Reach(target string, covered, counters int) string {
	switch {
	case ListsAllCounters(target):
		return fmt.Sprint(covered, " of ", counters)
	case covered < counters:
		return fmt.Sprint(covered, " of at least ", counters)
	}
	return fmt.Sprint(covered)
}

// renumber puts the counts of recordings in the order of the search's names. A
// device names its counters as it meets them, so its order changes when a hunt is resumed.
func (s *Search) renumber(recordings []*script.Recording) {
	names := s.device.Counters()
	for _, name := range names[len(s.places):] {
		place := slices.Index(s.names, name)
		if place < 0 {
			place, s.names = len(s.names), append(s.names, name)
		}
		s.places = append(s.places, place)
	}
	for _, r := range recordings {
		counts := make([]uint64, len(s.names))
		for i, count := range r.Coverage {
			counts[s.places[i]] = count
		}
		r.Coverage = counts
	}
}
