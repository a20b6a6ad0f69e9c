package softfloat

import (
	"math"
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
)

// wide is a 128-bit significand.
type wide struct{ hi, lo uint64 }

func (w wide) shiftSticky(n uint) wide {
	if n >= 64 {
		return wide{0, shiftSticky(w.hi, n-64) | arith.Bit[uint64](w.lo != 0)}
	}
	return wide{w.hi >> n, w.hi<<(64-n) | shiftSticky(w.lo, n)}
}

func (w wide) add(v wide) wide {
	lo, carry := bits.Add64(w.lo, v.lo, 0)
	hi, _ := bits.Add64(w.hi, v.hi, carry)
	return wide{hi, lo}
}

func (w wide) negate() wide { return wide{^w.hi, ^w.lo}.add(wide{0, 1}) }

// normalize returns the top 64 significant bits, the last one sticky, and the
// count of leading zeros.
func (w wide) normalize() (sig uint64, zeros int) {
	if w.hi == 0 {
		w, zeros = wide{w.lo, 0}, 64
	}
	n := uint(bits.LeadingZeros64(w.hi))
	return w.hi<<n | w.lo>>(64-n) | arith.Bit[uint64](w.lo<<n != 0), zeros + int(n)
}

func (l *layout) mulAdd(r Rounding, a, b, c uint64) (uint64, Flags) {
	sign := (a ^ b) & l.sign
	switch {
	case !l.isFinite(a) || !l.isFinite(b) || !l.isFinite(c):
		return l.mulAddNonFinite(a, b, c)
	case (l.isZero(a) || l.isZero(b)) && c == sign^l.sign:
		return l.cancelled(r), 0
	case l.isZero(a) || l.isZero(b):
		return c, 0
	}
	// The sum is sum * 2^(exp-124), which leaves room for a carry and a sign.
	expA, sigA := l.unpack(a)
	expB, sigB := l.unpack(b)
	exp := expA + expB
	var sum wide
	sum.hi, sum.lo = bits.Mul64(sigA>>1, sigB>>1)
	if !l.isZero(c) {
		expC, sigC := l.unpack(c)
		addend := wide{sigC >> 3, 0}
		if expC > exp {
			sum, exp = sum.shiftSticky(uint(expC-exp)), expC
		} else {
			addend = addend.shiftSticky(uint(exp - expC))
		}
		if c&l.sign != sign {
			addend = addend.negate()
		}
		switch sum = sum.add(addend); {
		case sum == wide{}:
			return l.cancelled(r), 0
		case int64(sum.hi) < 0:
			sum, sign = sum.negate(), sign^l.sign
		}
	}
	sig, zeros := sum.normalize()
	return l.round(r, sign, exp+3-zeros, sig)
}

// cancelled returns the sum of two opposite numbers.
func (l *layout) cancelled(r Rounding) uint64 { return arith.Bit[uint64](r == Down) * l.sign }

func (l *layout) mulAddNonFinite(a, b, c uint64) (uint64, Flags) {
	product := (a^b)&l.sign | l.infinity
	switch {
	case l.isInfinite(a) && l.isZero(b), l.isZero(a) && l.isInfinite(b):
		return l.nan(), Invalid
	case l.isNaN(a) || l.isNaN(b) || l.isNaN(c):
		return l.nan(), l.signals(a) | l.signals(b) | l.signals(c)
	case l.isFinite(a) && l.isFinite(b):
		return c, 0
	case c == product^l.sign:
		return l.nan(), Invalid
	}
	return product, 0
}

func (l *layout) div(r Rounding, a, b uint64) (uint64, Flags) {
	sign := (a ^ b) & l.sign
	switch {
	case l.isNaN(a) || l.isNaN(b):
		return l.nan(), l.signals(a) | l.signals(b)
	case l.isInfinite(a) && l.isInfinite(b), l.isZero(a) && l.isZero(b):
		return l.nan(), Invalid
	case l.isInfinite(a):
		return sign | l.infinity, 0
	case l.isZero(b):
		return sign | l.infinity, DivideByZero
	case l.isZero(a) || l.isInfinite(b):
		return sign, 0
	}
	expA, sigA := l.unpack(a)
	expB, sigB := l.unpack(b)
	if sigA >= sigB {
		expA, sigA = expA+1, sigA>>1
	}
	quotient, rest := bits.Div64(sigA, 0, sigB)
	return l.round(r, sign, expA-expB-1, quotient|arith.Bit[uint64](rest != 0))
}

func (l *layout) sqrt(r Rounding, a uint64) (uint64, Flags) {
	switch {
	case l.isNaN(a):
		return l.nan(), l.signals(a)
	case l.isZero(a) || a == l.infinity:
		return a, 0
	case a&l.sign != 0:
		return l.nan(), Invalid
	}
	// With an even exponent the significand is in [1, 4), and the host's root of it is correct to 53 bits.
	exp, sig := l.unpack(a)
	square := sig >> 11 << (exp & 1)
	root := uint64(int64(math.Sqrt(float64(int64(square))) * (1 << 26)))
	// The remainder is small, so its low 64 bits have its sign. No root lies half way between two
	// doubles, so a step of one unit in the last place of sig stands for any error.
	sig = root << 11
	switch rest := int64(square<<52 - root*root); {
	case rest > 0:
		sig++
	case rest < 0:
		sig--
	}
	return l.round(r, 0, exp>>1, sig)
}
