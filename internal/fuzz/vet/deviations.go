package vet

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// deviations lists where peers depart from the specification. Each has a program of its name in examples/peers.
func deviations() (list []*Hazard) {
	add := func(name string, peers prog.Peers, what string, met func(*Stage) bool) {
		list = append(list, &Hazard{Name: name, Peers: peers, Deviation: true, What: what, met: met})
	}
	add("qemu-amo-order", prog.QEMU, "QEMU checks an AMO as a load first, so an access fault hides a page fault", func(s *Stage) bool {
		return s.is(prog.Atomic, prog.Conditional) && s.raised(rv.StorePageFault) && s.Trap.Why == rv.PageForbids && (s.pmpEntriesOn() > 1 || s.meetsHole())
	})
	add("qemu-sc-width", prog.QEMU, "in QEMU an sc.w after an lr.d can store and yet report failure", func(s *Stage) bool {
		return s.is(prog.Conditional) && s.reserved.Size != 0 && int(s.reserved.Size) != s.word.row.Width
	})
	add("qemu-without-s", prog.QEMU, "with S-mode off, QEMU keeps its bits in M-mode's CSRs, and its instructions", func(s *Stage) bool {
		return !s.Has(rv.Supervisor) && (s.asks(riscv.FenceOnePage) || s.asks(riscv.SupervisorReturn) ||
			s.writes(riscv.Mstatus, riscv.Mie, riscv.Mip) && s.operand()&^s.replaced&^s.CSRs[s.CSR.Number].Writable != 0)
	})
	add("qemu7-mprv-kept", prog.OldQEMU, "QEMU 7 leaves MPRV set when mret or sret leaves M-mode", func(s *Stage) bool {
		return !s.Trapped && s.Priv == rv.Machine && s.NextPriv != rv.Machine && s.status&riscv.StatusMPRV != 0
	})
	add("qemu7-mprv-tlb", prog.OldQEMU, "with MPRV set, QEMU 7 uses translations that it made for another mode", func(s *Stage) bool {
		return s.accesses() && s.Priv == rv.Machine && s.status&riscv.StatusMPRV != 0 && (s.trapped || s.address()-s.Base < s.CodeSize)
	})
	add("qemu7-ctzw", prog.OldQEMU, "ctzw in QEMU 7 counts into the upper half of its operand", func(s *Stage) bool {
		return s.is(prog.Integer) && s.word.row.Mnemonic == "ctzw" // a legal difference can change its operand
	})
	add("qemu7-read-only-csr", prog.OldQEMU, "QEMU 7 takes csrrs and csrrc with a register that holds 0 for a read", func(s *Stage) bool {
		const setsOrClears = 1 << 13
		return s.Trapped && s.Trap.Why == rv.ReadOnlyCSR && s.Word&setsOrClears != 0 && s.operand() == 0
	})
	add("qemu7-walk-fault", prog.OldQEMU, "QEMU 7 raises a page fault where a page table lies in no memory", func(s *Stage) bool {
		return s.Trapped && s.Trap.Why == rv.NothingThere && s.pages(s.word == nil) && s.lastEntry()&anyRight == 0
	})
	add("qemu7-misaligned-tval", prog.OldQEMU, "for a misaligned access to nothing, QEMU 7 gives an address that is no part of it", func(s *Stage) bool {
		return s.Trapped && s.Trap.Why == rv.NothingThere && s.isMisaligned()
	})
	add("qemu-pmp-write-only", prog.QEMU, "QEMU keeps a PMP entry that may write and not read", func(s *Stage) bool {
		return s.writes(riscv.Pmpcfg0) && s.meant()>>1&^s.meant()&eachByte != 0
	})
	add("qemu7-mpp", prog.OldQEMU, "QEMU 7 lets mstatus.MPP hold a mode that it lacks", func(s *Stage) bool {
		return s.writes(riscv.Mstatus) && s.meant()&riscv.StatusMPP != s.hart.CSRs[riscv.Mstatus]&riscv.StatusMPP
	})
	add("qemu7-jump-tval", prog.OldQEMU, "for a jump to a misaligned address, QEMU 7 gives the address of the jump", func(s *Stage) bool {
		return s.raised(rv.MisalignedFetch)
	})
	add("picorv32-fence", prog.Stranger, "PicoRV32 clears the register in a fence's rd field", func(s *Stage) bool {
		return !s.Traps && s.is(prog.Integer) && s.word.row.Mnemonic == "fence" && s.Word>>7&31 != 0
	})
	return list
}
