package harness

import (
	"time"

	"github.com/concord-verify/concord/internal/asm"
)

// The length of a leg. It is short where a new placement can make a difference.
const (
	longLeg  = 100 * time.Millisecond
	shortLeg = 2 * time.Millisecond
)

// worker returns the function that each thread runs, given its block.
func (r *runtime) worker() asm.Label {
	if r.config.Lean {
		return r.leanWorker()
	}
	return r.function("worker", func() {
		r.SetSelf(r.Arg(0))
		self, root := r.Self, r.Var(r.root())
		module, team := r.Var(r.module()), r.Var(self.At(blockTeam))
		isFirst, isLeader := self.At(blockWorker).Zero(), self.At(blockRole).Zero()
		r.openOwnTable(module)

		r.Loop(func(done asm.Label) {
			r.If(isFirst, r.beginLeg)
			r.meetAll()
			r.GotoIf(root.At(rootStop).NonZero(), done)
			r.takeCore()
			r.meetAll()
			r.If(isFirst, func() { r.Set(root.At(rootLegStart), r.Call(r.hooks.Clock)) })
			r.meetAll()
			r.Loop(func(legOver asm.Label) {
				r.If(isLeader, r.planSweep)
				r.meetTeam()
				r.GotoIf(team.At(teamRuns).Zero(), legOver)
				r.sweep(team.At(teamRuns), team.At(teamSetting))
			})
			r.meetAll()
			r.If(isFirst, func() {
				now := r.Var(r.Call(r.hooks.Clock))
				r.Inc(root.At(rootMicroseconds), now.Sub(root.At(rootLegStart)).Plus(999).Div(k(1000)))
			})
		})
	})
}

// orderCores lists the CPUs in the order that the affinity gives: every nth,
// then those after them, and so on.
func (r *runtime) orderCores() {
	r.Call(r.function("order cores", func() {
		root := r.Var(r.root())
		step, next := r.Var(root.At(rootAffinity)), r.Var(root.Plus(coreOrder))
		r.AtMost(step, root.At(rootCores))
		r.Count(step, func(first expr) {
			r.Range(first, root.At(rootCores), step, func(i expr) {
				r.Set(next.At(0), root.Plus(coreList).Index(i))
				r.Inc(next, k(8))
			})
		})
		// With more threads than cores, the order repeats.
		r.Range(root.At(rootCores), root.At(rootWorkers), k(1), func(i expr) {
			order := root.Plus(coreOrder)
			r.Set(order.Index(i), order.Index(i.Sub(root.At(rootCores))))
		})
	}))
}

// beginLeg decides whether there is another leg, and its length and placement.
func (r *runtime) beginLeg() {
	r.Call(r.function("begin leg", func() {
		root := r.Var(r.root())
		r.watch()
		length := r.Var(k(longLeg.Microseconds()))
		r.orderCores()
		r.If(root.At(rootAffinity).Eq(k(Shuffled)), func() {
			r.If(root.At(rootWorkers).Ne(root.At(rootCores)), func() { r.Set(length, k(shortLeg.Microseconds())) })
			r.shuffleCores(root)
		})

		stop := r.Label()
		r.If(root.At(rootBudget).NonZero(), func() {
			r.GotoIf(root.At(rootMicroseconds).Ge(root.At(rootBudget)), stop)
			r.AtMost(length, root.At(rootBudget).Sub(root.At(rootMicroseconds)))
		})
		r.Set(root.At(rootLegLength), length.Mul(k(1000)))
		r.gotoIfEnough(stop)
		r.teams(func(team expr) { r.LeaveIf(team.At(teamRemaining).NonZero()) })
		r.Mark(stop)
		r.Set(root.At(rootStop), k(1))
	}))
}

// gotoIfEnough jumps if the test has failed, or has all the hits asked for.
func (r *runtime) gotoIfEnough(to asm.Label) {
	r.GotoIf(r.root().At(rootStatus).NonZero(), to)
	r.If(r.root().At(rootUntil).NonZero(), func() {
		hits := r.Var(k(0))
		r.teams(func(team expr) { r.Inc(hits, team.At(teamHits)) })
		r.GotoIf(hits.Ge(r.root().At(rootUntil)), to)
	})
}

func (r *runtime) shuffleCores(root expr) {
	r.Scope(func() {
		order, n := r.Var(root.Plus(coreOrder)), r.Var(root.At(rootCores))
		r.If(n.Gt(k(1)), func() {
			// Among threads that share cores, a stalled store can be passed only
			// if its thread has a core to itself. Here the first core is kept for one.
			r.Range(n, root.At(rootWorkers), k(1), func(i expr) {
				other := r.Var(k(0))
				r.random(other, n.Plus(-1))
				r.Set(order.Index(i), order.Index(other.Plus(1)))
			})
		})
		r.AtLeast(n, root.At(rootWorkers))
		r.While(n.NonZero(), func() {
			other := r.Var(k(0))
			r.random(other, n)
			r.Inc(n, k(-1))
			cpu := r.Var(order.Index(other))
			r.Set(order.Index(other), order.Index(n))
			r.Set(order.Index(n), cpu)
		})
	})
}

// takeCore pins this thread to the CPU that it has in this leg.
func (r *runtime) takeCore() {
	r.Call(r.function("take core", func() {
		self, root := r.Self, r.Var(r.root())
		r.LeaveIf(root.At(rootAffinity).Eq(k(Unpinned)))
		cpu := r.Var(root.Plus(coreOrder).Index(self.At(blockWorker)))
		r.LeaveIf(cpu.Plus(1).Eq(self.At(blockCPU)))
		r.Set(self.At(blockCPU), cpu.Plus(1))
		r.If(r.Var(r.Call(r.hooks.Pin, cpu)).NonZero(), func() {
			r.SetIf(root.At(rootListed).NonZero(), root.At(rootStatus), k(BadCPU))
		})
	}))
}
