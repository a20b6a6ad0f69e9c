package lockstep

import (
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// Fields is a set of what a core can show. All show the pc.
type Fields uint16

// The fields.
const (
	NextPC      Fields = 1 << iota // Record.Next
	Instruction                    // Record.Word
	Registers                      // x1 to x31 in Record.Regs
	Floats                         // f0 to f31 in Record.Regs
	Mode                           // Record.Priv
	NextMode                       // Record.NextPriv
	CSRs                           // every change to one of Traits.CSRs is in Record.CSRs
	Traps                          // Record.Trapped
	Causes                         // Record.Cause
	TrapValues                     // Record.TrapValue
	Loads                          // the address of Record.Load
	Stores                         // Record.Store
	Memory                         // through Inspector.ReadMemory

	// Everything is what a record can show.
	Everything = Memory - 1
)

// Has reports whether the set has any of some fields.
func (f Fields) Has(some Fields) bool { return f&some != 0 }

var fieldNames = []struct {
	Fields
	name string
}{
	{NextPC, "pc"}, {Instruction, "instruction bits"}, {Registers, "integer registers"}, {Floats, "FP registers"},
	{Mode | NextMode, "privilege"}, {CSRs, "CSRs"}, {Traps, "traps"}, {Causes | TrapValues, "trap causes"},
	{Loads, "load addresses"}, {Stores, "stores"}, {Memory, "written memory"},
}

// Names returns the fields as a user knows them.
func (f Fields) Names() []string {
	names := []string{}
	for _, n := range fieldNames {
		if f.Has(n.Fields) {
			names = append(names, n.name)
		}
	}
	return names
}

func (f Fields) String() string { return strings.Join(f.Names(), ", ") }

// A Record is what a core shows of one step: an instruction that retired, one
// that raised an exception, or an interrupt, which comes before the instruction
// at PC. Values have zeros above XLEN bits.
type Record struct {
	Shows    Fields
	PC, Next uint64
	// Gaps is set by a core that has no records for its traps. Next is then
	// where it next retired an instruction, which may be in a handler.
	Gaps           bool
	Word           uint32 // a compressed one is not expanded
	Priv, NextPriv rv.Priv
	// Without Causes, a trap may be an exception or an interrupt.
	Trapped     bool
	Cause       rv.Cause
	TrapValue   uint64
	Load, Store Access
	// Regs and CSRs hold the new values of all that the step changed. They may
	// hold more. Any CSR that is here is compared, whatever Shows says.
	Regs []Reg
	CSRs []CSR
	// Found holds registers that the step is the first to use, with what they have held since reset.
	Found []Reg
}

// An Access is a load or a store, at a virtual address.
type Access struct {
	Address, Value uint64
	Size           uint8 // in bytes; 0 if there was none, and of a load anything else if there was
}

// A Reg is the value of a register, numbered as in riscv.RegisterNames.
type Reg struct {
	Number uint8
	Value  uint64
}

// A CSR is what M-mode would read from one.
type CSR struct {
	Number riscv.CSR
	Value  uint64
}

// Reset empties a record, and keeps its room.
func (r *Record) Reset() { *r = Record{Regs: r.Regs[:0], CSRs: r.CSRs[:0], Found: r.Found[:0]} }

// StepCSRs holds those that an instruction can change without naming them, or by another name.
var StepCSRs = []riscv.CSR{
	riscv.Mstatus, riscv.Mepc, riscv.Mcause, riscv.Mtval, riscv.Sepc, riscv.Scause, riscv.Stval, riscv.Fcsr, riscv.Mie, riscv.Mip,
}

// describe makes r the record of the step that a hart has just taken.
func (r *Record) describe(h *rv.Hart, c *rv.Commit) {
	r.Shows, r.PC, r.Next, r.Word, r.Priv, r.NextPriv = Everything, c.PC, c.Next, c.Word, c.Priv, c.NextPriv
	r.Trapped, r.Cause, r.TrapValue = c.Trapped, c.Trap.Cause, c.Trap.Value
	r.Load, r.Store = accessOf(&c.Load), accessOf(&c.Store)
	r.Regs, r.CSRs = r.Regs[:0], r.CSRs[:0]
	if c.Dest != 0 {
		r.Regs = append(r.Regs, Reg{c.Dest, h.Reg(c.Dest)})
	}
	if c.ChangedCSRs {
		if r.AddCSRs(h, StepCSRs...); c.CSR.Writes {
			r.AddCSRs(h, c.CSR.Number)
		}
	}
}

func accessOf(a *rv.Access) Access { return Access{a.Address, a.Value, a.Size} }

// AddCSRs adds the values of those CSRs that a hart has.
func (r *Record) AddCSRs(h *rv.Hart, numbers ...riscv.CSR) {
	for _, n := range numbers {
		if v, ok := h.CSR(n); ok {
			r.CSRs = append(r.CSRs, CSR{n, v})
		}
	}
}
