package vet

import (
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// A Hazard is an event that programs for some peers keep clear of.
type Hazard struct {
	Name  string
	Peers prog.Peers
	// Deviation is set if the peers are wrong. If not, the specification allows more than one outcome.
	Deviation bool
	What      string
	met       func(*Stage) bool
}

// Hazards lists them all. docs/fuzz.md has the open ones, and docs/peers.md the deviations.
func Hazards() []*Hazard { return slices.Concat(open(), deviations()) }

func open() []*Hazard {
	return []*Hazard{
		{Name: "sleep", Peers: prog.Outside, What: "wfi with no interrupt pending may never end", met: (*Stage).sleeps},
		{Name: "misa-write", Peers: prog.Outside, What: "a write to misa may turn extensions off", met: func(s *Stage) bool { return s.writes(riscv.Misa) }},
		{Name: "triggers", Peers: prog.Outside, What: "a core may have debug triggers", met: func(s *Stage) bool {
			return s.is(prog.CSRUse) && s.csr() >= riscv.Tselect && s.csr() <= riscv.Tinfo
		}},
		{Name: "other-csr", Peers: prog.Outside, What: "a core may have CSRs that its profile does not list", met: func(s *Stage) bool {
			return s.Trapped && s.Trap.Why == rv.NoSuchCSR && s.Word != unimp && (s.Peers&prog.Stranger != 0 || !isCustom(s.csr()))
		}},
		{Name: "split-fault", Peers: prog.Outside, What: "a misaligned access that faults may be carried out in part", met: func(s *Stage) bool {
			return s.Trapped && s.isMisaligned() && s.is(prog.Access) && s.Trap.Why != rv.NoReason && s.Trap.Cause != rv.IllegalInstruction &&
				(s.word.row.Stores || s.Trap.Why == rv.PMPForbids || s.Trap.Why == rv.NoPMPEntry)
		}},
		{Name: "reset-csr", Peers: prog.Stranger, What: "most CSRs may hold anything after reset", met: (*Stage).readsResetValue},
		{Name: "illegal-value", Peers: prog.Stranger, What: "a CSR may turn a value that it cannot hold into any that it can", met: (*Stage).writesIllegalValue},
		{Name: "reserved-encoding", Peers: prog.Stranger, What: "a reserved encoding need not trap", met: func(s *Stage) bool {
			return s.Trapped && (s.Trap.Why == rv.BadRounding || s.Trap.Why == rv.NotInISA && s.Word != 0 && s.Word != 1<<32-1)
		}},
		{Name: "brief-wfi", Peers: prog.Stranger, What: "a wfi that ends at once need not trap", met: func(s *Stage) bool {
			return s.Trapped && s.asks(riscv.WaitForInterrupt)
		}},
	}
}

// unimp writes a read-only CSR, so it traps on every core.
const unimp = 0xc0001073

// csr returns the one that the step's instruction names.
func (s *Stage) csr() riscv.CSR { return riscv.CSR(s.Word >> 20) }

func isCustom(c riscv.CSR) bool { return c>>8 == 8 || c&0xc0 == 0xc0 && c>>8&3 != 2 && c >= 0x400 }

// writes reports whether the step wrote a CSR of one of some families.
func (s *Stage) writes(families ...riscv.CSR) bool {
	return s.CSR.Writes && slices.Contains(families, prog.Family(s.CSR.Number))
}

// operand returns that of the step's CSR instruction.
func (s *Stage) operand() uint64 {
	const immediate = 1 << 14
	source := s.Word >> 15 & 31
	if s.Word&immediate != 0 {
		return uint64(source)
	}
	return s.regs[source] & (1<<s.ISA.XLEN - 1)
}

// sleeps reports a wfi that no bit of the program's own setting wakes. Devices may be late.
func (s *Stage) sleeps() bool {
	const software = 1 << 1
	return !s.Trapped && s.asks(riscv.WaitForInterrupt) && s.hart.CSRs[riscv.Mip]&s.hart.CSRs[riscv.Mie]&software == 0
}

func (s *Stage) readsResetValue() bool {
	c := s.CSR.Number
	if whole, isView := map[riscv.CSR]riscv.CSR{riscv.Fflags: riscv.Fcsr, riscv.Frm: riscv.Fcsr, riscv.Sie: riscv.Mie}[c]; s.CSR.Reads && isView {
		c = whole
	}
	return s.CSR.Reads && s.Dest != riscv.Zero && !s.written[c] && s.CSRs[c].Writable != 0 && !prog.Volatile(c) && c != riscv.Mstatus && c != riscv.Sstatus
}

func (s *Stage) writesIllegalValue() bool {
	c := s.CSR.Number
	if !s.CSR.Writes || c.IsCounter() || c == riscv.Mip || c == riscv.Sip {
		return false
	}
	now, _ := s.hart.CSR(c)
	switch c {
	case riscv.Mtvec, riscv.Stvec, riscv.Mepc, riscv.Sepc, riscv.Mtval, riscv.Stval: // they need only hold addresses that are in use
		if s.scheme() == 0 && (now-s.Base >= s.size || now&1 != 0) {
			return true
		}
	case riscv.Mcause, riscv.Scause:
		if now>>(s.ISA.XLEN-1) == 0 && now > rv.StorePageFault.Number() || now<<(65-s.ISA.XLEN)>>(65-s.ISA.XLEN) > rv.StorePageFault.Number() {
			return true
		}
	case riscv.Mstatus, riscv.Sstatus:
		const summary = 1<<63 | 1<<31
		return (uint64(s.CSR.Op.Eval(int64(now), int64(s.operand())))^now)&^summary != 0
	}
	return uint64(s.CSR.Op.Eval(int64(now), int64(s.operand()))) != now
}
