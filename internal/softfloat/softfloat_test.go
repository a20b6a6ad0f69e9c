package softfloat

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// operand draws a value that is likely to be at an edge of the format or of a rounding step.
func operand(rng *rand.Rand, f Format) uint64 {
	l := &layouts[f]
	var exp int
	switch rng.IntN(8) {
	case 0:
		exp = rng.IntN(3)
	case 1:
		exp = 2*l.bias + 1 - rng.IntN(3)
	case 2:
		exp = l.bias + rng.IntN(66)
	case 3:
		exp = rng.IntN(2*l.bias + 2)
	case 4:
		exp = l.bias/2 + rng.IntN(2)*l.bias + rng.IntN(32) - 28
	default:
		exp = l.bias + rng.IntN(5) - 2
	}
	return uint64(rng.IntN(2))*l.sign | uint64(exp)<<l.fraction | pattern(rng, l.fraction)
}

// pattern draws n bits, often with long runs of zeros or ones.
func pattern(rng *rand.Rand, n uint) uint64 {
	run := func() uint64 { return 1<<rng.UintN(n+1) - 1 }
	low, high := run(), run()
	band := low ^ high
	return [...]uint64{0, run(), ^run(), band, ^band, rng.Uint64() &^ run(), rng.Uint64(), ^rng.Uint64N(4)}[rng.IntN(8)] & (1<<n - 1)
}

// operands draws the operands of one case.
func operands(rng *rand.Rand, op Op, f Format) (a, b, c uint64) {
	a, b, c = operand(rng, f), operand(rng, f), operand(rng, f)
	switch {
	case op == FromOther:
		a = operand(rng, f^1)
		if f == Single && rng.IntN(2) == 0 {
			a, _ = FromOther.Eval(Double, NearestEven, b, 0, 0)
			a ^= pattern(rng, 30)
		}
	case op >= FromInt32:
		a = pattern(rng, 64)
	case op == MulAdd && rng.IntN(4) == 0: // nearly cancel the product
		c, _ = Mul.Eval(f, TowardZero, a, b, 0)
		c ^= layouts[f].sign | rng.Uint64N(4)
	case rng.IntN(16) == 0:
		b = a ^ uint64(rng.IntN(2))*layouts[f].sign
	}
	return a, b, c
}

func value(f Format, v uint64) float64 {
	if f == Single {
		return float64(math.Float32frombits(uint32(v)))
	}
	return math.Float64frombits(v)
}

func TestArithmeticAgreesWithBig(t *testing.T) {
	modes := [...]big.RoundingMode{big.ToNearestEven, big.ToZero, big.ToNegativeInf, big.ToPositiveInf, big.ToNearestAway}
	rng := rand.New(rand.NewPCG(1, 2))
	checked := 0
	for range 400_000 {
		op, f, r := Op(rng.IntN(int(MulAdd)+1)), Format(rng.IntN(2)), Rounding(rng.IntN(5))
		l := &layouts[f]
		a, b, c := operands(rng, op, f)
		if !l.isFinite(a) || !l.isFinite(b) || !l.isFinite(c) || l.isZero(b) || op == Sqrt && a&l.sign != 0 {
			continue
		}
		x, y, z := big.NewFloat(value(f, a)), big.NewFloat(value(f, b)), big.NewFloat(value(f, c))
		want := new(big.Float).SetPrec(l.fraction + 1).SetMode(modes[r])
		switch op {
		case Add:
			want.Add(x, y)
		case Sub:
			want.Sub(x, y)
		case Mul:
			want.Mul(x, y)
		case Div:
			want.Quo(x, y)
		case Sqrt: // big's root is not rounded correctly, so take many bits and round twice
			root := new(big.Float).SetPrec(256).Sqrt(x)
			want.Set(root.SetPrec(200))
		case MulAdd:
			want.Add(new(big.Float).SetPrec(128).Mul(x, y), z)
		}
		if exp := want.MantExp(nil) - 1; want.Sign() == 0 || exp <= 1-l.bias || exp > l.bias {
			continue // big has no subnormals and no overflow
		}
		checked++
		got, flags := op.Eval(f, r, a, b, c)
		if big.NewFloat(value(f, got)).Cmp(want) != 0 || flags != inexactIf(want.Acc() != big.Exact) {
			t.Fatalf("op %d format %d mode %d of %#x %#x %#x = %#x, flags %#x; want %s, %v", op, f, r, a, b, c, got, flags, want.Text('x', -1), want.Acc())
		}
	}
	if checked < 200_000 {
		t.Errorf("only %d cases were in range", checked)
	}
}

func TestHostAgreesWithIntegerPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2_000_000 {
		op, f := Op(rng.IntN(int(MulAdd)+1)), Format(rng.IntN(2))
		a, b, c := operands(rng, op, f)
		got, flags := op.Eval(f, NearestEven, a, b, c)
		if want, wantFlags := op.soft(f, NearestEven, a, b, c); got != want || flags != wantFlags {
			t.Fatalf("op %d format %d of %#x %#x %#x = %#x, flags %#x; want %#x, flags %#x", op, f, a, b, c, got, flags, want, wantFlags)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	rng := rand.New(rand.NewPCG(7, 8))
	var values [1024]uint64
	for i := range values {
		values[i] = math.Float64bits(rng.ExpFloat64())
	}
	for op, name := range []string{"Add", "Sub", "Mul", "Div", "Sqrt", "MulAdd"} {
		for r, mode := range []string{"NearestEven", "TowardZero"} {
			b.Run(name+"/"+mode, func(b *testing.B) {
				for i := uint(0); b.Loop(); i++ {
					Op(op).Eval(Double, Rounding(r), values[i%1024], values[(i+1)%1024], values[(i+2)%1024])
				}
			})
		}
	}
}
