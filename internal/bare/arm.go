package bare

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
)

// armCPU runs at EL1 with its MMU and caches on, whichever level it starts at.
// Until they are on it uses no memory, since that would bypass the caches of
// the cores that are ahead of it. So the page tables are part of the image.
type armCPU struct{ *host }

// startCycles starts this core's count of cycles, if it has the architecture's PMU.
func (c armCPU) startCycles() {
	c.ifPMU(func() {
		const enable, longCycles, cycleCounter = 1, 1 << 6, 1 << 31
		c.write(pmFilter, k(0))
		c.write(pmEnable, k(cycleCounter))
		c.write(pmcr, k(enable|longCycles))
	})
}

func (c armCPU) ifPMU(then func()) {
	c.Scope(func() { c.If(c.value(dfr0).Shr(8).And(k(15)).Plus(-1).Lt(k(14)), then) })
}

func (c armCPU) probe() { c.ifPMU(func() { c.Set(c.get(stateCounters), k(hasCycles)) }) }

func (c armCPU) readCycles(variable expr) {
	c.IfElse(c.get(stateCounters).NonZero(), func() { c.read(variable, pmCycles) }, func() { c.read(variable, cntvct) })
}

// readNanoseconds believes the machine's own word on the rate of its timer, if it has one.
func (c armCPU) readNanoseconds(variable expr) {
	c.read(variable, cntvct)
	rate := c.value(cntfrq)
	c.IfElse(rate.Plus(-1).Lt(k(int(1e9))), func() {
		c.Set(variable, k(int(1e9)).Add(rate.Shr(1)).Div(rate).Mul(variable))
	}, func() { c.toNanoseconds(variable) })
}

// callPSCI returns the firmware's result. Only the first nine variables outlive it.
func (c armCPU) callPSCI(args ...expr) expr {
	for i, arg := range args {
		c.Set(port.Register(port.Reg(i)), arg)
	}
	c.word(map[StartMethod]uint32{HVC: hvc, SMC: smc}[c.Start.Method])
	return port.Register(0).Shl(32).Sar(32)
}

func (c armCPU) hasPSCI() bool { return c.Start.Method == HVC || c.Start.Method == SMC }

func (c armCPU) startHart(id, failed expr) {
	const cpuOn, alreadyOn, onPending = 0xc400_0003, -4, -5
	if c.hasPSCI() {
		c.Set(failed, c.callPSCI(k(cpuOn), id, port.AddressOf(c.entry), k(0)))
		c.SetIf(failed.Plus(-onPending).Lt(k(alreadyOn-onPending+1)), failed, k(0))
	}
}

// fillSpinTable gives the entry point to cores that poll with their caches off.
func (c armCPU) fillSpinTable() {
	if c.Start.Method != Spin {
		return
	}
	entry, listed := c.Var(port.AddressOf(c.entry)), c.Var(port.AddressOf(c.hartIDs).Plus(8*len(c.Harts)))
	c.Range(listed.Plus(8), listed.Plus(8*len(c.Harts)), k(8), func(at expr) {
		c.Flush(at.At(0)) // no old line may overwrite it, or hide it afterwards
		c.fenceDevices()
		c.Set(at.At(0).At(0), entry)
		c.fenceDevices()
		c.Flush(at.At(0))
	})
	c.fenceDevices()
	c.word(sev)
}

func (c armCPU) powerOff() {
	const systemOff = 0x8400_0008
	if c.hasPSCI() {
		c.callPSCI(k(systemOff))
	}
}

// clean goes by the smallest line of any data cache.
func (c armCPU) clean(start, end expr) {
	c.Scope(func() {
		step := c.value(ctr)
		c.Set(step, step.Shr(16).And(k(15)).Bit().Shl(2))
		c.Range(k(0).Sub(step).And(start), c.Var(end), step, c.Flush)
	})
	c.fenceDevices()
}

func (c armCPU) evict(address expr) {
	c.Flush(address)
	c.fenceDevices()
}

func (c armCPU) semihost(operation, argument expr) {
	c.Set(port.Register(0), operation)
	c.Set(port.Register(1), argument)
	c.word(hlt)
}

func (c armCPU) readTrap(cause, pc, address, signal expr) {
	const firstAbort = 0x20 // the classes below it are about the instruction
	c.read(cause, esr)
	c.read(pc, elr)
	c.read(address, far)
	c.Set(signal, k(sigSEGV))
	c.SetIf(cause.Shr(26).And(k(63)).Lt(k(firstAbort)), signal, k(sigILL))
}

func (c armCPU) readID(variable expr) {
	const affinities = 0xff_00ff_ffff
	c.read(variable, mpidr)
	c.Set(variable, variable.And(k(uint64(affinities))))
}

func (c armCPU) setHart(record expr)    { c.write(tpidr, record) }
func (c armCPU) readHart(variable expr) { c.read(variable, tpidr) }
func (c armCPU) fenceDevices()          { c.Emit("DSB", isa.Word("SY")) }
func (c armCPU) relax()                 { c.Emit("YIELD") }
func (c armCPU) sleep()                 { c.word(wfi) }
