package rv

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/softfloat"
)

// execute runs the instruction at PC. Like it, the functions that it calls
// return false once they have raised an exception.
func (h *Hart) execute(c *Commit) {
	*c = Commit{PC: h.PC, Priv: h.Priv}
	h.commit = c
	if word, ok := h.fetch(); ok && h.perform(h.instrs.Get(word)) {
		h.PC = c.Next
	} else {
		h.enterTrap(c)
		h.Exceptions++
	}
	h.Steps++
	c.NextPriv = h.Priv
}

func (h *Hart) raise(cause Cause, value uint64, why Reason) bool {
	h.commit.Trap = Trap{cause, why, value}
	return false
}

func (h *Hart) illegal(why Reason) bool {
	if h.config.IllegalGivesZero {
		return h.raise(IllegalInstruction, 0, why)
	}
	return h.raise(IllegalInstruction, uint64(h.commit.Word), why)
}

// halts ends the run if the present instruction is one that should.
func (h *Hart) halts() bool {
	if c := h.commit; slices.Contains(h.config.Halts, c.Word) {
		c.Stop, c.Next = Halted, c.PC
		return true
	}
	return false
}

func (h *Hart) perform(in *ir.Instr) bool {
	c, r := h.commit, &h.Regs
	c.Word, c.Next = in.Word, (c.PC+uint64(in.Length))&h.mask
	if in.Illegal {
		return h.halts() || h.suffers(LostTrap) || h.illegal(NotInISA)
	}
	if in.Floats && h.CSRs[riscv.Mstatus]&riscv.StatusFS == 0 {
		return h.illegal(FloatOff)
	}

	for i := 0; i < len(in.Ops); i++ {
		op, ok := &in.Ops[i], true
		switch op.Kind {
		case ir.Compute:
			r[op.Dst] = op.Eval(r[op.A], r[op.B]+uint64(op.Imm))
			if h.suffers(WrongResult) && op.Dst < riscv.F0 {
				r[op.Dst] ^= 4
			}
		case ir.Address:
			r[op.Dst] = h.extend(c.PC + uint64(op.Imm))
		case ir.Load:
			ok = h.load(op)
		case ir.Store:
			ok = h.store(op)
		case ir.Claim:
			ok = h.claim(op)
		case ir.Branch:
			if (op.Eval(r[op.A], r[op.B]) != 0) == op.Want != h.suffers(WrongBranch) {
				ok = h.jump(c.PC+uint64(op.Imm), ir.Discard)
			}
		case ir.Jump:
			ok = h.jump(c.PC+uint64(op.Imm), op.Dst)
		case ir.JumpTo:
			ok = h.jump((r[op.A]+uint64(op.Imm))&^1, op.Dst)
		case ir.Skip:
			if r[op.A] == 0 {
				i += int(op.Imm)
			}
		case ir.Float:
			ok = h.float(op)
		case ir.Unbox:
			r[op.Dst] = riscv.Unbox(r[op.A])
		case ir.CSR:
			ok = h.useCSR(op)
		case ir.Ask:
			ok = h.grant(op.Request, r[op.A]&h.mask)
		}
		if !ok {
			return false
		}
	}

	c.Dest, c.Value = in.Dest, r[in.Dest]
	if in.Dest >= riscv.F0 {
		h.dirtyFloats()
	}
	return true
}

func (h *Hart) jump(target uint64, link ir.Reg) bool {
	if target &= h.mask; target&h.alignment != 0 {
		return h.raise(MisalignedFetch, target, NoReason)
	}
	h.Regs[link], h.commit.Next = h.extend(h.commit.Next), target
	return true
}

// rounding returns the mode that an operation rounds in, which may be reserved.
func (h *Hart) rounding(op *riscv.FloatOp) softfloat.Rounding {
	if op.Rounding == riscv.Dynamic {
		return softfloat.Rounding(h.CSRs[riscv.Fcsr] >> frmShift)
	}
	return op.Rounding
}

func (h *Hart) float(op *ir.Op) bool {
	rounding, r := h.rounding(&op.Float), &h.Regs
	if rounding > softfloat.NearestAway {
		return h.illegal(BadRounding)
	}
	result, flags := op.Float.Eval(rounding, r[op.A], r[op.B], r[op.C])
	if h.suffers(WrongFloat) {
		result ^= 1
	}
	r[op.Dst] = result
	if flags != 0 && !h.suffers(LostFlags) {
		h.commit.ChangedCSRs = uint64(flags)&^h.CSRs[riscv.Fcsr] != 0
		h.CSRs[riscv.Fcsr] |= uint64(flags)
		h.dirtyFloats()
	}
	return true
}

func (h *Hart) dirtyFloats() {
	if !h.floatsAreDirty() {
		h.CSRs[riscv.Mstatus] |= riscv.StatusFS
		h.commit.ChangedCSRs = true
	}
}

// floatsAreDirty reports whether floating-point instructions can ignore mstatus.
func (h *Hart) floatsAreDirty() bool { return h.CSRs[riscv.Mstatus]&riscv.StatusFS == riscv.StatusFS }
