package harness

import (
	"time"

	"github.com/concord-verify/concord/internal/search"
)

// The leader of each team searches for the setting that scores most in the
// least time. It keeps a few settings as the arms of a bandit. Most sweeps
// go to the best arm; the rest try a new setting in place of the worst.

const arms = 16

// What a run scores. Until the condition is hit, rare states are the sign
// that threads really overlap; with none of those either, speed decides.
const (
	hitScore  = 4096
	rareScore = 16
	runScore  = 1
)

const (
	// memory is the number of sweeps over which an arm's rate is averaged.
	memory = 16
	// These limit a sweep, so that a slow setting costs little to try.
	trialBatches, maxBatches = 8, 32
	// firstQuota and slowSweep keep sweeps short for tests whose runs are long.
	firstQuota = 32
	slowSweep  = 50 * time.Millisecond
	// patientRun is how long a run may take before a setting is marked down for
	// it. With a count to reach, the user is waiting for runs as well as hits.
	patientRun = 24 * time.Nanosecond
	// maxDebt is the most that one sweep counts against exploring, since a
	// thread that loses its core makes any setting look slow.
	maxDebt = 200 * time.Microsecond
	// earlySweeps is how long exploring gets half of the time. Later it gets a ninth.
	earlySweeps = 256
)

// setting returns the address of an arm's setting.
func (r *runtime) setting(team, arm expr) expr {
	return r.inRegion(team, moduleSettings).Add(arm.Mul(r.module().At(moduleSettingBytes)))
}

func rate(team, arm expr) expr  { return team.Add(arm.Shl(3)).At(teamRates) }
func tries(team, arm expr) expr { return team.Add(arm.Shl(3)).At(teamTries) }

// planSweep scores the sweep that has ended and plans the next.
func (r *runtime) planSweep() {
	r.Call(r.function("plan sweep", func() {
		team, now := r.Var(r.Self.At(blockTeam)), r.Var(r.Call(r.hooks.Clock))
		legOver := r.Label()
		r.If(team.At(teamRuns).NonZero(), func() {
			r.score(team, now.Sub(team.At(teamStart)))
			r.GotoIf(now.Sub(r.root().At(rootLegStart)).Ge(r.root().At(rootLegLength)), legOver)
		})
		r.GotoIf(team.At(teamRemaining).Zero(), legOver)
		r.gotoIfEnough(legOver)
		r.Set(team.At(teamStart), now)

		r.chooseArm(team)
		setting := r.Var(r.setting(team, team.At(teamArm)))
		r.SetIf(r.root().At(rootStride).NonZero(), gene(setting, search.StrideGene), r.root().At(rootStride))
		runs := r.Var(r.fitRuns(k(maxRuns), setting))
		r.IfElse(tries(team, team.At(teamArm)).Zero(),
			func() { r.AtMost(runs, gene(setting, search.BatchGene).Mul(k(trialBatches))) },
			func() { r.AtMost(runs, gene(setting, search.BatchGene).Mul(k(maxBatches))) })
		r.SetIf(team.At(teamQuota).Zero(), team.At(teamQuota), k(firstQuota))
		r.AtMost(runs, team.At(teamQuota))
		r.AtMost(runs, team.At(teamRemaining))
		r.Set(team.At(teamRemaining), team.At(teamRemaining).Sub(runs))
		// An unchanged plan stays in the caches of the other threads.
		r.SetIf(team.At(teamSetting).Ne(setting), team.At(teamSetting), setting)
		r.SetIf(team.At(teamRuns).Ne(runs), team.At(teamRuns), runs)
		r.Leave()

		r.Mark(legOver)
		r.Set(team.At(teamRuns), k(0))
	}))
}

