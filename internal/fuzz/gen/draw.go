package gen

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// An instr is a word of a row.
type instr struct {
	*prog.Row
	word uint32
}

// arg returns an operand.
func (in instr) arg(i int) isa.Operand {
	o, _ := in.Slots[i].Decode(in.word)
	return o
}

// last returns the index of the last operand, which is any address or target.
func (in instr) last() int { return len(in.Slots) - 1 }

// dest returns the register that the instruction writes, or x0.
func (in instr) dest() uint8 {
	if !in.Writes {
		return riscv.Zero
	}
	return in.arg(0).Reg.Num
}

// base returns the register of the instruction's address, or x0.
func (in instr) base() uint8 {
	if in.Width == 0 {
		return riscv.Zero
	}
	return in.arg(in.last()).Reg.Num
}

func (in instr) isShort() bool { return riscv.Length(in.word) == 2 }

// set changes an operand, if the slot can hold it.
func (g *generator) set(in *instr, i int, o isa.Operand) bool {
	g.operand = o
	bits, fits := in.Slots[i].Bits(&g.operand)
	if fits {
		in.word = in.word&^in.Slots[i].Mask | bits
	}
	return fits
}

// drawFrom returns a random instruction of a class, which must have some.
func (g *generator) drawFrom(class prog.Class) instr { return g.draw(pick(g, g.rows[class]...)) }

// draw returns an instruction with random operands. Its immediates lean to the
// edges, and its registers to those that were just written.
func (g *generator) draw(row *prog.Row) instr {
	for {
		in := instr{row, row.Match | g.Uint32()&^row.Mask}
		if in.isShort() {
			in.word &= 0xffff
		}
		for i, slot := range row.Slots {
			switch o := in.arg(i); {
			case o.Kind == isa.Register && g.oneIn(2):
				g.set(&in, i, x(g.recent[o.Reg.Num/riscv.F0][g.IntN(4)]|o.Reg.Num&riscv.F0))
			case o.Kind == isa.Immediate && slot.Mask != 0:
				in.word = in.word&^slot.Mask | deposit(g.edgeBits(bits.OnesCount32(slot.Mask)), slot.Mask)
			case o.Kind == isa.Keyword && g.oneIn(3):
				in.word |= slot.Mask // rounding by frm
			}
		}
		if g.suits(in) {
			return in
		}
	}
}

// deposit spreads the low bits of a number over those of a mask.
func deposit(v uint64, mask uint32) (word uint32) {
	for ; mask != 0; mask, v = mask&(mask-1), v>>1 {
		word |= mask & -mask * uint32(v&1)
	}
	return word
}

// suits reports whether an instruction is legal, and keeps off the reserved registers.
func (g *generator) suits(in instr) bool {
	for i, slot := range in.Slots {
		o, legal := slot.Decode(in.word)
		switch r := o.Reg.Num; {
		case !legal:
			return false
		case !o.Reg.Valid() || r >= riscv.F0:
		case r >= g.registerCount(), r == g.scratch:
			return false
		case o.Kind == isa.Memory, in.Class == prog.Indirect && i == in.last(): // a piece will point it somewhere
			if r == riscv.Zero || g.isReserved(r) {
				return false
			}
		case i == 0 && in.Writes && g.isReserved(r):
			return false
		}
	}
	return true
}

// place emits a drawn instruction.
func (g *generator) place(in instr) {
	g.add(prog.Line{Word: in.word})
	if dest := in.dest(); dest != riscv.Zero && dest != g.scratch {
		g.recent[dest/riscv.F0][g.IntN(4)] = dest % riscv.F0
	}
	if in.isShort() && in.Class != prog.Integer && in.Class != prog.Branch {
		g.fill(in.base())
	}
}

// fill follows a compressed instruction that may trap, since a handler goes on four bytes later.
// It leaves one register alone.
func (g *generator) fill(kept uint8) {
	const shortNop, tries = 0x0001, 8
	if !g.Traps {
		return
	}
	for range min(tries, len(g.rows[prog.Integer])) {
		if row := pick(g, g.rows[prog.Integer]...); riscv.Length(row.Match) == 2 {
			if in := g.draw(row); in.dest() != kept {
				g.add(prog.Line{Word: in.word})
				return
			}
		}
	}
	g.add(prog.Line{Word: shortNop})
}

// refresh gives new values from the pool to some of an instruction's sources.
func (g *generator) refresh(in instr, floats zone) {
	for i := range in.Slots {
		o := in.arg(i)
		switch r := o.Reg.Num; {
		case o.Kind != isa.Register || i == 0 && in.Writes || r == riscv.Zero || g.isReserved(r) || g.oneIn(3):
		case r >= riscv.F0:
			g.fetchOperand(r, floats)
		default:
			g.fetchOperand(r, integers)
		}
	}
}
