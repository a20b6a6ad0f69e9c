package board

import (
	"context"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A Stop is the reason why a board stopped.
type Stop uint8

// The reasons. After those from Exited on, the guest has ended and runs no more.
const (
	Running      Stop = iota // it took all the steps asked for
	Cancelled                // the context ended
	AtBreakpoint             // Step goes past it
	Printed                  // the guest printed the text given to Console.Script
	Exited                   // by a halt instruction, the finisher or HTIF; see Board.Code
	Rebooted                 // the guest asked for a reset
	Stuck                    // the first instruction of a trap handler traps; see Hart.FirstTrap
)

// Ended reports whether the guest has ended.
func (s Stop) Ended() bool { return s >= Exited }

// burst is the most steps between two looks at the context and the keyboard.
const burst = 1 << 17

// Run takes up to n steps.
func (b *Board) Run(ctx context.Context, n uint64) Stop {
	stop := b.settle()
	for n > 0 && stop == Running {
		if ctx.Err() != nil {
			return Cancelled
		}
		before := b.Hart.Steps
		why := b.Hart.Run(min(n, b.due-before))
		n -= b.Hart.Steps - before
		stop = b.after(ctx, why)
	}
	return stop
}

// Step takes an interrupt or runs an instruction, and records it in c. The guest must not have ended.
func (b *Board) Step(ctx context.Context, c *rv.Commit) Stop {
	if b.Hart.Steps >= b.due {
		b.update()
	}
	b.Hart.Step(c)
	if b.Hart.Steps < b.due && c.Stop == rv.Ran && !c.Trapped {
		return Running
	}
	stop := b.after(ctx, c.Stop)
	if c.Stop == rv.Halted && stop != Exited {
		c.Stop, c.Next, c.ChangedCSRs = rv.Ran, b.Hart.PC, true
	}
	return stop
}

// after acts on the reason why the hart stopped.
func (b *Board) after(ctx context.Context, why rv.Stop) Stop {
	switch why {
	case rv.Halted:
		b.halt()
	case rv.AtBreakpoint:
		b.stop(AtBreakpoint)
	case rv.Waiting:
		if b.update(); !b.Hart.Awake() && !b.Hart.Follows {
			b.sleep(ctx)
		}
	}
	return b.settle()
}

// settle brings the board up to date, and returns the reason to stop, if there is one.
func (b *Board) settle() Stop {
	b.update()
	stop := b.Stopped
	if !stop.Ended() {
		b.Stopped = Running
	}
	return stop
}

// update does all that is due, and works out when more will be. Calling it early changes nothing for the guest.
func (b *Board) update() {
	h := b.Hart
	b.Console.poll()
	wait := min(burst, b.nextTimer(timers))
	switch {
	case b.HTIF == nil:
	case b.HalfWritten != 0 && h.Steps < b.RequestDue:
		wait = min(wait, b.RequestDue-h.Steps)
	default:
		b.HalfWritten = 0
		b.HTIF.Poll()
	}
	if b.clint != nil && !h.Follows {
		h.SetLine(rv.MachineTimer, b.Time() >= b.clint.Compare())
		h.SetLine(rv.MachineSoftware, b.clint.Software())
	}
	b.driveExternal()
	b.Console.Flush()
	b.detectStuck()
	if b.due = h.Steps + wait; b.Stopped != Running {
		b.due = 0
	}
}

// detectStuck stops a hart that only takes exceptions. After a few in a row nothing can change any more.
func (b *Board) detectStuck() {
	const few = 8
	h := b.Hart
	if h.Steps-h.Exceptions != h.FirstTrap.Retired || h.Steps < h.FirstTrap.Steps+few {
		return
	}
	if h.Priv == rv.Machine || b.enabledInterrupts()&^h.CSRs[riscv.Mideleg] == 0 { // no interrupt can rescue it
		b.stop(Stuck)
	}
}

// attend makes the board settle after the present instruction.
func (b *Board) attend() {
	b.due = 0
	b.Hart.Yield()
}

func (b *Board) stop(why Stop) {
	b.Stopped = max(b.Stopped, why)
	b.attend()
}

func (b *Board) exit(code uint64) {
	b.Code = code
	b.stop(Exited)
}

// halt carries out the halt instruction.
func (b *Board) halt() {
	const a0 = 10
	h := b.Hart
	switch code := h.Reg(a0); {
	case slices.Contains(b.Map.Halt.Mute, code):
		h.SetCSR(riscv.Mie, b.enabledInterrupts()&^timers)
		h.PC += 4
	case slices.Contains(b.Map.Halt.Ignore, code):
		h.PC += 4
	default:
		b.exit(code)
	}
}

// sleep skips to the next timer interrupt. If none is to come, wfi does nothing.
func (b *Board) sleep(ctx context.Context) {
	enabled := b.enabledInterrupts()
	wait := b.nextTimer(enabled)
	if b.Console.Patient && b.Stopped == Running && enabled&(bit(rv.MachineExternal)|bit(rv.SupervisorExternal)) != 0 {
		const day = 24 * 60 * 60
		limit := time.Duration(scale(min(wait, day*b.Map.Clock), 1e9, b.Map.Clock))
		if waited, early := b.Console.await(ctx, limit); early {
			wait = min(wait, scale(uint64(waited), b.Map.Clock, 1e9))
		}
	}
	if wait != never {
		b.Idle += wait
	}
}
