package x86

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa"
)

// Prefixes.
const (
	lock        uint8 = 0xf0
	operandSize uint8 = 0x66
	addressSize uint8 = 0x67
	rex         uint8 = 0x40
	rexW        uint8 = rex | 8
)

// A layout says where the register and memory operands go.
type layout uint8

const (
	bare     layout = iota // there are none
	regRM                  // the first is ModRM.reg, the second ModRM.rm
	rmReg                  // the other way round
	digitRM                // the last is ModRM.rm, and ModRM.reg is a fixed digit
	inOpcode               // the last is added to the opcode
)

// An encoding is a row's entry in the opcode column of the manual.
type encoding struct {
	prefix uint8  // lock, or a prefix that is part of the opcode
	opcode uint32 // one to three bytes, the first one highest
	layout layout
	digit  uint8
	size   int // the operand size in bytes; 2 and 8 need a prefix
	imm    int // the bytes of the first operand, if that is a constant
}

// Append implements isa.Encoding.
func (e encoding) Append(code []byte, in isa.Instr) ([]byte, error) {
	if _, err := in.SlotBits(); err != nil {
		return code, err
	}
	reg, rm := e.digit, &isa.Operand{}
	switch e.layout {
	case regRM:
		reg, rm = number(in.Args[0].Reg), &in.Args[1]
	case rmReg:
		reg, rm = number(in.Args[1].Reg), &in.Args[0]
	case digitRM, inOpcode:
		rm = &in.Args[len(in.Args)-1]
	}
	if err := checkAddress(rm); err != nil {
		return code, err
	}

	start := len(code)
	code, err := e.appendPrefixes(code, in, reg, rm)
	for shift := max(bits.Len32(e.opcode)-1, 0) &^ 7; shift >= 0; shift -= 8 {
		code = append(code, byte(e.opcode>>shift))
	}
	switch e.layout {
	case inOpcode:
		code[len(code)-1] |= number(rm.Reg) & 7
	case regRM, rmReg, digitRM:
		code = AppendModRM(code, reg&7, rm)
	}
	for i := range e.imm {
		code = append(code, byte(in.Args[0].Value>>(8*i)))
	}
	if to := in.Find(isa.Target); to != nil {
		code = binary.LittleEndian.AppendUint32(code, uint32(to.Value-int64(len(code)+4-start)))
	}
	return code, err
}

func number(r isa.Reg) uint8 {
	if r.High {
		return r.Num + 4
	}
	return r.Num
}

func checkAddress(o *isa.Operand) error {
	switch {
	case o.Kind != isa.Memory:
		return nil
	case !o.Reg.Valid():
		return errors.New("an address needs a location or a base register")
	case o.Value != int64(int32(o.Value)):
		return errors.New("the offset does not fit 32 bits")
	case o.Reg.Size < 4 || o.Index.Valid() && o.Index.Size != o.Reg.Size:
		return errors.New("base and index must both have 32 or both have 64 bits")
	case o.Index.Is(SP):
		return errors.New("the stack pointer cannot be an index")
	case o.Index.Valid() && (o.Amount > 8 || bits.OnesCount8(o.Amount) != 1):
		return errors.New("the scale must be 1, 2, 4 or 8")
	}
	return nil
}

func (e encoding) appendPrefixes(code []byte, in isa.Instr, reg uint8, rm *isa.Operand) ([]byte, error) {
	if rm.Kind == isa.Memory && rm.Reg.Size == 4 {
		code = append(code, addressSize)
	}
	if e.size == 2 {
		code = append(code, operandSize)
	}
	if e.prefix != 0 {
		code = append(code, e.prefix)
	}
	prefix, high := reg>>3<<2|rm.Index.Num>>3<<1|rm.Reg.Num>>3, false
	if e.size == 8 {
		prefix |= rexW
	}
	for i := range in.Args {
		r := &in.Args[i].Reg
		high = high || r.High
		if r.Size == 1 && r.Num >= SP {
			prefix |= rex // without it, these numbers mean AH to BH
		}
	}
	switch {
	case prefix == 0:
		return code, nil
	case high:
		return code, errors.New("AH, BH, CH and DH cannot be used with the other operand")
	}
	return append(code, rex|prefix), nil
}

// AppendModRM adds the bytes that name a register or a digit below 8, and a second operand.
func AppendModRM(code []byte, reg uint8, rm *isa.Operand) []byte {
	const hasSIB, noBase, noIndex = 4, 5, 4
	modRM := func(mod, field uint8) uint8 { return mod<<6 | reg<<3 | field }
	base := number(rm.Reg) & 7
	switch rm.Kind {
	case isa.Register:
		return append(code, modRM(3, base))
	case isa.Target:
		return append(code, modRM(0, noBase))
	}

	mod, offsetBytes := uint8(2), 4
	switch {
	case rm.Value == 0 && base != noBase:
		mod, offsetBytes = 0, 0
	case rm.Value == int64(int8(rm.Value)):
		mod, offsetBytes = 1, 1
	}
	switch {
	case rm.Index.Valid():
		code = append(code, modRM(mod, hasSIB), uint8(bits.TrailingZeros8(rm.Amount))<<6|rm.Index.Num&7<<3|base)
	case base == hasSIB:
		code = append(code, modRM(mod, hasSIB), noIndex<<3|base)
	default:
		code = append(code, modRM(mod, base))
	}
	for i := range offsetBytes {
		code = append(code, byte(rm.Value>>(8*i)))
	}
	return code
}
