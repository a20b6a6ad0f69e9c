package board

import (
	"math"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// never is a wait, in cycles, for what does not come.
const never = math.MaxInt64

// cycles returns the time since reset. An instruction takes one cycle.
func (b *Board) cycles() uint64 { return b.Hart.Steps + b.Idle }

// scale returns the low 64 bits of n*times/over.
func scale(n, times, over uint64) uint64 {
	hi, lo := bits.Mul64(n, times)
	if hi >= over {
		hi %= over
	}
	quotient, _ := bits.Div64(hi, lo, over)
	return quotient
}

// clock is time as devices see it.
type clock struct{ board *Board }

func (c clock) Nanoseconds() uint64   { return scale(c.board.cycles(), 1e9, c.board.Map.Clock) }
func (c clock) Ticks() uint64         { return c.board.Time() }
func (c clock) SetTicks(ticks uint64) { c.board.TickOffset += ticks - c.board.Time() }

// Time returns mtime.
func (b *Board) Time() uint64 { return scale(b.cycles(), b.Map.Timebase, b.Map.Clock) + b.TickOffset }

// until returns the cycles until mtime next crosses a deadline, by reaching it or by wrapping.
func (b *Board) until(deadline uint64) uint64 {
	now := b.Time()
	if now >= deadline {
		deadline = 0
	}
	ticks, carry := bits.Add64(now-b.TickOffset, deadline-now, 0)
	hi, lo := bits.Mul64(ticks, b.Map.Clock)
	if carry != 0 || deadline == now || hi >= b.Map.Timebase {
		return never
	}
	at, rest := bits.Div64(hi, lo, b.Map.Timebase)
	if at >= never {
		return never
	}
	return at + min(rest, 1) - b.cycles()
}

// nextTimer returns the cycles until one of some timer interrupts changes. They are given as in mie.
func (b *Board) nextTimer(interrupts uint64) uint64 {
	wait := uint64(never)
	if b.clint != nil && interrupts&bit(rv.MachineTimer) != 0 {
		wait = b.until(b.clint.Compare())
	}
	if deadline, armed := b.Hart.Deadline(); armed && interrupts&bit(rv.SupervisorTimer) != 0 {
		wait = min(wait, b.until(deadline))
	}
	return wait
}

// timers has the bits of the timer interrupts.
const timers = 1<<(rv.MachineTimer-rv.Interrupt) | 1<<(rv.SupervisorTimer-rv.Interrupt)

func bit(interrupt rv.Cause) uint64 { return 1 << interrupt.Number() }

func (b *Board) enabledInterrupts() uint64 { return b.Hart.CSRs[riscv.Mie] }
