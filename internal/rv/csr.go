package rv

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// CSR returns what M-mode would read from a CSR, or false if the hart has none such.
func (h *Hart) CSR(c riscv.CSR) (uint64, bool) {
	if c >= riscv.CSRs || !h.rules[c].exists {
		return 0, false
	}
	whole, shift := h.half(c)
	return h.read(whole) >> shift & h.mask, true
}

// SetCSR writes a CSR as M-mode would, so some bits may stay as they are. It
// returns false if the hart has none such.
func (h *Hart) SetCSR(c riscv.CSR, v uint64) bool {
	if c >= riscv.CSRs || !h.rules[c].exists {
		return false
	}
	whole, shift := h.half(c)
	if h.config.ISA.XLEN == 32 {
		v = merge(h.read(whole), v<<shift, h.mask<<shift)
	}
	h.write(whole, v)
	return true
}

// useCSR carries out a CSR instruction.
func (h *Hart) useCSR(op *ir.Op) bool {
	use := op.CSR
	if why := h.forbids(use); why != NoReason {
		return h.illegal(why)
	}
	old, _ := h.CSR(use.Number)
	if use.Writes && !h.suffers(LostCSRWrite) {
		base := old
		if use.Number == riscv.Mip {
			base = h.CSRs[riscv.Mip] // what a device drives is not written back
		}
		h.SetCSR(use.Number, uint64(use.Op.Eval(int64(base), int64(h.Regs[op.A])))&h.mask)
		switch whole, _ := h.half(use.Number); whole {
		case riscv.Fflags, riscv.Frm, riscv.Fcsr:
			h.dirtyFloats()
		case riscv.Mcycle, riscv.Minstret: // the write takes the place of this instruction's count
			if h.counts(whole) {
				h.CSRs[whole]--
			}
		}
	}
	h.Regs[op.Dst] = h.extend(old)
	h.commit.CSR, h.commit.ChangedCSRs = use, use.Writes
	return true
}

// forbids returns why an instruction may not use a CSR, if it may not.
func (h *Hart) forbids(use riscv.CSRUse) Reason {
	c := use.Number
	whole, _ := h.half(c)
	switch {
	case !h.rules[c].exists:
		return NoSuchCSR
	case use.Writes && c>>10 == 3:
		return ReadOnlyCSR
	case c >= riscv.Fflags && c <= riscv.Fcsr && h.CSRs[riscv.Mstatus]&riscv.StatusFS == 0:
		return FloatOff
	case h.Priv == Machine:
		return NoReason
	case h.Priv < Priv(c>>8&3),
		c == riscv.Satp && h.CSRs[riscv.Mstatus]&riscv.StatusTVM != 0,
		c.IsCounter() && !h.mayCount(c),
		whole == riscv.Stimecmp && (h.CSRs[riscv.Menvcfg]&envSTCE == 0 || !h.mayCount(riscv.Time)):
		return NeedsPrivilege
	}
	return NoReason
}

// mayCount reports whether a mode below M may read a counter.
func (h *Hart) mayCount(c riscv.CSR) bool {
	enabled := h.CSRs[riscv.Mcounteren]
	if h.Priv == User && h.has(Supervisor) {
		enabled &= h.CSRs[riscv.Scounteren]
	}
	return enabled>>(c&31)&1 != 0
}

// half returns the CSR that c is a part of, and the place of that part.
func (h *Hart) half(c riscv.CSR) (whole riscv.CSR, shift uint) {
	switch {
	case h.config.ISA.XLEN == 64:
	case c == riscv.Mstatush, c == riscv.Menvcfgh, c == riscv.Stimecmph:
		return c - 0x10, 32
	case c.IsCounter() && c&riscv.HighCounter != 0:
		return c - riscv.HighCounter, 32
	}
	return c, 0
}

// view returns the CSR that c shows some bits of, and those bits.
func (h *Hart) view(c riscv.CSR) (of riscv.CSR, mask uint64) {
	switch c {
	case riscv.Sstatus:
		return riscv.Mstatus, supervisorStatus | 1<<(h.config.ISA.XLEN-1)
	case riscv.Sie, riscv.Sip:
		return c + riscv.Mie - riscv.Sie, h.CSRs[riscv.Mideleg]
	}
	return c, allBits
}

