package harness

import (
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/search"
)

// gene returns a gene of the setting at an address.
func gene(setting expr, i int) expr { return setting.U16(2 * i) }

// variablesOf returns the address of the variables of a run in the run list.
func variablesOf(run expr) expr { return run.S32(0).Add(run) }

// layoutOf returns the layout that a setting chooses.
func layoutOf(module, setting expr) expr {
	return module.Plus(moduleLayouts.Offset()).Index(gene(setting, search.PlaceGene)).Add(module)
}

// inRegion returns the address of a part of a team's region.
func (r *runtime) inRegion(team expr, part field) expr {
	return r.module().At(part).Sub(r.module().At(moduleTeam)).Add(team)
}

// fitRuns returns as many of some runs as a setting leaves room for.
func (r *runtime) fitRuns(runs, setting expr) expr {
	return r.Call(r.function("fit runs", func() {
		runs, setting := r.Arg(0), r.Arg(1)
		layout := r.Var(layoutOf(r.module(), setting))
		r.AtMost(runs, r.Var(layout.At(layoutRoom).Div(layout.At(layoutUnit)).Div(gene(setting, search.StrideGene)).Plus(1)))
		r.Return(runs)
	}), runs, setting)
}

// sweep does this thread's part of some runs.
func (r *runtime) sweep(runs, setting expr) {
	r.Call(r.function("sweep", func() {
		runs, setting := r.Arg(0), r.Arg(1)
		self, module := r.Self, r.Var(r.module())
		r.Set(self.At(blockLayout), layoutOf(module, setting))
		r.Set(self.At(blockLast), runs.Shl(2).Add(self).Plus(runList))
		r.listRuns(runs, setting)
		r.reset(setting)
		r.meetTeam()
		r.runBatches(setting)
		r.meetTeam()

		share := func(role expr) expr {
			return runs.Mul(role).Div(module.At(moduleThreads)).Shl(2).Add(self).Plus(runList)
		}
		r.Set(self.At(blockEnd), share(self.At(blockRole).Plus(1)))
		r.Set(self.At(blockRare), self.At(blockCollected).Shr(4))
		first := r.Var(share(self.At(blockRole)))
		r.Inc(self.At(blockCollected), self.At(blockEnd).Sub(first).Shr(2))
		r.CallAddress(within(module, moduleCollect), first)
		r.meetTeam()
	}), runs, setting)
}

// listRuns gives each run its own variables. All threads make the same list.
func (r *runtime) listRuns(runs, setting expr) {
	r.Call(r.function("list runs", func() {
		self, runs, setting := r.Self, r.Arg(0), r.Arg(1)
		arena := r.Var(r.inRegion(self.At(blockTeam), moduleArena))
		step := r.Var(gene(setting, search.StrideGene).Mul(self.At(blockLayout).At(layoutUnit)))
		run, last := r.Var(self.Plus(runList)), r.Var(self.At(blockLast))
		r.If(gene(setting, search.OrderGene).Eq(k(search.Direct)), func() {
			distance := r.Var(arena.Sub(run))
			r.Inc(step, k(-4))
			r.DoWhile(run.Lt(last), func() {
				r.Set(run.U32(0), distance)
				r.Inc(distance, step)
				r.Inc(run, k(4))
			})
			r.Leave()
		})

		// 5i+1 visits every number below a power of two, once each.
		mask, i := setting, r.Var(k(0))
		r.Set(mask, k(0))
		r.While(mask.Plus(1).Lt(runs), func() { r.Set(mask, mask.Shl(1).Plus(1)) })
		r.DoWhile(run.Lt(last), func() {
			r.DoWhile(i.Ge(runs), func() { r.Set(i, i.Shl(2).Add(i).Plus(1).And(mask)) })
			r.Set(run.U32(0), i.Mul(step).Add(arena).Sub(run))
			r.Inc(run, k(4))
		})
	}), runs, setting)
}

// reset gives initial values to the variables that this thread is to reset.
func (r *runtime) reset(setting expr) {
	r.Call(r.function("reset", func() {
		self, setting, last := r.Self, r.Arg(0), r.Var(r.Self.At(blockLast))
		part := func(f field) expr { return self.At(blockLayout).At(f).Add(r.module()) }
		r.Range(part(layoutResets), part(layoutResetsEnd), k(resetFields.Offset()), func(row expr) {
			skip := r.Label()
			r.Scope(func() {
				thread := r.Var(row.At(resetGene))
				r.SetIf(thread.NonZero(), thread, gene(setting.Add(thread.Shl(1)), 0))
				r.GotoIf(thread.Ne(self.At(blockRole)), skip)
			})
			value, offset := r.Var(row.At(resetValue)), r.Var(row.At(resetStart))
			each := func(kind, size int, valueFor func(variables expr) expr) {
				r.If(row.At(resetKind).Eq(k(kind)), func() {
					r.DoWhile(offset.Lt(row.At(resetEnd)), func() {
						r.Range(self.Plus(runList), last, k(4), func(run expr) {
							variables := r.Var(variablesOf(run))
							r.Set(variables.Add(offset).Load(0, size, false), valueFor(variables))
						})
						r.Inc(offset, k(size))
					})
				})
			}
			each(resetPiece, 4, func(expr) expr { return value })
			each(resetAddress, r.Machine.WordSize, value.Add)
			each(resetAddress32, 4, value.Add)
			each(resetCodeAddress, r.Machine.WordSize, func(expr) expr { return r.module().Add(value) })
			r.Mark(skip)
		})
	}), setting)
}

