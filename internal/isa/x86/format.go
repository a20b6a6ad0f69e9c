package x86

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Format implements isa.Set.
func (ATT) Format(in isa.Instr, style isa.Style) string {
	if style == isa.GNU {
		return formatGNU(in)
	}
	mnemonic, args := spelling(in), in.Args
	if strings.HasPrefix(mnemonic, "cmovc") && len(args) == 2 {
		args = reversed(args)
	}
	comma := ","
	if style == isa.Hash {
		comma = ", "
		switch {
		case strings.HasPrefix(mnemonic, "nop") || mnemonic == "endbr64":
			return "NOP"
		case strings.HasPrefix(mnemonic, "j"):
			mnemonic = in.Form.Mnemonic
		case strings.Contains(mnemonic, "cmpxchg") && args[len(args)-1].Kind == isa.Memory:
			args = reversed(args)
		}
	}
	return isa.Join(mnemonic, args, func(o *isa.Operand) string { return formatATT(o, comma) })
}

// Format implements isa.Set.
func (Intel) Format(in isa.Instr, style isa.Style) string {
	if style == isa.GNU {
		return formatGNU(in)
	}
	mnemonic := strings.ToUpper(spelling(in))
	if style == isa.Hash {
		switch strings.TrimPrefix(mnemonic, "LOCK; ") {
		case "MOVB", "MOVW", "MOVL", "MOVQ":
			mnemonic = "MOV"
		case "INC", "DEC", "CMP":
			mnemonic += " "
		}
	}
	return isa.Join(mnemonic, reversed(in.Args), formatIntel)
}

// spelling returns the mnemonic as litmus files write it.
func spelling(in isa.Instr) string {
	return strings.Replace(cmp.Or(in.Spelling, in.Form.Mnemonic), "lock ", "lock; ", 1)
}

func reversed(args []isa.Operand) []isa.Operand {
	args = slices.Clone(args)
	slices.Reverse(args)
	return args
}

func formatGNU(in isa.Instr) string {
	mnemonic, args := in.Form.Mnemonic, in.Args
	if strings.Contains(mnemonic, "cmpxchg") && args[0].Kind == isa.Memory {
		args = reversed(args)
	}
	return isa.Join(mnemonic, args, func(o *isa.Operand) string {
		switch text := formatATT(o, ","); {
		case mnemonic == "jmpq" || mnemonic == "callq":
			return "*" + text
		case mnemonic == "leaq" && o.Kind == isa.Target:
			return text + "(%rip)"
		default:
			return text
		}
	})
}

// formatATT prints an operand, with comma between a base and an index.
func formatATT(o *isa.Operand, comma string) string {
	register := func(r isa.Reg) string {
		if r.Symbol != "" {
			return "%" + r.Symbol
		}
		return "%" + registerName(r)
	}
	switch o.Kind {
	case isa.Register:
		return register(o.Reg)
	case isa.Memory:
		offset, inside := "", o.Name
		if o.Value != 0 {
			offset = strconv.FormatInt(o.Value, 10)
		}
		if o.Reg.Valid() {
			inside = register(o.Reg)
		}
		if o.Index.Valid() {
			inside += fmt.Sprint(comma, register(o.Index), ",", o.Amount)
		}
		return offset + "(" + inside + ")"
	case isa.Target:
		return isa.FormatTarget(o)
	}
	return "$" + strconv.FormatInt(o.Value, 10)
}

func formatIntel(o *isa.Operand) string {
	register := func(r isa.Reg) string {
		if r.Symbol != "" {
			return "%" + r.Symbol
		}
		return strings.ToUpper(registerName(r))
	}
	switch o.Kind {
	case isa.Register:
		return register(o.Reg)
	case isa.Memory:
		inside := o.Name
		if o.Reg.Valid() {
			inside = register(o.Reg)
		}
		if o.Index.Valid() {
			inside += fmt.Sprint(",", register(o.Index), ",", o.Amount)
		}
		if o.Value != 0 {
			inside += fmt.Sprintf("%+d", o.Value)
		}
		return "[" + inside + "]"
	}
	return formatATT(o, ",")
}
