package rv

import "github.com/concord-verify/concord/internal/isa/riscv"

// priorities holds the interrupts, the most urgent first.
var priorities = [...]Cause{MachineExternal, MachineSoftware, MachineTimer, SupervisorExternal, SupervisorSoftware, SupervisorTimer}

// SetLine raises or lowers the line of an interrupt.
func (h *Hart) SetLine(interrupt Cause, high bool) {
	if h.Lines &^= 1 << interrupt.Number(); high {
		h.Lines |= 1 << interrupt.Number()
	}
}

// Deadline returns stimecmp, if it drives the supervisor timer interrupt. A
// board must end Run when the time reaches it. The hart yields when it changes.
func (h *Hart) Deadline() (time uint64, armed bool) {
	return h.CSRs[riscv.Stimecmp], h.CSRs[riscv.Menvcfg]&envSTCE != 0
}

// pending returns mip.
func (h *Hart) pending() uint64 {
	mip := h.CSRs[riscv.Mip] | h.Lines
	if deadline, armed := h.Deadline(); armed {
		if mip &^= 1 << SupervisorTimer.Number(); h.bus.Time() >= deadline {
			mip |= 1 << SupervisorTimer.Number()
		}
	}
	return mip
}

// Awake reports whether an interrupt is pending that would end a wfi.
func (h *Hart) Awake() bool { return h.pending()&h.CSRs[riscv.Mie] != 0 }

// enabled returns the interrupts that would be taken now, by the mode that would take them.
func (h *Hart) enabled() (machine, supervisor uint64) {
	status, mie, delegated := h.CSRs[riscv.Mstatus], h.CSRs[riscv.Mie], h.CSRs[riscv.Mideleg]
	if h.Priv < Machine || status&riscv.StatusMIE != 0 {
		machine = mie &^ delegated
	}
	if h.Priv < Supervisor || h.Priv == Supervisor && status&riscv.StatusSIE != 0 {
		supervisor = mie & delegated
	}
	return machine, supervisor
}

// Enabled reports whether an interrupt would be taken now, if it were pending.
func (h *Hart) Enabled(interrupt Cause) bool {
	machine, supervisor := h.enabled()
	return (machine|supervisor)>>interrupt.Number()&1 != 0
}

// due returns the interrupt to take before the next instruction.
func (h *Hart) due() (Cause, bool) {
	if h.CSRs[riscv.Mie] == 0 || h.Follows {
		return 0, false
	}
	return h.mostUrgent()
}

func (h *Hart) mostUrgent() (Cause, bool) {
	machine, supervisor := h.enabled()
	if machine|supervisor == 0 {
		return 0, false
	}
	mip := h.pending()
	if machine &= mip; machine == 0 {
		if machine = supervisor & mip; machine == 0 {
			return 0, false
		}
	}
	for _, cause := range priorities {
		if machine>>cause.Number()&1 != 0 {
			return cause, true
		}
	}
	return 0, false
}

// Interrupt takes an interrupt, whether or not it is pending and enabled, and records it in c.
func (h *Hart) Interrupt(cause Cause, c *Commit) { h.Raise(Trap{Cause: cause}, c) }

// Raise takes any trap at PC in place of a step, and records it in c.
func (h *Hart) Raise(t Trap, c *Commit) {
	*c = Commit{PC: h.PC, Priv: h.Priv, Trap: t}
	if !t.Cause.IsInterrupt() {
		h.Steps++
		h.Exceptions++
	}
	h.enterTrap(c)
	c.NextPriv = h.Priv
}

