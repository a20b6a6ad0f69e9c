package riscv

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/isa"
)

// Compressed is the Encoding of a 16-bit row. The row has the operands of the
// one that it stands for, so some of its slots repeat and some have no bits.
type Compressed struct {
	Opcode uint16
	Full   *isa.Form
}

// Append implements isa.Encoding.
func (c Compressed) Append(code []byte, in isa.Instr) ([]byte, error) {
	bits, err := in.SlotBits()
	return binary.LittleEndian.AppendUint16(code, c.Opcode|uint16(bits)), err
}

// compress adds c.name, which stands for full. Its opcode is given as the
// quadrant, funct3 and any further bits.
func (t rows) compress(name, full string, quadrant, funct3, more uint16, slots ...*isa.Slot) *isa.Form {
	base := t.Named(full)[0]
	return t.Add("c."+name, Compressed{funct3<<13 | more | quadrant, base}, slots...).
		Need(base.Needs).Access(base.Width).Means(base.Meaning)
}

func fixed(num uint8) *isa.Slot { return register(RegisterNames[num], field{}, num) }

// Three bits name one of eight registers, from s0 on.
func short(layout string, first uint8) *isa.Slot { return register("r'", unsigned(layout), first+8) }

func (t rows) addCompressedArithmetic() {
	var (
		high, low, source = short("9=2:0", 0), short("4=2:0", 0), register("rs2", unsigned("6=4:0"), 0)
		small             = signed("12=5 6=4:0")
		imm6              = immediate("imm6", small)
		amount            = immediate("shamt", unsigned(map[int]string{4: "6=4:0", 8: "12=5 6=4:0"}[t.xlen]))
	)
	// The operand of c.lui is written as that of lui, so it has 20 bits and no sign.
	upper := immediate("imm6", small)
	upper.Bits = func(o *isa.Operand) (uint32, bool) { return small.place(o.Value << 44 >> 44) }
	upper.Decode = func(word uint32) (isa.Operand, bool) {
		return isa.Imm(small.take(word) & (1<<20 - 1)), word&upper.Mask != 0
	}
	notSP := *rd
	notSP.Decode = func(word uint32) (isa.Operand, bool) {
		o, _ := rd.Decode(word)
		return o, !o.Reg.Is(SP)
	}

	t.compress("addi4spn", "addi", 0, 0, 0, low, fixed(SP), nonzero(immediate("4*uimm8", unsigned("12=5:4|9:6|2|3"))))
	t.compress("addi", "addi", 1, 0, 0, rd, rd, imm6)
	t.compress("li", "addi", 1, 2, 0, rd, fixed(Zero), imm6)
	t.compress("addi16sp", "addi", 1, 3, uint16(SP)<<7, fixed(SP), fixed(SP), nonzero(immediate("16*imm6", signed("12=9 6=4|6|8:7|5"))))
	t.compress("lui", "lui", 1, 3, 0, &notSP, upper)
	t.compress("srli", "srli", 1, 4, 0<<10, high, high, amount)
	t.compress("srai", "srai", 1, 4, 1<<10, high, high, amount)
	t.compress("andi", "andi", 1, 4, 2<<10, high, high, imm6)
	for i, name := range []string{"sub", "xor", "or", "and"} {
		t.compress(name, name, 1, 4, 3<<10|uint16(i)<<5, high, high, low)
	}
	if t.xlen == 8 {
		t.compress("addiw", "addiw", 1, 1, 0, nonzero(rd), rd, imm6)
		t.compress("subw", "subw", 1, 4, 7<<10|0<<5, high, high, low)
		t.compress("addw", "addw", 1, 4, 7<<10|1<<5, high, high, low)
	}
	t.compress("slli", "slli", 2, 0, 0, rd, rd, amount)
	t.compress("mv", "mv", 2, 4, 0, rd, nonzero(source))
	t.compress("add", "add", 2, 4, 1<<12, rd, rd, nonzero(source))
}

func (t rows) addCompressedControl() {
	far := target("label within 2 KiB", signed("12=11|4|9:8|10|6|7|3:1|5"))
	near := target("label within 256 bytes", signed("12=8|4:3 6=7:6|2:1|5"))
	t.compress("j", "j", 1, 5, 0, far)
	if t.xlen == 4 {
		t.compress("jal", "jal", 1, 1, 0, fixed(RA), far).Means(calls(2))
	}
	t.compress("beqz", "beqz", 1, 6, 0, short("9=2:0", 0), near)
	t.compress("bnez", "bnez", 1, 7, 0, short("9=2:0", 0), near)
	t.compress("jr", "jr", 2, 4, 0, nonzero(rd))
	t.compress("jalr", "jalr", 2, 4, 1<<12, fixed(RA), address("(rs1)", field{}, nonzero(rd))).Means(calls(2))
	t.compress("ebreak", "ebreak", 2, 4, 1<<12)
}

func (t rows) addCompressedAccesses() {
	// The offsets from a short register, of a load from the stack and of a store to it.
	offsets := map[int][3]string{
		4: {"12=5:3 6=2|6", "12=5 6=4:2|7:6", "12=5:2|7:6"},
		8: {"12=5:3 6=7:6", "12=5 6=4:3|8:6", "12=5:3|8:6"},
	}
	widest := map[int][2]string{4: {"flw", "fsw"}, 8: {"ld", "sd"}}[t.xlen]
	for i, pair := range [][2]string{{"fld", "fsd"}, {"lw", "sw"}, widest} {
		load, store, funct3 := pair[0], pair[1], uint16(i+1)
		first, loaded := uint8(0), nonzero(rd)
		if load[0] == 'f' {
			first, loaded = F0, fd
		}
		offset := offsets[t.Named(load)[0].Width]
		value, place := short("4=2:0", first), address("uimm(rs1')", unsigned(offset[0]), short("9=2:0", 0))
		t.compress(load, load, 0, funct3, 0, value, place)
		t.compress(store, store, 0, 4|funct3, 0, value, place)
		t.compress(load+"sp", load, 2, funct3, 0, loaded, address("uimm(sp)", unsigned(offset[1]), fixed(SP)))
		t.compress(store+"sp", store, 2, 4|funct3, 0, register("rs2", unsigned("6=4:0"), first), address("uimm(sp)", unsigned(offset[2]), fixed(SP)))
	}
}
