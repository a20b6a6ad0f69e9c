package softfloat

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
)

// toInt rounds to an integer in [-least, most]. Other values saturate.
func (l *layout) toInt(r Rounding, a, least, most uint64) (uint64, Flags) {
	if l.isZero(a) {
		return 0, 0
	}
	negative := a&l.sign != 0 && !l.isNaN(a)
	exp, sig := l.unpack(a)
	var whole, rest uint64
	if exp >= 0 {
		whole, rest = sig>>uint(63-exp), sig<<uint(exp+1)
	} else {
		rest = shiftSticky(sig, uint(-1-exp))
	}
	whole = r.apply(negative, whole, rest)
	switch {
	case negative && (exp > 63 || whole > least):
		return -least, Invalid
	case negative:
		whole = -whole
	case exp > 63 || whole > most:
		return most, Invalid
	}
	return whole, inexactIf(rest != 0)
}

func (l *layout) fromSigned(r Rounding, v int64) (uint64, Flags) {
	if v < 0 {
		return l.fromInt(r, l.sign, uint64(-v))
	}
	return l.fromInt(r, 0, uint64(v))
}

func (l *layout) fromInt(r Rounding, sign, magnitude uint64) (uint64, Flags) {
	if magnitude == 0 {
		return 0, 0
	}
	zeros := bits.LeadingZeros64(magnitude)
	return l.round(r, sign, 63-zeros, magnitude<<(zeros&63))
}

func (l *layout) convert(r Rounding, from *layout, a uint64) (uint64, Flags) {
	sign := arith.Bit[uint64](a&from.sign != 0) * l.sign
	switch {
	case from.isNaN(a):
		return l.nan(), from.signals(a)
	case from.isInfinite(a):
		return sign | l.infinity, 0
	case from.isZero(a):
		return sign, 0
	}
	exp, sig := from.unpack(a)
	return l.round(r, sign, exp, sig)
}

func inexactIf(lost bool) Flags { return Flags(arith.Bit[uint64](lost)) }
