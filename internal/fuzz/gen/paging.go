package gen

import (
	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

const (
	pteFrame = 1 << riscv.PTEFrameAt
	pteAll   = riscv.PTEValid | riscv.PTERead | riscv.PTEWrite | riscv.PTERun | riscv.PTEAccessed | riscv.PTEDirty
)

// A space is a program's page tables. One superpage maps the image to itself,
// and one to an alias that is never U-mode's. Random entries lead to the arena
// and the stubs: the small pages of a window, and superpages at every level.
type space struct {
	width, levels, indexBits, entrySize int
	tables                              int64 // how many are in use

	identity int64  // the offset of the entry that maps the image to itself
	alias    uint64 // the second address of the image
	window   uint64 // holds several views of the arena and the stubs, one after the other
	leaves   int64  // the offset of the window's first entry
	large    []uint64
}

// A view has a page for each of the arena and the stubs, and two that are spare.
const views, viewPages = 6, 8

func (s *space) shift(level int) int { return 12 + level*s.indexBits }

// entry returns the offset of the entry for an address at a level, and makes the tables that lead to it.
func (g *generator) entry(s *space, address uint64, level int) int64 {
	table := int64(prog.Tables)
	for l := s.levels - 1; ; l-- {
		at := table + int64(address>>s.shift(l)%(1<<s.indexBits))*int64(s.entrySize)
		if l == level {
			return at
		}
		next := g.data[at&^7] >> (8 * (at % 8)) & arith.LowBytes(s.entrySize)
		if next == 0 {
			next = frame(g.DataAt()+uint64(prog.Tables+s.tables*prog.PageSize)) | riscv.PTEValid
			s.tables++
			g.put(at, s.entrySize, next)
		}
		table = int64(next/pteFrame*prog.PageSize - g.DataAt())
	}
}

func frame(physical uint64) uint64 { return physical / prog.PageSize * pteFrame }

func (g *generator) buildSpace(width int) *space {
	s := &space{width: width, levels: (width - 12) / 9, indexBits: 9, entrySize: 8, tables: 1}
	if width == 32 {
		s.indexBits, s.entrySize = 10, 4
	}
	mapAt := func(address uint64, level int, pte uint64) { g.put(g.entry(s, address, level), s.entrySize, pte) }
	s.identity = g.entry(s, g.Base, 1)
	mapAt(g.Base, 1, frame(g.Base)|pteAll)

	// The window shares no table but the root with the image, and its siblings do not either.
	top := s.shift(s.levels - 1)
	for s.window = g.Base; s.window>>top&(1<<s.indexBits-8) == g.Base>>top&(1<<s.indexBits-8); {
		s.window = uint64(int64(g.edgeBits(width)<<(64-width))>>(64-width)) &^ (1<<18 - 1)
	}
	s.leaves = g.entry(s, s.window, 0)
	for page := range uint64(views * viewPages) {
		if page%viewPages >= prog.ArenaPages+prog.StubPages {
			continue
		}
		address := s.window + page*prog.PageSize
		switch physical := g.DataAt() + page%viewPages*prog.PageSize; {
		case g.Hole != 0 && g.oneIn(24):
			mapAt(address, 0, frame(g.Hole)|g.permissions())
		case page%viewPages < prog.ArenaPages && g.oneIn(4): // so that neighbours lie apart
			mapAt(address, 0, frame(g.DataAt())+pteFrame*g.Uint64N(prog.ArenaPages)|g.permissions())
		default:
			mapAt(address, 0, frame(physical)|g.permissions())
		}
	}
	for level := 1; level < s.levels; level++ {
		within := uint64(1)<<s.shift(level) - 1
		for sibling := range uint64(4) {
			address := s.window&^within ^ (sibling+1)<<s.shift(level)
			mapAt(address, level, g.superpage(g.DataAt()&^within, level*s.indexBits))
			s.large = append(s.large, address|g.DataAt()&within)
		}
	}
	s.alias = s.window&^(1<<s.shift(1)-1) ^ 7<<s.shift(1)
	mapAt(s.alias, 1, frame(g.Base)|pteAll)
	return s
}

// superpage returns an entry above the last level. At times it is misaligned, or leads to no table.
func (g *generator) superpage(physical uint64, lowFrameBits int) uint64 {
	switch g.IntN(12) {
	case 0:
		return frame(physical) | pteFrame<<g.IntN(lowFrameBits) | g.permissions()
	case 1:
		if g.Hole != 0 {
			return frame(g.Hole) | riscv.PTEValid
		}
	case 2: // these bits are reserved in a pointer
		return frame(g.DataAt()+prog.Tables) | riscv.PTEValid | pick[uint64](g, riscv.PTEUser, riscv.PTEAccessed, riscv.PTEDirty)
	}
	return frame(physical) | g.permissions()
}

// permissions returns a leaf but for its frame.
func (g *generator) permissions() uint64 {
	pte := pteAll | g.Uint64()&(riscv.PTEUser|riscv.PTEGlobal|3<<8)
	switch g.IntN(16) {
	case 0, 1, 2, 3, 4:
		pte &^= g.Uint64() & (riscv.PTERead | riscv.PTEWrite | riscv.PTERun)
	case 5, 6, 7:
		pte &^= pick[uint64](g, riscv.PTEAccessed, riscv.PTEDirty, riscv.PTEAccessed|riscv.PTEDirty)
	case 8:
		pte &^= riscv.PTEValid
	case 9:
		if g.ISA.XLEN == 64 {
			pte |= 1 << (54 + g.IntN(10))
		}
	}
	if g.TwoPeers { // one may set the bits where the other traps
		pte |= riscv.PTEAccessed | riscv.PTEDirty
	} else if g.Peers&prog.Stranger != 0 && !g.AccessedTraps {
		pte |= riscv.PTEAccessed // a core may set it at any time
	}
	if pte&(riscv.PTERead|riscv.PTEWrite|riscv.PTERun) == 0 && g.oneIn(2) {
		pte |= riscv.PTERun
	}
	return pte
}

// virtual returns an address that the random entries map to an offset in the arena or the stubs.
func (g *generator) virtual(offset int64) uint64 {
	s := g.space
	address := s.window + g.Uint64N(views)*viewPages*prog.PageSize
	if g.oneIn(3) {
		address = pick(g, s.large...)
	}
	if s.width > 32 && g.oneIn(24) {
		address ^= 1 << (s.width + g.IntN(64-s.width))
	}
	return address + uint64(offset)
}

// setPaging turns paging on or off, for a mode that must be able to run the image.
func (g *generator) setPaging(on bool, mode rv.Priv) {
	s, satp := g.space, uint64(0)
	if on {
		pte, pointer := frame(g.Base)|pteAll, g.temporary()
		if mode == rv.User {
			pte |= riscv.PTEUser
		}
		value := g.temporary(pointer)
		g.address(pointer, prog.Data, s.identity)
		g.constant(value, pte)
		g.emit(g.wide("s"), x(value), isa.At(pointer, 0))
		g.cast(prog.Patch)
		satp = prog.SchemeBits(s.width) | (g.DataAt()+prog.Tables)/prog.PageSize
	}
	g.setCSR("csrrw", riscv.Satp, satp)
}

// editPage uses a page of the window, changes its entry, fences, and uses it again.
func (g *generator) editPage() {
	s, page := g.space, g.Int64N(views)*viewPages+g.Int64N(prog.ArenaPages)
	address := pointer{offset: int64(s.window) + page*prog.PageSize + 8*g.Int64N(2)}
	use := func() {
		r := g.temporary()
		g.point(r, address, 0)
		g.emit(g.wide(pick(g, "l", "s")), x(g.temporary()), isa.At(r, 0))
	}
	use()
	at := g.temporary()
	pte := g.temporary(at)
	g.address(at, prog.Data, s.leaves+page*int64(s.entrySize))
	g.emit(g.wide("l"), x(pte), isa.At(at, 0))
	change := pick[int64](g, riscv.PTEValid, riscv.PTEWrite, riscv.PTERead, riscv.PTEUser, riscv.PTEDirty, pteFrame, pteFrame)
	if change == riscv.PTEDirty && g.TwoPeers {
		change = pteFrame
	}
	g.emit("xori", x(pte), x(pte), isa.Imm(change))
	g.emit(g.wide("s"), x(pte), isa.At(at, 0))
	g.cast(prog.Patch)
	if g.oneIn(3) {
		at = riscv.Zero
	} else {
		g.point(at, address, 0)
	}
	g.emit("sfence.vma", x(at), x(riscv.Zero))
	use()
}