// runBatches runs the test. Nothing here decides whether a result is right:
// it only sets the scene, so its barrier needs no fence.
func (r *runtime) runBatches(setting expr) {
	r.Call(r.function("run batches", func() {
		self, setting, role := r.Self, r.Arg(0), r.Self.At(blockRole)
		variables := r.module().At(moduleVariables)
		mine := r.Var(variables.Plus(search.FirstPreloadGene).Mul(role).Add(variables).Plus(search.FirstResetGene).Shl(1).Add(setting))
		kernel := r.Var(self.At(blockLayout).At(layoutKernels).Add(r.module()).Index(role).Add(r.module()))

		run := r.Var(self.Plus(runList))
		r.DoWhile(run.Lt(self.At(blockLast)), func() {
			r.Set(self.At(blockEnd), gene(setting, search.BatchGene).Shl(2).Add(run))
			r.AtMost(self.At(blockEnd), self.At(blockLast))
			r.preload(run, mine)
			r.lineUp(gene(setting, search.BarrierGene))
			r.delay(gene(mine, search.SkewGene))
			r.drag(gene(mine, search.DragGene))
			r.CallAddress(kernel, run)
			r.Set(run, self.At(blockEnd))
		})
	}), setting)
}

// preload moves the lines of a batch into or out of this thread's cache.
func (r *runtime) preload(first, threadGenes expr) {
	r.Call(r.function("preload", func() {
		self, first, genes := r.Self, r.Arg(0), r.Arg(1)
		r.Count(r.module().At(moduleVariables), func(v expr) {
			action := r.Var(gene(genes.Add(v.Shl(1)), search.FirstPreloadGene))
			r.If(action.NonZero(), func() {
				r.If(action.Eq(k(search.Random)), func() { r.random(action, k(search.Touch+1)) })
				offset := r.Var(self.At(blockLayout).Plus(layoutOffsets.Offset()).Index(v))
				each := func(which search.Preload, emit func(address expr)) {
					r.If(action.Eq(k(which)), func() {
						previous := r.Var(k(0))
						r.Range(first, self.At(blockEnd), k(4), func(run expr) {
							address := r.Var(variablesOf(run).Add(offset).And(k(-64)))
							r.If(address.Ne(previous), func() {
								emit(address)
								r.Set(previous, address)
							})
						})
					})
				}
				each(search.Touch, r.Touch)
				each(search.Write, r.PrefetchForWrite)
				each(search.Flush, r.Flush)
			})
		})
	}), first, threadGenes)
}

// lineUp is the barrier before a batch.
func (r *runtime) lineUp(kind expr) {
	r.If(kind.Ne(k(search.NoBarrier)), func() {
		r.arrive(r.barrierAt(blockTeamBarrier, lineSize))
		r.If(kind.Eq(k(search.UserFence)), func() { r.Fence(port.Full) })
		r.If(kind.Eq(k(search.Pthread)), func() { r.Call(r.hooks.Yield) })
		r.await(r.barrierAt(blockTeamBarrier, lineSize))
		r.If(kind.Eq(k(search.Timebase)), func() {
			then, now := r.Var(k(0)), r.Var(k(0))
			r.Ticks(then)
			r.DoWhile(now.Eq(then), func() { r.Ticks(now) })
		})
	})
}

// delay waits for turns of a loop, and up to a quarter more by chance. Where
// threads share cores, it lets some of the others go first instead.
func (r *runtime) delay(turns expr) {
	r.If(turns.NonZero(), func() {
		left := r.Var(k(0))
		r.IfElse(r.root().At(rootCrowded).Zero(), func() {
			r.random(left, turns.Shr(2))
			r.Inc(left, turns)
			r.DoWhile(left.NonZero(), func() { r.Inc(left, k(-1)) })
		}, func() {
			r.random(left, k(3))
			r.Count(left, func(expr) { r.Call(r.hooks.Yield) })
		})
	})
}

// drag stalls this thread's stores while its loads go on. It stores to a line
// and flushes it, over and over, so each store waits for memory in turn, and
// the test's stores queue up behind them.
func (r *runtime) drag(stores expr) {
	r.Scope(func() {
		slow := r.Var(r.Self.Plus(blockSlow.Offset()))
		r.Count(stores, func(i expr) {
			r.Set(slow.At(0), i)
			r.Flush(slow)
		})
	})
}
