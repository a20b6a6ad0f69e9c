package gen

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

const (
	arenaSize = prog.ArenaPages * prog.PageSize
	// reach bounds the distance of an access from its spot.
	reach = 32
)

// fillArena picks a few spots, so that accesses meet each other, the edges of
// pages and those of PMP regions.
func (g *generator) fillArena() {
	for page := int64(1); page < prog.ArenaPages; page++ {
		g.spots = append(g.spots, page*prog.PageSize, 2*reach*(1+g.Int64N(arenaSize/(2*reach)-1)))
	}
	for _, spot := range g.spots {
		for at := spot - reach; at < spot+reach; at += 8 {
			g.data[at] = g.edgeInteger()
		}
	}
}

// A pointer is an address as a program makes it.
type pointer struct {
	label  prog.Label // NoLabel if the offset is the address
	offset int64
}

func (g *generator) point(r uint8, p pointer, plus int64) {
	if p.label == prog.NoLabel {
		g.constant(r, uint64(p.offset+plus))
	} else {
		g.address(r, p.label, p.offset+plus)
	}
}

// somewhere returns an address for an access of a size, which is misaligned once in so many times.
func (g *generator) somewhere(size, misaligned int) pointer {
	offset := pick(g, g.spots...) + int64(size*(g.IntN(4)-2))
	if g.Traps && g.oneIn(misaligned) {
		offset += g.Int64N(int64(size))
	}
	switch {
	case g.Hole != 0 && g.oneIn(24):
		return pointer{offset: int64(g.Hole) + offset}
	case g.scene.pagesData && !g.oneIn(4):
		return pointer{offset: int64(g.virtual(offset))}
	}
	return pointer{prog.Data, offset}
}

// aim makes an instruction's address lead to a pointer.
func (g *generator) aim(in instr, p pointer) {
	address := in.arg(in.last())
	g.point(address.Reg.Num, p, -address.Value)
}

// access emits loads and stores of nearby bytes, through one register.
func (g *generator) access() {
	in := g.drawFrom(prog.Access)
	p, base := g.somewhere(in.Width, 4), in.arg(in.last())
	g.refresh(in, pick(g, singles, doubles))
	g.aim(in, p)
	g.place(in)
	for in.dest() != base.Reg.Num && !g.oneIn(3) {
		next := g.drawFrom(prog.Access)
		near := (p.offset + g.Int64N(8)) &^ int64(next.Width-1)
		if g.set(&next, next.last(), isa.At(base.Reg.Num, base.Value+near-p.offset)) {
			in = next
			g.place(in)
		}
	}
}

func (g *generator) update() {
	in := g.drawFrom(prog.Atomic)
	g.refresh(in, integers)
	g.aim(in, g.somewhere(in.Width, 12))
	g.place(in)
}

// reserve emits an lr and an sc. At times the sc has no reservation, or one elsewhere.
func (g *generator) reserve() {
	lr, sc := g.drawFrom(prog.Reserve), g.drawFrom(prog.Conditional)
	p := g.somewhere(max(lr.Width, sc.Width), 12)
	g.refresh(sc, integers)
	if !g.oneIn(6) {
		g.aim(lr, p)
		g.place(lr)
	}
	if g.oneIn(6) {
		p = g.somewhere(sc.Width, 12)
	}
	for again := true; again; again = g.oneIn(6) {
		g.aim(sc, p)
		g.place(sc)
	}
}

// The stubs, by their offsets in the first of their pages. Each returns to resume.
const (
	innerStub = 0x100
	edgeStub  = prog.PageSize - 2 // its one instruction lies in two pages
)

func (g *generator) fillStubs() {
	counted := x(g.temporary())
	count, back := uint64(g.Line("addi", counted, counted, isa.Imm(1)).Word), uint64(g.Line("jr", x(g.resume)).Word)
	for page := range int64(prog.StubPages) {
		g.put(prog.Stubs+page*prog.PageSize+innerStub, 8, back<<32|count)
	}
	g.put(prog.Stubs+edgeStub, 2, back)
	g.put(prog.Stubs+edgeStub+2, 2, back>>16)
}

// jumpFar calls a stub, in a page that may forbid it, or an address with nothing at it.
func (g *generator) jumpFar() {
	offset := innerStub + prog.PageSize*g.Int64N(prog.StubPages)
	if g.ISA.Has(riscv.C) && g.oneIn(3) {
		offset = edgeStub
	}
	p, through := pointer{prog.Data, prog.Stubs + offset}, g.temporary()
	switch {
	case g.Hole != 0 && g.oneIn(8):
		p = pointer{offset: int64(g.Hole) + offset}
	case g.scene.pagesCode && !g.oneIn(4):
		p = pointer{offset: int64(g.virtual(prog.Stubs + offset))}
	}
	g.point(through, p, 0)
	g.emit("jalr", x(g.resume), isa.At(through, 0))
	g.constant(g.resume, 0)
}
