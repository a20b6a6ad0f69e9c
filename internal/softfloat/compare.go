package softfloat

import "github.com/concord-verify/concord/internal/arith"

// rank orders numbers as integers, with -0 just below +0.
func (l *layout) rank(v uint64) int64 {
	if v&l.sign != 0 {
		return ^int64(l.abs(v))
	}
	return int64(v)
}

// pick is Min or Max, which prefer a number to a NaN.
func (l *layout) pick(op Op, a, b uint64) (uint64, Flags) {
	switch {
	case l.isNaN(a) && l.isNaN(b):
		return l.nan(), l.signals(a) | l.signals(b)
	case l.isNaN(a):
		return b, l.signals(a)
	case l.isNaN(b):
		return a, l.signals(b)
	case (l.rank(a) < l.rank(b)) == (op == Min):
		return a, 0
	}
	return b, 0
}

func (l *layout) compare(op Op, a, b uint64) (uint64, Flags) {
	switch {
	case (l.isNaN(a) || l.isNaN(b)) && op == Equal:
		return 0, l.signals(a) | l.signals(b)
	case l.isNaN(a) || l.isNaN(b):
		return 0, Invalid
	case a == b || l.isZero(a|b):
		return arith.Bit[uint64](op != Less), 0
	}
	return arith.Bit[uint64](op != Equal && l.rank(a) < l.rank(b)), 0
}

// class returns the mask of fclass. Bits 0 to 7 run from -infinity to +infinity.
func (l *layout) class(a uint64) uint64 {
	var size uint // zero, subnormal, normal or infinite
	switch {
	case l.isSignaling(a):
		return 1 << 8
	case l.isNaN(a):
		return 1 << 9
	case l.isInfinite(a):
		size = 3
	case a&l.infinity != 0:
		size = 2
	case !l.isZero(a):
		size = 1
	}
	if a&l.sign != 0 {
		return 1 << 3 >> size
	}
	return 1 << 4 << size
}
