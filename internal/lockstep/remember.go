package lockstep

import (
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// remember keeps what the rules need to know of a step.
func (s *shadow) remember(r *Record) {
	const opcode, atomic, system, fenceMask, fenceI = 0x7f, 0x2f, 0x73, 0x707f, 0x100f
	c := &s.commit
	if s.dmaInStep {
		s.dmaInStep = false
	} else if s.dma != nil {
		if s.dma.clear(&c.Store); s.used&setOf(DeviceMemory) == 0 && len(s.diffs) == 0 {
			s.dma.clear(&c.Load)
		}
	}
	if int(c.Store.Size)*8 == s.config.ISA.XLEN && c.Priv != rv.User && c.Replaced != c.Store.Value && s.hart.CSRs[riscv.Satp] != 0 {
		s.stores.add(logged{at: c.Store.Physical, old: c.Replaced})
	}
	switch {
	case c.Trapped:
		s.doubt(r)
	case c.Word&opcode == atomic:
		if s.hart.Reserved != 0 || s.op(c.Word, ir.Claim) != nil {
			s.reserved = s.hart.Reserved
		}
	case c.Word&fenceMask == fenceI && s.unfenced != nil:
		s.unfenced.Clear()
	case c.Word&opcode == system:
		s.forget(c.CSR.Number)
		s.triggers = s.triggers || c.CSR.Writes && c.CSR.Number == riscv.Tdata1
		if op := s.op(c.Word, ir.Ask); op != nil && op.Request == riscv.FenceAllPages {
			s.stores.count = 0
		} else if op != nil && op.Request == riscv.FenceOnePage {
			s.stores.add(logged{at: s.hart.Reg(op.A), fence: true})
		}
	}
}

// doubt lists what a trap may have left in CSRs that the core has not shown.
func (s *shadow) doubt(r *Record) {
	cause, value := s.trapCSR(riscv.Scause), s.trapCSR(riscv.Stval)
	s.forget(cause)
	s.forget(value)
	if r.Shows.Has(TrapValues) || slices.Contains(s.traits.CSRs, value) {
		return
	}
	s.doubts = append(s.doubts, CSR{value, 0})
	if r.Shows.Has(Causes) {
		return
	}
	add := func(c rv.Cause) { s.doubts = append(s.doubts, CSR{cause, c.Encode(s.config.ISA.XLEN)}) }
	for _, t := range s.otherTraps(&s.commit) {
		add(t.Cause)
		s.doubts = append(s.doubts, CSR{value, t.Value})
	}
	if address, _ := s.access(s.commit.Word); s.triggers {
		add(rv.Breakpoint)
		s.doubts = append(s.doubts, CSR{value, s.commit.PC}, CSR{value, address})
	}
	// Any interrupt that was enabled may have led to the same handler.
	before, to := &s.before, s.commit.NextPriv
	enabled := before.CSRs[riscv.Mie] &^ before.CSRs[riscv.Mideleg]
	if to == rv.Supervisor {
		enabled = before.CSRs[riscv.Mie] & before.CSRs[riscv.Mideleg]
	}
	if direct := s.hart.CSRs[s.trapCSR(riscv.Stvec)]&1 == 0; direct && (before.Priv < to || before.CSRs[riscv.Mstatus]>>to&1 != 0) {
		for c := rv.SupervisorSoftware; c <= rv.MachineExternal; c++ {
			if enabled>>c.Number()&1 != 0 {
				add(c)
			}
		}
	}
}

func (s *shadow) forget(n riscv.CSR) {
	s.doubts = slices.DeleteFunc(s.doubts, func(d CSR) bool { return d.Number == n })
}
