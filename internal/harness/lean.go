package harness

import (
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/search"
)

// A lean runtime has no legs, no leader and no clock. All threads follow a
// schedule of settings that came with the module, and count the runs.

// The most runs of a lean sweep, unless one batch has more: so many, or so many batches.
const leanRuns, leanBatches = 192, 4

// leanWorker returns the function that each thread runs, given its block.
func (r *runtime) leanWorker() asm.Label {
	return r.function("lean worker", func() {
		r.SetSelf(r.Arg(0))
		self, module := r.Self, r.Var(r.module())
		r.openOwnTable(module)
		left, setting := r.Var(self.At(blockTeam).At(teamRemaining)), r.Var(within(module, moduleSeeds))
		r.While(left.NonZero(), func() {
			r.If(self.At(blockWorker).Zero(), r.watch)
			runs := r.Var(gene(setting, search.BatchGene).Mul(k(leanBatches)))
			r.AtMost(runs, k(leanRuns))
			r.AtLeast(runs, gene(setting, search.BatchGene))
			r.AtMost(runs, left)
			r.Set(runs, r.fitRuns(runs, setting))
			r.sweep(runs, setting)
			r.Set(left, left.Sub(runs))
			r.SetIf(r.Var(r.tallySweep(setting)).NonZero(), left, k(0))

			r.Inc(setting, module.At(moduleSettingBytes))
			first := within(module, moduleSeeds)
			r.SetIf(setting.Eq(module.At(moduleSeedCount).Mul(module.At(moduleSettingBytes)).Add(first)), setting, first)
		})
	})
}

// tallySweep notes the setting with the most hits, and returns 1 if the team
// has all the hits asked for. Each of its threads comes to the same answer.
func (r *runtime) tallySweep(setting expr) expr {
	return r.Call(r.function("tally sweep", func() {
		self, setting, hits := r.Self, r.Arg(0), r.Var(k(0))
		r.eachFlag(func(flag expr) { r.Inc(hits, flag.At(flagHits)) })
		r.If(self.At(blockWorker).Zero(), func() {
			r.If(hits.Gt(self.At(blockMostHits)), func() {
				r.Set(self.At(blockMostHits), hits)
				r.Set(r.root().At(rootBest), setting)
			})
		})
		r.Inc(self.At(blockHits), hits)
		r.ReturnIf(r.root().At(rootUntil).Zero(), k(0))
		r.ReturnIf(self.At(blockHits).Lt(r.root().At(rootUntil)), k(0))
		r.Return(k(1))
	}), setting)
}

// schedule returns the settings that a lean runtime takes in turn. Most runs are
// packed into lines, which is cheap. The rest have lines and barriers to themselves.
func schedule(space *search.Space, threads int) (settings []search.Setting) {
	const rounds, apart = 4, 16
	rng := rand.New(rand.NewPCG(1, 2))
	for range rounds {
		for _, shape := range [...]struct{ batch, stride uint16 }{{8, 4}, {32, 1}, {2, apart}, {96, 1}} {
			setting := slices.Clone(space.Seeds[0])
			draw := func(gene int, values ...uint16) {
				if len(space.Choices[gene]) > 1 { // no flag has fixed it
					setting[gene] = values[rng.IntN(len(values))]
				}
			}
			draw(search.BatchGene, shape.batch)
			draw(search.StrideGene, shape.stride)
			for v := range space.Variables {
				draw(search.FirstResetGene+v, uint16(rng.IntN(threads)))
			}
			for thread := range threads {
				genes := space.ThreadGenes(thread)
				draw(genes+search.SkewGene, 0, 0, 8, 24)
				for v := 0; v < space.Variables && shape.stride > 1; v++ {
					draw(genes+search.FirstPreloadGene+v, uint16(search.Ignore), uint16(search.Touch))
				}
			}
			settings = append(settings, setting)
		}
	}
	return settings
}
