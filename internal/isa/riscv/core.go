package riscv

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// A Core is a machine with the state that litmus tests lack. Every row that
// an [ISA] decodes has its meaning on one.
//
// In RV32 it extends what is written to an integer register with its sign,
// and cuts addresses to 32 bits. It ignores bit 0 of a jump's target.
type Core interface {
	sem.Machine
	// Float returns the result of an operation on the contents of registers,
	// and accrues its flags.
	Float(op FloatOp, a, b, c sem.Value) sem.Value
	// Unbox returns [Unbox] of a value.
	Unbox(v sem.Value) sem.Value
	// CSR returns the old value of a CSR.
	CSR(use CSRUse, operand sem.Value) sem.Value
	// Ask carries out a request, which may trap.
	Ask(r Request, address sem.Value)
}

func (h hart) core() Core { return h.Machine.(Core) }

// A CSRUse is what an instruction does with a CSR.
type CSRUse struct {
	Number        CSR
	Reads, Writes bool
	Op            sem.Op // gives the new value from the old one and the operand
}

// A Request is the work of a privileged instruction.
type Request uint8

// The requests.
const (
	EnvironmentCall Request = iota
	Breakpoint
	MachineReturn
	SupervisorReturn
	WaitForInterrupt
	FenceAllPages
	FenceOnePage // the one request that has an address
)

func asks(r Request) isa.Meaning { return does(func(h hart) { h.core().Ask(r, h.Const(0)) }) }

func (t rows) addSystem() {
	system := func(funct12 uint32) isa.Opcode { return isa.Opcode(funct12<<20 | opSystem) }
	t.Add("ebreak", system(0x001)).Means(asks(Breakpoint))
	t.Add("sret", system(0x102)).Means(asks(SupervisorReturn))
	t.Add("wfi", system(0x105)).Means(asks(WaitForInterrupt))
	t.Add("mret", system(0x302)).Means(asks(MachineReturn))
	t.Add("sfence.vma", system(0x120), rs1, rs2).Means(does(func(h hart) {
		if h.args[0].Reg.Is(Zero) {
			h.core().Ask(FenceAllPages, h.Const(0))
		} else {
			h.core().Ask(FenceOnePage, h.get(0))
		}
	}))

	for i, op := range []sem.Op{sem.Second, sem.Or, sem.AndNot} {
		name, funct3 := "csrr"+"wsc"[i:i+1], uint32(i+1)
		meaning := does(func(h hart) {
			swaps, source := op == sem.Second, &h.args[2]
			h.set(h.core().CSR(CSRUse{
				Number: CSR(h.args[1].Value), Op: op,
				Reads:  !swaps || !h.args[0].Reg.Is(Zero),
				Writes: swaps || source.Reg.Num != Zero || source.Value != 0,
			}, h.get(2)))
		})
		t.Add(name, opcode(opSystem, funct3, 0), rd, csr, rs1).Need(Zicsr).Means(meaning)
		t.Add(name+"i", opcode(opSystem, 4|funct3, 0), rd, csr, imm5).Need(Zicsr).Means(meaning)
	}
}
