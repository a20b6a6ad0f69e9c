package lockstep

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// unsettle notes the fields to which the step has written a reserved value. A
// core may then hold any value there, until the next write settles it.
func (s *shadow) unsettle() {
	c := &s.commit
	n := c.CSR.Number
	if n != riscv.Mtvec && n != riscv.Stvec && n != riscv.Mstatus && (n < riscv.Pmpcfg0 || n >= riscv.Pmpaddr0) {
		return
	}
	operand := s.op(c.Word, ir.CSR)
	value := s.before.Regs[operand.A]
	if operand.A >= ir.Temp { // an immediate
		value = uint64(c.Word >> 15 & 31)
	}
	value = uint64(c.CSR.Op.Eval(int64(s.before.CSRs[n]), int64(value)))

	const readWrite, modeShift = riscv.PMPRead | riscv.PMPWrite, 11
	var bits uint64
	switch n {
	case riscv.Mtvec, riscv.Stvec:
		if value&2 != 0 { // it may refuse the whole write, or only the mode
			bits = value ^ s.before.CSRs[n] | 3
		}
	case riscv.Mstatus:
		if mode := rv.Priv(value >> modeShift & 3); mode != rv.Priv(s.hart.CSRs[n]>>modeShift&3) && (mode == 2 || s.config.Modes != "MSU") {
			bits = riscv.StatusMPP
		}
	default:
		for shift := 0; shift < s.config.ISA.XLEN; shift += 8 {
			if value>>shift&readWrite == riscv.PMPWrite {
				bits |= (readWrite | riscv.PMPRun) << shift
			}
		}
	}
	if s.unsettled[n] = bits; bits == 0 {
		delete(s.unsettled, n)
	}
}
