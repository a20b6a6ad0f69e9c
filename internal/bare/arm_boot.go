package bare

import (
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/port"
)

// Values of system registers.
const (
	// sctlrOff has the bits that Armv8.0 reserves as ones.
	sctlrOff = 0x30d00800
	// sctlrOn adds the MMU, both caches and the check of the stack's alignment.
	sctlrOn = sctlrOff | 1<<0 | 1<<2 | 1<<3 | 1<<12
	// tcrWalks has tables of 4 KiB that are read as Normal write-back inner-shareable memory, and no TTBR1.
	tcrWalks = 1<<8 | 1<<10 | 3<<12 | 16<<16 | 1<<23 | 2<<30
	// toEL1 is an SPSR for EL1 with its own stack and all interrupts masked.
	toEL1 = 0x3c5
)

// The places of the vectors and of the page tables, in the image.
const vectorsOffset, tablesOffset = 2 << 10, pageSize

func (c armCPU) boot() {
	tables := newPageTables(c.Board)
	c.Leaf(c.Label(), "boot", 0, func([]expr) {
		c.word(maskInterrupts)
		c.ifFirst(c.cleanImage)
		c.descend()
		c.ifFirst(c.fillSpinTable)
		c.enableMMU(tables)
		if c.Lean() {
			c.startCycles()
		}
		c.Goto(c.arrive)
	})
	c.Align(vectorsOffset)
	for range 16 {
		c.Goto(c.trap)
		c.Align(128)
	}
	c.Data(string(tables.bytes()))
}

func (c armCPU) ifFirst(then func()) {
	others := c.Label()
	c.Scope(func() {
		id := c.Var(k(0))
		c.readID(id)
		c.GotoIf(id.Ne(k(c.Harts[0])), others)
	})
	c.Scope(then)
	c.Mark(others)
}

// cleanImage makes memory and the caches agree on the image, which a loader may have written to either.
func (c armCPU) cleanImage() {
	c.clean(port.AddressOf(c.entry), port.AddressOf(c.modules).Add(port.AddressOf(c.modules).At(-1)))
}

// descend goes to EL1, with the MMU off. From EL3 it stays in the Secure
// state, which has no EL2 and sees the memory that the image was loaded to.
func (c armCPU) descend() {
	const (
		lowerIs64Bit3, reserved3 = 1 << 10, 3 << 4
		secureCounters           = 1 << 17
		lowerIs64Bit2, reserved2 = 1 << 31, 0x33ff
		timersForEL1             = 3
	)
	arrived := c.Label()
	c.write(sctlr, k(sctlrOff))
	c.Scope(func() {
		level := c.value(currentEL).Shr(2)
		c.If(level.Eq(k(3)), func() {
			c.joinCoherency()
			c.write(scr3, k(lowerIs64Bit3|reserved3))
			c.write(cptr3, k(0))
			c.write(mdcr3, k(secureCounters))
			c.write(spsr3, k(toEL1))
			c.write(elr3, port.AddressOf(arrived))
			c.word(eret)
		})
		c.If(level.Eq(k(2)), func() {
			c.write(hcr2, k(lowerIs64Bit2))
			c.Emit("ISB")
			c.write(sctlr, k(sctlrOff)) // with HCR_EL2.E2H, that name was EL2's
			c.write(cptr2, k(reserved2))
			c.Scope(func() { c.write(mdcr2, c.value(mdcr2).And(k(31))) }) // no traps
			c.write(cnthctl2, k(timersForEL1))
			c.write(cntvoff2, k(0))
			c.write(vttbr2, k(0))
			c.Scope(func() { c.write(vpidr2, c.value(midr)) })
			c.Scope(func() { c.write(vmpidr2, c.value(mpidr)) })
			c.write(spsr2, k(toEL1))
			c.write(elr2, port.AddressOf(arrived))
			c.word(eret)
		})
	})
	c.Mark(arrived)
	c.word(useOwnStack)
	c.Emit("ISB")
}

// joinCoherency sets SMPEN on the Cortex cores that come out of reset without
// it. Their caches would not be coherent, and the tests would blame them.
func (c armCPU) joinCoherency() {
	const smpen = 1 << 6
	part := c.value(midr)
	c.Set(part, part.And(k(0xff00fff0)))
	for _, cortex := range []int{0xd04, 0xd03, 0xd07, 0xd08, 0xd09} { // A35, A53, A57, A72, A73
		c.If(part.Eq(k(0x41<<24|cortex<<4)), func() { c.write(cpuectlr, c.value(cpuectlr).Or(k(smpen))) })
	}
	c.Emit("ISB")
}

func (c armCPU) enableMMU(tables *pageTables) {
	const widestOutput = 5 // 48 bits
	c.write(vbar, k(c.Image.Base+vectorsOffset))
	c.write(mair, k(memoryTypes))
	c.write(ttbr0, k(c.Image.Base+tablesOffset))
	c.Scope(func() {
		output := c.value(mmfr0)
		c.Set(output, output.And(k(15)))
		c.AtMost(output, k(widestOutput))
		c.write(tcr, output.Shl(32).Or(k(tcrWalks|(64-tables.bits))))
	})
	c.Emit("ISB")
	c.word(tlbiVMALLE1.encode(arm64.ZR))
	c.word(icIALLU.encode(arm64.ZR))
	c.fenceDevices()
	c.Emit("ISB")
	c.write(sctlr, k(sctlrOn))
	c.Emit("ISB")
}
