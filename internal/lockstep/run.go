package lockstep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Result is what a run found.
type Result struct {
	// Compared counts the instructions on which the sides agreed, trapping ones too.
	Compared uint64
	// Mismatch is nil if there was none.
	Mismatch *Mismatch
	// Stop is how the guest ended, with its exit code. It is board.Running at the limit.
	Stop board.Stop
	Code uint64
	// Advice, if not empty, says how to mend a guest that is stuck.
	Advice  string
	Adopted Counts
}

const never = math.MaxUint64

// Run compares the image, with a program written over it if there is one. Each
// run starts afresh at the image's entry. With an error, the result says how far it came.
func (s *Session) Run(program ...board.Segment) (Result, error) {
	start := time.Now()
	first := &run{Session: s, limit: cmp.Or(s.Limit, never), closelyFrom: never, shown: true}
	if s.once() && s.racer() == nil {
		first.closelyFrom = 0
	}
	err := first.do(program)
	if first.overran && s.once() {
		err = fmt.Errorf("the sides differ just after the end, so memory was last compared after %d instructions", first.verified)
	} else if first.overran { // what the core did after the end has spoilt the last look at its memory
		again := &run{Session: s, limit: first.Compared, closelyFrom: never}
		if err = again.do(program); again.Mismatch != nil {
			first = again
		}
	}
	m := first.Mismatch
	if err != nil || m == nil || s.Every != 0 || s.Hasty || s.once() || !s.inspects() || first.verified >= m.Index {
		return first.Result, cmp.Or(s.ctx.Err(), err)
	}

	// The cause may be earlier, in what is compared only at intervals. So that stretch is run again, closely.
	worth := 20 * time.Second
	if m.Since < m.Index {
		worth = 10 * time.Minute
	}
	if time.Since(start) < worth {
		again := &run{Session: s, limit: m.Index + 1, closelyFrom: first.verified}
		if again.do(program) == nil && again.Mismatch != nil {
			return again.Result, nil
		}
	}
	return first.Result, nil
}

// A run is one pass over a program.
type run struct {
	*Session
	Result
	limit       uint64
	closelyFrom uint64 // from this count on, the cores are inspected after every step
	shown       bool   // it is the pass that the user sees

	due      uint64  // the count at which to attend
	verified uint64  // the count at the last inspection
	overran  bool    // there could be none at the end
	last     *Record // the leader's
	others   *Record // the other side's for the same step, if it showed any
	given    Record  // what a follower is told
	history  [historyLength]rv.Commit
	steps    int // in the history, ever
	page     [2][rv.PageSize]byte

	awaited rv.Cause // the interrupt that the leader is yet to take, or 0
	waited  int      // the steps since that became due
}

func (r *run) do(program []board.Segment) error {
	if err := r.start(program); err != nil {
		return err
	}
	defer r.lead.board.Console.Flush()
	if r.Every != 0 {
		return r.leap()
	}
	for {
		if r.Compared >= r.limit {
			return r.end()
		}
		if r.Compared >= r.due {
			if err := r.attend(); err != nil || r.Mismatch != nil {
				return err
			}
		}
		if err := r.advance(); err != nil || r.Mismatch != nil {
			return err
		}
		if r.Stop != board.Running {
			return r.end()
		}
	}
}

// advance compares one step and counts it.
func (r *run) advance() error {
	lead := r.lead
	switch agree, err := r.step(); {
	case err == io.EOF:
		return r.cut(lead)
	case err == errOtherEnded:
		return r.cut(r.other)
	case err != nil:
		return err
	case !agree:
		return r.blame()
	case r.blameOverdue():
		return nil
	}
	r.count()
	return nil
}

// count takes note of a step on which the sides agree.
func (r *run) count() {
	lead, c := r.lead, &r.lead.commit
	if r.Adopted.add(lead.used); !c.Trap.Cause.IsInterrupt() {
		r.Compared++
	}
	r.history[r.steps%historyLength] = *c
	if r.steps++; r.OnStep != nil && r.shown {
		if r.OnStep(lead.board, c); r.ctx.Err() != nil {
			r.due = 0
		}
	}
	r.Stop = lead.stop
}

