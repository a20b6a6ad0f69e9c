// Package riscv is the RISC-V instruction table. [Set] is the part that litmus
// tests can hold, and an [ISA] is the part that one core decodes.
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
	// F0 is the number of the first floating-point register.
	F0 uint8 = 32
)

// Set is RV64 as RISCV litmus tests write it.
type Set struct{}

// Table implements isa.Set.
func (Set) Table() *isa.Table { return table() }

// Registers implements isa.Set.
func (Set) Registers() *isa.RegisterFile { return registers }

// RegisterNames holds the ABI name of each register, by number.
var RegisterNames = [64]string{
	"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
	"a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
	"ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3", "fa4", "fa5",
	"fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
}

var registers = func() *isa.RegisterFile {
	f := &isa.RegisterFile{Size: 8, Zero: Zero, Aliases: map[string]uint8{"fp": 8}}
	for num, name := range RegisterNames[:F0] {
		f.Names = append(f.Names, "x"+strconv.Itoa(num))
		f.Aliases[name] = uint8(num)
		f.Order = append(f.Order, uint8(num))
	}
	f.Free = f.Order[5:]
	return f
}()

// X returns the operand for register num.
func X(num uint8) isa.Operand { return isa.R(num, 8) }
