package gem5

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/target/platform"
)

const (
	// A module hangs if it shows no progress for basePatience cycles, and stepPatience more for each instruction.
	basePatience, stepPatience = 200_000, 200
	// Tests differ in length, so it takes several to each core to keep all busy.
	forksPerCore, mostForks = 4, 64
)

// Run implements [platform.Platform].
func (g *Gem5) Run(ctx context.Context, batch platform.Batch) (answers []platform.Answer, _ error) {
	if g.ahead[string(batch.Modules[0].Bytes)] == nil {
		if err := g.runAhead(ctx, batch.Modules); err != nil {
			return nil, err
		}
	}
	for _, module := range batch.Modules {
		r := g.ahead[string(module.Bytes)]
		if r == nil {
			break
		}
		delete(g.ahead, string(module.Bytes))
		answer, err := g.answer(r)
		if err != nil {
			return answers, err
		}
		answers = append(answers, answer)
	}
	return answers, nil
}

// runAhead runs the first module, and enough of the others to keep this machine's cores busy.
func (g *Gem5) runAhead(ctx context.Context, all []harness.Parcel) error {
	isTooLarge := func(module harness.Parcel) bool { return len(module.Bytes) > image.Gem5ModuleSize }
	if isTooLarge(all[0]) {
		return fmt.Errorf("the test needs more than the limit of %d MiB of code", image.Gem5ModuleSize>>20)
	}
	if g.process == nil {
		if err := g.start(ctx); err != nil {
			g.Close()
			return cmp.Or(ctx.Err(), err)
		}
	}
	modules := slices.DeleteFunc(slices.Clone(all), func(module harness.Parcel) bool {
		return isTooLarge(module) || g.ahead[string(module.Bytes)] != nil
	})
	modules = modules[:min(len(modules), forksPerCore*runtime.GOMAXPROCS(0), mostForks)]
	results, err := g.run(ctx, modules, !g.isWarm)
	for i, r := range results {
		g.ahead[string(modules[i].Bytes)] = r
	}
	if !g.isWarm {
		g.warmUp = append(g.warmUp, modules...)
	}
	return err
}

func (g *Gem5) run(ctx context.Context, modules []harness.Parcel, keep bool) ([]*result, error) {
	asked, got := request{Keep: keep}, reply{}
	for _, module := range modules {
		asked.Jobs = append(asked.Jobs, job{module.Bytes, basePatience + stepPatience*module.Steps})
	}
	if err := exchange(ctx, g.process, asked, &got); err != nil {
		g.Close()
		return nil, err
	}
	return got.Results, nil
}

func (g *Gem5) answer(r *result) (answer platform.Answer, err error) {
	answer.Cycles, answer.Coverage = r.Cycles, g.index(r.Coverage)
	answer.Report, err = harness.ReadReport(bytes.NewReader(r.Output))
	switch {
	case err == nil && (answer.Report.IsLast() || !r.Died && !r.Hung):
	case r.Died:
		answer.Report, err = r.explain()
	case r.Hung:
		err = &platform.Failure{Kind: platform.Hang, Cause: "no run ends", Cycles: r.Cycles}
	default:
		err = errors.Join(errors.New("gem5 gave no whole report"), err)
	}
	return answer, err
}

// index returns counts in the order of the counters, to which it adds any new ones.
func (g *Gem5) index(counts map[string]uint64) []uint64 {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if !slices.Contains(g.counters, name) {
			g.counters = append(g.counters, name)
		}
	}
	list := make([]uint64, len(g.counters))
	for i, name := range g.counters {
		list[i] = counts[name]
	}
	return list
}
