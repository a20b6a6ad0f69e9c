package shrink

import (
	"cmp"
	"context"
	"errors"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// Folder shrinks the best test of a folder, on the device that it failed on,
// and saves the result there. If the work is cut short it saves the best so
// far, and the folder stays unfinished.
func Folder(ctx context.Context, device script.Device, folder *finding.Folder) error {
	f, err := folder.Load(ctx, folder.Best())
	if err != nil && folder.Shrunk != nil { // a crash came between its files
		f, err = folder.Load(ctx, folder.Found)
	}
	if err != nil {
		return err
	}
	checker, err := folder.Checker()
	if err != nil {
		return err
	}
	shrunk, err := Shrink(ctx, device, checker, f)
	if errors.Is(err, ErrNoFailure) {
		return folder.SaveElusive()
	} else if shrunk == f && err != nil {
		return err
	}
	if shrunk != f {
		err = cmp.Or(err, shrunk.Listen(context.WithoutCancel(ctx), device))
	}
	return cmp.Or(folder.SaveShrunk(shrunk, err == nil), err)
}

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
	for seed, width := s.Scene.Seed, 1; runs*cost < e.budget/2; width = min(2*width, e.brood) {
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
			if f, err = finding.Examine(ctx, checker, &seeded, trials[i].Script, r); f != nil || err != nil {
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
