package board

import (
	"math"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// instructionsPerSecond makes an instruction take a nanosecond, as in Spike.
const instructionsPerSecond = 1_000_000_000

// never is a wait, in nanoseconds, for what does not come.
const never = math.MaxInt64

// clock is time as devices see it.
type clock struct{ board *Board }

func (c clock) Nanoseconds() uint64   { return c.board.Hart.Steps + c.board.Idle }
func (c clock) Ticks() uint64         { return c.board.Time() }
func (c clock) SetTicks(ticks uint64) { c.board.TickOffset += ticks - c.board.Time() }

// Time returns mtime.
func (b *Board) Time() uint64 {
	hi, lo := bits.Mul64(clock{b}.Nanoseconds(), b.Map.Timebase)
	ticks, _ := bits.Div64(hi, lo, instructionsPerSecond)
	return ticks + b.TickOffset
}

// until returns the nanoseconds until mtime next crosses a deadline, by reaching it or by wrapping.
func (b *Board) until(deadline uint64) uint64 {
	now := b.Time()
	if now >= deadline {
		deadline = 0
	}
	ticks, carry := bits.Add64(now-b.TickOffset, deadline-now, 0)
	hi, lo := bits.Mul64(ticks, instructionsPerSecond)
	if carry != 0 || deadline == now || hi >= b.Map.Timebase/4 && hi > 0 {
		return never
	}
	at, rest := bits.Div64(hi, lo, b.Map.Timebase)
	if at >= never {
		return never
	}
	return at + min(rest, 1) - clock{b}.Nanoseconds()
}

// nextTimer returns the nanoseconds until one of some timer interrupts changes. They are given as in mie.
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
