package rv

import (
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/jit"
	"github.com/concord-verify/concord/internal/rv/jit/amd64"
	"github.com/concord-verify/concord/internal/softfloat"
)

// startJIT leaves h.jit nil on a host that has no back end.
func (h *Hart) startJIT() {
	backend := amd64.New(jit.Frame{
		Regs: &h.Regs, Reserved: &h.Reserved, Loads: h.loads[:], Stores: h.stores[:], Shared: &h.shared,
		XLEN: h.config.ISA.XLEN, Alignment: h.alignment, MisalignedTraps: h.config.MisalignedTraps,
	})
	if backend != nil {
		h.jit = jit.New(backend, &h.shared)
	}
}

// Compiles reports whether Run uses the JIT.
func (h *Hart) Compiles() bool { return h.jit != nil }

// runCompiled is [Hart.interpret] by the JIT. It returns false if the steps
// that are left to the limit are too few for it.
func (h *Hart) runCompiled() bool {
	if h.data.priv() != h.Priv { // MPRV is set, which never lasts
		return true
	}
	mode, frm := jit.Mode{Rights: uint8(h.data), Paged: h.pages(h.data)}, softfloat.Rounding(h.CSRs[riscv.Fcsr]>>frmShift)
	if h.floatsAreDirty() && frm < softfloat.NearestAway {
		mode.Floats = jit.NearestFloats + jit.Floats(min(frm, 1))
	}
	for budget := int64(h.limit - h.Steps); budget > 0; {
		code, owed := h.jit.Cached(mode, h.PC, budget)
		if code == 0 {
			if h.jit.Full() {
				h.flushCode()
			}
			page := h.codeAt()
			if page == nil {
				break
			}
			code = h.jit.Find(&page.compiled, mode, h.PC, h.instructions(page, int(h.PC%PageSize)))
		}
		o := h.jit.Run(code, mode, budget-owed, frm)
		h.PC, budget = o.PC&h.mask, o.Budget
		h.Steps = h.limit - uint64(budget)
		h.CSRs[riscv.Fcsr] |= uint64(o.Flags)
		if o.Reason != jit.NeedsCode {
			return o.Reason == jit.NeedsStep
		}
	}
	h.jit.Unlink()
	return true
}
