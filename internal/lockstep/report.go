package lockstep

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// String returns the rules that were used, with their counts.
func (c Counts) String() string {
	var parts []string
	for rule, n := range c {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%v: %d", Rule(rule), n))
		}
	}
	return strings.Join(parts, ", ")
}

func (m *Mismatch) hex(value uint64) string { return fmt.Sprintf("0x%0*x", m.isa.XLEN/4, value) }

// Headline returns the line that NEMU prints for the mismatch.
func (m *Mismatch) Headline() string {
	d := m.Differences[0]
	return fmt.Sprintf("%s is different after executing instruction at pc = 0x%016x, right = 0x%016x, wrong = 0x%016x", d.Name, m.Step.PC, d.Right, d.Wrong)
}

// Symbol returns where a step's pc lies, or "".
func (m *Mismatch) Symbol(c *rv.Commit) string { return m.symbols.Describe(c.PC) }

// Assembly returns the instruction of a step, or what there was in its place.
func (m *Mismatch) Assembly(c *rv.Commit) string {
	if c.Trapped && c.Word == 0 && c.Trap.Cause != rv.IllegalInstruction {
		return "(no instruction)"
	}
	return m.isa.Disassemble(c.Word, func(distance int64) string { return fmt.Sprintf("%#x", (c.PC+uint64(distance))&(1<<m.isa.XLEN-1)) })
}

// Write prints the report.
func (m *Mismatch) Write(w io.Writer) {
	fmt.Fprintln(w, m.Headline())
	c := &m.Step
	if m.Since < m.Index {
		fmt.Fprintf(w, "That is where it was seen. The cause is one of the instructions %d to %d.\n", m.Since+1, m.Index+1)
	}
	fmt.Fprintf(w, "\nInstruction %d, in %v-mode%s: %s\n", m.Index+1, c.Priv, prefixed(", at ", m.Symbol(c)), m.Assembly(c))
	for _, source := range m.Sources {
		fmt.Fprintf(w, "  reads %s = %s\n", riscv.RegisterNames[source.Number], m.hex(source.Value))
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nLast instructions:")
	for _, step := range m.History {
		fmt.Fprintf(table, "    %s\t%s\n", m.line(&step), cmp.Or(m.Effect(&step), "-"))
	}
	fmt.Fprintf(table, "--> %s\t?\n", m.line(c))
	fmt.Fprintln(table, "\nField\tReference (right)\tDevice (wrong)")
	for _, d := range m.Differences {
		fmt.Fprintf(table, "%s\t%s\t%s\n", d.Name, m.value(d.Field, d.Right), m.value(d.Field, d.Wrong))
	}
	table.Flush()

	if m.DUTTrap+m.REFTrap != "" {
		fmt.Fprintf(w, "\nThe reference %s.\nThe device %s.\n", took(m.REFTrap), took(m.DUTTrap))
	}
	for _, note := range m.Notes {
		fmt.Fprintf(w, "\n%s\n", note)
	}
}

func took(trap string) string {
	if trap == "" {
		return "took no trap"
	}
	return "trapped: " + trap
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (m *Mismatch) value(field Fields, v uint64) string {
	switch field {
	case Mode, NextMode:
		return rv.Priv(v).String()
	case Traps:
		return map[uint64]string{0: "no", 1: "yes"}[v]
	}
	return m.hex(v)
}

func (m *Mismatch) line(c *rv.Commit) string {
	return fmt.Sprintf("%s\t%s\t%0*x\t%s", m.hex(c.PC), m.Symbol(c), 2*riscv.Length(c.Word), c.Word, m.Assembly(c))
}

// Effect returns the trap that a step took or the value that it wrote, or "".
func (m *Mismatch) Effect(c *rv.Commit) string {
	switch {
	case c.Trapped:
		return "trap: " + c.Trap.String()
	case c.Dest >= riscv.F0:
		return fmt.Sprintf("%s = %#x", riscv.RegisterNames[c.Dest], c.Value)
	case c.Dest != 0:
		return fmt.Sprintf("%s = %#x", riscv.RegisterNames[c.Dest], c.Value&(1<<m.isa.XLEN-1))
	case c.Store.Size != 0:
		return fmt.Sprintf("[%#x] = %#x", c.Store.Address, c.Store.Value)
	}
	return ""
}