// score credits the arm with a sweep that took some nanoseconds.
func (r *runtime) score(team, elapsed expr) {
	r.Call(r.function("score", func() {
		team, elapsed := r.Arg(0), r.Arg(1)
		arm, score := r.Var(team.At(teamArm)), r.Var(team.At(teamRuns).Mul(k(runScore)))
		r.eachFlag(func(flag expr) {
			r.Inc(team.At(teamHits), flag.At(flagHits))
			r.Inc(score, flag.At(flagHits).Mul(k(hitScore)))
			r.Inc(score, flag.At(flagRare).Mul(k(rareScore)))
		})
		precision := 8*r.Machine.WordSize - 25 // what the greatest score leaves of a word
		r.Set(score, score.Shl(precision).Div(elapsed.Shr(6).Plus(1)))
		r.If(r.root().At(rootBudget).Zero(), func() {
			cost := r.Var(elapsed.Div(team.At(teamRuns)))
			r.If(cost.Gt(k(patientRun)), func() { r.Set(score, score.Div(cost).Mul(k(patientRun))) })
		})
		n, mean := r.Var(tries(team, arm).Plus(1)), r.Var(rate(team, arm))
		r.AtMost(n, k(memory))
		r.Set(tries(team, arm), n)
		r.Set(rate(team, arm), mean.Sub(mean.Div(n)).Add(score.Div(n)))
		r.AtLeast(rate(team, arm), k(1)) // 0 is an arm that has no setting yet

		r.IfElse(elapsed.Ge(k(slowSweep)), func() {
			r.Set(team.At(teamQuota), team.At(teamQuota).Shr(1).Plus(1))
		}, func() {
			// A test that loops can wait a time slice in every run if its
			// threads come to share a core, and must not look endless then.
			r.If(r.root().At(rootCrowded).And(r.module().At(moduleLoops)).Zero(), func() {
				r.Inc(team.At(teamQuota), team.At(teamQuota))
				r.AtMost(team.At(teamQuota), k(maxRuns))
			})
		})

		r.Inc(team.At(teamSweeps), k(1))
		r.If(r.module().At(moduleLoops).Zero(), func() { r.AtMost(elapsed, k(maxDebt)) })
		r.If(n.Eq(k(1)), func() {
			r.Set(team.At(teamCredit), team.At(teamCredit).Sub(elapsed))
			r.Leave()
		})
		r.SetIf(team.At(teamSweeps).Ge(k(earlySweeps)), elapsed, elapsed.Shr(3))
		r.Inc(team.At(teamCredit), elapsed)
	}), team, elapsed)
}

// chooseArm sets teamArm, and gives that arm a new setting if it is time to explore.
func (r *runtime) chooseArm(team expr) {
	r.Call(r.function("choose arm", func() {
		team, module := r.Arg(0), r.Var(r.module())
		best, worst := r.Var(k(0)), r.Var(k(arms-1))
		r.Count(k(arms), func(arm expr) {
			r.SetIf(rate(team, arm).Gt(rate(team, best)), best, arm)
			r.SetIf(rate(team, arm).Lt(rate(team, worst)), worst, arm)
		})
		r.SetIf(tries(team, best).Gt(k(1)), team.At(teamBest), best)

		parent := r.Var(k(0))
		seed := func(i expr) expr { return i.Mul(module.At(moduleSettingBytes)).Add(within(module, moduleSeeds)) }
		r.IfElse(team.At(teamSweeps).Lt(module.At(moduleSeedCount)), func() {
			r.Set(parent, seed(team.At(teamSweeps)))
			r.Set(team.At(teamCredit), k(0))
		}, func() {
			r.Set(team.At(teamArm), best)
			r.LeaveIf(team.At(teamCredit).Negative())
			r.LeaveIf(module.At(moduleFreeCount).Zero())
			r.chance(4, func() { // a seed may suit this placement, if not the first
				r.random(parent, module.At(moduleSeedCount))
				r.Set(parent, seed(parent))
			}, func() {
				r.random(parent, k(3*arms)) // two times in three, the best
				r.SetIf(parent.Ge(k(arms)), parent, best)
				r.SetIf(tries(team, parent).Zero(), parent, best)
				r.Set(parent, r.setting(team, parent))
			})
		})

		r.SetIf(worst.Eq(team.At(teamBest)), team.At(teamBest), best)
		r.Set(team.At(teamArm), worst)
		r.Set(tries(team, worst), k(0))
		child := r.Var(r.setting(team, worst))
		r.copyBytes(child, parent, module.At(moduleSettingBytes))
		r.If(team.At(teamSweeps).Ge(module.At(moduleSeedCount)), func() { r.mutate(child) })
	}), team)
}

// mutate redraws a few genes of a setting or, now and then, nearly all.
func (r *runtime) mutate(setting expr) {
	r.Call(r.function("mutate", func() {
		setting, module := r.Arg(0), r.Var(r.module())
		changes := r.Var(module.At(moduleFreeCount).Shl(1))
		r.chance(8, func() {}, func() { r.random(changes, k(3)) })
		r.Count(changes.Plus(1), func(expr) {
			which, value := r.Var(k(0)), r.Var(k(0))
			r.random(which, module.At(moduleFreeCount))
			r.Set(which, gene(within(module, moduleFree).Add(which.Shl(1)), 0))
			choices := r.Var(within(module, moduleChoices).Add(which.Shl(3)))
			r.random(value, choices.U32(4))
			r.Set(value, gene(value.Add(choices.U32(0)).Shl(1).Add(within(module, moduleChoices)), 0))
			r.Set(gene(setting.Add(which.Shl(1)), 0), value)
		})
	}), setting)
}
