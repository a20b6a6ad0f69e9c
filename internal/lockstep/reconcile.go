package lockstep

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// This file has the rules by which a step may go another way.

// A way takes the step again as the specifications also allow.
type way func()

// reconcile looks for a legal way to take the step that agrees with a record.
// If there is none, the step stays as it was.
func (s *shadow) reconcile(r *Record) {
	first, diffs := s.commit, slices.Clone(s.diffs)
	result, ended := s.hart.Reg(first.Dest), s.stop
	s.undo()
	s.bus.dry = s.bus.dry || first.Load.Device || first.Store.Device // a device sees an access once
	for rule, take := range s.ways(r, &first, result) {
		take()
		s.hart.Reconfigure(s.config)
		if s.compare(r); len(s.diffs) == 0 {
			s.used.add(rule)
			s.stop = max(s.stop, ended)
			return
		}
		s.undo()
	}
	s.step()
	if first.Load.Device {
		s.setResult(result)
	}
	s.diffs, s.used = diffs, 0
}

// ways yields the other ways that a step may go, with the hart just before it.
func (s *shadow) ways(r *Record, first *rv.Commit, result uint64) iter.Seq2[Rule, way] {
	return func(yield func(Rule, way) bool) {
		more := true
		offer := func(rule Rule, w way) { more = more && yield(rule, w) }
		offerInterrupts := func() {
			if s.leads && !r.Shows.Has(Causes) && (r.Trapped || !r.Shows.Has(Traps)) {
				for _, cause := range s.enabledInterrupts() {
					offer(Interrupt, func() { s.raise(rv.Trap{Cause: cause}) })
				}
			}
		}
		if r.Trapped && r.Shows.Has(Instruction) { // it is most likely the instruction's own
			defer offerInterrupts()
		} else {
			offerInterrupts()
		}
		for rule, t := range s.otherTraps(first) {
			offer(rule, func() {
				s.raise(t)
				s.commit.Word = first.Word
			})
		}
		if address, _ := s.access(first.Word); s.triggers && s.profile.EitherCSRs && s.leads {
			for _, value := range [...]uint64{first.PC, address} {
				offer(OtherCSR, func() {
					s.raise(rv.Trap{Cause: rv.Breakpoint, Value: value})
					s.commit.Word = first.Word
				})
			}
		}
		s.offerAccesses(first, offer)
		s.offerSC(first, offer)
		s.offerCSRs(first, result, offer)
		s.offerStale(first, offer)
	}
}

func (s *shadow) enabledInterrupts() (list []rv.Cause) {
	for _, cause := range [...]rv.Cause{rv.MachineTimer, rv.MachineExternal, rv.MachineSoftware, rv.SupervisorTimer, rv.SupervisorExternal, rv.SupervisorSoftware} {
		if s.hart.Enabled(cause) {
			list = append(list, cause)
		}
	}
	return list
}

// otherTraps yields the exceptions that an instruction may raise in place of what it did.
func (s *shadow) otherTraps(c *rv.Commit) iter.Seq2[Rule, rv.Trap] {
	return func(yield func(Rule, rv.Trap) bool) {
		if op := s.op(c.Word, ir.CSR); op != nil && s.profile.EitherCSRs && isOptional(op.CSR.Number) {
			yield(OtherCSR, rv.Trap{Cause: rv.IllegalInstruction, Value: uint64(c.Word)})
			return
		}
		if op := s.op(c.Word, ir.Ask); op != nil && s.config.Paging == 0 && (op.Request == riscv.FenceAllPages || op.Request == riscv.FenceOnePage) {
			yield(OwnChoice, rv.Trap{Cause: rv.IllegalInstruction, Value: uint64(c.Word)})
			return
		}
		op := s.op(c.Word, ir.Load, ir.Store, ir.Claim)
		if op == nil || c.Trapped && !isAccess(c.Trap.Cause) {
			return
		}
		address, size := s.access(c.Word)
		misaligned, fault := rv.MisalignedStore, rv.StoreFault
		if op.Kind == ir.Load && op.Use != ir.Modifying {
			misaligned, fault = rv.MisalignedLoad, rv.LoadFault
		}
		var causes []rv.Cause
		rule := Misaligned
		if address%size != 0 && (c.Trapped || s.profile.EitherMisaligned) {
			causes = []rv.Cause{misaligned, fault}
		} else if c.Load.Device || c.Store.Device {
			causes, rule = []rv.Cause{fault}, OtherDevice
		}
		for _, cause := range causes {
			if !yield(rule, rv.Trap{Cause: cause, Value: address}) {
				return
			}
		}
		if c.Trapped && fault == rv.StoreFault && op.Use != ir.Plain && s.has(AMOAsLoad) {
			yield(KnownQuirk, rv.Trap{Cause: c.Trap.Cause - (rv.StoreFault - rv.LoadFault), Value: address})
		}
	}
}

