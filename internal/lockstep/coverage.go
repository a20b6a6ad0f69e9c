package lockstep

import (
	"fmt"
	"io"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

// Coverage says what a session compares.
type Coverage struct {
	DUT, REF, Profile string
	ISA               riscv.ISA
	// Always is compared at every instruction, Sometimes at intervals and at the end.
	Always, Sometimes, Never Fields
	Every                    uint64 // the length of an interval, if that is all
	Notes                    []string
}

func (s *Session) cover(dut, ref *opened) {
	c := &s.Coverage
	c.DUT, c.REF, c.ISA, c.Profile = dut.traits.Title, ref.traits.Title, s.lead.config.ISA, dut.profile.Name
	if ref.profile.Name != c.Profile {
		c.Profile += " and " + ref.profile.Name
	}
	// A field with two forms counts if each side has one of them.
	widen := func(f Fields) Fields {
		for _, n := range fieldNames {
			if f.Has(n.Fields) {
				f |= n.Fields
			}
		}
		return f
	}
	a, b := &dut.traits, &ref.traits
	c.Always = widen(a.Shows) & widen(b.Shows)
	c.Sometimes = widen(a.Shows|a.Inspects) & widen(b.Shows|b.Inspects) &^ c.Always
	switch {
	case !a.knowsMemory() || !b.knowsMemory():
	case s.other == nil && !s.lead.traits.Inspects.Has(Memory):
		c.Always, s.lead.checksStores = c.Always|Memory, true
	case (a.Inspects | b.Inspects).Has(Memory):
		c.Sometimes |= Memory
	}
	if s.Every != 0 {
		c.Every = s.Every
		c.Always, c.Sometimes = 0, (c.Always|c.Sometimes)&^(Instruction|Traps|Causes|TrapValues|Loads|Stores)
	}
	c.Never = (Everything | Memory) &^ (c.Always | c.Sometimes)
	if !c.ISA.Has(riscv.F) {
		c.Always, c.Sometimes, c.Never = c.Always&^Floats, c.Sometimes&^Floats, c.Never&^Floats
	}
	c.Notes = slices.Concat(c.Notes, a.Notes, b.Notes)
}

// knowsMemory reports whether a core's memory can be read, or its shadow's stands for it.
func (t *Traits) knowsMemory() bool { return t.Inspects.Has(Memory) || t.Shows.Has(Stores) }

// Write prints what is and is not compared.
func (c *Coverage) Write(w io.Writer) {
	fmt.Fprintf(w, "Device: %s. Reference: %s. ISA: %s. Profile: %s.\n", c.DUT, c.REF, c.ISA, c.Profile)
	if c.Always != 0 {
		fmt.Fprintf(w, "Compared at every instruction: %v.\n", c.Always)
	}
	if c.Every != 0 {
		fmt.Fprintf(w, "Compared about every %d instructions and at the end: %v.\n", c.Every, c.Sometimes)
		fmt.Fprintln(w, "This can miss a wrong value that is overwritten before the next checkpoint, and has had no other effect.")
	} else if c.Sometimes != 0 {
		fmt.Fprintf(w, "Compared every %d instructions and at the end: %v.\n", Interval, c.Sometimes)
	}
	if c.Never != 0 {
		fmt.Fprintf(w, "Not compared: %v.\n", c.Never)
	}
	for _, note := range c.Notes {
		fmt.Fprintf(w, "Note: %s.\n", note)
	}
}
