package fuzz

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A survey asks a stranger which optional parts of its profile it really has,
// so that it is not blamed for lacking the rest. It narrows the target.
type survey struct{ *worker }

func (s survey) note(format string, args ...any) {
	s.Compares.Notes = append(s.Compares.Notes, fmt.Sprintf(format, args...))
}

func (s survey) run() error {
	t := s.Target
	if _, has, err := s.holds(riscv.Mtvec, t.Base); err != nil {
		return err
	} else if !has {
		t.ForgoTraps()
		return nil
	}
	for _, c := range []riscv.CSR{riscv.Mcounteren, riscv.Medeleg} {
		if _, has, err := s.holds(c, 0); err != nil {
			return err
		} else if !has && t.HasCSR(c) {
			return fmt.Errorf("a core has no %s, though its profile has the modes %s; give -profile a file with a line such as `modes m`", c, t.Modes)
		}
	}
	for _, c := range []riscv.CSR{
		riscv.Medeleg, riscv.Mideleg, riscv.Mie, riscv.Mip, riscv.Mcounteren, riscv.Scounteren, riscv.Mcountinhibit, riscv.Menvcfg, riscv.Menvcfgh, riscv.Senvcfg,
	} {
		if err := s.narrow(c, c); err != nil {
			return err
		}
	}
	if t.PMPEntries > 0 {
		last := riscv.Pmpaddr0 + riscv.CSR(t.PMPEntries-1)
		if err := s.narrow(riscv.Pmpaddr0, last); err != nil {
			return err
		}
		if t.CSRs[last].Writable&(t.PMPGrain/4) == 0 {
			return fmt.Errorf("a core has fewer than %d PMP entries, or a grain above %d bytes; give -no-pmp, or -profile a file with pmp-entries and pmp-grain",
				t.PMPEntries, t.PMPGrain)
		}
	}
	return s.narrowSchemes()
}

// narrow keeps programs to the bits that a range of CSRs can hold, going by the last.
func (s survey) narrow(first, last riscv.CSR) error {
	t := s.Target
	offered := t.CSRs[last].Writable
	if offered == 0 {
		return nil
	}
	held, _, err := s.holds(last, offered)
	if err != nil || held&offered == offered {
		return err
	}
	s.note("programs set only the bits %#x of %s, as a core holds no others", held&offered, first)
	for c := first; c <= last; c++ {
		t.CSRs[c] = prog.CSR{Reset: t.CSRs[c].Reset, Writable: held & offered}
	}
	return nil
}

func (s survey) narrowSchemes() error {
	t := s.Target
	for _, width := range slices.Clone(t.Schemes) {
		held, _, err := s.holds(riscv.Satp, prog.SchemeBits(width))
		if err != nil {
			return err
		}
		if held != prog.SchemeBits(width) {
			s.note("programs do not use Sv%d, which a core lacks", width)
			t.Schemes = slices.DeleteFunc(t.Schemes, func(w int) bool { return w == width })
		}
	}
	return nil
}

// holds writes a value to a CSR, and returns the bits of it that both cores read back. It returns false if one traps.
func (s survey) holds(c riscv.CSR, value uint64) (held uint64, has bool, err error) {
	const t0 = 5
	t, zero := s.Target, riscv.X(riscv.Zero)
	use := func(mnemonic string, c riscv.CSR, to, from isa.Operand) prog.Line {
		return t.Line(mnemonic, to, isa.Imm(int64(c)), from)
	}
	r, err := s.stage.Rehearse(&prog.Program{Target: t, Lines: []prog.Line{
		{Kind: prog.Address, Reg: t0, Label: prog.End}, use("csrrw", riscv.Mtvec, zero, riscv.X(t0)),
		{Kind: prog.Constant, Reg: t0, Value: t.Signed(value)}, use("csrrw", c, zero, riscv.X(t0)), use("csrrs", c, riscv.X(t0), zero),
	}}, 100)
	if err != nil {
		return 0, false, err
	}
	defer func(watch func(*board.Board, *rv.Commit)) { s.session.OnStep = watch }(s.session.OnStep)
	s.session.OnStep = func(_ *board.Board, step *rv.Commit) {
		if step.CSR.Reads && step.CSR.Number == c {
			held = step.Value
		}
	}
	result, err := s.compare(r)
	if m := result.Mismatch; m != nil {
		if m.DUTTrap+m.REFTrap != "" || slices.ContainsFunc(m.Differences, func(d lockstep.Difference) bool { return d.Field.Has(lockstep.NextPC) }) {
			return 0, false, nil
		}
		held = m.Differences[0].Right & m.Differences[0].Wrong
	}
	return held & value, true, err
}
