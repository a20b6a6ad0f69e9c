package lockstep

import (
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A Leaper is a follower that can run freely, and tell how far it has come.
// Start may then come at any point of a run.
type Leaper interface {
	Follower
	Inspector
	// Leap runs about as far as asked, and returns the instructions that it ran, and its pc.
	Leap(Leap) (ran, pc uint64, err error)
}

// A Leap is a stretch with no trap, which depends on nothing but the hart and its RAM.
type Leap struct {
	// Wish is the instructions to run. More than Most are wasted.
	Wish, Most uint64
	// Bound is set if after Most instructions comes one that must not run, at Stop.
	Bound bool
	Stop  uint64
	// Careful asks to keep close to Wish, however slow that is.
	Careful bool
}

// ErrLost is the error of a Leaper that has gone where it cannot be stopped.
var ErrLost = errors.New("the core has gone astray")

// Withheld lists the CSRs that a Leaper leaves at their reset values, so that it takes no interrupt and its count is its own.
var Withheld = []riscv.CSR{riscv.Mie, riscv.Mip, riscv.Sie, riscv.Sip, riscv.Stimecmp, riscv.Stimecmph, riscv.Mcountinhibit}

// A leaping is a run in which the built-in hart has its own devices and runs at
// full speed, and so does the core. They meet at events: the instructions that
// trap, or whose result may differ legally. These are stepped.
type leaping struct {
	*run
	*shadow
	core Leaper
	base uint64 // the hart's Steps at the start

	good, here *board.Checkpoint // the last inspection that found nothing, and the start of a look ahead
	leapt      bool              // since then
	ahead      Leap              // what is known of the way on: Most counts from the start
	bad        uint64            // the count at an inspection that failed
	stepping   bool
	retries    uint // from good
}

func (r *run) leap() error {
	s := r.lead
	l := &leaping{run: r, shadow: s, core: s.core.(Leaper), base: s.hart.Steps, good: s.board.Checkpoint(), here: s.board.Checkpoint()}
	defer l.good.Close()
	defer l.here.Close()
	defer func(loaded []board.Segment) { s.board.Loaded = loaded }(s.board.Loaded)
	s.board.Loaded = nil // so that a new start copies all of memory
	s.board.OnDMA = func(address uint64, data []byte) {
		_ = l.core.WriteMemory(address, data) // a core that has failed fails its next step too
	}
	for r.due = r.Every; r.Mismatch == nil; {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		ended := r.Stop != board.Running || r.Compared >= r.limit
		if ended || r.Compared >= r.due {
			if fine, err := l.check(ended); err != nil || fine && ended {
				return errors.Join(err, l.finish())
			} else if !fine {
				continue
			}
		}
		if err := l.move(); err != nil {
			return err
		}
	}
	if r.Mismatch.Index >= r.limit { // a leap has gone past the limit
		r.Mismatch = nil
		return l.finish()
	}
	return nil
}

// finish ends the run, at the limit if it has gone past that.
func (l *leaping) finish() error {
	if l.Compared >= l.limit && l.hart.Steps-l.base > l.limit {
		l.Compared, l.Stop = l.limit, board.Running
		l.good.Rewind()
		l.runHart(l.limit - min(l.limit, l.hart.Steps-l.base))
	}
	l.conclude()
	return nil
}

// check inspects the core. If that finds something after a leap, both sides go back to find where it began.
func (l *leaping) check(last bool) (fine bool, err error) {
	differences, err := l.look(last)
	switch {
	case err != nil:
		return false, err
	case len(differences) > 0 && (l.leapt || l.Compared > l.verified+1):
		return false, l.retreat()
	case len(differences) > 0:
		l.blameInterval(differences)
		return false, nil
	}
	if l.Compared <= l.limit {
		l.good.Advance()
	}
	l.leapt, l.retries = false, 0
	l.plan()
	return true, nil
}

// plan sets the next inspection. Before a failed one, they divide the way there.
// Where leaps keep going too far, a stretch is stepped.
func (l *leaping) plan() {
	const shortestLeap, stretch = 64, 512
	stride, left := l.Every, l.bad-min(l.bad, l.Compared)
	switch l.stepping = left > 0 && (left <= 4*shortestLeap || l.retries >= 2); {
	case left == 0:
	case left <= shortestLeap:
		stride = 1
	case l.stepping:
		stride = min(left/2, stretch)
	default:
		stride = left / 4 >> (2 * l.retries)
	}
	l.due = l.Compared + min(stride, never-l.Compared)
}

func (l *leaping) retreat() error {
	if l.Compared+1 >= l.bad && l.bad > l.verified {
		l.retries++
	} else {
		l.bad, l.retries = l.Compared+1, 0
	}
	l.good.Rewind()
	l.Compared, l.Stop, l.leapt, l.ahead, l.steps = l.hart.Steps-l.base, board.Running, false, Leap{}, 0
	l.verified, l.commit = l.Compared, rv.Commit{}
	l.journal.Clear()
	l.plan()
	err := l.core.Start(l.board)
	l.assume()
	return err
}

// move takes a step or a leap.
func (l *leaping) move() error {
	h := l.hart
	h.Follows = false
	if l.Stop = l.board.Run(l.run.ctx, 0); l.Stop != board.Running { // that also drives the interrupt lines
		return nil
	}
	word := Peek(h)
	if l.interruptIsDue() || l.isPrivate(word) {
		return l.stepAlone()
	}
	h.Follows = true
	if !l.stepping && l.due-l.Compared > 1 && !l.isEvent(word) {
		if l.Compared+l.horizon()/2 > l.ahead.Most && !(l.ahead.Bound && l.Compared <= l.ahead.Most) {
			l.lookAhead()
		}
		if l.Compared < l.ahead.Most {
			return l.bound()
		}
	}
	l.ahead = Leap{}
	agree, err := l.run.step()
	switch {
	case err != nil:
		return err
	case agree:
		l.count()
		return nil
	case l.leapt || l.Compared > l.verified:
		return l.retreat()
	}
	return l.blame()
}

func (l *leaping) interruptIsDue() bool {
	pending, _ := l.hart.CSR(riscv.Mip)
	return slices.ContainsFunc(l.enabledInterrupts(), func(c rv.Cause) bool { return pending>>c.Number()&1 != 0 })
}

// stepAlone takes a step on the hart, and gives the core its results.
func (l *leaping) stepAlone() error {
	l.mark()
	l.shadow.step()
	l.used, l.ahead = 0, Leap{}
	c := &l.commit
	l.given.describe(l.hart, c)
	l.note(&l.given)
	if _, err := l.core.Adopt(&l.given); err != nil {
		return err
	}
	if a := &c.Store; a.Size != 0 && !l.beyondRAM(a) { // to HTIF, which may have answered already
		if err := l.core.WriteMemory(a.Physical, l.hart.Memory().Bytes(a.Physical, uint64(a.Size))); err != nil {
			return err
		}
	}
	l.used.add(Unshared)
	l.count()
	return nil
}

// isPrivate reports whether only the hart can run its next instruction.
func (l *leaping) isPrivate(word uint32) bool {
	h := l.hart
	ops := l.instrs.Get(word).Ops
	for i := range ops {
		switch op := &ops[i]; op.Kind {
		case ir.CSR:
			n := op.CSR.Number
			_, rule := l.free(n)
			return rule == Counter || rule == Identity || rule == OtherCSR || slices.Contains(Withheld, n)
		case ir.Load, ir.Store:
			physical, mapped := h.Translate((h.Regs[op.A] + uint64(op.Imm)) & l.masks[0])
			htif := l.board.HTIF
			return mapped && h.CSRs[riscv.Mstatus]&riscv.StatusMPRV == 0 && !l.board.Map.RAM.Contains(physical, 1) ||
				op.Kind == ir.Store && htif != nil && physical-htif.ToHost < 8
		}
	}
	return word == WFI || slices.Contains(l.config.Halts, word)
}

// isEvent reports whether the hart's next instruction must be stepped, even if it does not trap.
func (l *leaping) isEvent(word uint32) bool {
	in := l.instrs.Get(word)
	if private := l.isPrivate(word); private || !in.System {
		return private
	}
	if op := l.op(word, ir.CSR); op != nil && op.CSR.Writes && l.profile.Free[op.CSR.Number]&^statusFree != 0 {
		return true
	}
	return l.hart.Awake() // it may enable the interrupt
}

// statusFree is what programs leave alone of the free bits of mstatus, mepc and sepc, which they write often.
const statusFree = 1<<63 | 0xc3<<32 | 1<<31 | 0x603

// runHart runs up to n instructions, and stops before an event or after a trap.
func (l *leaping) runHart(n uint64) board.Stop {
	h := l.hart
	h.Follows, h.Screen = true, func() bool { return l.isEvent(Peek(h)) }
	stop := l.board.Run(l.run.ctx, n)
	if h.Screen, l.forced, l.commit = nil, true, (rv.Commit{}); stop == board.AtBreakpoint {
		return board.Running
	}
	return stop
}

// horizon returns how far the hart looks for an event: well past where the core is meant to stop.
func (l *leaping) horizon() uint64 { return 8 * min(max(l.due-l.verified, 1<<12), 1<<21) }

// lookAhead finds the next event, and comes back.
func (l *leaping) lookAhead() {
	h, onDMA := l.hart, l.board.OnDMA
	l.here.Advance()
	l.board.OnDMA = nil
	traps, horizon := h.Exceptions, l.horizon()
	healthy := l.config // with no fault it is faster, and goes where the core will
	healthy.Fault = rv.Fault{}
	h.Reconfigure(healthy)
	l.runHart(horizon)
	h.Reconfigure(l.config)
	l.ahead = Leap{Most: h.Steps - l.base, Bound: h.Steps-l.base < l.Compared+horizon, Stop: h.PC}
	if h.Exceptions != traps {
		l.ahead = Leap{Most: l.ahead.Most - 1, Bound: true, Stop: h.FirstTrap.PC}
	}
	l.here.Rewind()
	l.board.OnDMA = onDMA
}

// bound lets the core run, and then takes the hart just as far.
func (l *leaping) bound() error {
	leap := l.ahead
	leap.Most -= l.Compared
	leap.Wish, leap.Careful = min(leap.Most, min(l.due, l.limit)-l.Compared), l.Compared < l.bad
	if !leap.Bound {
		leap.Wish = min(leap.Wish, leap.Most/4+1)
	}
	ran, pc, err := l.core.Leap(leap)
	if err != nil && err != ErrLost {
		return err
	}
	if l.leapt, l.steps = true, 0; err == ErrLost {
		ran = leap.Wish
	}
	before := l.Compared
	l.Stop = l.runHart(ran)
	if l.Compared = l.hart.Steps - l.base; err != nil || l.Compared-before != ran || l.hart.PC != pc {
		return l.retreat()
	}
	return nil
}
