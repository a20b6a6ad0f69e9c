// Package shrink makes a failing program small. It does no I/O: all that it
// knows of the cores is whether they differ on a program, and how soon.
package shrink

import (
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// Fails reports whether the cores differ on the program of a rehearsal, and if so
// within how many instructions. An error ends the search.
type Fails func(*vet.Rehearsal) (within uint64, fails bool, err error)

type shrinker struct {
	stage *vet.Stage
	fails Fails
	best  *prog.Program
	*vet.Rehearsal
	within uint64 // the instructions that the best takes to fail
	ended  *bool
	pins   int64 // the bytes of prog.Pins in use
}

// Shrink returns a program that also fails, with its rehearsal. Each one that it
// tries is fit to run, so that it cannot trade a bug for a legal difference.
func Shrink(stage *vet.Stage, p *prog.Program, r *vet.Rehearsal, within uint64, fails Fails) (*prog.Program, *vet.Rehearsal) {
	s := &shrinker{stage: stage, fails: fails, best: p, Rehearsal: r, within: within, ended: new(bool)}
	s.cut()
	s.reduce()
	for s.pin() || s.fold() {
	}
	s.simplify()
	s.reduce()
	return s.best.Renumbered(), s.Rehearsal
}

// try adopts a program if it is fit and fails.
func (s *shrinker) try(p *prog.Program) bool {
	const slack = 1000
	if *s.ended {
		return false
	}
	r, err := s.stage.Rehearse(p, s.Steps+slack)
	if err != nil || len(r.Offences) > 0 || r.Steps == 0 {
		return false
	}
	within, fails, err := s.fails(r)
	if *s.ended = err != nil; fails {
		s.best, s.Rehearsal, s.within = p, r, within
	}
	return fails
}

// failure returns the moment of the first instruction at which the cores differ.
func (s *shrinker) failure() vet.Moment { return s.stage.At(s.best, s.within) }

// cut drops all that follows the failing line but the handlers, and makes that line stand alone.
func (s *shrinker) cut() {
	m := s.failure()
	if pinned, line := s.pinned(m); !s.try(pinned.EndingAfter(line)) {
		s.try(s.best.EndingAfter(m.Line))
	}
}

// reduce drops lines and data until no single one can go.
func (s *shrinker) reduce() {
	for before := -1; before != s.size() && !*s.ended; {
		before = s.size()
		s.dropLines()
		s.dropData()
	}
}

func (s *shrinker) size() int { return s.best.Length() + len(s.best.Data) }

// halving offers ever shorter runs of some items to drop, from the last to the first.
func (s *shrinker) halving(count func() int, drop func(from, to int) bool) {
	for run := count(); run > 0; {
		for to := count(); to > 0 && !*s.ended; to -= run {
			drop(max(to-run, 0), to)
		}
		// Pieces are a few lines long, and may go only as a whole.
		if run = min(run, count()+1); run > 8 {
			run = max(run/2, 8)
		} else {
			run--
		}
	}
}

func (s *shrinker) dropLines() {
	s.halving(func() int { return s.best.Length() }, func(from, to int) bool {
		n := -1 // Without asks only of lines that are not marks
		return s.try(s.best.Without(func(int) bool { n++; return from <= n && n < to }))
	})
}

func (s *shrinker) dropData() {
	s.halving(func() int { return len(s.best.Data) }, func(from, to int) bool {
		p := *s.best
		p.Data = slices.Concat(p.Data[:from], p.Data[to:])
		return s.try(&p)
	})
}

// improve adopts a program if it fails, and can then be reduced to less than the best.
func (s *shrinker) improve(p *prog.Program) bool {
	other := *s
	if !other.try(p) {
		return false
	}
	if other.reduce(); other.size() >= s.size() {
		return false
	}
	*s = other
	return true
}

// pin gives the failing line its operands directly, so that what computed them can go.
func (s *shrinker) pin() bool {
	p, _ := s.pinned(s.failure())
	return s.improve(p)
}

// fold is pin for the other lines that have operands.
func (s *shrinker) fold() bool {
	const mostSteps = 200
	tried := map[int]bool{}
	for steps := s.Steps; steps > 0 && s.Steps <= mostSteps; steps-- {
		m := s.stage.At(s.best, steps)
		if p, _ := s.pinned(m); !tried[m.Line] && s.best.Lines[m.Line].Kind == prog.Instruction && s.mayShrink(m) && s.improve(p) {
			return true
		}
		tried[m.Line] = true
	}
	return false
}

// mayShrink reports whether some operand of a moment's line comes from another instruction.
func (s *shrinker) mayShrink(m vet.Moment) bool {
	return slices.ContainsFunc(m.Reads, func(r uint8) bool {
		for _, line := range slices.Backward(s.best.Lines[:m.Line]) {
			if line.Reg == r {
				return false
			}
			if in, legal := s.best.Target.ISA.Decode(line.Word); legal && len(in.Args) > 0 && in.Args[0].Kind == isa.Register && in.Args[0].Reg.Is(r) {
				return r < riscv.F0 || in.Form.Width == 0
			}
		}
		return false
	})
}

// pinned returns the best program with lines that set the operands of a moment's line, and that line's new index.
func (s *shrinker) pinned(m vet.Moment) (*prog.Program, int) {
	p, t := *s.best, s.best.Target
	if p.Lines[m.Line].Kind != prog.Instruction {
		return &p, m.Line
	}
	p.Data = slices.Clone(p.Data)
	pointer := uint8(riscv.RA)
	for slices.Contains(m.Reads, pointer) {
		pointer++
	}
	var floats, integers []prog.Line
	for _, r := range m.Reads {
		switch value := m.Regs[r] & (1<<t.ISA.XLEN - 1); {
		case r >= riscv.F0 && s.pins < prog.PageSize:
			load := map[bool]string{false: "flw", true: "fld"}[t.ISA.Has(riscv.D)]
			if floats == nil {
				floats = append(floats, prog.Line{Kind: prog.Address, Reg: pointer, Label: prog.Data, Value: prog.Pins + s.pins})
			}
			floats = append(floats, t.Line(load, riscv.X(r), isa.At(pointer, 8*int64(len(floats)-1))))
			p.Data = append(p.Data, prog.Datum{Offset: prog.Pins + s.pins, Value: m.Regs[r]})
			s.pins += 8
		case r >= riscv.F0, value-t.Base < t.CodeSize && value != 0: // code moves as it shrinks
		case value-t.DataAt()+prog.PageSize < t.DataSize()+prog.PageSize:
			integers = append(integers, prog.Line{Kind: prog.Address, Reg: r, Label: prog.Data, Value: int64(value - t.DataAt())})
		default:
			integers = append(integers, prog.Line{Kind: prog.Constant, Reg: r, Value: t.Signed(value)})
		}
	}
	if at := int64(m.Load.Physical-t.DataAt()) &^ 7; m.Load.Size != 0 && at >= 0 && at < prog.Stubs {
		p.Data = append(slices.DeleteFunc(p.Data, func(d prog.Datum) bool { return d.Offset == at }),
			prog.Datum{Offset: at, Value: m.Load.Value << (m.Load.Physical % 8 * 8)})
	}
	lines := slices.Concat(floats, integers, p.Lines[m.Line:m.Line+1])
	return p.Replacing(m.Line, lines...), m.Line + len(lines) - 1
}

// simplify clears the bits of constants that do not matter.
func (s *shrinker) simplify() {
	const mostLines = 40
	for i := 0; i < len(s.best.Lines) && s.best.Length() <= mostLines; i++ {
		for width := 64; width >= 4 && s.best.Lines[i].Kind == prog.Constant; width /= 4 {
			for shift := 64 - width; shift >= 0; shift -= width {
				line := s.best.Lines[i]
				line.Value = s.best.Target.Signed(uint64(line.Value) &^ ((1<<width - 1) << shift))
				if line != s.best.Lines[i] {
					s.try(s.best.Replacing(i, line))
				}
			}
		}
	}
}
