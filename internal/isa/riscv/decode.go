package riscv

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
)

// A Pattern is a row with the bits that identify it: those of Mask are as in Match.
type Pattern struct {
	*isa.Form
	Match, Mask uint32
}

// A decoder is the table of a core, with its rows filed by the low bits of a word.
type decoder struct {
	table    *isa.Table
	patterns []Pattern // a special case comes before the general one
	filed    [256][]Pattern
}

var decoders = map[int]func() *decoder{
	32: sync.OnceValue(func() *decoder { return newDecoder(4) }),
	64: sync.OnceValue(func() *decoder { return newDecoder(8) }),
}

// Length returns the bytes of the instruction that starts with a word.
func Length(word uint32) int {
	if word&3 == 3 {
		return 4
	}
	return 2
}

// file returns bits of a word that no slot covers.
func file(word uint32) uint8 {
	if Length(word) == 4 {
		return uint8(word & 0x7f)
	}
	return uint8(word>>13&7<<2 | word&3)
}

func newDecoder(xlen int) *decoder {
	t := rows{new(isa.Table), xlen, true}
	for _, add := range []func(){t.addBase, t.addSystem, t.addFloats, t.addZba, t.addZbb, t.addZbs, t.addZicond,
		t.addCompressedArithmetic, t.addCompressedControl, t.addCompressedAccesses} {
		add()
	}
	d, all := &decoder{table: t.Table}, Everything(8*xlen)
	for _, form := range t.Forms() {
		p := Pattern{Form: form}
		switch e := form.Encoding.(type) {
		case isa.Opcode:
			p.Match, p.Mask = uint32(e), 1<<32-1
		case Compressed:
			p.Match, p.Mask = uint32(e.Opcode), 1<<16-1
		}
		if p.Mask == 0 || !all.Has(form.Needs) {
			continue
		}
		for _, slot := range form.Slots {
			p.Mask &^= slot.Mask
		}
		d.patterns = append(d.patterns, p)
	}
	// A core ignores the other fields of a fence.
	const opcodeAndFunct3 = 0x707f
	d.patterns = append(d.patterns,
		Pattern{&isa.Form{Mnemonic: "fence", Meaning: isa.Nothing}, uint32(opcode(opFence, 0, 0)), opcodeAndFunct3},
		Pattern{t.Named("fence.i")[0], uint32(opcode(opFence, 1, 0)), opcodeAndFunct3})

	slices.SortStableFunc(d.patterns, func(a, b Pattern) int { return cmp.Compare(bits.OnesCount32(b.Mask), bits.OnesCount32(a.Mask)) })
	for _, p := range d.patterns {
		d.filed[file(p.Match)] = append(d.filed[file(p.Match)], p)
	}
	return d
}

// Table returns the rows of all extensions at the ISA's width, to assemble with.
func (s ISA) Table() *isa.Table { return decoders[s.XLEN]().table }

// Patterns returns the rows that the ISA has.
func (s ISA) Patterns() []Pattern {
	return slices.DeleteFunc(slices.Clone(decoders[s.XLEN]().patterns), func(p Pattern) bool {
		return !s.Has(p.Needs) || Length(p.Match) == 2 && !s.Has(C)
	})
}

// Decode returns the instruction that a word starts with, with its operands
// appended to room. The Form is nil if no extension has it. The result is
// false if this ISA does not: see [ISA.Lacks].
func (s ISA) Decode(word uint32, room ...isa.Operand) (isa.Instr, bool) {
next:
	for _, p := range decoders[s.XLEN]().filed[file(word)] {
		if word&p.Mask != p.Match {
			continue
		}
		in := isa.Instr{Form: p.Form, Args: room[:0]}
		for _, slot := range p.Slots {
			o, ok := slot.Decode(word)
			if !ok {
				continue next
			}
			in.Args = append(in.Args, o)
		}
		return in, s.Lacks(in) == ""
	}
	return isa.Instr{}, false
}

// Lacks returns an extension that a decoded instruction needs and the ISA
// does not have, or else nothing.
func (s ISA) Lacks(in isa.Instr) isa.Extension {
	if _, short := in.Form.Encoding.(Compressed); short && !s.Has(C) {
		return C
	}
	if !s.Has(in.Form.Needs) {
		return in.Form.Needs
	}
	if s.Has(E) && slices.ContainsFunc(in.Args, func(o isa.Operand) bool { return o.Reg.Num >= 16 && o.Reg.Num < F0 }) {
		return "I"
	}
	return ""
}

// Disassemble returns the instruction that a word starts with, in GNU syntax
// and whatever extension it is from. A compressed one is shown as the one that
// it stands for. label names the target at a distance; nil gives .+8 and so on.
func (s ISA) Disassemble(word uint32, label func(distance int64) string) string {
	in, _ := s.Decode(word)
	if in.Form == nil {
		if Length(word) == 2 {
			return fmt.Sprintf(".2byte %#04x", uint16(word))
		}
		return fmt.Sprintf(".4byte %#08x", word)
	}
	form := in.Form
	if c, ok := form.Encoding.(Compressed); ok {
		form = c.Full
	}
	var operands []string
	for i, o := range in.Args {
		text := o.Name
		switch slot := form.Slots[i]; {
		case slot == rounding && (o.Name == "dyn" || o.Name == "rne" && isExact(form)):
			continue
		case slot == csr:
			text = CSR(o.Value).String()
		case slot == imm20:
			text = fmt.Sprintf("%#x", o.Value)
		case slot == atomicAddress:
			text = "(" + RegisterNames[o.Reg.Num] + ")"
		case o.Kind == isa.Memory:
			text = fmt.Sprintf("%d(%s)", o.Value, RegisterNames[o.Reg.Num])
		case o.Kind == isa.Register:
			text = RegisterNames[o.Reg.Num]
		case o.Kind == isa.Immediate:
			text = strconv.FormatInt(o.Value, 10)
		case o.Kind == isa.Target && label != nil:
			text = label(o.Value)
		case o.Kind == isa.Target:
			text = isa.FormatTarget(&o)
		}
		operands = append(operands, text)
	}
	return strings.TrimSpace(form.Mnemonic + " " + strings.Join(operands, ","))
}

// isExact reports whether a row never rounds, so that assemblers take no rounding for it.
func isExact(form *isa.Form) bool {
	return form.Mnemonic == "fcvt.d.s" || strings.HasPrefix(form.Mnemonic, "fcvt.d.w")
}
