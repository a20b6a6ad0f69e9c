// Package gen draws random programs for a target. It does no I/O.
//
// A program is a series of scenes. Each sets up a mode with its delegation,
// paging, PMP and interrupts, and then runs loops of pieces: a few lines around
// one random instruction. Jumps go forward or close a counted loop, and the trap
// handlers go on after the instruction that trapped, so every program ends.
package gen

import (
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// A Shape says how large programs are.
type Shape struct {
	Pieces int // fewer, if the room for code runs out
	Turns  int // the most turns of a loop, up to MostTurns
}

// MostTurns is what the pool of operands allows.
const MostTurns = 255

// A generator is one program in the making.
type generator struct {
	*prog.Target
	*rand.Rand
	shape Shape
	rows  [prog.Classes][]*prog.Row
	csrs  [][]riscv.CSR // by family

	lines   []prog.Line
	data    map[int64]uint64
	size    uint64 // at least that of the code
	labels  prog.Label
	vectors [prog.FirstFree]prog.Label // the table that leads to each handler

	// Random instructions write none of these three.
	counter uint8 // points into the pool, and counts the turns of a loop
	scratch uint8 // for the handlers, and for values that are free to differ
	resume  uint8 // where a handler goes on, if it is not zero; see [generator.handler]
	free    []uint8
	recent  [2][4]uint8 // the latest destinations, integer and floating-point
	operand isa.Operand // room for one that a slot looks at

	mix   []piece // each as often as it is to be drawn
	spots []int64 // the busy places of the arena
	space *space  // nil without paging
	scene scene
}

// Generate returns the program of a seed.
func Generate(t *prog.Target, shape Shape, seed uint64) *prog.Program {
	g := &generator{Target: t, Rand: rand.New(rand.NewPCG(seed, 0x636f6e636f7264)), shape: shape, data: map[int64]uint64{}, labels: prog.FirstFree}
	for i := range t.Rows {
		if row := &t.Rows[i]; !row.Avoided {
			g.rows[row.Class] = append(g.rows[row.Class], row)
		}
	}
	g.groupCSRs()
	g.reserveRegisters()
	g.fillPool()
	g.fillArena()
	g.fillStubs()
	if len(t.Schemes) > 0 {
		g.space = g.buildSpace(pick(g, t.Schemes...))
	}
	g.prologue()
	for left := shape.Pieces; left > 0 && g.hasRoom(); {
		left -= g.playScene(min(left, 10+g.IntN(150)))
	}
	g.handlers()

	p := &prog.Program{Target: t, Lines: g.lines}
	for offset := int64(0); offset < int64(t.DataSize()); offset += 8 {
		if value := g.data[offset]; value != 0 {
			p.Data = append(p.Data, prog.Datum{Offset: offset, Value: value})
		}
	}
	return p
}

func (g *generator) registerCount() uint8 {
	if g.ISA.Has(riscv.E) {
		return 16
	}
	return 32
}

// reserveRegisters picks registers that no compressed instruction depends on.
func (g *generator) reserveRegisters() {
	var spare []uint8
	for r := range g.registerCount() {
		if r > riscv.SP && r/8 != 1 {
			spare = append(spare, r)
		}
	}
	order := g.Perm(len(spare))
	g.counter, g.scratch, g.resume = spare[order[0]], spare[order[1]], spare[order[2]]
	for r := uint8(1); r < g.registerCount(); r++ {
		if !g.isReserved(r) {
			g.free = append(g.free, r)
		}
	}
}

func (g *generator) isReserved(r uint8) bool {
	return r == g.counter || r == g.scratch || r == g.resume
}

// temporary returns a register that a piece may overwrite, other than some.
func (g *generator) temporary(taken ...uint8) uint8 {
	for {
		if r := pick(g, g.free...); !slices.Contains(taken, r) {
			return r
		}
	}
}

// prologue gives a value to all that reset leaves open.
func (g *generator) prologue() {
	g.constant(g.resume, 0)
	g.constant(g.scratch, 0)
	g.address(g.counter, prog.Data, poolMiddle)
	for _, r := range g.free {
		g.fetchOperand(r, integers)
	}
	if g.Traps {
		g.resetCSRs()
	}
}

// hasRoom reports whether the longest scene change or piece, and the handlers, still fit.
func (g *generator) hasRoom() bool { return g.size+(4<<10) < g.CodeSize }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, among ...T) T { return chance.OneOf(g.Rand, among...) }

func (g *generator) add(line prog.Line) {
	g.lines = append(g.lines, line)
	switch {
	case line.Kind == prog.Instruction:
		g.size += 4
	case line.Kind == prog.Gap, line.Kind == prog.Mark:
		g.size += uint64(line.Value)
	case line.Value == int64(int32(line.Value)):
		g.size += 2 * 4
	default:
		g.size += 8 * 4
	}
}

func x(r uint8) isa.Operand { return riscv.X(r) }

func (g *generator) emit(mnemonic string, args ...isa.Operand) { g.add(g.Line(mnemonic, args...)) }

// cast gives a role to the latest line.
func (g *generator) cast(role prog.Role) { g.lines[len(g.lines)-1].Role = role }

// branch emits an instruction whose last operand is a label.
func (g *generator) branch(mnemonic string, r uint8, to prog.Label) {
	g.emit(mnemonic, x(r), isa.Ahead(0))
	g.lines[len(g.lines)-1].Label = to
}

func (g *generator) constant(r uint8, value uint64) {
	g.add(prog.Line{Kind: prog.Constant, Reg: r, Value: g.Signed(value)})
}

func (g *generator) address(r uint8, label prog.Label, offset int64) {
	g.add(prog.Line{Kind: prog.Address, Reg: r, Label: label, Value: offset})
}

func (g *generator) newLabel() prog.Label {
	g.labels++
	return g.labels - 1
}

func (g *generator) mark(label prog.Label) { g.add(prog.Line{Kind: prog.Mark, Label: label}) }

// wide returns the name of the load or the store of XLEN bits, given its first letter.
func (g *generator) wide(letter string) string {
	if g.ISA.XLEN == 32 {
		return letter + "w"
	}
	return letter + "d"
}

// put writes size bytes of the data, which lie within one datum.
func (g *generator) put(offset int64, size int, value uint64) {
	shift, mask := 8*(offset%8), arith.LowBytes(size)
	g.data[offset&^7] = g.data[offset&^7]&^(mask<<shift) | value&mask<<shift
}
