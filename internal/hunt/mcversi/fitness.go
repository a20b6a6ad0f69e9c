package mcversi

import (
	"math"
	"slices"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/trace"
)

// nondeterminism returns the test's NDT, which is the mean number of sources
// that its events had, and the addresses of the events that had more.
func nondeterminism(outcome gen.Outcome) (ndt float64, fit []uint32) {
	sources := outcome.Sources()
	edges, events := 0, 0
	for i, count := range sources {
		if outcome.Trace.Ops[i].Kind == trace.Atomic { // two events, with one source
			edges, events = edges+count, events+1
		}
		edges, events = edges+count, events+min(count, 1)
	}
	ndt = float64(edges) / float64(max(events, 1))
	for i, count := range sources {
		if float64(count) > math.Round(ndt) {
			fit = append(fit, outcome.Address(i))
		}
	}
	slices.Sort(fit)
	return ndt, slices.Compact(fit)
}

// The cut-off doubles when fitness has been low for so many tests in a row.
// These did best of four settings, which differed by less than chance.
const firstCutoff, lowFitness, patience = 2, 0.05, 5

// Coverage is the adaptive fitness: a transition counts only while it is rare.
type Coverage struct {
	Counts    []uint64
	Doublings int // of the cut-off
	Low       int // tests in a row
}

// fitness returns the share of the rare transitions that a test has used, and counts its uses.
func (c *Coverage) fitness(uses []uint64) float64 {
	c.Counts = room.Extend(c.Counts, len(uses))
	rare, used := 0, 0
	for i, n := range uses {
		if c.Counts[i]>>c.Doublings < firstCutoff {
			rare, used = rare+1, used+int(min(n, 1))
		}
		c.Counts[i] += n
	}
	fitness := float64(used) / float64(max(rare, 1))
	if c.Low++; fitness >= lowFitness {
		c.Low = 0
	} else if c.Low == patience {
		c.Doublings, c.Low = c.Doublings+1, 0
	}
	return fitness
}
