package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// A barrier is one thread's view of a barrier. Each thread counts the times
// that it has arrived, in a flag of its own, so no atomic is needed.
type barrier struct {
	flags, limit expr // the flags of all threads
	spacing      int  // between those
	mine         expr
	epoch        expr // a private copy of this thread's flag
	patience     expr // turns of waiting before it yields
}

// barrierAt returns the barrier whose record is in this thread's block.
func (r *runtime) barrierAt(record field, spacing int) barrier {
	at := func(f field) expr { return r.Self.At(record + f) }
	return barrier{at(barrierFlags), at(barrierLimit), spacing, at(barrierMine), at(barrierEpoch), at(barrierPatience)}
}

// joinBarrier fills in a record of a block. The member's flag must start at 0.
func (r *runtime) joinBarrier(block expr, record field, flags expr, spacing int, members, member, patience expr) {
	r.Set(block.At(record+barrierFlags), flags)
	r.Set(block.At(record+barrierLimit), members.Mul(k(spacing)).Add(flags))
	r.Set(block.At(record+barrierMine), member.Mul(k(spacing)).Add(flags))
	r.Set(block.At(record+barrierEpoch), k(0))
	r.Set(block.At(record+barrierPatience), patience)
}

// arrive raises this thread's flag.
func (r *runtime) arrive(b barrier) {
	r.Scope(func() {
		epoch := r.Var(b.epoch.Plus(1))
		r.Set(b.epoch, epoch)
		r.Set(b.mine.At(flagEpoch), epoch)
	})
}

// await waits until every thread has arrived. It orders no memory.
func (r *runtime) await(b barrier) {
	r.Scope(func() {
		epoch := r.Var(b.epoch)
		r.Range(b.flags, b.limit, k(b.spacing), func(flag expr) {
			turns := r.Var(b.patience)
			r.Loop(func(arrived asm.Label) {
				r.GotoIf(flag.At(flagEpoch).Sub(epoch).Negative().Not(), arrived)
				r.IfElse(turns.NonZero(), func() { r.Inc(turns, k(-1)) }, func() {
					if r.hooks.Refetch != 0 {
						r.Call(r.hooks.Refetch, flag)
						r.Set(turns, b.patience)
					}
					r.Call(r.hooks.Yield)
				})
			})
		})
	})
}

// pass waits for the other threads. What any of them did before it happens
// before what any of them does after it. This is all that keeps reset, run
// and collection apart.
func (r *runtime) pass(b barrier) {
	r.enter(b)
	r.leave(b)
}

// enter and leave are the halves of pass. What a thread does between them is
// ordered only by the barriers before and after.
func (r *runtime) enter(b barrier) {
	r.Fence(port.Full)
	r.arrive(b)
}

func (r *runtime) leave(b barrier) {
	r.await(b)
	r.Fence(port.Acquire)
}

// eachFlag runs body with the flag of each thread of the team.
func (r *runtime) eachFlag(body func(flag expr)) {
	b := r.barrierAt(blockTeamBarrier, lineSize)
	r.Range(b.flags, b.limit, k(b.spacing), body)
}

func (r *runtime) meetTeam() {
	r.Call(r.function("meet the team", func() { r.pass(r.barrierAt(blockTeamBarrier, lineSize)) }))
}

func (r *runtime) meetAll() {
	r.Call(r.function("meet all teams", func() { r.pass(r.barrierAt(blockAllBarrier, lineSize)) }))
}
