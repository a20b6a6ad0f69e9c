package lockstep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// Limits of a report.
const (
	historyLength   = 16
	mostDifferences = 12
)

// A Mismatch is the first step on which the sides disagree.
type Mismatch struct {
	// Index is the number of instructions before it. If Since is lower, an
	// inspection found it, and the cause lies in one of the instructions from there on.
	Index, Since uint64
	// Step is as concord's own hart took it.
	Step rv.Commit
	// Sources holds the registers that it read.
	Sources     []Reg
	Differences []Difference // never empty
	// DUTTrap and REFTrap describe the trap that each side took, if any.
	DUTTrap, REFTrap string
	Notes            []string
	// History holds the steps before it, the oldest first.
	History []rv.Commit

	isa     riscv.ISA
	symbols board.Symbols
}

// A Difference is one value. The reference's is right, and the device's wrong.
type Difference struct {
	Name         string
	Field        Fields // 0 for the step's own pc
	Right, Wrong uint64
}

func (r *run) difference(p place, leaders, others uint64) Difference {
	if r.dutLeads {
		leaders, others = others, leaders
	}
	return Difference{p.String(), p.field, leaders, others}
}

const pmpAdvice = "There is no PMP entry, so S-mode and U-mode may use no memory at all; QEMU traps at the mret itself. " +
	"To fix the firmware, write -1 to pmpaddr0 and 0x1f to pmpcfg0 before the mret. " +
	"To run it as it is, give -no-pmp, which turns PMP off on both sides."

// blame records a mismatch in the present step, unless the fault is in the set-up or the guest.
func (r *run) blame() error {
	lead := r.lead
	for _, s := range r.shadows() {
		if err := s.excuse(); err != nil {
			return fmt.Errorf("after %d instructions, %w", r.Compared, err)
		}
	}
	differences := r.differences(r.last, r.others)
	if len(differences) == 0 {
		differences = []Difference{r.parting()}
	}
	m := r.newMismatch(differences)
	m.DUTTrap, m.REFTrap = lead.trapOf(r.last), describeTrap(&lead.commit)
	if r.other != nil {
		m.REFTrap = r.other.trapOf(r.others)
	}
	if !r.dutLeads {
		m.DUTTrap, m.REFTrap = m.REFTrap, m.DUTTrap
	}
	r.explain(m)
	r.stopBefore(m)
	return nil
}

// blameInterval records a mismatch that an inspection has found.
func (r *run) blameInterval(differences []Difference) {
	if r.steps > 0 && !r.lead.commit.Trap.Cause.IsInterrupt() {
		r.Compared--
	}
	r.steps = max(r.steps-1, 0)
	m := r.newMismatch(differences)
	m.Since = min(r.verified, m.Index)
	r.stopBefore(m)
}

func (r *run) newMismatch(differences []Difference) *Mismatch {
	lead := r.lead
	m := &Mismatch{
		Index: r.Compared, Since: r.Compared, Step: lead.commit, isa: lead.config.ISA, symbols: lead.board.Symbols,
		Differences: differences[:min(len(differences), mostDifferences)],
	}
	for i := max(0, r.steps-historyLength+1); i < r.steps; i++ {
		m.History = append(m.History, r.history[i%historyLength])
	}
	for _, op := range lead.instrs.Get(m.Step.Word).Ops {
		for _, n := range [...]ir.Reg{op.A, op.B, op.C} {
			if n != 0 && n < ir.Discard && !slices.ContainsFunc(m.Sources, func(r Reg) bool { return r.Number == n }) {
				m.Sources = append(m.Sources, Reg{n, lead.before.Regs[n] & lead.masks[n/riscv.F0]})
			}
		}
	}
	return m
}

func (r *run) stopBefore(m *Mismatch) {
	r.Mismatch, r.Stop = m, board.Running
	if r.lead.board.Console.Flush(); r.OnEnd != nil {
		r.lead.undo()
		r.lead.board.Stopped = board.Running
		r.OnEnd(r.lead.board, board.Running)
	}
}

