package isa

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/sem"
)

// A Form is one row of an instruction table: a mnemonic with one shape of
// operands, its encoding and its meaning.
type Form struct {
	Mnemonic string
	Slots    []*Slot
	Encoding Encoding
	Meaning  Meaning
	Needs    Extension // what a CPU needs beyond the base architecture
	Traits   Trait
	Width    int     // the bytes of memory that it reads or writes, if any
	Implicit []uint8 // registers that it uses without naming them
}

// A Meaning tells a machine what a form does with its operands.
type Meaning func(m sem.M, args []Operand)

// Nothing is the meaning of no-ops and hints.
func Nothing(sem.M, []Operand) {}

// Fences returns the meaning of a barrier with no operands.
func Fences(name string) Meaning { return func(m sem.M, _ []Operand) { m.Fence(name) } }

// An Extension is an optional part of an architecture, by its official name.
type Extension string

// A Trait is a property of a form that the harness must allow for.
type Trait uint8

const (
	// Exclusive forms take or use a reservation.
	Exclusive Trait = 1 << iota
	// Returns marks a return from a call. With no call, it ends the thread.
	Returns
	// Links marks forms that put a code address in a register.
	Links
	// System forms are for the harness alone; tests may not hold them.
	System
)

// A Slot is the place of one operand in a form.
type Slot struct {
	// Syntax is how messages show the slot.
	Syntax string
	// Accepts reports whether an operand has the right shape.
	Accepts func(*Operand) bool
	// Bits returns what an accepted operand adds to an instruction word,
	// or false if it is out of range. Nil accepts all and adds nothing.
	Bits func(*Operand) (uint32, bool)
	// Decode is the inverse of Bits, in a set that has a decoder. It reads the
	// bits of Mask, and returns false if they are reserved.
	Decode func(word uint32) (Operand, bool)
	Mask   uint32
}

// An Encoding turns the operands of a form into machine code.
type Encoding interface {
	// Append adds the instruction to code, or says why it has no encoding.
	Append(code []byte, in Instr) ([]byte, error)
}

// Opcode is the Encoding of a 32-bit instruction: the bits that no slot sets.
type Opcode uint32

// Append implements Encoding.
func (op Opcode) Append(code []byte, in Instr) ([]byte, error) {
	bits, err := in.SlotBits()
	return binary.LittleEndian.AppendUint32(code, uint32(op)|bits), err
}

func (f *Form) String() string {
	slots := make([]string, len(f.Slots))
	for i, slot := range f.Slots {
		slots[i] = slot.Syntax
	}
	return strings.TrimSpace(f.Mnemonic + " " + strings.Join(slots, ","))
}

// Accepts reports whether args have the shape that f takes.
func (f *Form) Accepts(args []Operand) bool {
	if len(args) != len(f.Slots) {
		return false
	}
	for i, slot := range f.Slots {
		if !slot.Accepts(&args[i]) {
			return false
		}
	}
	return true
}

// An Instr is a form with its operands.
type Instr struct {
	Form *Form
	Args []Operand
	// Spelling is the mnemonic as written, where that is not the form's.
	Spelling string
}

// Append adds the machine code of the instruction to code. Symbolic
// registers, labels and location names must have been resolved.
func (in Instr) Append(code []byte) ([]byte, error) {
	return in.Form.Encoding.Append(code, in)
}

// SlotBits checks the range of each operand and returns the bits they set.
func (in Instr) SlotBits() (uint32, error) {
	word, bad := in.Form.slotBits(in.Args)
	if bad >= 0 {
		return 0, fmt.Errorf("operand %d does not fit %s", bad+1, in.Form.Slots[bad].Syntax)
	}
	return word, nil
}

// slotBits returns the bits of args, and the index of the first that is out
// of range or else -1.
func (f *Form) slotBits(args []Operand) (word uint32, bad int) {
	for i, slot := range f.Slots {
		if slot.Bits == nil {
			continue
		}
		bits, ok := slot.Bits(&args[i])
		if !ok {
			return 0, i
		}
		word |= bits
	}
	return word, -1
}

// Is reports whether the instruction has any of the traits.
func (in Instr) Is(traits Trait) bool { return in.Form.Traits&traits != 0 }

// Clone returns a copy whose operands can be changed.
func (in Instr) Clone() Instr {
	in.Args = slices.Clone(in.Args)
	return in
}

// Regs yields the registers that the operands name.
func (in Instr) Regs() iter.Seq[*Reg] {
	return func(yield func(*Reg) bool) {
		for i := range in.Args {
			for _, r := range [...]*Reg{&in.Args[i].Reg, &in.Args[i].Index} {
				if r.Valid() && !yield(r) {
					return
				}
			}
		}
	}
}

// Find returns the first operand of a kind, or nil.
func (in Instr) Find(kind Kind) *Operand {
	for i := range in.Args {
		if in.Args[i].Kind == kind {
			return &in.Args[i]
		}
	}
	return nil
}

// Signed returns value as a field of width bits, if it fits as a signed number.
func Signed(value int64, width uint) (uint32, bool) {
	return uint32(value) & (1<<width - 1), value >= -1<<(width-1) && value < 1<<(width-1)
}

// Unsigned returns value as a field of width bits, if it fits.
func Unsigned(value int64, width uint) (uint32, bool) {
	return uint32(value), value >= 0 && value < 1<<width
}

// OfKind returns an Accepts function for any unmodified operand of a kind.
func OfKind(kind Kind) func(*Operand) bool {
	return func(o *Operand) bool { return o.Kind == kind && o.Mod == Plain }
}

// Keywords returns a slot for the names of a map, whose values go at bit at.
func Keywords(syntax string, values map[string]uint32, at uint) *Slot {
	return &Slot{
		Syntax: syntax,
		Accepts: func(o *Operand) bool {
			_, known := values[o.Name]
			return o.Kind == Keyword && known
		},
		Bits: func(o *Operand) (uint32, bool) { return values[o.Name] << at, true },
	}
}
