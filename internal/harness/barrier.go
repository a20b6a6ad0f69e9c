package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// arrive raises this thread's flag in a barrier of its block.
func (r *runtime) arrive(barrier field) {
	r.Scope(func() {
		epoch := r.Var(r.Self.At(barrier + barrierEpoch).Plus(1))
		r.Set(r.Self.At(barrier+barrierEpoch), epoch)
		r.Set(r.Self.At(barrier+barrierMine).At(flagEpoch), epoch)
	})
}

// await waits until every thread has arrived. It orders no memory.
func (r *runtime) await(barrier field) {
	r.Scope(func() {
		epoch := r.Var(r.Self.At(barrier + barrierEpoch))
		r.Range(r.Self.At(barrier+barrierFlags), r.Self.At(barrier+barrierLimit), k(lineSize), func(flag expr) {
			turns := r.Var(r.Self.At(barrier + barrierPatience))
			r.Loop(func(arrived asm.Label) {
				r.GotoIf(flag.At(flagEpoch).Sub(epoch).Negative().Not(), arrived)
				r.IfElse(turns.NonZero(), func() { r.Inc(turns, k(-1)) }, func() { r.Call(r.hooks.Yield) })
			})
		})
	})
}

// meet waits for the other threads of a barrier. What any of them did before
// it happens before what any of them does after it. This is all that keeps
// reset, run and collection apart.
func (r *runtime) meet(barrier field) {
	name := "meet the team"
	if barrier == blockAllBarrier {
		name = "meet all teams"
	}
	r.Call(r.function(name, func() { r.meetInline(barrier) }))
}

func (r *runtime) meetInline(barrier field) {
	r.Fence(port.Full)
	r.arrive(barrier)
	r.await(barrier)
	r.Fence(port.Acquire)
}
