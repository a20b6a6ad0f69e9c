package vet

import (
	"math/bits"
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
		{Name: "split-pmp", Peers: prog.Outside, What: "PMP may check a misaligned access as a whole or in parts", met: func(s *Stage) bool {
			return s.is(prog.Access) && s.crossesPages() && s.pmpEntriesOn() > 1
		}},
		{Name: "aliased-sc", Peers: prog.Outside, What: "an sc may succeed at another virtual address than its lr", met: func(s *Stage) bool {
			const block = 64
			return s.is(prog.Conditional) && s.reserved.Size != 0 && s.address()^s.reserved.Address >= prog.PageSize &&
				(s.address()^s.reserved.Address)%prog.PageSize < block
		}},
		{Name: "unshared-atomic", Peers: prog.Outside, What: "two peers cannot adopt each other's outcome of an sc, or of an AMO that faults", met: func(s *Stage) bool {
			return s.TwoPeers && (s.is(prog.Conditional) || s.Trapped && s.is(prog.Atomic))
		}},
		{Name: "vain-access", Peers: prog.Outside, What: "an access that fails may set its page's A and D bits", met: func(s *Stage) bool {
			return (s.is(prog.Conditional) || s.Trapped && s.is(prog.Atomic) || s.accesses() && s.raised(rv.LoadFault, rv.StoreFault)) && s.marksPage()
		}},
		{Name: "reset-csr", Peers: prog.Stranger, What: "most CSRs may hold anything after reset", met: (*Stage).readsResetValue},
		{Name: "illegal-value", Peers: prog.Stranger, What: "a CSR may turn a value that it cannot hold into any that it can", met: (*Stage).writesIllegalValue},
		{Name: "reserved-encoding", Peers: prog.Stranger, What: "a reserved encoding need not trap", met: func(s *Stage) bool {
			return s.Trapped && (s.Trap.Why == rv.BadRounding || s.Trap.Why == rv.NotInISA && s.Word != 0 && s.Word != 1<<32-1)
		}},
		{Name: "brief-wfi", Peers: prog.Stranger | prog.QEMU, What: "a wfi that ends at once need not trap", met: func(s *Stage) bool {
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

// meant returns the value that the step tried to give its CSR.
func (s *Stage) meant() uint64 { return uint64(s.CSR.Op.Eval(int64(s.replaced), int64(s.operand()))) }

const eachByte = 0x0101010101010101

func (s *Stage) crossesPages() bool {
	return s.address()%prog.PageSize+uint64(s.word.row.Width) > prog.PageSize
}

// marksPage reports whether the step's access goes to a page whose A or D bit may be clear.
func (s *Stage) marksPage() bool {
	const accessedAndDirty = riscv.PTEAccessed | riscv.PTEDirty
	if !s.pages(false) || s.AccessedTraps {
		return false
	}
	return slices.ContainsFunc(s.hart.Entries(s.address()), func(entry uint64) bool {
		at := entry - s.DataAt() - prog.Tables
		return at < uint64(len(s.tables)) && s.tables[at]&anyRight != 0 && s.tables[at]&accessedAndDirty != accessedAndDirty
	})
}

// pmpEntriesOn counts those that can match.
func (s *Stage) pmpEntriesOn() (n int) {
	const eachMatch = riscv.PMPTop * eachByte
	for _, configs := range s.hart.CSRs[riscv.Pmpcfg0:riscv.Pmpaddr0] {
		n += bits.OnesCount64((configs | configs>>1) & eachMatch)
	}
	return n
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

// writesIllegalValue reports a write of what a CSR need not hold.
func (s *Stage) writesIllegalValue() bool {
	c := s.CSR.Number
	if !s.CSR.Writes || c.IsCounter() {
		return false
	}
	now, _ := s.hart.CSR(c)
	meant := s.meant()
	changes, csr := meant^now, s.CSRs[c]
	switch prog.Family(c) {
	case riscv.Mtvec, riscv.Stvec, riscv.Mepc, riscv.Sepc, riscv.Mtval, riscv.Stval: // they need only hold addresses that are in use
		return changes != 0 || now&1 != 0 || s.scheme() == 0 && now-s.Base >= s.size
	case riscv.Mcause, riscv.Scause:
		return meant != rv.IllegalInstruction.Number()
	case riscv.Satp:
		return changes != 0 || meant != 0 && !slices.ContainsFunc(s.Schemes, func(width int) bool {
			return meant == prog.SchemeBits(width)|(s.DataAt()+prog.Tables)/prog.PageSize
		})
	case riscv.Pmpcfg0: // a lock may keep a legal value out
		const reserved, fourBytes = 0x60 * eachByte, riscv.PMPFour * eachByte
		return meant&reserved != 0 || meant>>1&^meant&eachByte != 0 || s.PMPGrain > 4 && meant&^(meant<<1)&fourBytes != 0
	case riscv.Pmpaddr0:
		changes = 0 // likewise
		meant &^= s.PMPGrain/4 - 1
	case riscv.Mstatus, riscv.Sstatus:
		return changes&^(1<<63|1<<31) != 0 // SD follows from the rest
	case riscv.Mip, riscv.Sip:
		return s.operand()&^s.CSRs[riscv.Mip].Writable != 0
	case riscv.Sie:
		return s.operand()&^s.CSRs[riscv.Mie].Writable != 0
	}
	return changes != 0 || (meant^csr.Reset)&^csr.Writable != 0
}
