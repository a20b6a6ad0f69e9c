package rv

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

// supervisorStatus is the part of mstatus that sstatus shows.
const supervisorStatus uint64 = riscv.StatusSIE | riscv.StatusSPIE | riscv.StatusSPP | riscv.StatusFS | riscv.StatusSUM | riscv.StatusMXR | riscv.StatusUXL

// Fields of other CSRs.
const (
	envFIOM  uint64 = 1 << 0
	envSTCE  uint64 = 1 << 63
	frmShift        = 5
	fflags   uint64 = 1<<frmShift - 1
	frm      uint64 = 7 << frmShift

	supervisorInterrupts uint64 = 0x222
	machineInterrupts    uint64 = 0x888
	delegableExceptions  uint64 = 0xb3ff
	allBits              uint64 = 1<<64 - 1
)

// field returns the bits of a mask as a number.
func field(v, mask uint64) uint64 { return v & mask >> bits.TrailingZeros64(mask) }

// withField returns v with a number in the bits of a mask.
func withField(v, mask, n uint64) uint64 { return merge(v, n<<bits.TrailingZeros64(mask), mask) }

func merge(old, next, mask uint64) uint64 { return old&^mask | next&mask }

// A csrRule is the part of a CSR's behaviour that choices can change.
type csrRule struct {
	exists   bool
	writable uint64
}

// resetCSRs gives each CSR its rule and its first value.
func (h *Hart) resetCSRs() {
	h.defineMachineCSRs()
	h.defineCounters()
	h.definePMP()
	if h.has(Supervisor) {
		h.defineSupervisorCSRs()
	}
	if h.config.ISA.Has(riscv.F) {
		h.define(fflags|frm, riscv.Fflags, riscv.Frm, riscv.Fcsr)
		h.rules[riscv.Mstatus].writable |= riscv.StatusFS
	}
	for c, choice := range h.config.CSRs {
		rule := &h.rules[c]
		if !rule.exists {
			rule.writable = h.mask
		}
		if rule.exists = !choice.Absent; choice.Writable != nil {
			rule.writable = *choice.Writable
		}
		if choice.Reset != nil {
			h.CSRs[c] = *choice.Reset
		}
	}
}

func (h *Hart) define(writable uint64, csrs ...riscv.CSR) {
	for _, c := range csrs {
		h.rules[c] = csrRule{true, writable}
	}
}

// defineWide defines a CSR of 64 bits, whose upper half RV32 reaches by a second number.
func (h *Hart) defineWide(writable uint64, c, upper riscv.CSR) {
	if h.define(writable, c); h.config.ISA.XLEN == 32 {
		h.define(writable, upper)
	}
}

func (h *Hart) defineMachineCSRs() {
	h.define(0, riscv.Misa, riscv.Mvendorid, riscv.Marchid, riscv.Mimpid, riscv.Mhartid, riscv.Mconfigptr)
	h.define(0, riscv.Mip, riscv.Tselect, riscv.Tdata1, riscv.Tdata1+1, riscv.Tdata1+2, riscv.Tinfo)
	h.define(h.mask, riscv.Mtvec, riscv.Mscratch, riscv.Mcause, riscv.Mtval)
	h.define(h.mask&^1, riscv.Mepc)
	h.define(machineInterrupts, riscv.Mie)
	h.defineWide(riscv.StatusMIE|riscv.StatusMPIE|riscv.StatusMPP, riscv.Mstatus, riscv.Mstatush)
	h.CSRs[riscv.Tinfo] = 1 // there is no trigger
	h.CSRs[riscv.Misa] = h.misa()
	h.CSRs[riscv.Mstatus] = withField(0, riscv.StatusMPP, uint64(h.leastMode()))
	if h.has(User) {
		h.rules[riscv.Mstatus].writable |= riscv.StatusMPRV | riscv.StatusTW
		h.defineWide(envFIOM, riscv.Menvcfg, riscv.Menvcfgh)
		h.setWidth(riscv.StatusUXL)
	}
}

func (h *Hart) setWidth(field uint64) {
	if h.config.ISA.XLEN == 64 {
		h.CSRs[riscv.Mstatus] = withField(h.CSRs[riscv.Mstatus], field, 2)
	}
}

func (h *Hart) misa() uint64 {
	isa := h.config.ISA
	letters := h.config.Modes[1:]
	if !isa.Has(riscv.E) {
		letters += "I"
	}
	for _, e := range isa.Extensions() {
		if len(e) == 1 {
			letters += string(e)
		}
	}
	v := uint64(isa.XLEN/32) << (isa.XLEN - 2)
	for _, letter := range letters {
		v |= 1 << (letter - 'A')
	}
	return v
}

func (h *Hart) defineSupervisorCSRs() {
	h.rules[riscv.Mstatus].writable |= supervisorStatus&^riscv.StatusUXL | riscv.StatusTVM | riscv.StatusTSR
	if h.config.Paging == 0 {
		h.rules[riscv.Mstatus].writable &^= riscv.StatusSUM
	}
	h.rules[riscv.Mie].writable |= supervisorInterrupts
	h.setWidth(riscv.StatusSXL)
	h.define(supervisorInterrupts, riscv.Mip, riscv.Mideleg)
	h.define(delegableExceptions, riscv.Medeleg)
	h.define(h.mask, riscv.Sstatus, riscv.Sie, riscv.Sip, riscv.Stvec, riscv.Sscratch, riscv.Scause, riscv.Stval, riscv.Satp)
	h.define(h.mask&^1, riscv.Sepc)
	h.define(envFIOM, riscv.Senvcfg)
	if h.config.ISA.Has(riscv.Sstc) {
		h.defineWide(allBits, riscv.Stimecmp, riscv.Stimecmph)
		h.rules[riscv.Menvcfg].writable |= envSTCE
	}
}

// defineCounters defines cycle, time and instret, and 29 more that are always zero.
func (h *Hart) defineCounters() {
	var visible uint64
	for i := range riscv.CSR(32) {
		writable, extension := allBits, riscv.Zicntr
		if i >= 3 {
			writable, extension = 0, riscv.Zihpm
			h.define(0, riscv.Mcountinhibit+i)
		}
		if riscv.Cycle+i != riscv.Time {
			h.defineWide(writable, riscv.Mcycle+i, riscv.Mcycle+i+riscv.HighCounter)
		}
		if h.config.ISA.Has(extension) {
			h.defineWide(0, riscv.Cycle+i, riscv.Cycle+i+riscv.HighCounter)
			visible |= 1 << i
		}
	}
	h.define(1<<32-1&^2, riscv.Mcountinhibit)
	if h.has(User) {
		h.define(visible, riscv.Mcounteren)
	}
	if h.has(Supervisor) {
		h.define(visible, riscv.Scounteren)
	}
}
