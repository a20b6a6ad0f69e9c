// Package isa holds what the instruction sets have in common: operands,
// instruction forms, and the table that picks a form for some operands.
//
// Each subpackage is one table with a row per form. The parser, the printer,
// the assembler, the test harness and the memory model all work from those rows.
package isa

import "fmt"

// A Set is an instruction set as one dialect of litmus files writes it.
type Set interface {
	// Parse reads one instruction of a litmus test.
	Parse(text string) (Instr, error)
	// Format prints an instruction.
	Format(in Instr, style Style) string
	// Table holds every form of the set.
	Table() *Table
	// Registers describes the general registers.
	Registers() *RegisterFile
}

// A Style is a way to print instructions.
type Style uint8

const (
	// Litmus is the syntax of litmus files. Parse reads it back.
	Litmus Style = iota
	// Hash is the text that a test's hash is computed from.
	Hash
	// GNU is the syntax of the GNU and LLVM assemblers.
	GNU
)

// A RegisterFile describes the whole registers that initial states and
// conditions can name.
type RegisterFile struct {
	// Size is the width in bytes of a register and of an address.
	Size int
	// Names holds the canonical name of each register, by number.
	Names []string
	// Aliases holds further names, in lower case.
	Aliases map[string]uint8
	// Order lists the registers in the order in which states print them.
	Order []uint8
	// Free lists the registers that symbolic registers may stand for.
	Free []uint8
	// Zero is the register that always reads as zero, or NoReg.
	Zero uint8
}

// NoReg is a number that no register has.
const NoReg uint8 = 0xff

// An UnsupportedError reports a real feature that concord does not handle.
type UnsupportedError struct {
	Feature string // such as "page tables"
	What    string // the text that needs it
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("unsupported feature: %s (%s)", e.Feature, e.What)
}

// Features that concord refuses, as UnsupportedError names them.
const (
	PageTables      = "page tables"
	Faults          = "faults and exceptions"
	CodeChanges     = "code changes and instructions as data"
	Capabilities    = "Morello capabilities"
	MemoryTags      = "memory tagging (MTE)"
	Vectors         = "vectors and floating point"
	PointerAuth     = "pointer authentication"
	ShadowStack     = "guarded control stacks"
	SystemRegisters = "system registers"
)
