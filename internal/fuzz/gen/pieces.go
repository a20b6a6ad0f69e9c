package gen

import (
	"slices"
	"sync"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/softfloat"
)

// A piece emits a few lines that depend on no earlier piece.
type piece func(*generator)

// chooseMix weighs the pieces for a scene. Some scenes dwell on a few kinds,
// and so reach what an even mix would not.
func (g *generator) chooseMix() {
	has := func(class prog.Class) bool { return len(g.rows[class]) > 0 }
	g.mix = append(g.mix[:0], (*generator).setRegister)
	for _, kind := range []struct {
		emit     piece
		weight   int
		possible bool
	}{
		{(*generator).compute, 24, has(prog.Integer)},
		{(*generator).computeFloat, 16, has(prog.Float)},
		{(*generator).access, 12, has(prog.Access)},
		{(*generator).update, 5, has(prog.Atomic)},
		{(*generator).reserve, 3, has(prog.Reserve) && has(prog.Conditional)},
		{(*generator).jumpDirectly, 6, has(prog.Branch)},
		{(*generator).jumpIndirectly, 1, has(prog.Indirect)},
		{(*generator).jumpFar, 2, true},
		{(*generator).patchCode, 1, g.uses("fence.i")},
		{(*generator).useCSR, 5, has(prog.CSRUse)},
		{(*generator).request, 2, has(prog.Request)},
		{(*generator).illegal, 2, g.Traps},
		{(*generator).interrupt, 1, g.Traps},
		{(*generator).editPage, 1, g.scene.editsPages()},
	} {
		if kind.possible {
			for range kind.weight * pick(g, 0, 1, 1, 1, 1, 4) {
				g.mix = append(g.mix, kind.emit)
			}
		}
	}
}

// uses reports whether programs may hold an instruction.
func (g *generator) uses(mnemonic string) bool {
	return slices.ContainsFunc(g.Rows, func(row prog.Row) bool { return row.Mnemonic == mnemonic && !row.Avoided })
}

// loop emits pieces that run several times.
func (g *generator) loop(pieces int) {
	top, turns := g.newLabel(), 1+g.IntN(g.shape.Turns)
	if turns > 1 {
		g.emit("addi", x(g.counter), x(g.counter), isa.Imm(8*int64(turns)))
		g.mark(top)
	}
	for start := g.size; pieces > 0 && g.hasRoom() && g.size-start < loopSize; pieces-- {
		first := len(g.lines)
		pick(g, g.mix...)(g)
		for i := first; i < len(g.lines); i++ {
			g.lines[i].Piece = int32(first)
		}
	}
	if turns > 1 {
		// The counter is back at the middle of the pool when its low 11 bits are zero.
		g.emit("addi", x(g.counter), x(g.counter), isa.Imm(-8))
		g.emit("slli", x(g.scratch), x(g.counter), isa.Imm(int64(g.ISA.XLEN-11)))
		g.branch("bnez", g.scratch, top)
	}
}

// A loop with its last piece stays within the reach of a branch.
const loopSize, longestGap = 1 << 10, 2 << 10

func (g *generator) setRegister() { g.constant(g.temporary(), g.edgeInteger()) }

func (g *generator) compute() {
	in := g.drawFrom(prog.Integer)
	if g.oneIn(2) {
		g.refresh(in, integers)
	}
	g.place(in)
}

func (g *generator) computeFloat() {
	in, operands := g.drawFrom(prog.Float), singles
	if format, _ := in.Float.Source(); format == softfloat.Double || in.Float == (riscv.FloatOp{}) && in.Needs == riscv.D {
		operands = doubles
	}
	g.refresh(in, operands)
	switch g.IntN(12) {
	case 0:
		g.emit("csrrwi", x(riscv.Zero), number(riscv.Frm), isa.Imm(g.Int64N(5)))
	case 1, 2, 3, 4: // flags accrue, and one that is set hides the next
		g.emit("csrrwi", x(g.temporary()), number(riscv.Fflags), isa.Imm(0))
	}
	if g.oneIn(40) {
		g.emit("csrrwi", x(riscv.Zero), number(riscv.Frm), isa.Imm(5+g.Int64N(3)))
		defer g.emit("csrrwi", x(riscv.Zero), number(riscv.Frm), isa.Imm(g.Int64N(5)))
	}
	g.place(in)
}

