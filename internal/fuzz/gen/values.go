package gen

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// A zone is a third of the pool. Loads from it go through the counter, so each
// turn of a loop has other operands.
type zone int64

const (
	integers zone = iota
	singles
	doubles
	zones

	zoneSize   = prog.PageSize / int64(zones) &^ 7
	poolMiddle = prog.Pool + prog.PageSize/2
)

func (g *generator) fillPool() {
	for z := range zones {
		var value uint64
		for at := int64(z) * zoneSize; at < int64(z+1)*zoneSize; at += 8 {
			switch {
			case g.oneIn(12): // a neighbour, so that sums cancel and comparisons are close
				value ^= pick[uint64](g, 0, 1, 2, 1<<31, 1<<63)
			case z == integers:
				value = g.edgeInteger()
			case z == doubles:
				value = g.edgeFloat(11, 52)
			case g.oneIn(16):
				value = g.edgeFloat(8, 23) | g.edgeBits(32)<<32 // as a rule, badly boxed
			default:
				value = g.edgeFloat(8, 23) | riscv.Box
			}
			g.data[prog.Pool+at] = value
		}
	}
}

// fetchOperand loads a register from a zone of the pool.
func (g *generator) fetchOperand(r uint8, z zone) {
	load := g.wide("l")
	if r >= riscv.F0 {
		if load = "flw"; g.ISA.Has(riscv.D) {
			load = "fld"
		}
	}
	// A loop's turns should stay in the zone, as far as they can.
	starts := max(16, int(zoneSize/8)-g.shape.Turns)
	g.emit(load, x(r), isa.At(g.counter, int64(z)*zoneSize+8*int64(g.IntN(starts))-prog.PageSize/2))
}

// edgeBits returns a number of a width: often all zeros or ones, or a single bit or run of either.
func (g *generator) edgeBits(width int) uint64 {
	var v uint64
	switch bit := uint64(1) << g.IntN(width); g.IntN(8) {
	case 0:
	case 1:
		v = bit
	case 2:
		v = bit - 1
	case 3:
		v = (bit - 1) ^ (1<<g.IntN(width) - 1)
	case 4:
		v = pick[uint64](g, 1, 1<<(width-1))
	default:
		v = g.Uint64()
	}
	if g.oneIn(2) {
		v = ^v
	}
	return v & (1<<width - 1)
}

func (g *generator) edgeInteger() uint64 {
	switch g.IntN(8) {
	case 0:
		return pick[uint64](g, 0, 1, 1<<64-1)
	case 1:
		return pick[uint64](g, 1<<31, 1<<64-1<<31, 1<<(g.ISA.XLEN-1))
	case 2: // around the limits of a byte, a half, a word and so on
		return pick[uint64](g, 1, 1<<64-1)<<pick(g, 0, 5, 6, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63) + g.Uint64N(3) - 1
	case 3:
		return uint64(int32(g.edgeBits(32)))
	case 4:
		return g.edgeBits(32)<<32 | g.edgeBits(32)
	}
	return g.edgeBits(g.ISA.XLEN)
}

// edgeFloat returns a number with so many bits of exponent and of fraction.
func (g *generator) edgeFloat(exponentBits, fractionBits int) uint64 {
	top := 1<<exponentBits - 1
	one, fraction := top/2, g.edgeBits(fractionBits)
	var exponent int
	switch g.IntN(8) {
	case 0: // zero or infinity
		exponent, fraction = pick(g, 0, top), 0
	case 1:
		exponent = pick(g, 0, 0, 1, 2, top-2, top-1, top)
	case 2: // where integers end
		exponent = one + pick(g, -2, -1, 0, fractionBits-1, fractionBits, 30, 31, 32, 62, 63, 64)
	case 3: // where products and singles overflow and underflow
		exponent = one + pick(g, one/2, -one/2, 127, -126, -149, -fractionBits) + g.IntN(3) - 1
	case 4:
		exponent = g.IntN(top)
	default:
		exponent = one + g.IntN(9) - 4
	}
	return g.Uint64N(2)<<(exponentBits+fractionBits) | uint64(max(exponent, 0))<<fractionBits | fraction
}
