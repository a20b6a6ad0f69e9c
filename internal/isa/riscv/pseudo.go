package riscv

import (
	"math/bits"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// low12 returns the signed low 12 bits of v.
func low12(v int64) int64 { return v << 52 >> 52 }

// upper20 returns the operand of a lui or auipc that low12(v) completes.
func upper20(v int64) isa.Operand { return isa.Imm((v - low12(v)) >> 12 & (1<<20 - 1)) }

// Constant returns instructions that set dst to value on a machine with
// registers of wordSize bytes.
func Constant(dst isa.Operand, value int64, wordSize int) []isa.Instr {
	t, low := table(), low12(value)
	if value == low {
		return []isa.Instr{t.Must("addi", dst, X(Zero), isa.Imm(low))}
	}
	var code []isa.Instr
	add := "addi"
	if value == int64(int32(value)) {
		code = append(code, t.Must("lui", dst, upper20(value)))
		if wordSize == 8 {
			add = "addiw"
		}
	} else {
		shift := bits.TrailingZeros64(uint64(value - low))
		code = append(Constant(dst, (value-low)>>shift, wordSize), t.Must("slli", dst, dst, isa.Imm(int64(shift))))
	}
	if low != 0 {
		code = append(code, t.Must(add, dst, dst, isa.Imm(low)))
	}
	return code
}

// constantEncoding is li, which stands for as many instructions as it needs.
type constantEncoding struct{ wordSize int }

func (e constantEncoding) Append(code []byte, in isa.Instr) ([]byte, error) {
	return appendAll(code, Constant(in.Args[0], in.Args[1].Value, e.wordSize)...)
}

// addressEncoding is la, which stands for auipc and addi.
type addressEncoding struct{}

func (addressEncoding) Append(code []byte, in isa.Instr) ([]byte, error) {
	dst, distance := in.Args[0], in.Args[1].Value
	return appendAll(code,
		table().Must("auipc", dst, upper20(distance)),
		table().Must("addi", dst, dst, isa.Imm(low12(distance))))
}

func appendAll(code []byte, instrs ...isa.Instr) (_ []byte, err error) {
	for _, in := range instrs {
		if code, err = in.Append(code); err != nil {
			break
		}
	}
	return code, err
}

// AsAMO returns the AMO that stands in for a load-acquire or store-release
// on a CPU without Zalasr, and false for any other instruction. The AMO
// orders at least as much, and it both reads and writes.
func AsAMO(in isa.Instr) (isa.Instr, bool) {
	if in.Form.Needs != Zalasr {
		return in, false
	}
	value, address := in.Args[0], in.Args[1]
	if suffix, isLoad := strings.CutPrefix(in.Form.Mnemonic, "l"); isLoad {
		return table().Must("amoor."+suffix, value, X(Zero), address), true
	}
	return table().Must("amoswap."+in.Form.Mnemonic[1:], X(Zero), value, address), true
}
