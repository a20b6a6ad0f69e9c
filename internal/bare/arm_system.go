package bare

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/port"
)

// A system names a system register or instruction by op0, op1, CRn, CRm and op2.
type system [5]uint32

var (
	midr      = system{3, 0, 0, 0, 0}
	mpidr     = system{3, 0, 0, 0, 5}
	mmfr0     = system{3, 0, 0, 7, 0}
	ctr       = system{3, 3, 0, 0, 1}
	currentEL = system{3, 0, 4, 2, 2}
	cntfrq    = system{3, 3, 14, 0, 0}
	cntvct    = system{3, 3, 14, 0, 2}
	pmcr      = system{3, 3, 9, 12, 0}
	pmEnable  = system{3, 3, 9, 12, 1}
	pmCycles  = system{3, 3, 9, 13, 0}
	pmFilter  = system{3, 3, 14, 15, 7}
	dfr0      = system{3, 0, 0, 5, 0}
	cpuectlr  = system{3, 1, 15, 2, 1}

	sctlr = system{3, 0, 1, 0, 0}
	ttbr0 = system{3, 0, 2, 0, 0}
	tcr   = system{3, 0, 2, 0, 2}
	esr   = system{3, 0, 5, 2, 0}
	far   = system{3, 0, 6, 0, 0}
	elr   = system{3, 0, 4, 0, 1}
	mair  = system{3, 0, 10, 2, 0}
	vbar  = system{3, 0, 12, 0, 0}
	tpidr = system{3, 0, 13, 0, 4}

	vpidr2   = system{3, 4, 0, 0, 0}
	vmpidr2  = system{3, 4, 0, 0, 5}
	hcr2     = system{3, 4, 1, 1, 0}
	mdcr2    = system{3, 4, 1, 1, 1}
	cptr2    = system{3, 4, 1, 1, 2}
	vttbr2   = system{3, 4, 2, 1, 0}
	spsr2    = system{3, 4, 4, 0, 0}
	elr2     = system{3, 4, 4, 0, 1}
	cntvoff2 = system{3, 4, 14, 0, 3}
	cnthctl2 = system{3, 4, 14, 1, 0}

	scr3  = system{3, 6, 1, 1, 0}
	cptr3 = system{3, 6, 1, 1, 2}
	mdcr3 = system{3, 6, 1, 3, 1}
	spsr3 = system{3, 6, 4, 0, 0}
	elr3  = system{3, 6, 4, 0, 1}

	icIALLU     = system{1, 0, 7, 5, 0}
	tlbiVMALLE1 = system{1, 0, 8, 7, 0}
)

// Instructions that litmus tests do not have.
const (
	maskInterrupts = 0xd5034fdf // MSR DAIFSet, #15
	useOwnStack    = 0xd50041bf // MSR SPSel, #1
	eret           = 0xd69f03e0
	wfi            = 0xd503207f
	sev            = 0xd503209f
	hlt            = 0xd45e0000 // HLT #0xf000
	hvc            = 0xd4000002
	smc            = 0xd4000003
)

func (c armCPU) word(code uint32) { c.Data(string(binary.LittleEndian.AppendUint32(nil, code))) }

func (s system) encode(rt port.Reg) uint32 {
	return 0xd5000000 | s[0]<<19 | s[1]<<16 | s[2]<<12 | s[3]<<8 | s[4]<<5 | uint32(rt)
}

func (c armCPU) read(variable expr, s system) { c.word(s.encode(variable.Reg()) | 1<<21) }

func (c armCPU) write(s system, value expr) {
	c.Scope(func() { c.word(s.encode(c.Var(value).Reg())) })
}

// value returns a new variable with a system register.
func (c armCPU) value(s system) expr {
	variable := c.Var(k(0))
	c.read(variable, s)
	return variable
}
