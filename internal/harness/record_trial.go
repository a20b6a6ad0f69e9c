package harness

import (
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
)

// recordTrial does this thread's part of a trial. Runs take turns on three
// copies of the cells, so that one barrier a run is enough. While a thread waits
// there, it reads and resets its share of the copy that the run before used.
// If there is room for only one copy, that takes a barrier of its own.
func (r *runtime) recordTrial(trial expr) {
	r.Call(r.function("record trial", func() {
		self, trial := r.Self, r.Arg(0)
		part := r.Var(self.At(blockRole).Mul(k(partFields.Offset())).Add(trial).Plus(trialParts.Offset()))
		r.Set(self.At(blockShare), part)
		r.Set(self.At(blockRandom), self.At(blockRole).Mul(k(seedStep)).Add(trial.At(trialSeed)))
		r.Set(self.At(blockCopy), r.root().At(rootArena))
		next := r.Var(self.At(blockCopy).Add(trial.At(trialShift)))
		previous, run := r.Var(next.Add(trial.At(trialShift))), r.Var(k(0))
		isDrawn := trial.At(trialWarmup).Eq(k(script.Drawn))
		r.clearCells(trial, self.At(blockCopy))
		r.enter(r.recordersBarrier())
		r.If(next.Ne(previous), func() { r.clearCells(trial, next) })

		r.DoWhile(run.Lt(trial.At(trialRuns)), func() {
			r.heartbeat()
			r.recordRun(trial, part)
			r.enter(r.recordersBarrier())
			r.IfElse(next.Eq(previous), func() {
				r.awaitRecorders()
				r.collectFinals(trial, previous)
				r.enter(r.recordersBarrier())
			}, func() {
				r.IfElse(run.Zero(), func() { r.clearCells(trial, previous) }, func() { r.collectFinals(trial, previous) })
			})
			r.If(isDrawn, func() {
				r.touchSome(trial, part, next)
				r.passShareOn(trial)
			})
			r.Inc(self.At(blockLog), part.At(partRow))
			r.Inc(run, k(1))
			used := r.Var(self.At(blockCopy))
			r.Set(self.At(blockCopy), next)
			r.Set(next, previous)
			r.Set(previous, used)
		})
		r.awaitRecorders()
		r.If(next.Ne(previous), func() {
			r.collectFinals(trial, previous)
			r.Inc(self.At(blockLog), trial.At(trialFinals))
		})
	}), trial)
}

// The runs between two heartbeats.
const usualHeartbeat, leanHeartbeat = 64, 4

// heartbeat tells the host, now and then, that runs still finish.
func (r *runtime) heartbeat() {
	period := usualHeartbeat
	if r.config.Lean {
		period = leanHeartbeat
	}
	r.If(r.Self.At(blockRole).Zero(), func() {
		r.If(r.Self.At(blockRuns).And(k(period-1)).Zero(), r.watch)
		r.Inc(r.Self.At(blockRuns), k(1))
	})
}

// recordRun leaves the barrier, and runs this thread of the test after a random delay.
func (r *runtime) recordRun(trial, part expr) {
	self := r.Self
	stamp := func(i int) {
		now := r.Var(r.Call(r.hooks.Clock))
		r.Set(self.At(blockLog).Add(trial.At(trialFinals)).U32(4*i), now)
	}
	r.Scope(func() {
		turns := r.Var(k(0))
		r.random(turns, trial.At(trialSkew))
		r.awaitRecorders()
		r.delay(turns)
	})
	if !r.config.Lean {
		r.chance(2, func() { r.drag(k(1)) }, func() {})
	}
	r.If(part.At(partStamps).NonZero(), func() { stamp(0) })
	r.CallAddress(part.At(partKernel).Add(trial), self)
	r.If(part.At(partStamps).Gt(k(1)), func() {
		r.Fence(port.Full) // its stores are part of the test
		stamp(1)
	})
}

// eachCell runs body with the address of each cell from one list of a part up to another.
func (r *runtime) eachCell(trial, part, cells expr, from, to field, body func(cell expr)) {
	r.Scope(func() {
		r.Range(part.At(from).Add(trial), r.Var(part.At(to).Add(trial)), k(4), func(entry expr) { body(r.Var(entry.U32(0).Add(cells))) })
	})
}

// clearCells zeroes this thread's share of a copy. Most cells are zero already,
// and loads can miss side by side where stores cannot.
func (r *runtime) clearCells(trial, cells expr) {
	r.Call(r.function("clear cells", func() {
		trial, cells := r.Arg(0), r.Arg(1)
		r.eachCell(trial, r.Self.At(blockShare), cells, partWritten, partLines, func(cell expr) {
			r.SetIf(cell.U32(0).NonZero(), cell.U32(0), k(0))
		})
	}), trial, cells)
}

// collectFinals logs and resets this thread's share of a copy.
func (r *runtime) collectFinals(trial, cells expr) {
	r.Call(r.function("collect finals", func() {
		trial, cells := r.Arg(0), r.Arg(1)
		share, log, zero := r.Self.At(blockShare), r.Var(r.Self.At(blockLog)), r.Var(k(0))
		r.eachCell(trial, share, cells, partWritten, partUnwritten, func(cell expr) {
			r.Set(log.U32(0), cell.U32(0))
			r.Set(cell.U32(0), zero)
			r.Inc(log, k(4))
		})
		r.If(trial.At(trialWarmup).Eq(k(script.Flushed)), func() { r.eachCell(trial, share, cells, partWritten, partLines, r.Flush) })
	}), trial, cells)
}

// passShareOn takes the next thread's share, so that lines start runs in other caches.
func (r *runtime) passShareOn(trial expr) {
	share, first := r.Self.At(blockShare), trial.Plus(trialParts.Offset())
	r.Inc(share, k(partFields.Offset()))
	r.SetIf(share.Eq(r.root().At(rootWorkers).Mul(k(partFields.Offset())).Add(first)), share, first)
}

// touchSome loads a few of the lines that this thread will use.
func (r *runtime) touchSome(trial, part, cells expr) {
	most := 8
	if r.config.Lean {
		most = 2
	}
	r.Call(r.function("touch some", func() {
		trial, part, cells := r.Arg(0), r.Arg(1), r.Arg(2)
		lines := r.Var(part.At(partEnd).Sub(part.At(partLines)).Shr(2))
		count, which := r.Var(lines), r.Var(k(0))
		r.AtMost(count, k(most))
		r.random(count, count.Plus(1))
		r.Inc(trial, part.At(partLines))
		r.While(count.NonZero(), func() {
			r.random(which, lines)
			r.Touch(which.Shl(2).Add(trial).U32(0).Add(cells))
			r.Inc(count, k(-1))
		})
	}), trial, part, cells)
}
