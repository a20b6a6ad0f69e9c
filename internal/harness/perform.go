package harness

import (
	"github.com/concord-verify/concord/internal/port"
)

// perform runs a module and leaves the report in the root, which is Self.
func (r *runtime) perform(module expr) {
	r.Call(r.function("perform", func() {
		root, module := r.Self, r.Arg(0)
		r.begin(module)
		r.formTeams(module)
		r.LeaveIf(root.At(rootStatus).NonZero())

		r.Set(root.At(rootBest), within(module, moduleSeeds))
		r.otherWorkers(func(block expr) {
			failed := r.Var(r.Call(r.hooks.Spawn, port.AddressOf(r.worker()), block, block.Plus(hostArea)))
			r.If(failed.NonZero(), func() {
				r.Set(root.At(rootStatus), k(NoThread))
				r.Leave()
			})
		})
		r.Call(r.worker(), root.Plus(r.sizes.firstTeam))
		r.otherWorkers(func(block expr) { r.Call(r.hooks.Join, block.Plus(hostArea)) })
		r.Call(r.hooks.Watch, k(0))

		if !r.config.Lean {
			team := r.Var(root.Plus(r.sizes.firstTeam).At(blockTeam))
			r.Set(root.At(rootBest), r.setting(team, team.At(teamBest)))
		}
		r.mergeTables()
	}), module)
}

// begin makes a module the current one, with an empty report.
func (r *runtime) begin(module expr) {
	root := r.Self
	r.Set(root.At(rootModule), module)
	r.Set(root.At(rootStop), k(0))
	r.clearBytes(root.Plus(rootReportSize.Offset()), k(headerBytes))
}

// setPatience notes how many cores the workers use, and how they wait. A thread
// with a core of its own waits for longer than a time slice: if it yielded to a
// busy neighbour, the team would seldom be running.
func (r *runtime) setPatience(threads expr) {
	root := r.Self
	r.Set(root.At(rootCoresUsed), root.At(rootCores))
	r.AtMost(root.At(rootCoresUsed), root.At(rootWorkers))
	patience := 1 << 23
	if r.hooks.Refetch != 0 {
		patience = RefetchTurns
	}
	r.Set(root.At(rootPatience), k(patience))
	r.If(root.At(rootCores).Lt(threads), func() {
		r.Set(root.At(rootCrowded), k(1))
		r.Set(root.At(rootPatience), k(0))
	})
}

// watch gives the workers more time to finish a run.
func (r *runtime) watch() {
	r.Call(r.hooks.Watch, r.root().At(rootHang).Mul(r.root().At(rootCoresUsed)))
}

// seedStep lies between the seeds of threads.
const seedStep = 0x3c6ef372

// block returns the block of a worker.
func (r *runtime) block(worker expr) expr {
	return r.Call(r.function("block", func() {
		worker, module := r.Arg(0), r.Var(r.module())
		threads := r.Var(module.At(moduleThreads))
		region := r.Var(worker.Div(threads).Mul(module.At(moduleRegionSize)).Add(r.root()).Plus(r.sizes.firstTeam))
		r.Return(worker.Mod(threads).Mul(module.At(moduleBlockSize)).Add(region))
	}), worker)
}

// otherWorkers runs body with the block of each worker but the first.
func (r *runtime) otherWorkers(body func(block expr)) {
	r.Range(k(1), r.root().At(rootWorkers), k(1), func(worker expr) { body(r.Var(r.block(worker))) })
}

// teams runs body with the record of each team.
func (r *runtime) teams(body func(team expr)) {
	r.Count(r.root().At(rootTeams), func(i expr) {
		body(r.Var(i.Mul(r.module().At(moduleRegionSize)).Add(r.root()).Plus(r.sizes.firstTeam).Add(r.module().At(moduleTeam))))
	})
}

// formTeams decides how many copies of the test run at once, and shares the
// runs out among them.
func (r *runtime) formTeams(module expr) {
	r.Call(r.function("form teams", func() {
		root, module := r.Self, r.Arg(0)
		threads, cores, copies := r.Var(module.At(moduleThreads)), r.Var(root.At(rootCores)), r.Var(k(1))
		r.If(root.At(rootAvail).NonZero(), func() {
			avail := r.Var(root.At(rootAvail).Plus(-1))
			r.SetIf(avail.Zero(), avail, cores)
			r.If(root.At(rootLimit).NonZero(), func() { r.SetIf(avail.Lt(threads), root.At(rootStatus), k(TooManyThreads)) })
			r.AtLeast(copies, avail.Div(threads))
		})
		r.SetIf(root.At(rootInstances).NonZero(), copies, root.At(rootInstances))

		teams := r.Var(cores.Div(threads))
		r.AtMost(teams, copies)
		r.AtMost(teams, root.At(rootHeapSize).Plus(-r.sizes.firstTeam).Div(module.At(moduleRegionSize)))
		r.AtLeast(teams, k(1))
		r.Set(root.At(rootTeams), teams)
		r.Set(root.At(rootWorkers), teams.Mul(threads))
		r.setPatience(threads)

		runs := cores
		r.Set(runs, root.At(rootSize).Mul(root.At(rootRepeats)).Mul(copies))
		r.SetIf(root.At(rootBudget).NonZero(), runs, k(-1))
		r.teams(func(team expr) {
			if !r.config.Lean {
				r.clearBytes(team, module.At(moduleSettings).Sub(module.At(moduleTeam)))
			}
			r.Set(team.At(teamRemaining), runs.Div(teams))
			r.Set(runs, runs.Sub(team.At(teamRemaining)))
			r.Inc(teams, k(-1))
		})
		r.Count(root.At(rootWorkers), r.prepareBlock)
	}), module)
}

func (r *runtime) prepareBlock(worker expr) {
	r.Call(r.function("prepare block", func() {
		root, worker := r.Self, r.Arg(0)
		block, module := r.Var(r.block(worker)), r.Var(r.module())
		role := r.Var(worker.Mod(module.At(moduleThreads)))
		team := r.Var(block.Sub(role.Mul(module.At(moduleBlockSize))).Add(module.At(moduleTeam)))
		r.clearBytes(block, k(blockTeamBarrier.Offset()))
		r.Set(block.At(theRoot), root)
		r.Set(block.At(blockTeam), team)
		r.Set(block.At(blockRole), role)
		r.Set(block.At(blockWorker), worker)
		r.Inc(root.At(rootSeed), k(seedStep))
		r.Set(block.At(blockRandom), root.At(rootSeed))

		join := func(barrier field, flags, members, member, patience expr) {
			r.joinBarrier(block, barrier, flags, lineSize, members, member, patience)
			r.Set(block.At(barrier+barrierMine).At(flagEpoch), k(0))
		}
		join(blockTeamBarrier, team.Plus(teamFlags), module.At(moduleThreads), role, root.At(rootPatience))
		if !r.config.Lean {
			join(blockAllBarrier, root.Plus(workerFlags), root.At(rootWorkers), worker, k(0))
		}
	}), worker)
}
