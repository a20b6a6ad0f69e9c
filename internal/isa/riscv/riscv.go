// Package riscv is the RISC-V instruction table.
package riscv

import (
	"strconv"

	"github.com/concord-verify/concord/internal/isa"
)

// Registers with a fixed role.
const (
	Zero uint8 = 0
	RA   uint8 = 1
	SP   uint8 = 2
)

// Extensions that a CPU may lack.
const (
	Zalasr isa.Extension = "Zalasr"
	Zabha  isa.Extension = "Zabha"
	Zacas  isa.Extension = "Zacas"
)

// Set is RV64 as RISCV litmus tests write it.
type Set struct{}

// Table implements isa.Set.
func (Set) Table() *isa.Table { return table() }

// Registers implements isa.Set.
func (Set) Registers() *isa.RegisterFile { return registers }

var registers = func() *isa.RegisterFile {
	abiNames := [...]string{
		"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
		"a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
	}
	f := &isa.RegisterFile{Size: 8, Zero: Zero, Aliases: map[string]uint8{"fp": 8}}
	for num, name := range abiNames {
		f.Names = append(f.Names, "x"+strconv.Itoa(num))
		f.Aliases[name] = uint8(num)
		f.Order = append(f.Order, uint8(num))
	}
	f.Free = f.Order[5:]
	return f
}()

// X returns the operand for register num.
func X(num uint8) isa.Operand { return isa.R(num, 8) }
