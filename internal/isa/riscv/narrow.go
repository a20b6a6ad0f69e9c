package riscv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// In32 returns an instruction of a litmus test as RV32 runs it, or says why it cannot.
func In32(in isa.Instr) (isa.Instr, error) {
	form := in.Form
	if _, isConstant := form.Encoding.(constantEncoding); isConstant {
		if value := in.Args[1].Value; value != int64(int32(value)) {
			return in, fmt.Errorf("the constant %#x needs RV64, and this target is RV32", value)
		}
		narrow := *form
		narrow.Encoding = constantEncoding{4}
		in.Form = &narrow
		return in, nil
	}
	// The models have 64-bit registers. These would show that the upper half is missing.
	if slices.Contains([]string{"sll", "slli", "srl", "srli", "sra", "srai", "mulh", "mulhu", "mulhsu", "divu", "remu"}, form.Mnemonic) {
		return in, fmt.Errorf("%s means something else on RV32, which this target is", form.Mnemonic)
	}
	if form.Width == 8 || form.Mnemonic == "lwu" || form.Width == 0 && strings.HasSuffix(form.Mnemonic, "w") && form.Mnemonic != "prefetch.w" {
		return in, fmt.Errorf("%s needs RV64, and this target is RV32", form.Mnemonic)
	}
	return in, nil
}