// step takes one on both sides, and reports whether they agree.
func (r *run) step() (agree bool, err error) {
	if r.last, err = r.lead.next(); err != nil {
		return false, err
	}
	if r.lead.follow(r.last); r.other != nil {
		return r.stepOther()
	}
	return len(r.lead.diffs) == 0, nil
}

func (r *run) start(program []board.Segment) error {
	if r.builtin != nil {
		if err := r.builtin.rewind(program); err != nil {
			return err
		}
	}
	for _, s := range r.shadows() {
		if err := s.restart(program); err != nil {
			return err
		}
		if s != r.lead && !s.traits.Boots {
			s.hart.Regs = r.lead.hart.Regs
			r.shareDMA()
			r.shareTree()
		}
		if err := s.core.Start(s.board); err != nil {
			return err
		}
		if s.traits.Boots {
			if err := s.boot(); err != nil {
				return err
			}
		}
		s.assume()
	}
	if r.lead.board.Console.Output = nil; r.shown {
		r.lead.board.Console.Output = r.Output
	}
	return nil
}

// boot skips a core's own way to the entry, and takes the registers that it sets.
func (s *shadow) boot() error {
	const longest = 100_000
	clear(s.regs[:])
	for range longest {
		r, err := s.core.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if r.PC != s.hart.PC {
			s.note(r)
			continue
		}
		if word := Peek(s.hart); r.Shows.Has(Instruction) && r.Word != word {
			return fmt.Errorf("%s runs another image: at the entry it has the instruction %#x, not %#x", s.traits.Title, r.Word, word)
		}
		for n, value := range s.regs {
			s.hart.SetReg(uint8(n), value)
		}
		s.held = r
		return nil
	}
	return fmt.Errorf("%s does not reach the image's entry, %#x", s.traits.Title, s.hart.PC)
}

// cut ends a run whose core has no more steps, which is right only if the guest has ended.
func (r *run) cut(s *shadow) error {
	b := s.board
	if b.HTIF != nil {
		b.HTIF.Poll() // it may be waiting for the other half of a request
	}
	if s.mark(); slices.Contains(s.config.Halts, Peek(s.hart)) {
		s.step()
		r.Compared++ // it has no effect to compare
	}
	if r.Stop = b.Run(r.ctx, 0); r.Stop == board.Running {
		return fmt.Errorf("%s ends after %d instructions, at pc = %#x, before the guest does; if that is as meant, give -I %[2]d",
			s.traits.Title, r.Compared, s.hart.PC)
	}
	r.lead.board.Code = b.Code
	return nil
}

// conclude takes note of how the guest has ended.
func (r *run) conclude() {
	lead := r.lead
	lead.board.Console.Flush()
	if r.Code = lead.board.Code; r.Stop == board.Stuck && lead.hart.FirstTrap.Why == rv.NoPMPEntry {
		r.Advice = pmpAdvice
	}
	if r.OnEnd != nil && r.shown {
		r.OnEnd(lead.board, r.Stop)
	}
}

// end closes a run that has found no mismatch in its steps, with a last inspection.
func (r *run) end() error {
	if r.conclude(); !r.inspects() {
		return nil
	}
	if racer := r.racer(); racer != nil {
		if err := r.catchUp(racer); err != nil || r.overran {
			return err
		}
	}
	return r.inspect(true)
}

// catchUp follows a core through what it has done after the end, with no fault and no halt.
func (r *run) catchUp(racer Racer) error {
	lead := r.lead
	if err := racer.Race(0); err != nil {
		return err
	}
	defer func(config rv.Config) { lead.config = config }(lead.config)
	lead.config.Fault, lead.config.Halts, lead.board.Console.Output = rv.Fault{}, nil, nil
	if lead.hart.Reconfigure(lead.config); lead.commit.Stop == rv.Halted && r.builtin == nil {
		lead.undo()
		lead.held = r.last
	}
	for lead.held != nil || !racer.AtRest() {
		if agree, err := r.step(); errors.Is(err, errUnadoptable) || err == errOtherEnded || err == nil && !agree {
			r.overran = true
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}
