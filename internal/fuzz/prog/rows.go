package prog

import (
	"fmt"
	"path"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A Row is a row of the ISA's table, with what its meaning shows of it.
type Row struct {
	riscv.Pattern
	Class   Class
	Avoided bool // it is never drawn, though the lines around others may use it
	Writes  bool // its first operand is a destination
	Stores  bool
	Float   riscv.FloatOp // of the class Float, if it computes
	Request riscv.Request // of the class Request
}

// A Class holds the rows that need the same surroundings.
type Class uint8

// The classes.
const (
	Integer     Class = iota // and fences
	Float                    // all of F and D but loads and stores
	Access                   // plain loads and stores
	Atomic                   // AMOs
	Reserve                  // lr
	Conditional              // sc
	Branch                   // and direct jumps
	Indirect                 // jumps through a register
	CSRUse
	Request // the privileged instructions, ecall and ebreak
	Classes
)

// rows returns the rows that the target can run to some purpose.
func (t *Target) rows() (rows []Row) {
	meanings := ir.NewCache(t.ISA)
	for _, p := range t.ISA.Patterns() {
		if p.Mnemonic != "rdtime" || t.HasCSR(riscv.Time) {
			rows = append(rows, classify(p, meanings.Get(t.sample(p))))
		}
	}
	return rows
}

// sample returns a word of a row with no field zero, which hides nothing of its meaning.
func (t *Target) sample(p riscv.Pattern) uint32 {
	word := p.Match
	for _, slot := range p.Slots {
		word |= slot.Mask & -slot.Mask
		if o, _ := slot.Decode(0); o.Kind == isa.Memory {
			bits, _ := slot.Bits(&isa.Operand{Reg: isa.Reg{Num: 9}})
			word |= bits
		}
	}
	return word
}

func classify(p riscv.Pattern, in *ir.Instr) Row {
	row := Row{Pattern: p, Writes: in.Dest != 0}
	if in.Floats {
		row.Class = Float
	}
	for _, op := range in.Ops {
		switch op.Kind {
		case ir.Load, ir.Store:
			row.Class = max(row.Class, [...]Class{ir.Plain: Access, ir.Reserving: Reserve, ir.Conditional: Conditional, ir.Modifying: Atomic}[op.Use])
			row.Stores = op.Kind == ir.Store
		case ir.Claim:
			row.Class = Conditional
		case ir.Branch, ir.Jump:
			row.Class = Branch
		case ir.JumpTo:
			row.Class = Indirect
		case ir.Float:
			row.Float = op.Float
		case ir.CSR:
			row.Class = CSRUse
		case ir.Ask:
			row.Class, row.Request = Request, op.Request
		}
	}
	return row
}

// Avoid keeps programs from drawing an extension's instructions, or those whose
// names match a pattern such as div* or amo*.d.
func (t *Target) Avoid(name string) error {
	found := false
	for i, row := range t.Rows {
		matches, _ := path.Match(strings.ToLower(name), row.Mnemonic)
		extension := row.Needs
		if extension == riscv.Zmmul && !strings.EqualFold(name, string(extension)) {
			extension = riscv.M
		}
		if matches || name != "" && strings.EqualFold(name, string(extension)) || strings.EqualFold(name, "c") && riscv.Length(row.Match) == 2 {
			t.Rows[i].Avoided, found = true, true
		}
	}
	if !found {
		return fmt.Errorf("%q is no instruction or extension that programs for %s would use", name, t.ISA)
	}
	return nil
}