// counts reports whether mcycle or minstret is running. If so, its storage
// holds its distance from [Hart.count].
func (h *Hart) counts(c riscv.CSR) bool { return h.CSRs[riscv.Mcountinhibit]>>(c&31)&1 == 0 }

func (h *Hart) count(c riscv.CSR) uint64 {
	switch {
	case !h.counts(c):
		return 0
	case c == riscv.Minstret:
		return h.Steps - h.Exceptions
	}
	return h.Steps
}

func (h *Hart) read(c riscv.CSR) uint64 {
	v := h.CSRs[c]
	switch c {
	case riscv.Sstatus, riscv.Sie, riscv.Sip:
		of, mask := h.view(c)
		return h.read(of) & mask
	case riscv.Mstatus:
		if h.floatsAreDirty() {
			v |= 1 << (h.config.ISA.XLEN - 1)
		}
	case riscv.Mip:
		return h.pending()
	case riscv.Fflags:
		return h.CSRs[riscv.Fcsr] & fflags
	case riscv.Frm:
		return h.CSRs[riscv.Fcsr] >> frmShift
	case riscv.Mepc, riscv.Sepc:
		return v &^ h.alignment
	case riscv.Mcycle, riscv.Minstret:
		return v + h.count(c)
	case riscv.Cycle, riscv.Instret:
		return h.read(c - riscv.Cycle + riscv.Mcycle)
	case riscv.Time:
		return h.bus.Time()
	}
	if c >= riscv.Pmpaddr0 && c < riscv.Pmpcfg0+pmpCSRs {
		return h.pmpAddress(int(c - riscv.Pmpaddr0))
	}
	return v
}

func (h *Hart) write(c riscv.CSR, v uint64) {
	old := h.CSRs[c]
	next := merge(old, v, h.rules[c].writable)
	switch c {
	case riscv.Sstatus, riscv.Sie, riscv.Sip:
		of, mask := h.view(c)
		if c == riscv.Sip {
			mask &= 1 << SupervisorSoftware.Number()
		}
		h.write(of, merge(h.CSRs[of], v, mask&h.rules[c].writable))
	case riscv.Fflags:
		h.CSRs[riscv.Fcsr] = withField(h.CSRs[riscv.Fcsr], fflags, v)
	case riscv.Frm:
		h.CSRs[riscv.Fcsr] = withField(h.CSRs[riscv.Fcsr], frm, v)
	case riscv.Mstatus:
		if !h.has(Priv(field(next, riscv.StatusMPP))) {
			next = merge(next, old, riscv.StatusMPP)
		}
		if h.CSRs[c] = next; (old^next)&riscv.StatusMXR != 0 {
			h.flushData()
		}
		h.changedMode()
	case riscv.Mtvec, riscv.Stvec:
		if next&2 == 0 {
			h.CSRs[c] = next
		}
	case riscv.Satp:
		if _, ok := h.scheme(next); ok {
			h.setSatp(next)
		}
	case riscv.Mip:
		if _, armed := h.Deadline(); armed {
			next = merge(next, old, 1<<SupervisorTimer.Number())
		}
		h.CSRs[c] = next
	case riscv.Stimecmp, riscv.Menvcfg:
		h.CSRs[c] = next
		h.Yield()
	case riscv.Mcycle, riscv.Minstret:
		h.CSRs[c] = merge(h.read(c), v, h.rules[c].writable) - h.count(c)
	case riscv.Mcountinhibit:
		cycles, retired := h.read(riscv.Mcycle), h.read(riscv.Minstret)
		h.CSRs[c] = next
		h.CSRs[riscv.Mcycle], h.CSRs[riscv.Minstret] = cycles-h.count(riscv.Mcycle), retired-h.count(riscv.Minstret)
	default:
		if c >= riscv.Pmpcfg0 && c < riscv.Pmpcfg0+pmpCSRs {
			h.writePMP(c, next)
		} else {
			h.CSRs[c] = next
		}
	}
}