// skipped emits what a jump may go over: a few instructions, or seldom a gap that makes it long.
func (g *generator) skipped(by instr) {
	if g.oneIn(30) {
		reach := longestGap
		if by.isShort() {
			reach = 200
		}
		over := g.newLabel()
		g.add(g.Jump(over))
		g.add(prog.Line{Kind: prog.Gap, Value: int64(4 * g.IntN(reach/4))})
		g.mark(over)
	}
	for range min(g.IntN(3), len(g.rows[prog.Integer])) {
		g.place(g.drawFrom(prog.Integer))
	}
}

func (g *generator) jumpDirectly() {
	in, target := g.drawFrom(prog.Branch), g.newLabel()
	g.refresh(in, integers)
	jump := func() {
		g.place(in)
		g.lines[len(g.lines)-1].Label = target
	}
	switch {
	case g.Traps && !g.ISA.Has(riscv.C) && g.oneIn(8): // to a misaligned address
		g.set(&in, in.last(), isa.Ahead(6))
		g.place(in)
	case g.oneIn(4): // backward
		from, after := g.newLabel(), g.newLabel()
		g.add(g.Jump(from))
		g.mark(target)
		g.skipped(in)
		g.add(g.Jump(after))
		g.mark(from)
		jump()
		g.mark(after)
	default:
		jump()
		g.skipped(in)
		g.mark(target)
	}
}

func (g *generator) jumpIndirectly() {
	in, target, through := g.drawFrom(prog.Indirect), g.newLabel(), isa.At(riscv.RA, 0)
	if in.last() >= 0 {
		through = in.arg(in.last())
	}
	off := g.Int64N(2) // bit 0 is ignored
	if g.Traps && !g.ISA.Has(riscv.C) && g.oneIn(4) {
		off += 2
	}
	g.address(through.Reg.Num, target, off-through.Value)
	g.place(in)
	g.skipped(in)
	g.mark(target)
}

// patchCode changes the immediate of an instruction just before it runs, or just after.
func (g *generator) patchCode() {
	site, pointer := g.newLabel(), g.temporary()
	half := g.temporary(pointer)
	victim := func() {
		g.mark(site)
		g.emit(pick(g, "addi", "xori", "sltiu"), x(g.temporary()), x(g.temporary()), isa.Imm(g.Int64N(2048)))
	}
	if g.oneIn(2) {
		victim()
	} else {
		defer victim()
	}
	g.address(pointer, site, 0)
	g.emit("lhu", x(half), isa.At(pointer, 2))
	g.emit("andi", x(half), x(half), isa.Imm(0x7ff))
	g.emit("xori", x(half), x(half), isa.Imm((1+g.Int64N(0x7f))<<4))
	g.emit("sh", x(half), isa.At(pointer, 2))
	g.cast(prog.Patch)
	g.emit("fence.i")
}

// illegal emits a word that the ISA lacks, most often one that is close to an instruction.
func (g *generator) illegal() {
	patterns := everyPattern[pick(g, g.ISA.XLEN, g.ISA.XLEN, 32, 64)]()
	for {
		p := pick(g, patterns...)
		word := p.Match | uint32(g.edgeBits(32))&^p.Mask
		for range g.IntN(3) {
			word ^= 1 << g.IntN(8*riscv.Length(p.Match))
		}
		if g.oneIn(10) {
			word = pick[uint32](g, 0, 1<<32-1, g.Uint32())
		}
		if riscv.Length(word) == 2 {
			word &= 0xffff
		}
		if _, legal := g.ISA.Decode(word); legal {
			continue
		}
		switch g.add(prog.Line{Word: word}); {
		case riscv.Length(word) == 4:
		case g.ISA.Has(riscv.C):
			g.fill(riscv.Zero)
		default:
			g.add(prog.Line{})
		}
		return
	}
}

var everyPattern = map[int]func() []riscv.Pattern{
	32: sync.OnceValue(func() []riscv.Pattern { return riscv.Everything(32).Patterns() }),
	64: sync.OnceValue(func() []riscv.Pattern { return riscv.Everything(64).Patterns() }),
}
