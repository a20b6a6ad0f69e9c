package riscv

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Parse implements isa.Set.
func (Set) Parse(text string) (isa.Instr, error) {
	s := isa.NewScanner(text)
	mnemonic := strings.Replace(strings.ToLower(s.Name()), ".aq.rl", ".aqrl", 1)
	forms := table().Named(mnemonic)
	if s.Err == nil && forms == nil {
		return isa.Instr{}, unknown(mnemonic)
	}
	var args []isa.Operand
	if forms != nil {
		args = make([]isa.Operand, 0, len(forms[0].Slots))
	}
	s.List(func() { args = append(args, parseOperand(s, forms[0], len(args))) })
	if s.Err != nil {
		return isa.Instr{}, s.Err
	}
	if mnemonic == "fence" && len(args) == 0 {
		// Litmus files mean memory only, where the assembler adds I/O.
		args = []isa.Operand{isa.Word("rw"), isa.Word("rw")}
	}
	return table().MatchInTest(mnemonic, args)
}

// unknown names the feature that a missing mnemonic belongs to, if it can.
func unknown(mnemonic string) error {
	for _, family := range []struct{ pattern, feature string }{
		{`^[sh](fence|inval)\.`, isa.PageTables},
		{`^(ebreak|[ms]ret|wfi|unimp)$`, isa.Faults},
		{`^csr`, isa.SystemRegisters},
		{`^(v[a-z0-9]+\.|vset|f[ls][hwdq]$|f[a-z]+\.[hsdqxwl]\b)`, isa.Vectors},
	} {
		if regexp.MustCompile(family.pattern).MatchString(mnemonic) {
			return &isa.UnsupportedError{Feature: family.feature, What: mnemonic}
		}
	}
	return fmt.Errorf("unknown instruction %.32s", mnemonic)
}

// parseOperand reads the operand at position i of form.
func parseOperand(s *isa.Scanner, form *isa.Form, i int) isa.Operand {
	if i < len(form.Slots) {
		switch form.Slots[i] {
		case predecessors, successors:
			return isa.Word(strings.ToLower(s.Name()))
		case branchTarget, jumpTarget, farTarget:
			return isa.Operand{Kind: isa.Target, Name: s.Name()}
		}
	}
	if !s.AtNumber() && s.Peek() != '(' {
		return isa.Operand{Kind: isa.Register, Reg: parseRegister(s)}
	}
	o := isa.Imm(0)
	if s.AtNumber() {
		o.Value = s.Number()
	}
	if s.Take('(') {
		o.Kind, o.Reg = isa.Memory, parseRegister(s)
		s.Expect(')')
	}
	return o
}

func parseRegister(s *isa.Scanner) isa.Reg {
	if s.Take('%') {
		return isa.Reg{Size: 8, Symbol: s.Name()}
	}
	name := s.Name()
	num, ok := registers.Lookup(name)
	if !ok {
		s.Fail(fmt.Errorf("%.32q is not a register", name))
	}
	return isa.Reg{Num: num, Size: 8}
}

// Format implements isa.Set.
func (Set) Format(in isa.Instr, style isa.Style) string {
	mnemonic, args := in.Form.Mnemonic, in.Args
	switch {
	case style == isa.Hash:
		mnemonic, args = hashSpelling(mnemonic, args)
	case style == isa.GNU && mnemonic == "la":
		mnemonic = "lla" // never through the global offset table
	}
	return isa.Join(mnemonic, args, func(o *isa.Operand) string {
		switch o.Kind {
		case isa.Register:
			return formatRegister(o.Reg)
		case isa.Immediate:
			return strconv.FormatInt(o.Value, 10)
		case isa.Memory:
			base := "(" + formatRegister(o.Reg) + ")"
			if o.Value == 0 && strings.HasPrefix(mnemonic, "amo") {
				return base
			}
			return strconv.FormatInt(o.Value, 10) + base
		case isa.Target:
			return isa.FormatTarget(o)
		}
		return o.Name
	})
}

// hashSpelling applies the quirks that the hash format has.
func hashSpelling(mnemonic string, args []isa.Operand) (string, []isa.Operand) {
	switch {
	case mnemonic == "addi" && args[2].Value == 0:
		return "mv", args[:2]
	case mnemonic == "xori":
		return " xori", args
	case slices.Contains([]string{"lr.w.rl", "lr.d.rl", "sc.w.aq", "sc.d.aq"}, mnemonic):
		return mnemonic[:len("lr.w")], args
	}
	return mnemonic, args
}

func formatRegister(r isa.Reg) string {
	if r.Symbol != "" {
		return "%" + r.Symbol
	}
	return registers.Names[r.Num]
}