// isOptional reports whether a hart with all three modes may lack a CSR, or leave it to firmware.
func isOptional(n riscv.CSR) bool {
	return n.IsCounter() || n >= riscv.Mcountinhibit && n < riscv.Mscratch || n >= riscv.Tselect && n <= riscv.Tinfo ||
		n >= riscv.Pmpcfg0 && n < riscv.Pmpaddr0+64 ||
		slices.Contains([]riscv.CSR{riscv.Menvcfg, riscv.Menvcfgh, riscv.Senvcfg, riscv.Mstatush, riscv.Mconfigptr}, n)
}

// offerAccesses offers to make an access that has trapped.
func (s *shadow) offerAccesses(c *rv.Commit, offer func(Rule, way)) {
	lenient := s.config
	lenient.MisalignedTraps = false
	lenient.AccessedTraps = s.profile.AccessedTraps
	retry := func() {
		s.hart.Reconfigure(lenient)
		s.step()
	}
	switch t := c.Trap; {
	case !c.Trapped:
	case t.Why == rv.AccessedClear && s.profile.EitherAccessed:
		lenient.MisalignedTraps = s.config.MisalignedTraps
		offer(AccessedBits, retry)
	case t.Cause == rv.MisalignedLoad || t.Cause == rv.MisalignedStore:
		// A fault of the access may come before the misalignment.
		offer(Misaligned, func() {
			if retry(); !s.commit.Trapped {
				s.undo()
			}
		})
	case t.Why == rv.NothingThere && isAccess(t.Cause):
		offer(OtherDevice, func() {
			s.bus.open = true
			s.step()
			s.bus.open = false
		})
	}
}

// offerSC offers to fail an sc, or to let one succeed whose reservation only this hart has dropped.
func (s *shadow) offerSC(c *rv.Commit, offer func(Rule, way)) {
	if s.op(c.Word, ir.Claim) == nil {
		return
	}
	address, _ := s.access(c.Word)
	with := func(reserved uint64) way {
		return func() {
			s.hart.Reserved = reserved
			s.step()
		}
	}
	switch {
	case c.Store.Size != 0:
		offer(FailedSC, with(0))
	case c.Trapped && isAccess(c.Trap.Cause): // one that fails need not look at memory
		offer(FailedSC, func() {
			s.skip(s.instrs.Get(c.Word).Dest, 1)
			s.hart.Reserved = 0
		})
	case s.reserved != 0 && (s.reserved-1)^address < s.profile.Reservation:
		offer(KeptReservation, with(address+1))
	}
}

// offerCSRs offers a CSR that concord lacks, and other contents for one that was read.
func (s *shadow) offerCSRs(c *rv.Commit, result uint64, offer func(Rule, way)) {
	op := s.op(c.Word, ir.CSR)
	if op == nil {
		return
	}
	n, dest := op.CSR.Number, s.instrs.Get(c.Word).Dest
	_, listed := s.profile.CSRs[n]
	permitted := c.Priv >= rv.Priv(n>>8&3) && !(op.CSR.Writes && n>>10 == 3)
	if c.Trap.Why == rv.NoSuchCSR && s.profile.EitherCSRs && permitted && !listed {
		offer(OtherCSR, func() { s.skip(dest, s.regs[dest]) })
	}
	if c.Trapped || dest == 0 {
		return
	}
	holds := func() {
		s.hart.SetCSR(n, s.regs[dest])
		s.step()
		s.commit.ChangedCSRs = true
	}
	if slices.Contains(s.doubts, CSR{n, s.regs[dest]}) {
		offer(TrapValue, holds)
	}
	summary := uint64(1) << (s.config.ISA.XLEN - 1)
	if (n == riscv.Mstatus || n == riscv.Sstatus) && result&riscv.StatusFS != 0 && s.regs[dest] == result|riscv.StatusFS|summary {
		offer(DirtyFS, holds)
	}
}

// offerStale offers a translation by entries that were overwritten after the last fence of their page.
func (s *shadow) offerStale(c *rv.Commit, offer func(Rule, way)) {
	if s.stores.count == 0 {
		return
	}
	offer(StaleTLB, s.step) // the hart's own entry may have been stale
	address, size := s.access(c.Word)
	memory, width := s.hart.Memory(), s.config.ISA.XLEN/8
	for _, at := range [...]uint64{c.PC, c.PC + 2, address, address + size - 1} {
		for entry, old := range s.stores.older(at, s.hart.Entries(at)) {
			offer(StaleTLB, func() {
				now := slices.Clone(memory.Bytes(entry, uint64(width)))
				memory.Write(entry, binary.LittleEndian.AppendUint64(nil, old)[:width])
				if s.step(); s.commit.Store.Physical != entry {
					memory.Write(entry, now)
				}
			})
		}
	}
}
