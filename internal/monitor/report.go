package monitor

import (
	"fmt"
	"io"
	"slices"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Failed reports whether the guest has ended badly.
func (s *Session) Failed() bool {
	return s.Last.Stop == board.Stuck || s.Last.Stop == board.Exited && s.Board.Code != 0
}

// Report prints why the session last stopped. The lines for a guest's end are NEMU's.
func (s *Session) Report(w io.Writer) {
	b, e := s.Board, s.Last
	pc := hex(b, b.Hart.PC)
	for _, p := range e.watchpoints {
		fmt.Fprintf(w, "Watchpoint %d: %s\nOld value = %s\nNew value = %s\nChanged by the instruction at %s\n",
			p.number, p.text, s.show(p.before), s.show(p.value), place(b, e.pc))
	}
	switch {
	case e.Stop == board.Exited && b.Code == 0:
		fmt.Fprintf(w, "nemu: HIT GOOD TRAP at pc = %s\n", pc)
	case e.Stop == board.Exited:
		fmt.Fprintf(w, "nemu: HIT BAD TRAP at pc = %s\nThe guest's exit code is %d.\n", pc, b.Code)
	case e.Stop == board.Stuck:
		fmt.Fprintf(w, "nemu: ABORT at pc = %s\n%s\n", hex(b, b.Hart.FirstTrap.PC), s.WhyStuck())
	case e.Stop == board.Rebooted:
		fmt.Fprintf(w, "The guest asked for a reset at pc = %s\n", pc)
	case e.Stop == board.Printed:
		fmt.Fprintf(w, "Stopped at the text, at pc = %s\n", pc)
	case e.Stop == board.AtBreakpoint:
		fmt.Fprintf(w, "Breakpoint %d at %s\n", s.breakpointAt(b.Hart.PC).number, place(b, b.Hart.PC))
	case e.Stop == board.Cancelled:
		fmt.Fprintf(w, "Interrupted at %s\n", place(b, b.Hart.PC))
	case e.Spent:
		fmt.Fprintf(w, "Stopped at the instruction limit, at pc = %s\n", pc)
	}
}

func (s *Session) show(value uint64) string { return fmt.Sprintf("%#x (%[1]d)", value) }

// WhyStuck explains the trap from which a stuck guest never came back.
func (s *Session) WhyStuck() string {
	b, t := s.Board, s.Board.Hart.FirstTrap
	text := fmt.Sprintf("The guest is stuck: its trap handler at %s traps at once.", place(b, b.Hart.PC))
	text += fmt.Sprintf(" The first trap was at %s: %s.", place(b, t.PC), t.Trap.String())
	for _, name := range board.Names() {
		m, _ := board.ReadMap(name)
		if _, there := m.At(t.Value); name != b.Map.Name && (there && t.Why == rv.NothingThere || slices.Contains(m.Halt.Words, t.Word)) {
			return text + " Was the image built for -board " + name + "?"
		}
	}
	return text
}

// A Screen is where a guest prints, and results too.
type Screen struct {
	io.Writer
	midLine bool
}

func (s *Screen) Write(text []byte) (int, error) {
	if len(text) > 0 {
		s.midLine = text[len(text)-1] != '\n'
	}
	return s.Writer.Write(text)
}

// EndLine ends the line that the guest has left open, if any.
func (s *Screen) EndLine() {
	if s.midLine {
		fmt.Fprintln(s)
	}
}
