package softfloat

import "math"

// The host rounds to nearest even, but shows no flags. Far from overflow and
// underflow the only flag is Inexact, and the rounding error can be computed
// exactly. Everything else goes to the integer path.
//
// A product is converted explicitly so that the compiler does not fuse it.

// hostSingle is Eval for arithmetic on singles, rounded to nearest even.
func (op Op) hostSingle(a, b, c uint64) (uint64, Flags) {
	x, y := math.Float32frombits(uint32(a)), math.Float32frombits(uint32(b))
	var v float32
	var lost bool
	switch op {
	case Sub:
		y = -y
		fallthrough
	case Add:
		v = x + y
		lost = either(float64(v-x-y), float64(v-y-x))
	case Mul:
		v = x * y
		lost = float64(x)*float64(y) != float64(v)
	case Div:
		v = x / y
		lost = float64(v)*float64(y) != float64(x)
	case Sqrt:
		v = float32(math.Sqrt(float64(x)))
		lost = float64(v)*float64(v) != float64(x)
	default:
		sum, rest := twoSum(float64(float64(x)*float64(y)), float64(math.Float32frombits(uint32(c))))
		if rest != 0 && math.Float64bits(sum)<<36 == 0 {
			return op.soft(Single, NearestEven, a, b, c) // rounding twice could go wrong
		}
		v = float32(sum)
		lost = rest != 0 || float64(v) != sum
	}
	if result := math.Float32bits(v); result>>23&0xff-2 < 0xff-2 {
		return uint64(result), inexactIf(lost)
	}
	return op.soft(Single, NearestEven, a, b, c)
}

// hostDouble is Eval for arithmetic on doubles, rounded to nearest even.
func (op Op) hostDouble(a, b, c uint64) (uint64, Flags) {
	x, y := math.Float64frombits(a), math.Float64frombits(b)
	switch op {
	case Sub:
		y = -y
		fallthrough
	case Add:
		if v := x + y; v-v == 0 { // a finite sum, which never underflows
			return math.Float64bits(v), inexactIf(either(v-x-y, v-y-x))
		}
	case Mul:
		if v := float64(x * y); moderate(v) {
			return math.Float64bits(v), inexactIf(math.FMA(x, y, -v) != 0)
		}
	case Div:
		if v := x / y; moderate(v) && moderate(x) {
			return math.Float64bits(v), inexactIf(math.FMA(v, y, -x) != 0)
		}
	case Sqrt:
		if x > 0 && moderate(x) {
			v := math.Sqrt(x)
			return math.Float64bits(v), inexactIf(math.FMA(v, v, -x) != 0)
		}
	default:
		z := math.Float64frombits(c)
		if v, product := math.FMA(x, y, z), float64(x*y); moderate(v) && moderate(product) {
			// The result is exact when v-z and x*y, each as a rounded value and its error, are the same.
			difference, rest := twoSum(v, -z)
			return math.Float64bits(v), inexactIf(either(difference-product, rest-math.FMA(x, y, -product)))
		}
	}
	return op.soft(Double, NearestEven, a, b, c)
}

// moderate reports whether v is so far from the ends of the range that its rounding error is a normal number.
func moderate(v float64) bool {
	const margin = 128
	return math.Float64bits(v)>>52&0x7ff-margin < 0x7ff-2*margin
}

// either reports whether x or y is not zero, with no branch to mispredict.
func either(x, y float64) bool { return (math.Float64bits(x)|math.Float64bits(y))<<1 != 0 }

// twoSum returns the rounded sum and its exact error (Knuth).
func twoSum(x, y float64) (sum, rest float64) {
	sum = x + y
	fromY := sum - x
	return sum, (x - (sum - fromY)) + (y - fromY)
}
