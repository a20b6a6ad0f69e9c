package prog

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// An Image is a program as the bytes at its target's Base.
type Image struct {
	Bytes []byte
	// Starts holds the offset of each line, and then that of End.
	Starts []uint32
}

const (
	shortNop = 0x0001
	nop      = 0x00000013
)

// Assemble fails if the code is too long, or a branch cannot reach its label.
func (p *Program) Assemble() (*Image, error) {
	t, used := p.Target, p.used()
	lines := slices.Concat(p.Lines, p.ending())
	code, starts, places := make([]byte, 0, t.CodeSize+t.DataSize()), make([]uint32, len(lines)), make([]int64, len(used))
	places[Data] = int64(t.CodeSize)
	for i := range lines {
		line := &lines[i]
		starts[i] = uint32(len(code))
		switch line.Kind {
		case Instruction:
			code = binary.LittleEndian.AppendUint32(code, line.Word)[:len(code)+riscv.Length(line.Word)]
		case Constant:
			code = t.appendConstant(code, line)
		case Address:
			code = append(code, make([]byte, 8)...)
		case Gap:
			code = append(code, make([]byte, line.Value)...)
		case Mark:
			if line.Value != 0 && used[line.Label] {
				code = t.pad(code, int(line.Value))
			}
			places[line.Label] = int64(len(code))
		}
	}
	if uint64(len(code)) > t.CodeSize {
		return nil, errors.New("the program is too long")
	}
	for i := range lines {
		if line := &lines[i]; line.Label != NoLabel && line.Kind != Mark {
			if err := t.link(code[starts[i]:starts[i]], line, places[line.Label]+line.Value-int64(starts[i])); err != nil {
				return nil, err
			}
		}
	}
	if p.hasData(used) {
		code = code[:cap(code)]
		for _, d := range p.Data {
			binary.LittleEndian.PutUint64(code[places[Data]+d.Offset:], d.Value)
		}
	}
	return &Image{code, starts[:len(p.Lines)+1]}, nil
}

// Spinning returns the bytes of an image that stays at End, and does not stop the board.
func (t *Target) Spinning(image *Image) []byte {
	bytes := slices.Clone(image.Bytes)
	binary.LittleEndian.PutUint32(bytes[image.Starts[len(image.Starts)-1]:], t.Jump(End).Word)
	return bytes
}

func (p *Program) hasData(used []bool) bool { return used[Data] || len(p.Data) > 0 }

// appendConstant gives the bytes that GNU as gives for li.
func (t *Target) appendConstant(code []byte, line *Line) []byte {
	instrs := riscv.Constant(riscv.X(line.Reg), line.Value, t.ISA.XLEN/8)
	if first := &instrs[0]; len(instrs) > 1 && first.Form.Mnemonic == "addi" {
		*first = t.ISA.Table().Must("addiw", first.Args...)
	}
	for _, in := range instrs {
		code, _ = in.Append(code) // Constant's operands fit
	}
	return code
}

func (t *Target) pad(code []byte, alignment int) []byte {
	for len(code)%alignment != 0 {
		if t.ISA.Has(riscv.C) {
			code = binary.LittleEndian.AppendUint16(code, shortNop)
		} else {
			code = binary.LittleEndian.AppendUint32(code, nop)
		}
	}
	return code
}

// link writes a line that refers to what lies at a distance from it.
func (t *Target) link(room []byte, line *Line, distance int64) error {
	var in isa.Instr
	if line.Kind == Address {
		in = riscv.Set{}.Table().Must("la", riscv.X(line.Reg), isa.Ahead(distance))
	} else {
		in, _ = t.ISA.Decode(line.Word)
		in.Find(isa.Target).Value = distance
	}
	_, err := in.Append(room)
	return err
}
