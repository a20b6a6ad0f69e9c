// Package asm collects instructions, data and labels into a unit of
// position-independent code, and writes it as bytes or as assembler source.
package asm

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
)

// A Label is a place in a unit. The zero Label is no place.
type Label int32

// A Unit is a sequence of instructions and data.
type Unit struct {
	set    isa.Set
	items  []item
	labels Label
}

type kind uint8

const (
	instruction kind = iota
	mark
	data
	distance
	alignment
	comment
)

type item struct {
	kind  kind
	label Label // the label that is marked or referred to
	n     int32 // an instruction's line, an alignment, or the label a distance starts from
	instr isa.Instr
	text  string // data or a comment
}

// New returns an empty unit.
func New(set isa.Set) *Unit { return &Unit{set: set, items: make([]item, 0, 1024)} }

// Reset empties the unit, and keeps its memory.
func (u *Unit) Reset() { u.items, u.labels = u.items[:0], 0 }

// Label returns a label that is not yet marked.
func (u *Unit) Label() Label {
	u.labels++
	return u.labels
}

// Mark puts a label at the current end of the unit.
func (u *Unit) Mark(l Label) { u.items = append(u.items, item{kind: mark, label: l}) }

// Here returns a new label for the current end of the unit.
func (u *Unit) Here() Label {
	l := u.Label()
	u.Mark(l)
	return l
}

// Emit adds the instruction with a mnemonic and operands.
func (u *Unit) Emit(mnemonic string, args ...isa.Operand) { u.EmitTo(0, mnemonic, args...) }

// EmitTo is Emit for an instruction whose target operand stands for a label.
func (u *Unit) EmitTo(target Label, mnemonic string, args ...isa.Operand) {
	u.Add(u.set.Table().Must(mnemonic, args...), target, 0)
}

// Add adds an instruction. Its target operand stands for the label, if there
// is one. An [Error] about it carries the line.
func (u *Unit) Add(in isa.Instr, target Label, line int) {
	u.items = append(u.items, item{kind: instruction, instr: in, label: target, n: int32(line)})
}

// Data adds bytes.
func (u *Unit) Data(bytes string) { u.items = append(u.items, item{kind: data, text: bytes}) }

// Words adds numbers of eight bytes each.
func (u *Unit) Words(values ...int) {
	bytes := make([]byte, 0, 8*len(values))
	for _, v := range values {
		bytes = binary.LittleEndian.AppendUint64(bytes, uint64(v))
	}
	u.Data(string(bytes))
}

// Distance adds the number of bytes between two labels, in eight bytes.
func (u *Unit) Distance(from, to Label) {
	u.items = append(u.items, item{kind: distance, label: to, n: int32(from)})
}

// Align pads to a multiple of n bytes, which is a power of two up to 64.
// The padding must not be run.
func (u *Unit) Align(n int) { u.items = append(u.items, item{kind: alignment, n: int32(n)}) }

// Comment adds a line for readers of the source.
func (u *Unit) Comment(text string) { u.items = append(u.items, item{kind: comment, text: text}) }

// A Position is a point in a unit that can be returned to.
type Position int

// Position returns the current end of the unit.
func (u *Unit) Position() Position { return Position(len(u.items)) }

// Insert puts what emit adds at an earlier position.
func (u *Unit) Insert(at Position, emit func()) {
	end := len(u.items)
	emit()
	added := slices.Clone(u.items[end:])
	u.items = slices.Insert(u.items[:end], int(at), added...)
}

// Code is an assembled unit. It runs at any address that is a multiple of 64.
type Code struct {
	Bytes   []byte
	offsets []int
}

// Offset returns the place of a label in Bytes.
func (c *Code) Offset(l Label) int { return c.offsets[l] }

// An Error reports an instruction that has no encoding.
type Error struct {
	Line int
	Text string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s has no encoding: %v", e.Text, e.Err) }

// Assemble encodes the unit. The length of an instruction never depends on
// the distance to its target, so one pass places every label.
func (u *Unit) Assemble() (*Code, error) {
	type reference struct {
		*item
		at int
	}
	var references []reference
	c := &Code{Bytes: make([]byte, 0, 8*len(u.items)), offsets: slices.Repeat([]int{-1}, int(u.labels)+1)}
	for i := range u.items {
		it := &u.items[i]
		if it.label != 0 && it.kind != mark {
			references = append(references, reference{it, len(c.Bytes)})
		}
		var err error
		switch it.kind {
		case instruction:
			c.Bytes, err = u.encode(c.Bytes, it, 0)
		case mark:
			c.offsets[it.label] = len(c.Bytes)
		case data:
			c.Bytes = append(c.Bytes, it.text...)
		case distance:
			c.Bytes = append(c.Bytes, make([]byte, 8)...)
		case alignment:
			c.Bytes = append(c.Bytes, make([]byte, -len(c.Bytes)&int(it.n-1))...)
		}
		if err != nil {
			return nil, err
		}
	}

	for _, ref := range references {
		to := c.offsets[ref.label]
		if to < 0 {
			panic("asm: a label is used but not marked")
		}
		if ref.kind == distance {
			binary.LittleEndian.PutUint64(c.Bytes[ref.at:], uint64(to-c.offsets[ref.n]))
		} else if _, err := u.encode(c.Bytes[:ref.at], ref.item, to-ref.at); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (u *Unit) encode(code []byte, it *item, distance int) ([]byte, error) {
	if it.label != 0 {
		it.instr.Find(isa.Target).Value = int64(distance)
	}
	code, err := it.instr.Append(code)
	if err != nil {
		return nil, &Error{int(it.n), u.set.Format(it.instr, isa.Litmus), err}
	}
	return code, nil
}
