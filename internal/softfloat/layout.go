package softfloat

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
)

// layout says where a format keeps its fields.
type layout struct {
	sign     uint64 // the sign bit
	infinity uint64 // also the mask of the exponent
	quiet    uint64 // the top bit of the fraction
	fraction uint   // bits in the fraction
	bias     int
}

var layouts = [...]layout{
	Single: {sign: 1 << 31, infinity: 0xff << 23, quiet: 1 << 22, fraction: 23, bias: 127},
	Double: {sign: 1 << 63, infinity: 0x7ff << 52, quiet: 1 << 51, fraction: 52, bias: 1023},
}

func (l *layout) one() uint64               { return uint64(l.bias) << (l.fraction & 63) }
func (l *layout) nan() uint64               { return l.infinity | l.quiet }
func (l *layout) abs(v uint64) uint64       { return v &^ l.sign }
func (l *layout) isZero(v uint64) bool      { return l.abs(v) == 0 }
func (l *layout) isFinite(v uint64) bool    { return l.abs(v) < l.infinity }
func (l *layout) isInfinite(v uint64) bool  { return l.abs(v) == l.infinity }
func (l *layout) isNaN(v uint64) bool       { return l.abs(v) > l.infinity }
func (l *layout) isSignaling(v uint64) bool { return l.isNaN(v) && v&l.quiet == 0 }

// signals returns Invalid for a signaling NaN.
func (l *layout) signals(v uint64) Flags {
	if l.isSignaling(v) {
		return Invalid
	}
	return 0
}

// unpack splits a finite value that is not zero. Its magnitude is
// sig * 2^(exp-63), and the top bit of sig is set.
func (l *layout) unpack(v uint64) (exp int, sig uint64) {
	biased := int(v & l.infinity >> (l.fraction & 63))
	sig = v << ((63 - l.fraction) & 63)
	if biased != 0 {
		return biased - l.bias, sig | 1<<63
	}
	shift := bits.LeadingZeros64(sig)
	return 1 - l.bias - shift, sig << (shift & 63)
}

// round packs a value given as unpack returns it. The low bit of sig is set if
// anything was lost below it.
func (l *layout) round(r Rounding, sign uint64, exp int, sig uint64) (uint64, Flags) {
	kept := (l.fraction + 1) & 63
	dropped := (64 - kept) & 63
	biased := exp + l.bias
	inexact := Inexact
	if biased < 1 {
		// A value is not tiny if it would round up to the least normal number with an unbounded exponent.
		if biased < 0 || r.apply(sign != 0, sig>>dropped, sig<<kept)>>kept == 0 {
			inexact |= Underflow
		}
		sig, biased = shiftSticky(sig, uint(1-biased)), 1
	}
	// The leading bit, and a carry out of it, are added to the exponent.
	v := uint64(biased-1)<<(l.fraction&63) + r.apply(sign != 0, sig>>dropped, sig<<kept)
	switch {
	case biased > 2*l.bias || v >= l.infinity:
		return sign | r.apply(sign != 0, l.infinity-1, 1<<64-1), Overflow | Inexact
	case sig<<kept != 0:
		return sign | v, inexact
	}
	return sign | v, 0
}

// apply rounds the magnitude whole + rest/2^64 to an integer.
func (r Rounding) apply(negative bool, whole, rest uint64) uint64 {
	var nudge uint64
	switch {
	case r == NearestEven:
		nudge = 1<<63 - 1 + whole&1
	case r == NearestAway:
		nudge = 1 << 63
	case r == Down && negative, r == Up && !negative:
		nudge = 1<<64 - 1
	}
	_, carry := bits.Add64(rest, nudge, 0)
	return whole + carry
}

// shiftSticky shifts right, and sets the low bit if a set bit is lost.
func shiftSticky(v uint64, n uint) uint64 { return v>>n | arith.Bit[uint64](v>>n<<n != v) }
