package shrink

import (
	"context"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// Provoke runs a test until it fails: in its own scene, and then with other
// seeds. It returns nil if the test does not, with the number of runs.
func Provoke(ctx context.Context, device script.Device, checker *script.Checker, test *racy.Test, s *script.Script) (f *finding.Finding, runs int, err error) {
	// The seed in a file fixes only so many runs of the simulator.
	const mostExact = 1000
	traits := device.Traits()
	e, cost := effortFor(traits), runOverhead+len(s.Steps)
	size := max(16*e.trial/cost, 16*leastRuns)
	if traits.Exact {
		size = min(size, mostExact)
	}
	for seed, width := s.Scene.Seed, 1; runs*cost < e.budget/4; width = min(2*width, e.brood) {
		trials := make([]script.Trial, width)
		for i := range trials {
			seeded := *s
			seeded.Scene.Seed = max(seed, 1)
			trials[i], seed = script.Trial{Script: &seeded, Runs: size}, seeded.Scene.Seed+1
		}
		if own := finding.RunsOf(s); runs == 0 && own > 0 {
			trials[0].Runs = min(own, max(e.budget/cost, 1))
		}
		recordings, broken := device.Record(ctx, trials)
		for i, r := range recordings {
			seeded := *test
			seeded.Scene = trials[i].Scene
			if f, err = finding.Examine(ctx, checker, &seeded, trials[i], r); f != nil || err != nil {
				return f, runs, err
			}
			runs += r.Runs
		}
		if broken != nil {
			return nil, runs, broken
		}
	}
	return nil, runs, nil
}
