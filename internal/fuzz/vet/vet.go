// Package vet rehearses programs on the built-in hart. A rehearsal shows that a
// program ends, what it covers, and which of its lines meet a [Hazard]: an event
// on which two correct cores may differ, or on which a peer is known to be wrong.
package vet

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Stage is a machine to rehearse on. It is not for concurrent use.
type Stage struct {
	*prog.Target
	hazards []*Hazard
	board   *board.Board
	hart    *rv.Hart
	reset   *board.Checkpoint
	words   *words
	step
}

// NewStage returns a stage that looks out for the target's hazards, less those that are named.
func NewStage(t *prog.Target, allowed ...string) (*Stage, error) {
	b, err := board.Empty(t.Board, t.Config)
	if err != nil {
		return nil, err
	}
	s := &Stage{Target: t, board: b, hart: b.Hart, reset: b.Checkpoint(), words: newWords(t)}
	for _, h := range Hazards() {
		if h.Peers&t.Peers != 0 && !slices.Contains(allowed, h.Name) {
			s.hazards = append(s.hazards, h)
		}
	}
	return s, nil
}

// A Rehearsal is one run of a program.
type Rehearsal struct {
	Image *prog.Image
	Steps uint64 // the instructions up to the end
	// Offences holds the first of each line, in the order of time. The program is fit to run if there is none.
	Offences []Offence
	Coverage Coverage
}

// An Offence is a line that must not run as it did.
type Offence struct {
	Line   int
	Hazard *Hazard // nil if no program may do it
}

// Rehearse runs a program for at most so many instructions. It fails if the program does not assemble.
func (s *Stage) Rehearse(p *prog.Program, most uint64) (*Rehearsal, error) {
	image, err := s.start(p)
	if err != nil {
		return nil, err
	}
	r := &Rehearsal{Image: image, Coverage: NewCoverage(s.Target)}
	blamed := make([]bool, len(p.Lines)+1)
	blame := func(h *Hazard) {
		if line := s.ownLine(); !blamed[line] {
			blamed[line], r.Offences = true, append(r.Offences, Offence{line, h})
		}
	}
	for s.advance() {
		if s.isAstray() || s.hart.Steps > most {
			blame(nil)
			break
		}
		if s.isUnsafe() {
			blame(nil)
		} else if i := slices.IndexFunc(s.hazards, func(h *Hazard) bool { return h.met(s) }); i >= 0 {
			blame(s.hazards[i])
		}
		r.Coverage.count(s)
		s.remember()
	}
	r.Steps = s.hart.Steps
	return r, nil
}

// A Moment is the state just before an instruction.
type Moment struct {
	Line  int        // on whose behalf it runs
	Reads []uint8    // the registers that the line's own instruction read
	Regs  [64]uint64 // as that instruction found them
	Load  rv.Access  // that it made
}

// At returns the moment of the last of the first so many instructions of a fit program.
func (s *Stage) At(p *prog.Program, steps uint64) (m Moment) {
	if _, err := s.start(p); err != nil {
		return m
	}
	var reads uint64
	for s.hart.Steps < steps && s.advance() {
		if s.at == s.own && s.word != nil {
			m.Regs, m.Load, reads = s.regs, s.Load, s.word.reads
		}
		s.remember()
	}
	for r := range uint8(2 * riscv.F0) {
		if r != riscv.Zero && reads>>r&1 != 0 {
			m.Reads = append(m.Reads, r)
		}
	}
	m.Line = s.ownLine()
	return m
}

// Steer returns a program without its offending pieces, and a rehearsal of that.
// It tells avoided of each hazard that costs a line.
func (s *Stage) Steer(p *prog.Program, most uint64, avoided func(*Hazard)) (*prog.Program, *Rehearsal, error) {
	// Each change can lead the rest of a run elsewhere. If that goes on for long, the program is cut short.
	const patience = 12
	for round := 0; ; round++ {
		r, err := s.Rehearse(p, most)
		if err != nil || len(r.Offences) == 0 {
			return p, r, err
		}
		if round >= patience {
			p = p.EndingAfter(min(r.Offences[0].Line, len(p.Lines)>>(round-patience)) - 1)
			continue
		}
		lines, pieces := map[int]bool{}, map[int32]bool{}
		for _, o := range r.Offences {
			piece := p.Lines[o.Line].Piece
			if lines[o.Line], pieces[piece] = true, piece != 0; o.Hazard != nil {
				avoided(o.Hazard)
			}
		}
		p = p.Without(func(i int) bool { return lines[i] || pieces[p.Lines[i].Piece] })
	}
}

func (s *Stage) start(p *prog.Program) (*prog.Image, error) {
	image, err := p.Assemble()
	if err != nil {
		return nil, err
	}
	s.reset.Rewind()
	s.hart.Memory().Write(s.Base, image.Bytes)
	s.step.begin(p, image)
	return image, nil
}

// advance takes a step, unless the program has ended.
func (s *Stage) advance() bool {
	pc, found := s.hart.PC, true
	if pc-s.Base >= s.CodeSize {
		pc, found = s.hart.Translate(pc)
	}
	if s.at = pc - s.Base; !found {
		s.at = nowhere
	}
	if s.at == s.end {
		return false
	}
	s.jumped = s.Trapped || s.hart.PC != s.PC+uint64(riscv.Length(s.Word))
	s.status = s.hart.CSRs[riscv.Mstatus]
	if s.Peers != 0 && s.at < s.end {
		s.replaced, _ = s.hart.CSR(riscv.CSR(binary.LittleEndian.Uint32(s.hart.Memory().Bytes(s.Base+s.at, 4)) >> 20))
	}
	s.board.Step(context.Background(), &s.Commit)
	if s.word = nil; s.fetched() {
		s.word = s.words.get(s.Word)
	}
	if s.at < s.handlers {
		s.own = s.at
	}
	return true
}
