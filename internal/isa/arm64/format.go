package arm64

import (
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Format implements isa.Set.
func (Set) Format(in isa.Instr, style isa.Style) string {
	if style == isa.Hash {
		return hashText(in)
	}
	return isa.Join(in.Form.Mnemonic, in.Args, func(o *isa.Operand) string {
		if style == isa.GNU && o.Mod.Extends() {
			return formatOperand(narrowed(*o))
		}
		return formatOperand(o)
	})
}

// narrowed names an extended register by the half that is read, as
// assemblers demand.
func narrowed(o isa.Operand) *isa.Operand {
	reg := &o.Reg
	if o.Kind == isa.Memory {
		reg = &o.Index
	}
	if o.Mod != isa.UXTX && o.Mod != isa.SXTX {
		reg.Size = 4
	}
	return &o
}

func formatRegister(r isa.Reg) string {
	switch {
	case r.Symbol != "":
		return letter(int(r.Size)) + "%" + r.Symbol
	case r.Size == 8:
		return registers.Names[r.Num]
	}
	return "W" + strings.TrimPrefix(registers.Names[r.Num], "X")
}

func formatImmediate(v int64) string { return "#" + strconv.FormatInt(v, 10) }

func formatModifier(o *isa.Operand) string {
	switch {
	case o.Mod == isa.Plain:
		return ""
	case o.HasAmount:
		return "," + o.Mod.String() + " " + formatImmediate(int64(o.Amount))
	}
	return "," + o.Mod.String()
}

func formatOperand(o *isa.Operand) string {
	switch o.Kind {
	case isa.Register:
		return formatRegister(o.Reg) + formatModifier(o)
	case isa.Immediate:
		return formatImmediate(o.Value) + formatModifier(o)
	case isa.Memory:
		return formatAddress(o)
	case isa.Target:
		return isa.FormatTarget(o)
	}
	return o.Name
}

func formatAddress(o *isa.Operand) string {
	base := "[" + formatRegister(o.Reg)
	switch {
	case o.Index.Valid():
		return base + "," + formatRegister(o.Index) + formatModifier(o) + "]"
	case o.Mode == isa.PostIndex:
		return base + "]," + formatImmediate(o.Value)
	case o.Mode == isa.PreIndex:
		return base + "," + formatImmediate(o.Value) + "]!"
	case o.Value != 0:
		return base + "," + formatImmediate(o.Value) + "]"
	}
	return base + "]"
}

// hashText prints an instruction with the quirks that the hash format has.
func hashText(in isa.Instr) string {
	mnemonic, args := in.Form.Mnemonic, slices.Clone(in.Args)
	if last := len(args) - 1; mnemonic == "CSET" || mnemonic == "CSETM" || mnemonic == "CINC" {
		args[last] = hashOpposite(hashOpposite(args[last]))
	}
	mnemonic, args = hashAlias(mnemonic, args)
	switch mnemonic {
	case "LDXP", "LDAXP":
		args[0].Reg.Size = 4
	case "LDUR":
		args[0].Reg.Size = 8
	case "SBFM", "UBFM":
		args[0].Reg.Size, args[1].Reg.Size = 8, 8
	}
	wide := mnemonic == "MOVZ" || mnemonic == "MOVN" || mnemonic == "MOVK"
	return isa.Join(mnemonic, args, func(o *isa.Operand) string {
		if wide {
			return strings.Replace(formatOperand(o), ",", ",,", 1)
		}
		if o.Amount == 0 && !o.Mod.Extends() {
			o.Mod = isa.Plain
		}
		if o.Kind != isa.Memory {
			return formatOperand(o)
		}
		o.HasAmount = o.Amount != 0
		text := strings.Replace(formatAddress(o), "],", "]", 1)
		if mnemonic == "LDUR" || o.Mode == isa.PostIndex && len(args) == 3 {
			return " " + text
		}
		return text
	})
}

// hashOpposite returns the opposite of a condition, which for GE is taken to be GT.
func hashOpposite(condition isa.Operand) isa.Operand {
	if condition.Name == "GE" {
		return isa.Word("GT")
	}
	return isa.Word(conditions[slices.Index(conditions, condition.Name)^1])
}

// hashAlias returns the one spelling, among those of an instruction, that is hashed.
func hashAlias(mnemonic string, args []isa.Operand) (string, []isa.Operand) {
	isZero := func(i int) bool { return args[i].Kind == isa.Register && args[i].Reg.Is(ZR) }
	zero := func() isa.Operand { return isa.R(ZR, int(args[0].Reg.Size)) }
	opposite := func() isa.Operand { return hashOpposite(args[3]) }
	switch mnemonic {
	case "ADR":
		return "ADDR", args
	case "REV64":
		return "REV", args
	case "LSLV", "LSRV", "ASRV", "RORV":
		return mnemonic[:3], args
	case "NEG", "NEGS":
		return hashAlias("SUB"+mnemonic[3:], slices.Insert(args, 1, zero()))
	case "CMP":
		if args[1].Mod.Extends() {
			return "SUBS", slices.Insert(args, 0, zero())
		}
	case "SUBS":
		if isZero(0) && !args[2].Mod.Extends() {
			return "CMP", args[1:]
		}
	case "ANDS":
		if isZero(0) {
			return "TST", args[1:]
		}
	case "ORN":
		if isZero(1) {
			return "MVN", slices.Delete(args, 1, 2)
		}
	case "MADD", "MSUB", "SMADDL", "SMSUBL", "UMADDL", "UMSUBL":
		if isZero(3) {
			return strings.NewReplacer("MADD", "MUL", "MSUB", "MNEG").Replace(mnemonic), args[:3]
		}
	case "CINC":
		if isZero(1) {
			return "CSET", slices.Delete(args, 1, 2)
		}
	case "CSINC":
		if args[1] == args[2] {
			return hashAlias("CINC", []isa.Operand{args[0], args[1], opposite()})
		}
	case "CSINV":
		if isZero(1) && isZero(2) {
			return "CSETM", []isa.Operand{args[0], opposite()}
		}
	}
	return mnemonic, args
}
