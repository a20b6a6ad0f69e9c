package gen

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Interrupts are raised by CSRs and devices, at once. None waits for a time.

// setInterrupts makes some pending for a scene, and enables some.
func (g *generator) setInterrupts() {
	g.setCSR("csrrw", riscv.Mie, 0)
	if g.oneIn(2) {
		return
	}
	for _, c := range []riscv.CSR{riscv.Mideleg, riscv.Mip} {
		g.setCSR("csrrw", c, g.Uint64()&g.CSRs[c].Writable)
	}
	never := func() uint64 { return pick[uint64](g, 0, 1<<64-1) }
	if clint, ok := g.Device(board.CLINT); ok {
		const timeCompare = 0x4000
		g.poke("sw", clint.Base, g.Uint64N(2))
		deadline := never()
		g.poke("sw", clint.Base+timeCompare+4, deadline)
		g.poke("sw", clint.Base+timeCompare, deadline)
	}
	if g.HasCSR(riscv.Stimecmp) {
		deadline := never()
		g.setCSR("csrrw", riscv.Stimecmp, deadline)
		g.setCSR("csrrw", riscv.Stimecmph, deadline)
		if g.setCSR("csrrw", riscv.Menvcfgh, g.Uint64()&(1<<31)); g.ISA.XLEN == 64 {
			g.setCSR("csrrw", riscv.Menvcfg, g.Uint64()&(1<<63))
		}
	}
	if g.oneIn(3) {
		g.setExternalInterrupt()
	}
	g.setCSR("csrrw", riscv.Mie, g.Uint64()&g.CSRs[riscv.Mie].Writable)
}

// setExternalInterrupt has an idle UART ask for more to send, or stop asking.
func (g *generator) setExternalInterrupt() {
	const enables, threshold, whenEmpty = 0x2000, 0x200000, 2
	plic, hasPLIC := g.Device(board.PLIC)
	uart, hasUART := g.Device(board.UART16550)
	if !hasPLIC || !hasUART || uart.IRQ == 0 || uart.IRQ >= 32 {
		return
	}
	g.poke("sw", plic.Base+threshold, 0)
	g.poke("sw", plic.Base+enables, 1<<uart.IRQ)
	g.poke("sb", uart.Base+1<<uart.Shift, whenEmpty)
	g.poke("sw", plic.Base+4*uint64(uart.IRQ), g.Uint64N(2)) // its priority
}

// poke stores to a device.
func (g *generator) poke(store string, address, value uint64) {
	pointer := g.temporary()
	r := g.temporary(pointer)
	g.constant(pointer, address)
	g.constant(r, value)
	g.emit(store, x(r), isa.At(pointer, 0))
	g.cast(prog.Patch)
}

// interrupt raises or enables interrupts in the midst of a scene.
func (g *generator) interrupt() {
	pending, enabled, status, global := riscv.Mip, riscv.Mie, riscv.Mstatus, uint64(riscv.StatusMIE)
	if g.scene.mode != rv.Machine {
		pending, enabled, status, global = riscv.Sip, riscv.Sie, riscv.Sstatus, riscv.StatusSIE
	}
	for _, i := range g.Perm(3) {
		c := [...]riscv.CSR{pending, enabled, status}[i]
		g.setCSR("csrrs", c, [...]uint64{g.Uint64() & g.CSRs[riscv.Mip].Writable, g.Uint64() & g.CSRs[riscv.Mie].Writable, global}[i])
	}
}

// wait emits a wfi that will not sleep: an interrupt is pending, though it cannot be taken.
func (g *generator) wait(wfi instr) {
	switch software := uint64(1) << rv.SupervisorSoftware.Number(); {
	case g.scene.mode == rv.Machine && g.Has(rv.Supervisor):
		g.setCSR("csrrc", riscv.Mstatus, riscv.StatusMIE)
		g.setCSR("csrrs", riscv.Mip, software)
		g.setCSR("csrrs", riscv.Mie, software)
	case g.scene.mode == rv.Supervisor:
		g.setCSR("csrrc", riscv.Sstatus, riscv.StatusSIE)
		g.setCSR("csrrs", riscv.Sip, software)
		g.setCSR("csrrs", riscv.Sie, software)
	}
	g.place(wfi)
}
