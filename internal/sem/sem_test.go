package sem

import (
	"math/rand/v2"
	"testing"
)

// calculator is a machine whose values are their own bits.
type calculator struct{ Machine }

func (calculator) Const(n int64) Value           { return Value(n) }
func (calculator) Apply(op Op, a, b Value) Value { return Value(op.Eval(int64(a), int64(b))) }

func TestEvalWordIsNarrow(t *testing.T) {
	m, rng := M{calculator{}}, rand.New(rand.NewPCG(1, 2))
	value := func() int64 {
		return []int64{0, -1, 1 << 31, 1 << 32, rng.Int64N(70), int64(rng.Uint64())}[rng.IntN(6)]
	}
	for op := First; op < ZeroExtend; op++ {
		for range 1000 {
			a, b := value(), value()
			if got, want := op.EvalWord(a, b), int64(m.Signed(m.Narrow(op, Value(a), Value(b), 4), 4)); got != want {
				t.Fatalf("operation %d of %#x and %#x is %#x, want %#x", op, a, b, got, want)
			}
		}
	}
}
