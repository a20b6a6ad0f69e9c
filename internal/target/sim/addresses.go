package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/litmus"
)

// freeMemory is above the addresses that a test may give, and below those
// that chance gives.
const freeMemory = 2 * script.AddressLimit

// checkAddresses looks again at the variables that the test's accesses make wider than their types.
func (t *Test) checkAddresses() error {
	if slices.EqualFunc(t.Sizes, t.Memory, func(size int, v litmus.Variable) bool { return size == v.Size() }) {
		return nil
	}
	order := slices.SortedFunc(maps.Keys(t.fixed), func(a, b int) int { return cmp.Compare(t.fixed[a], t.fixed[b]) })
	for i, v := range order {
		if t.fixed[v]%uint64(t.cellSize(v)) != 0 {
			return fmt.Errorf("in Addresses=, that of %s must be a multiple of %d", t.Memory[v].Name, t.cellSize(v))
		}
		if i+1 < len(order) && t.fixed[v]+uint64(t.Sizes[v]) > t.fixed[order[i+1]] {
			return fmt.Errorf("in Addresses=, %s overlaps %s", t.Memory[v].Name, t.Memory[order[i+1]].Name)
		}
	}
	return nil
}

func (t *Test) cellSize(variable int) int { return t.Sizes[variable] / len(t.Memory[variable].Init) }

// place returns an address for each variable. Those that the test leaves open
// may share lines, and their lines may share a set of the L1 or of the L2.
func (t *Test) place(random *rand.Rand) []uint64 {
	const line = uarch.LineSize
	c := &t.Machine
	stride := uint64([]int{1, 1, 1, c.L1Sets, c.Cores * c.L2Sets}[random.IntN(5)]) * line
	sharing := []float64{0, 0, 0, 0.5, 1}[random.IntN(5)]

	addresses := make([]uint64, len(t.Memory))
	end := freeMemory + line*random.Uint64N(uint64(c.Cores))
	start := end // of the latest line that was begun
	for _, v := range random.Perm(len(addresses)) {
		if address, ok := t.fixed[v]; ok {
			addresses[v] = address
			continue
		}
		size := uint64(t.Sizes[v])
		at := arith.AlignUp(end, min(uint64(1)<<bits.Len64(size-1), line))
		if at+size > start+line || random.Float64() >= sharing {
			start += arith.AlignUp(end-start, stride)
			if stride == line {
				start += line * random.Uint64N(uint64(c.Cores))
			}
			at = start
		}
		addresses[v], end = at, at+size
	}
	return addresses
}
