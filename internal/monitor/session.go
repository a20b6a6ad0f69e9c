// Package monitor runs a board under a user's control: with breakpoints,
// watchpoints and traces, from NEMU's command prompt or from GDB.
package monitor

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Forever is a number of instructions that no run reaches.
const Forever = math.MaxUint64

// A Session is a board with what observes it. It runs at full speed unless something must see each step.
type Session struct {
	Board *board.Board
	// Budget is the number of instructions that may still run.
	Budget uint64
	// Traces get the steps in their windows.
	Traces []*Trace
	// Driver, if not nil, takes each step of the board. It returns nil once the run is over, and has said why.
	Driver func() *rv.Commit
	// Last is why the board last stopped.
	Last Event

	points []*point
	made   int // the number of points ever set
	commit rv.Commit
}

// A point is a breakpoint, or a watchpoint on a value or on some accesses.
type point struct {
	number  int
	text    string
	address uint64 // of a breakpoint, or of the watched bytes

	watched       expression
	before, value uint64

	size          uint64
	loads, stores bool
	fromGDB       *gdbrsp.Point
}

func (p *point) isBreakpoint() bool { return p.watched == nil && p.size == 0 }

// hit reports whether a step has set off a watchpoint. A value that cannot be read has not changed.
func (p *point) hit(c *rv.Commit) bool {
	if p.watched == nil {
		touches := func(a rv.Access) bool {
			return a.Size > 0 && (a.Address-p.address < p.size || p.address-a.Address < uint64(a.Size))
		}
		return p.loads && touches(c.Load) || p.stores && touches(c.Store)
	}
	value, err := p.watched()
	if err != nil || value == p.value {
		return false
	}
	p.before, p.value = p.value, value
	return true
}

// An Event is why a session stopped.
type Event struct {
	board.Stop
	// Spent is set if the budget ran out first.
	Spent bool
	// Over is set if the driver has ended the run.
	Over bool

	watchpoints []*point
	pc          uint64 // of the instruction that set them off
}

// IsFinal reports whether the run has reached the end that the user asked for, or the guest's own.
func (e Event) IsFinal() bool { return e.Spent || e.Ended() || e.Stop == board.Printed }

// Resume runs up to n instructions. It does not stop at a breakpoint on the first.
func (s *Session) Resume(ctx context.Context, n uint64) Event {
	if s.Last.Ended() || s.Last.Over {
		return s.Last
	}
	h, e := s.Board.Hart, Event{}
	start := h.Steps
	n = min(n, s.Budget)
	for first := true; h.Steps-start < n && e.Stop == board.Running && e.watchpoints == nil && !e.Over; first = false {
		switch unobserved := s.unobserved(); {
		case ctx.Err() != nil:
			e.Stop = board.Cancelled
		case !first && s.breakpointAt(h.PC) != nil:
			e.Stop = board.AtBreakpoint
		case unobserved == 0 || s.breakpointAt(h.PC) != nil:
			s.step(ctx, &e)
		default:
			e.Stop = s.Board.Run(ctx, min(n-(h.Steps-start), unobserved))
		}
	}
	s.Board.Console.Flush()
	for _, t := range s.Traces {
		t.w.Flush()
	}
	s.Budget -= h.Steps - start
	e.Spent = s.Budget == 0 && e.Stop == board.Running
	s.Last = e
	return e
}

// unobserved returns the number of instructions before one that must be seen.
func (s *Session) unobserved() uint64 {
	if s.Driver != nil || slices.ContainsFunc(s.points, func(p *point) bool { return !p.isBreakpoint() }) {
		return 0
	}
	n, steps := uint64(Forever), s.Board.Hart.Steps
	for _, t := range s.Traces {
		if steps < t.To {
			n = min(n, t.From-min(steps, t.From))
		}
	}
	return n
}

func (s *Session) step(ctx context.Context, e *Event) {
	c, steps := &s.commit, s.Board.Hart.Steps
	if s.Driver == nil {
		e.Stop = s.Board.Step(ctx, c)
	} else if c = s.Driver(); c == nil {
		e.Over = true
		return
	}
	for _, t := range s.Traces {
		if t.From <= steps && steps < t.To {
			t.record(s.Board, c)
		}
	}
	for _, p := range s.points {
		if p.hit(c) {
			e.watchpoints, e.pc = append(e.watchpoints, p), c.PC
		}
	}
}

func (s *Session) breakpointAt(pc uint64) *point {
	for _, p := range s.points {
		if p.address == pc && p.isBreakpoint() {
			return p
		}
	}
	return nil
}

func (s *Session) add(p *point) {
	s.made++
	p.number = s.made
	s.points = append(s.points, p)
	s.plant()
}

// remove deletes some points, and reports whether there were any.
func (s *Session) remove(doomed func(*point) bool) bool {
	before := len(s.points)
	s.points = slices.DeleteFunc(s.points, doomed)
	s.plant()
	return len(s.points) < before
}

// plant tells the hart of the breakpoints.
func (s *Session) plant() {
	var addresses []uint64
	for _, p := range s.points {
		if p.isBreakpoint() {
			addresses = append(addresses, p.address)
		}
	}
	s.Board.Hart.SetBreakpoints(addresses...)
}

// load replaces the board with that of a snapshot.
func (s *Session) load(path string) error {
	if s.Driver != nil {
		return errors.New("the reference cannot follow a load; start again with -load")
	}
	b, err := board.Load(path, board.Spec{Hart: s.Board.Hart.Config()})
	if err != nil {
		return err
	}
	b.Console.TakeOver(&s.Board.Console)
	s.Board, s.Last = b, Event{}
	s.plant()
	for _, p := range s.points {
		p.hit(new(rv.Commit)) // the values of now are no change
	}
	return nil
}
