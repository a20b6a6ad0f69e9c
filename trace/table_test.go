package trace

import "testing"

// Fibonacci numbers are the strides that the first factors spread worst.
func TestTableSpreadsAnyStride(t *testing.T) {
	const count = 20_000
	var keys table
	for _, stride := range []uint64{1, 64, 1000, 1 << 48, 46368, 832040, 12586269025} {
		keys.reset()
		for i := range uint64(count) {
			keys.number(key{8, i * stride})
		}
		total := uint64(0)
		for i := range uint64(count) {
			if n := keys.find(key{8, i * stride}); n != int32(i) {
				t.Fatalf("key %d of stride %d has the number %d", i, stride, n)
			}
			_, _, probes := keys.slot(key{8, i * stride})
			total += probes
		}
		if total > count*maxProbes/4 {
			t.Errorf("stride %d takes %d probes for each key", stride, total/count)
		}
	}
}
