package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// record runs a recording module and writes its report. The root is Self.
func (r *runtime) record(module expr) {
	r.Call(r.function("record", func() {
		root, module := r.Self, r.Arg(0)
		r.If(root.At(rootArena).Zero(), func() { r.Set(root.At(rootArena), r.Call(r.hooks.Arena)) })
		r.begin(module)
		r.Set(root.At(rootMicroseconds), r.Call(r.hooks.Clock))
		threads := r.Var(module.At(recordingThreads))
		r.Set(root.At(rootWorkers), threads)
		r.setPatience(threads)
		r.Count(threads, func(role expr) { r.Set(role.Mul(k(flagSpacing)).Add(root).Load(workerFlags, 0, false), k(0)) })

		others := func(body func(role, area expr)) {
			r.Range(k(1), threads, k(1), func(role expr) { body(role, r.Var(r.recordingBlock(root, role).Plus(hostArea))) })
		}
		others(func(role, area expr) {
			r.If(r.Var(r.Call(r.hooks.Spawn, port.AddressOf(r.recorder()), root.Add(role), area)).NonZero(), func() {
				r.Set(root.At(rootStatus), k(NoThread))
				r.writeHeader(k(0))
				r.Leave()
			})
		})
		r.Call(r.recorder(), root)
		others(func(_, area expr) { r.Call(r.hooks.Join, area) })
		if !r.config.Lean {
			r.Call(r.hooks.Watch, k(0))
		}

		// Each call of Write is dear, so the header goes just before the logs.
		report := r.Var(root.Add(module.At(recordingLogs)).Plus(-headerBytes))
		r.Set(root.At(rootReportSize), module.Plus(recordingLogs.Offset()).Index(threads).Add(root).Sub(report))
		r.copyBytes(report, root.Plus(rootReportSize.Offset()), k(headerBytes))
		r.Call(r.hooks.Write, k(1), report, root.At(rootReportSize))
	}), module)
}

func (r *runtime) recordingBlock(root, role expr) expr {
	return role.Mul(k(recordingBlock)).Add(root).Plus(r.sizes.firstTeam)
}

// flagSpacing lies between the flags of a recording's barrier. With eight to a
// line, there are fewer to fetch and the last thread to arrive need fetch none.
const flagSpacing = 8

// recorder returns the function that each thread runs, given the root plus its
// role. It prepares its own block, which spares the first thread many misses.
func (r *runtime) recorder() asm.Label {
	return r.function("recorder", func() {
		role := r.Arg(0)
		root := r.Var(role.And(k(-MaxCores)))
		r.Set(role, role.Sub(root))
		r.SetSelf(r.recordingBlock(root, role))
		self, module := r.Self, r.Var(root.At(rootModule))
		r.Set(self.At(theRoot), root)
		r.Set(self.At(blockRole), role)
		r.Set(self.At(blockRuns), k(0))
		r.Set(self.At(blockLog), module.Plus(recordingLogs.Offset()).Index(role).Add(root))
		r.joinBarrier(self, blockTeamBarrier, root.Plus(workerFlags), flagSpacing, root.At(rootWorkers), role, k(0))
		if !r.config.Lean {
			r.takePlace(root)
		}
		r.Set(self.At(blockTeamBarrier+barrierPatience), root.At(rootPatience))

		trial, end := r.Var(within(module, recordingTrials)), r.Var(within(module, recordingEnd))
		r.Loop(func(asm.Label) {
			r.recordTrial(trial)
			r.Inc(trial, trial.At(trialEnd))
			r.LeaveIf(trial.Eq(end))
			r.meetRecorders() // the next may use the same cells
		})
	})
}

// takePlace moves this thread to its core. Until all have, they must yield.
func (r *runtime) takePlace(root expr) {
	self := r.Self
	r.Set(self.At(blockWorker), self.At(blockRole))
	r.Set(self.At(blockCPU), k(0))
	r.If(self.At(blockRole).Zero(), func() {
		r.Inc(root.At(rootSeed), k(seedStep))
		r.Set(self.At(blockRandom), root.At(rootSeed))
		r.orderCores()
		r.If(root.At(rootAffinity).Eq(k(Shuffled)), func() { r.shuffleCores(root) })
	})
	r.meetRecorders()
	r.takeCore()
	r.meetRecorders()
}

func (r *runtime) recordersBarrier() barrier { return r.barrierAt(blockTeamBarrier, flagSpacing) }

func (r *runtime) meetRecorders() {
	r.enter(r.recordersBarrier())
	r.awaitRecorders()
}

func (r *runtime) awaitRecorders() {
	r.Call(r.function("await the recorders", func() { r.leave(r.recordersBarrier()) }))
}
