package gen

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

const pmpAll = riscv.PMPRead | riscv.PMPWrite | riscv.PMPRun

// setPMP puts random entries on the arena and the stubs. The last entries let every mode run the program.
func (g *generator) setPMP() {
	const background = 3
	configs := make([]uint8, g.PMPEntries)
	set := func(entry int, config uint8, address uint64) {
		configs[entry] = config
		g.setCSR("csrrw", riscv.Pmpaddr0+riscv.CSR(entry), address)
	}
	last := g.PMPEntries - 1
	if fine := g.PMPGrain <= prog.PageSize; fine && last >= background && g.Base%(2*g.CodeSize) == 0 && g.oneIn(4) {
		// No entry matches the rest of the arena and the stubs.
		set(last, riscv.PMPAligned|pmpAll, aligned(g.Base, g.CodeSize))
		set(last-1, riscv.PMPAligned|pmpAll, aligned(g.DataAt()+prog.Pool, 2*prog.PageSize))
		set(last-2, riscv.PMPAligned|pmpAll, aligned(g.DataAt()+prog.Tables, prog.TablePages*prog.PageSize))
	} else {
		set(last, riscv.PMPAligned|pmpAll, g.CSRs[riscv.Pmpaddr0].Writable&(1<<53-1)|(g.PMPGrain/4-1))
	}
	if room := g.PMPEntries - background; room > 0 && g.PMPGrain <= prog.PageSize && !g.oneIn(3) {
		first := g.IntN(room)
		for entry := first; entry < min(room, first+1+g.IntN(6)); entry++ {
			config, address := g.pmpEntry(entry > first)
			set(entry, config, address)
		}
	}
	for first, each := 0, g.ISA.XLEN/8; first < len(configs); first += each {
		var value uint64
		for i, config := range configs[first:min(first+each, len(configs))] {
			value |= uint64(config) << (8 * i)
		}
		g.setCSR("csrrw", riscv.Pmpcfg0+riscv.CSR(first/4), value)
	}
}

// aligned returns pmpaddr for the aligned region of a size around an address.
func aligned(address, size uint64) uint64 { return (address&^(size-1) | (size/2 - 1)) >> 2 }

// pmpEntry returns an entry with an edge at a spot. It may start where the one before ends.
func (g *generator) pmpEntry(follows bool) (config uint8, address uint64) {
	offset := pick(g, g.spots...)
	if g.oneIn(4) {
		offset = prog.Stubs + pick[int64](g, innerStub, prog.PageSize, prog.PageSize+innerStub)
	}
	at := (g.DataAt() + uint64(offset+4*(g.Int64N(5)-2))) &^ (g.PMPGrain - 1)
	if config = uint8(g.IntN(pmpAll + 1)); config&riscv.PMPRead == 0 {
		config &^= riscv.PMPWrite
	}
	if g.oneIn(10) {
		config |= riscv.PMPLocked
	}
	switch kind := g.IntN(8); {
	case kind < 3 && follows:
		return config | riscv.PMPTop, at >> 2
	case kind < 2:
		return config, at >> 2
	case kind < 5 && g.PMPGrain == 4:
		return config | riscv.PMPFour, at >> 2
	case kind == 7 && g.space != nil && g.oneIn(4): // the table of the window
		return config&^riscv.PMPLocked | riscv.PMPAligned, aligned(g.DataAt()+uint64(g.space.leaves), prog.PageSize)
	}
	least := max(3, bits.TrailingZeros64(g.PMPGrain))
	return config | riscv.PMPAligned, aligned(at, 1<<(least+g.IntN(14-least)))
}
