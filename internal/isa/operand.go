package isa

import "strings"

// A Reg is a register, or the low part of one, as an instruction names it.
type Reg struct {
	Num    uint8
	Size   uint8  // bytes; 0 if there is no register
	High   bool   // bits 8 to 15, as in x86's AH
	Symbol string // the name of a symbolic register, which has no Num yet
}

// Valid reports whether r names a register.
func (r Reg) Valid() bool { return r.Size != 0 }

// Is reports whether r is part of the real register num.
func (r Reg) Is(num uint8) bool { return r.Valid() && r.Symbol == "" && r.Num == num }

// Lookup finds a whole register by any of its names, in either case.
func (f *RegisterFile) Lookup(name string) (uint8, bool) {
	for num, canonical := range f.Names {
		if len(name) == len(canonical) && name[len(name)-1]|0x20 == canonical[len(name)-1]|0x20 && strings.EqualFold(name, canonical) {
			return uint8(num), true
		}
	}
	num, ok := f.Aliases[strings.ToLower(name)]
	return num, ok
}

// A Kind says which fields of an Operand matter.
type Kind uint8

const (
	Register  Kind = iota + 1 // Reg, and perhaps Mod and Amount
	Immediate                 // Value, and perhaps Mod and Amount
	Memory                    // Reg or Name, Value, Mode, and perhaps Index, Mod and Amount
	Target                    // a place in the code: Name or Value
	Keyword                   // Name: a condition, a fence option and so on
)

// A Mode says whether a memory operand writes its address back to its base.
type Mode uint8

const (
	Offset Mode = iota
	PreIndex
	PostIndex
)

// A Modifier shifts or extends an operand, or the index of an address.
type Modifier uint8

const (
	Plain Modifier = iota
	LSL
	LSR
	ASR
	ROR
	UXTB
	UXTH
	UXTW
	UXTX
	SXTB
	SXTH
	SXTW
	SXTX
)

var modifierNames = [...]string{"", "LSL", "LSR", "ASR", "ROR",
	"UXTB", "UXTH", "UXTW", "UXTX", "SXTB", "SXTH", "SXTW", "SXTX"}

func (m Modifier) String() string { return modifierNames[m] }

// Extends reports whether m is an extension rather than a shift.
func (m Modifier) Extends() bool { return m >= UXTB }

// ParseModifier finds a modifier by its name, in either case.
func ParseModifier(name string) (Modifier, bool) {
	for m := LSL; m <= SXTX; m++ {
		if strings.EqualFold(name, m.String()) {
			return m, true
		}
	}
	return Plain, false
}

// An Operand is one argument of an instruction.
type Operand struct {
	Kind      Kind
	Mode      Mode
	Mod       Modifier
	Amount    uint8  // the shift that goes with Mod, or x86's scale factor
	HasAmount bool   // Amount was written, if only as 0
	Reg       Reg    // the register, or the base of an address
	Index     Reg    // the index of an address
	Value     int64  // a constant, an offset, or the distance in bytes to a target
	Name      string // a label, a keyword, or the location that an address names
}

// R returns the operand for the low size bytes of register num.
func R(num uint8, size int) Operand {
	return Operand{Kind: Register, Reg: Reg{Num: num, Size: uint8(size)}}
}

// Imm returns a constant operand.
func Imm(value int64) Operand { return Operand{Kind: Immediate, Value: value} }

// At returns the memory operand at offset from the address in base.
func At(base uint8, offset int64) Operand {
	return Operand{Kind: Memory, Reg: Reg{Num: base, Size: 8}, Value: offset}
}

// Ahead returns the target that lies distance bytes from the instruction.
func Ahead(distance int64) Operand { return Operand{Kind: Target, Value: distance} }

// Word returns a keyword operand.
func Word(name string) Operand { return Operand{Kind: Keyword, Name: name} }

// Shifted returns o with a modifier.
func (o Operand) Shifted(mod Modifier, amount uint8) Operand {
	o.Mod, o.Amount, o.HasAmount = mod, amount, true
	return o
}
