package isa

import (
	"fmt"
	"strings"
)

// A Table holds the forms of an instruction set.
type Table struct {
	forms      []*Form
	byMnemonic map[string][]*Form
}

// Add appends a row and returns it, so that the caller can fill in the rest.
func (t *Table) Add(mnemonic string, encoding Encoding, slots ...*Slot) *Form {
	form := &Form{Mnemonic: mnemonic, Encoding: encoding, Slots: slots}
	if t.byMnemonic == nil {
		t.byMnemonic = make(map[string][]*Form, 512)
	}
	t.forms = append(t.forms, form)
	t.byMnemonic[mnemonic] = append(t.byMnemonic[mnemonic], form)
	return form
}

// Means records what the form does.
func (f *Form) Means(meaning Meaning) *Form { f.Meaning = meaning; return f }

// Access records that the form reads or writes width bytes of memory.
func (f *Form) Access(width int) *Form { f.Width = width; return f }

// Need records the extension that the form belongs to.
func (f *Form) Need(extension Extension) *Form { f.Needs = extension; return f }

// With records traits of the form.
func (f *Form) With(traits Trait) *Form { f.Traits |= traits; return f }

// Uses records registers that the form uses without naming them.
func (f *Form) Uses(regs ...uint8) *Form { f.Implicit = regs; return f }

// Forms returns all rows, in order.
func (t *Table) Forms() []*Form { return t.forms }

// Named returns the rows of one mnemonic.
func (t *Table) Named(mnemonic string) []*Form { return t.byMnemonic[mnemonic] }

// Match picks the first form of mnemonic that can encode args. Failing that,
// it picks the first of the right shape: the instruction then has a meaning
// and a hash, and only Append fails.
func (t *Table) Match(mnemonic string, args ...Operand) (Instr, error) {
	forms := t.Named(mnemonic)
	if forms == nil {
		return Instr{}, fmt.Errorf("unknown instruction %s", mnemonic)
	}
	var shaped *Form
	for _, form := range forms {
		if !form.Accepts(args) {
			continue
		}
		if _, bad := form.slotBits(args); bad < 0 {
			return Instr{Form: form, Args: args}, nil
		}
		if shaped == nil {
			shaped = form
		}
	}
	if shaped == nil {
		return Instr{}, fmt.Errorf("wrong operands for %s, which takes %s", mnemonic, describe(forms))
	}
	return Instr{Form: shaped, Args: args}, nil
}

// MatchInTest is Match for an instruction that a litmus test holds.
func (t *Table) MatchInTest(mnemonic string, args []Operand) (Instr, error) {
	in, err := t.Match(mnemonic, args...)
	if err == nil && in.Is(System) {
		return Instr{}, &UnsupportedError{"system calls, timers and " + SystemRegisters, mnemonic}
	}
	return in, err
}

// Must is Match for operands that the program itself has chosen.
func (t *Table) Must(mnemonic string, args ...Operand) Instr {
	in, err := t.Match(mnemonic, args...)
	if err != nil {
		panic(fmt.Sprintf("isa: %v: %+v", err, args))
	}
	return in
}

// describe lists the first few forms.
func describe(forms []*Form) string {
	const most = 6
	var shown []string
	for _, form := range forms[:min(most, len(forms))] {
		shown = append(shown, "`"+form.String()+"`")
	}
	if len(forms) > most {
		shown = append(shown, fmt.Sprintf("%d more forms", len(forms)-most))
	}
	return strings.Join(shown, " or ")
}