// enterTrap goes to the handler of c.Trap.
func (h *Hart) enterTrap(c *Commit) {
	cause, delegated, epc := c.Trap.Cause, h.CSRs[riscv.Medeleg], h.PC
	if cause.IsInterrupt() {
		delegated = h.CSRs[riscv.Mideleg]
	}
	to := Machine
	if h.Priv < Machine && delegated>>cause.Number()&1 != 0 {
		to = Supervisor
	}
	if h.suffers(WrongCause) && !cause.IsInterrupt() {
		cause, c.Trap.Cause = 24, 24
	}
	if h.suffers(WrongEPC) {
		epc += 4
	}

	// The CSRs of a mode, and its bits in mstatus, lie at the same distance from those of the other.
	of := func(supervisors riscv.CSR) *uint64 { return &h.CSRs[supervisors+riscv.CSR(to-Supervisor)<<8] }
	*of(riscv.Sepc), *of(riscv.Scause), *of(riscv.Stval) = epc, cause.Encode(h.config.ISA.XLEN), c.Trap.Value
	status := h.CSRs[riscv.Mstatus]
	status = withField(status, 1<<4<<to, status>>to&1) &^ (1 << to)
	h.CSRs[riscv.Mstatus] = withField(status, previousMode(to), uint64(h.Priv))

	vector := *of(riscv.Stvec)
	if h.PC = vector &^ 3; vector&3 == 1 && cause.IsInterrupt() {
		h.PC = (h.PC + 4*cause.Number()) & h.mask
	}
	if retired := h.Steps - h.Exceptions; retired != h.FirstTrap.Retired || h.Steps == 0 {
		h.FirstTrap = TrapAt{c.Trap, c.PC, c.Word, h.Steps, retired}
	} else if h.PC == c.PC {
		h.Yield() // the handler has trapped to itself, perhaps for ever
	}
	h.Priv, h.Reserved = to, 0
	h.changedMode()
	c.Trapped, c.ChangedCSRs, c.Next, c.Load, c.Store = true, true, h.PC, Access{}, Access{}
}

// previousMode returns the field MPP or SPP.
func previousMode(of Priv) uint64 {
	if of == Machine {
		return riscv.StatusMPP
	}
	return riscv.StatusSPP
}

// leaveTrap is mret or sret.
func (h *Hart) leaveTrap(from Priv) {
	status := h.CSRs[riscv.Mstatus]
	to := Priv(field(status, previousMode(from)))
	status = withField(status, 1<<from, status>>4>>from&1) | 1<<4<<from
	status = withField(status, previousMode(from), uint64(h.leastMode()))
	if to != Machine {
		status &^= riscv.StatusMPRV
	}
	if !h.suffers(WrongPrivilege) {
		h.Priv = to
	}
	h.CSRs[riscv.Mstatus], h.Reserved = status, 0
	h.changedMode()
	h.commit.Next = h.CSRs[riscv.Sepc+riscv.CSR(from-Supervisor)<<8] &^ h.alignment
	h.commit.ChangedCSRs = true
}

func (h *Hart) has(p Priv) bool { return h.config.Has(p) }

func (h *Hart) leastMode() Priv {
	if h.has(User) {
		return User
	}
	return Machine
}

// supervises reports whether an S-mode instruction may run, given the bit of mstatus that traps it.
func (h *Hart) supervises(trapBit uint64) bool {
	return h.has(Supervisor) && (h.Priv == Machine || h.Priv == Supervisor && h.CSRs[riscv.Mstatus]&trapBit == 0)
}

// grant carries out a privileged instruction.
func (h *Hart) grant(request riscv.Request, address uint64) bool {
	switch {
	case request == riscv.EnvironmentCall:
		return h.raise(UserCall+Cause(h.Priv), 0, NoReason)
	case request == riscv.Breakpoint:
		return h.halts() || h.raise(Breakpoint, h.PC, NoReason)
	case request == riscv.MachineReturn && h.Priv == Machine:
		h.leaveTrap(Machine)
	case request == riscv.SupervisorReturn && h.supervises(riscv.StatusTSR):
		h.leaveTrap(Supervisor)
	case request == riscv.FenceAllPages && h.supervises(riscv.StatusTVM):
		h.fence()
	case request == riscv.FenceOnePage && h.supervises(riscv.StatusTVM):
		h.flushPage(address)
	case request == riscv.WaitForInterrupt && h.mayWait():
		if !h.Awake() {
			h.commit.Stop = Waiting
		}
	default:
		return h.illegal(NeedsPrivilege)
	}
	return true
}

func (h *Hart) mayWait() bool {
	return h.Priv == Machine || h.CSRs[riscv.Mstatus]&riscv.StatusTW == 0 && (h.Priv == Supervisor || !h.has(Supervisor))
}
