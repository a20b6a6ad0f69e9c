package amd64

import (
	"encoding/binary"
	"unsafe"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/rv/jit"
)

// A buffer is executable memory that is being filled.
type buffer struct{ code []byte }

type operand = isa.Operand

func reg(num uint8) operand               { return isa.R(num, 8) }
func at(base uint8, offset int64) operand { return isa.At(base, offset) }

func indexed(base, index, scale uint8, offset int64) operand {
	o := at(base, offset)
	o.Index, o.Amount = reg(index).Reg, scale
	return o
}

func isReg(o operand) bool { return o.Kind == isa.Register }

func (b *buffer) here() jit.Code {
	return jit.Code(uintptr(unsafe.Pointer(unsafe.SliceData(b.code))) + uintptr(len(b.code)))
}

func (b *buffer) bytes(bytes ...byte) { b.code = append(b.code, bytes...) }
func (b *buffer) imm32(v int64)       { b.code = binary.LittleEndian.AppendUint32(b.code, uint32(v)) }

// An opcode is one byte, or two that start with 0x0f.
type opcode uint16

// Opcodes whose destination is the register.
const (
	load         opcode = 0x8b
	lea          opcode = 0x8d
	imul         opcode = 0x0faf
	signedWord   opcode = 0x63
	signedShort  opcode = 0x0fbf
	signedByte   opcode = 0x0fbe
	zeroedShort  opcode = 0x0fb7
	zeroedByte   opcode = 0x0fb6
	moveIf       opcode = 0x0f40 // plus a condition
	countOnes    opcode = 0x0fb8 // these three need the prefix 0xf3
	trailingZero opcode = 0x0fbc
	leadingZero  opcode = 0x0fbd
)

// Other opcodes.
const (
	store     opcode = 0x89
	storeByte opcode = 0x88
	test      opcode = 0x85
	setIf     opcode = 0x0f90 // plus a condition
	unary     opcode = 0xf7   // the digits follow
	indirect  opcode = 0xff
)

// Digits that stand in the place of a register.
const (
	not, neg, mulWide, imulWide, div, idiv = 2, 3, 4, 5, 6, 7
	callTo, jumpTo                         = 2, 4
	shl, shr, sar                          = 4, 5, 7
)

// An alu is one of the eight operations that share their encodings.
type alu uint8

const (
	add alu = 0
	or  alu = 1
	and alu = 4
	sub alu = 5
	xor alu = 6
	cmp alu = 7
)

// A condition is a test of the flags. Its opposite differs in bit 0.
type condition uint8

const (
	below    condition = 2
	notBelow condition = 3
	equal    condition = 4
	notEqual condition = 5
	above    condition = 7
	negative condition = 8
	isNaN    condition = 10
	less     condition = 12
	greater  condition = 15
	// Neither of these tests the flags.
	always  condition = 16
	asACall condition = 17
)

// extensions returns the bits R, X and B of a REX prefix.
func extensions(r uint8, rm *operand) uint8 { return r>>3<<2 | rm.Index.Num>>3<<1 | rm.Reg.Num>>3 }

// op adds an instruction on operands of size bytes. With a size of 1, a
// register is always a low byte.
func (b *buffer) op(size int, code opcode, r uint8, rm operand) {
	rex := extensions(r, &rm)
	switch size {
	case 1:
		rex |= 0x40
	case 2:
		b.bytes(0x66)
	case 8:
		rex |= 8
	}
	if rex != 0 {
		b.bytes(0x40 | rex)
	}
	if code > 0xff {
		b.bytes(0x0f)
	}
	b.code = x86.AppendModRM(append(b.code, byte(code)), r&7, &rm)
}

// A vexOpcode is the prefix, the map and the opcode of an AVX or BMI instruction.
type vexOpcode struct{ prefix, table, code uint8 }

// The prefixes, as VEX numbers them.
const noPrefix, prefix66, prefixF3, prefixF2 = 0, 1, 2, 3

var (
	shlx = vexOpcode{prefix66, 2, 0xf7}
	sarx = vexOpcode{prefixF3, 2, 0xf7}
	shrx = vexOpcode{prefixF2, 2, 0xf7}
	rorx = vexOpcode{prefixF2, 3, 0xf0}
	andn = vexOpcode{noPrefix, 2, 0xf2}
)

// vex adds an instruction with a second register, v, which is 0 if it has none.
func (b *buffer) vex(size int, o vexOpcode, r, v uint8, rm operand) {
	b.bytes(0xc4, ^extensions(r, &rm)<<5|o.table, uint8(size/8)<<7|^v&15<<3|o.prefix, o.code)
	b.code = x86.AppendModRM(b.code, r&7, &rm)
}

func (b *buffer) alu(size int, op alu, r uint8, rm operand) { b.op(size, opcode(op<<3|3), r, rm) }

// aluImm takes a constant that fits 32 bits.
func (b *buffer) aluImm(size int, op alu, rm operand, v int64) {
	if v == int64(int8(v)) {
		b.op(size, 0x83, uint8(op), rm)
		b.bytes(byte(v))
	} else {
		b.op(size, 0x81, uint8(op), rm)
		b.imm32(v)
	}
}

func (b *buffer) shift(size int, digit uint8, r uint8, by int64) {
	b.op(size, 0xc1, digit, reg(r))
	b.bytes(byte(by))
}

func (b *buffer) rotateRight(size int, r uint8, rm operand, by int64) {
	b.vex(size, rorx, r, 0, rm)
	b.bytes(byte(by))
}

// testLow tests some bits of AL.
func (b *buffer) testLow(mask uint64) { b.bytes(0xa8, byte(mask)) }

// move leaves the flags alone, as does constant.
func (b *buffer) move(r uint8, from operand) {
	if !isReg(from) || from.Reg.Num != r {
		b.op(8, load, r, from)
	}
}

func fits32(v int64) bool { return v == int64(int32(v)) }

// constant may use CX if the destination is memory.
func (b *buffer) constant(to operand, v int64) {
	switch num := to.Reg.Num; {
	case isReg(to) && v == int64(uint32(v)):
		if num >= 8 {
			b.bytes(0x41)
		}
		b.bytes(0xb8 | num&7)
		b.imm32(v)
	case fits32(v):
		b.op(8, 0xc7, 0, to)
		b.imm32(v)
	case isReg(to):
		b.code = binary.LittleEndian.AppendUint64(append(b.code, 0x48|num>>3, 0xb8|num&7), uint64(v))
	default:
		b.constant(reg(x86.CX), v)
		b.op(8, store, x86.CX, to)
	}
}

// jump returns its site: the end of the instruction, where its distance lies.
func (b *buffer) jump(when condition, to jit.Code) jit.Code {
	switch when {
	case always:
		b.bytes(0xe9)
	case asACall:
		b.bytes(0xe8)
	default:
		b.bytes(0x0f, 0x80|byte(when))
	}
	b.imm32(int64(to - b.here() - 4))
	return b.here()
}

// point makes the jump at a site lead somewhere else.
func point(site, to jit.Code) { *(*int32)(unsafe.Add(nil, site-4)) = int32(to - site) }

// land makes the jump at a site lead to the next instruction.
func (b *buffer) land(site jit.Code) { point(site, b.here()) }

func (b *buffer) push(low uint8) { b.bytes(0x50 | low) }
func (b *buffer) ret()           { b.bytes(0xc3) }
