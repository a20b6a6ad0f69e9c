package gen

import (
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

func number(c riscv.CSR) isa.Operand { return isa.Imm(int64(c)) }

// groupCSRs files the CSRs so that a large family is drawn no more than a few single ones.
func (g *generator) groupCSRs() {
	const largest = 16
	last := riscv.CSR(0)
	for _, c := range slices.Sorted(maps.Keys(g.CSRs)) {
		if family := prog.Family(c); family != last || len(g.csrs[len(g.csrs)-1]) == largest {
			g.csrs, last = append(g.csrs, nil), family
		}
		g.csrs[len(g.csrs)-1] = append(g.csrs[len(g.csrs)-1], c)
	}
}

// setCSR applies an instruction to a CSR, if there is one such.
func (g *generator) setCSR(mnemonic string, c riscv.CSR, value uint64) {
	switch {
	case !g.HasCSR(c):
	case value < 32:
		g.emit(mnemonic+"i", x(riscv.Zero), number(c), isa.Imm(int64(value)))
	default:
		r := g.temporary()
		g.constant(r, value)
		g.emit(mnemonic, x(riscv.Zero), number(c), x(r))
	}
}

// resetCSRs writes those that programs go on to depend on.
func (g *generator) resetCSRs() {
	g.setVector(riscv.Mtvec, prog.MachineTrap, 0)
	for _, c := range []riscv.CSR{riscv.Mie, riscv.Mip, riscv.Mideleg, riscv.Medeleg, riscv.Satp, riscv.Mscratch, riscv.Sscratch} {
		g.setCSR("csrrw", c, 0)
	}
	if g.ISA.Has(riscv.F) {
		g.setCSR("csrrs", riscv.Mstatus, riscv.StatusFS)
		g.setCSR("csrrw", riscv.Fcsr, 0)
		for r := range uint8(32) {
			g.fetchOperand(riscv.F0+r, pick(g, singles, doubles))
		}
	}
}

// useCSR reads a CSR, or else writes it, reads it back and restores it.
func (g *generator) useCSR() {
	in, c := g.drawFrom(prog.CSRUse), pick(g, pick(g, g.csrs...)...)
	if g.oneIn(10) {
		c = pick(g, c^1<<g.IntN(12), riscv.CSR(g.IntN(riscv.CSRs)))
	}
	for range 3 { // lower modes would do little but trap
		if rv.Priv(c>>8&3) > g.scene.mode {
			c = pick(g, pick(g, g.csrs...)...)
		}
	}
	zero, isRead := x(riscv.Zero), in.last() == 0
	if isRead { // the row names its CSR
		c = riscv.CSR(in.word >> 20)
	}
	result := x(g.temporary())
	if prog.Volatile(c) {
		result = x(g.scratch)
	}
	if in.dest() != riscv.Zero || prog.Volatile(c) {
		g.set(&in, 0, result)
	}
	if isRead {
		g.place(in)
		return
	}
	if g.oneIn(3) || c == riscv.Satp && g.scene.mode == rv.Supervisor {
		reader := pick(g, "csrrs", "csrrc")
		if g.oneIn(2) {
			g.emit(reader, result, number(c), zero)
		} else {
			g.emit(reader+"i", result, number(c), isa.Imm(0))
		}
		return
	}

	old := g.temporary(result.Reg.Num)
	if !prog.Volatile(c) {
		g.emit("csrrs", x(old), number(c), zero)
	}
	if g.set(&in, 1, number(c)); in.arg(2).Kind == isa.Register && !g.oneIn(12) {
		source := g.temporary(old)
		g.constant(source, g.valueFor(c))
		g.set(&in, 2, x(source))
	} else if in.arg(2).Kind == isa.Register {
		g.set(&in, 2, zero)
	}
	if g.place(in); prog.Volatile(c) {
		g.emit("csrrs", result, number(c), zero)
		return
	}
	g.emit("csrrw", result, number(c), x(old))
	if g.scene.mode == rv.Machine && g.Has(rv.Supervisor) && prog.ShapesAccesses(c) {
		g.emit("sfence.vma", zero, zero)
	}
}

// valueFor returns a value to write, which often has bits that the CSR cannot hold.
func (g *generator) valueFor(c riscv.CSR) uint64 {
	const locks = 0x0101010101010101 * riscv.PMPLocked
	value := g.edgeBits(g.ISA.XLEN)
	if csr := g.CSRs[c]; g.oneIn(2) {
		value = value&csr.Writable | csr.Reset&^csr.Writable
	}
	if prog.Family(c) == riscv.Pmpcfg0 { // a lock cannot be undone
		value &^= locks
	}
	return value
}
