package bare

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/port"
)

// riscvCPU runs in machine mode, with interrupts off. Of the CSRs it needs only
// mhartid, mscratch and those of traps.
type riscvCPU struct{ *host }

// Linux's numbers of the signals that stand for traps.
const (
	sigILL  = 4
	sigSEGV = 11
)

// system adds an instruction that litmus tests do not have.
func (c riscvCPU) system(mnemonic string, args ...isa.Operand) {
	c.Add(riscv.Everything(8*c.Machine.WordSize).Table().Must(mnemonic, args...), 0, 0)
}

func (c riscvCPU) read(variable expr, csr riscv.CSR) {
	c.system("csrrs", riscv.X(variable.Reg()), isa.Imm(int64(csr)), riscv.X(riscv.Zero))
}

func (c riscvCPU) write(csr riscv.CSR, value expr) {
	c.Scope(func() { c.system("csrrw", riscv.X(riscv.Zero), isa.Imm(int64(csr)), riscv.X(c.Var(value).Reg())) })
}

// attempt runs body up to any trap.
func (c riscvCPU) attempt(body func()) {
	after := c.Label()
	c.write(riscv.Mtvec, port.AddressOf(after))
	body()
	c.Goto(after)
	c.Align(64)
	c.Mark(after)
	c.write(riscv.Mtvec, port.AddressOf(c.trap))
}

func (c riscvCPU) boot() {
	c.Leaf(c.Label(), "boot", 0, func([]expr) {
		c.attempt(func() { c.write(riscv.Mie, k(0)) })
		c.attempt(func() { c.Emit("fence.i") }) // a loader has written the image
		c.Goto(c.arrive)
	})
	if c.Console.Kind == HTIF { // where riscv-tests have it
		c.Align(pageSize)
		c.Mark(c.toHost)
		c.Data(string(make([]byte, 2*fromHost)))
	}
}

func (c riscvCPU) probe() {
	for i, csr := range []riscv.CSR{riscv.Mcycle, riscv.Time} {
		c.Scope(func() {
			value := c.Var(k(0))
			c.attempt(func() {
				c.read(value, csr)
				c.Set(c.get(stateCounters), c.get(stateCounters).Or(k([]int{hasCycles, hasTime}[i])))
			})
		})
	}
}

// readCounter reads the first counter that the hart has, or leaves the variable alone.
func (c riscvCPU) readCounter(variable expr, has int, csr riscv.CSR, otherwise func()) {
	c.IfElse(c.get(stateCounters).And(k(has)).NonZero(), func() { c.read(variable, csr) }, otherwise)
}

func (c riscvCPU) readCycles(variable expr) {
	c.readCounter(variable, hasCycles, riscv.Mcycle, func() { c.readCounter(variable, hasTime, riscv.Time, func() {}) })
}

func (c riscvCPU) readNanoseconds(variable expr) {
	c.readCounter(variable, hasTime, riscv.Time, func() { c.readCounter(variable, hasCycles, riscv.Mcycle, func() {}) })
	c.toNanoseconds(variable)
}

func (c riscvCPU) readTrap(cause, pc, address, signal expr) {
	const illegalInstruction = 2
	c.read(cause, riscv.Mcause)
	c.read(pc, riscv.Mepc)
	c.attempt(func() { c.read(address, riscv.Mtval) })
	c.Set(signal, k(sigSEGV))
	c.SetIf(cause.Eq(k(illegalInstruction)), signal, k(sigILL))
}

// evict loads other lines of the same set, for any cache with ways of up to 16 KiB.
func (c riscvCPU) evict(address expr) {
	const lines = 12
	c.Scope(func() {
		other := c.Var(k(heapAlign - 4).And(address))
		c.Inc(other, k(c.heap.Base))
		c.DoWhile(k(c.heap.Base+min(lines*heapAlign, c.heap.Size)).Gt(other), func() {
			c.Touch(other)
			c.Inc(other, k(heapAlign))
		})
	})
}

func (c riscvCPU) semihost(operation, argument expr) {
	zero, call := riscv.X(riscv.Zero), c.Label()
	c.Set(port.Register(c.Machine.CArgs[0]), operation)
	c.Set(port.Register(c.Machine.CArgs[1]), argument)
	c.Goto(call)
	c.Align(16) // the three must share a page
	c.Mark(call)
	c.Emit("slli", zero, zero, isa.Imm(31))
	c.system("ebreak")
	c.Emit("srai", zero, zero, isa.Imm(7))
}

func (c riscvCPU) readID(variable expr)   { c.read(variable, riscv.Mhartid) }
func (c riscvCPU) setHart(record expr)    { c.write(riscv.Mscratch, record) }
func (c riscvCPU) readHart(variable expr) { c.read(variable, riscv.Mscratch) }
func (c riscvCPU) fenceDevices()          { c.Emit("fence", isa.Word("iorw"), isa.Word("iorw")) }
func (c riscvCPU) sleep()                 { c.system("wfi") }

// All harts start by themselves. No instruction that every core has cleans a
// cache, and pause is a whole fence on those that predate it.
func (riscvCPU) startHart(_, _ expr) {}
func (riscvCPU) clean(_, _ expr)     {}
func (riscvCPU) relax()              {}
func (riscvCPU) powerOff()           {}
