// Package x86 is the x86-64 instruction table, with the two syntaxes that
// litmus files have for it. Operands are kept in AT&T order: source first.
//
// X86 tests are encoded for 64-bit mode with 32-bit operands and addresses,
// so that they run on an x86-64 host.
package x86

import (
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// The registers, by their encoding.
const (
	AX uint8 = iota
	CX
	DX
	BX
	SP
	BP
	SI
	DI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	// IP and CS can be named in a state, but by no instruction.
	IP
	CS
)

// ATT is the syntax of X86_64 tests.
type ATT struct{}

// Intel is the syntax of X86 tests.
type Intel struct{}

// Table implements isa.Set.
func (ATT) Table() *isa.Table { return table() }

// Table implements isa.Set.
func (Intel) Table() *isa.Table { return table() }

// Registers implements isa.Set.
func (ATT) Registers() *isa.RegisterFile { return registers64 }

// Registers implements isa.Set.
func (Intel) Registers() *isa.RegisterFile { return registers32 }

// partNames holds the names of the registers by size, then by number.
var partNames = [...][]string{
	1: strings.Fields("al cl dl bl spl bpl sil dil r8b r9b r10b r11b r12b r13b r14b r15b"),
	2: strings.Fields("ax cx dx bx sp bp si di r8w r9w r10w r11w r12w r13w r14w r15w"),
	4: strings.Fields("eax ecx edx ebx esp ebp esi edi r8d r9d r10d r11d r12d r13d r14d r15d"),
	8: strings.Fields("rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip cs"),
}

var highNames = []string{"ah", "ch", "dh", "bh"}

var registers64 = &isa.RegisterFile{
	Size: 8, Names: partNames[8], Zero: isa.NoReg,
	Order: []uint8{IP, CS, AX, BX, CX, DX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15},
	Free:  []uint8{AX, BX, CX, DX, SI, DI, R8, R9, R10, R11, R12, R13, R14, R15},
}

var registers32 = &isa.RegisterFile{
	Size: 4, Names: strings.Fields("EAX ECX EDX EBX ESP EBP ESI EDI"), Zero: isa.NoReg,
	Order: []uint8{AX, BX, CX, DX, SI, DI, BP, SP},
	Free:  []uint8{AX, BX, CX, DX, SI, DI},
}

// lookupRegister finds a general register or a part of one, in either case.
func lookupRegister(name string) (isa.Reg, bool) {
	name = strings.ToLower(name)
	for size, names := range partNames {
		for num, candidate := range names {
			if candidate == name && uint8(num) <= R15 {
				return isa.Reg{Num: uint8(num), Size: uint8(size)}, true
			}
		}
	}
	for num, candidate := range highNames {
		if candidate == name {
			return isa.Reg{Num: uint8(num), Size: 1, High: true}, true
		}
	}
	return isa.Reg{}, false
}

func registerName(r isa.Reg) string {
	if r.High {
		return highNames[r.Num]
	}
	return partNames[r.Size][r.Num]
}

// suffixes holds the letter that a mnemonic takes for each operand size.
var suffixes = [...]string{1: "b", 2: "w", 4: "l", 8: "q"}

// Sized returns the mnemonic of an operation on size bytes, such as addl.
func Sized(operation string, size int) string { return operation + suffixes[size] }

// conditions names the condition codes by their encoding.
var conditions = strings.Fields("o no b ae e ne be a s ns p np l ge le g")

// conditionAliases holds the other names of conditions. Litmus files have
// also long written jlt and jgt.
var conditionAliases = map[string]string{
	"c": "b", "nae": "b", "nb": "ae", "nc": "ae", "z": "e", "nz": "ne", "na": "be", "nbe": "a",
	"nge": "l", "lt": "l", "nl": "ge", "ng": "le", "nle": "g", "gt": "g",
}