// excuse returns why the present step cannot be held against the core, if it cannot.
func (s *shadow) excuse() error {
	c := &s.commit
	if trapped := s.find(place{field: Traps}); c.Trap.Cause == rv.FetchFault && c.Trap.Why == rv.NothingThere && trapped != nil && trapped.core == 0 {
		return fmt.Errorf("%s runs code at %#x, where the board %s has no memory; see -m and -board", s.traits.Title, c.PC, s.board.Map.Name)
	}
	if c.Trapped && s.find(place{field: NextPC}) != nil && s.haltsOnItsBoard(c.Word) {
		return fmt.Errorf("%s takes the instruction at %#x for a halt, and the board %s does not; give -board %s", s.traits.Title, c.PC, s.board.Map.Name, s.traits.Board)
	}
	word := s.find(place{field: Instruction})
	physical, _ := s.hart.Translate(c.PC)
	if page, at := physical&^(rv.PageSize-1), physical%rv.PageSize; word != nil && s.unfenced != nil && slices.Contains(s.unfenced.Pages(), page) {
		old := s.unfenced.Before(page)[at:]
		for i := range min(len(old), riscv.Length(uint32(word.core))) {
			if old[i] != byte(word.core>>(8*i)) {
				return nil
			}
		}
		return fmt.Errorf("%s runs the old instruction at %#x, which it may: the guest has changed it with no fence.i since", s.traits.Title, c.PC)
	}
	return nil
}

// haltsOnItsBoard reports whether an instruction ends a run on the board that the core is built for.
func (s *shadow) haltsOnItsBoard(word uint32) bool {
	if s.traits.Board == "" {
		return false
	}
	m, err := board.ReadMap(s.traits.Board)
	return err == nil && slices.Contains(m.Halt.Words, word)
}

func describeTrap(c *rv.Commit) string {
	if !c.Trapped {
		return ""
	}
	return c.Trap.String()
}

// trapOf describes the trap that the core took in the present step, as far as it shows that.
func (s *shadow) trapOf(r *Record) string {
	const unknown = "a trap of which it shows no cause"
	c := &s.commit
	if r == nil || !slices.ContainsFunc(s.diffs, func(d diff) bool { return d.field.Has(NextPC | Traps | Causes | TrapValues) }) {
		return describeTrap(c)
	}
	if r.Trapped && r.Shows.Has(Causes) {
		return rv.Trap{Cause: r.Cause, Value: r.TrapValue}.String()
	}
	if r.Trapped {
		return unknown
	}
	if r.Shows.Has(Traps) || !s.isHandler(r.Next) {
		return ""
	}
	for _, epc := range [...]riscv.CSR{riscv.Mepc, riscv.Sepc} {
		if cause := s.csrs[epc+1]; slices.Contains(s.traits.CSRs, epc) && s.csrs[epc] == c.PC {
			return rv.Trap{Cause: DecodeCause(cause, s.config.ISA.XLEN), Value: s.csrs[epc+2]}.String()
		}
	}
	return unknown
}

// DecodeCause is the inverse of rv.Cause.Encode.
func DecodeCause(value uint64, xlen int) rv.Cause {
	return rv.Cause(value)&^rv.Interrupt | rv.Cause(value>>(xlen-1)&1)*rv.Interrupt
}

// explain adds what is known of the cause.
func (r *run) explain(m *Mismatch) {
	const mret, sret = 0x30200073, 0x10200073
	lead, c := r.lead, &m.Step
	note := func(format string, args ...any) { m.Notes = append(m.Notes, fmt.Sprintf(format, args...)) }
	trapping, running := "the device", "the reference"
	if m.DUTTrap == "" {
		trapping, running = running, trapping
	}
	oneTraps := (m.DUTTrap == "") != (m.REFTrap == "")
	noEntry := lead.config.PMPEntries > 0 && lead.before.CSRs[riscv.Pmpcfg0]|lead.before.CSRs[riscv.Pmpcfg0+2] == 0
	in, _ := m.isa.Decode(c.Word)
	switch {
	case r.last.Trapped && r.last.Cause.IsInterrupt() && lead.find(place{field: Traps}) != nil:
		note("That interrupt was not enabled.")
	case !oneTraps:
	case noEntry && (c.Trap.Why == rv.NoPMPEntry || (c.Word == mret || c.Word == sret) && !c.Trapped && c.NextPriv != rv.Machine):
		note(pmpAdvice)
	case c.Trapped && c.Trap.Why != rv.NotInISA:
	case in.Form == nil && c.Trapped:
		note("concord knows no such instruction. If it is from an extension, the sides differ in their ISA: turn that off in %s.", running)
	case in.Form != nil && (c.Trapped || strings.HasPrefix(m.DUTTrap+m.REFTrap, rv.IllegalInstruction.String())):
		if extension := (riscv.ISA{XLEN: m.isa.XLEN}).Lacks(in); extension != "" {
			note("The sides seem to differ in their ISA: this instruction is from %s, which %s has and %s lacks. -isa sets both.", extension, running, trapping)
		}
	}
	if r.other != nil && r.builtin == nil && (len(lead.diffs) == 0) != (len(r.other.diffs) == 0) {
		note("concord's own hart agrees with %s.", map[bool]string{true: "the device", false: "the reference"}[(len(lead.diffs) == 0) == r.dutLeads])
	}
}
