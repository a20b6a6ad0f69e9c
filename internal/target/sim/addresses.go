package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/uarch"
)

// freeMemory is above the addresses that a test may give, and below those
// that chance gives.
const freeMemory = 1 << 40

// readAddresses reads a line such as Addresses=x=0x40,y=0x2040.
func (t *Test) readAddresses() error {
	text, _ := t.Test.Lookup("Addresses")
	t.fixed = map[int]uint64{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		name, number, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		address, err := strconv.ParseUint(strings.TrimSpace(number), 0, 64)
		v := t.Variable(name)
		switch _, twice := t.fixed[v]; {
		case err != nil || address >= freeMemory/2:
			return fmt.Errorf("in Addresses=, expected a variable, = and an address below %#x, found %+.48q", uint64(freeMemory/2), item)
		case v == len(t.Memory) || t.Memory[v].Name != name:
			return fmt.Errorf("in Addresses=, the test has no variable %+.48q", name)
		case twice:
			return fmt.Errorf("in Addresses=, %s has two addresses", name)
		case address%uint64(t.cellSize(v)) != 0:
			return fmt.Errorf("in Addresses=, that of %s must be a multiple of %d", name, t.cellSize(v))
		}
		t.fixed[v] = address
	}
	order := slices.SortedFunc(maps.Keys(t.fixed), func(a, b int) int { return cmp.Or(cmp.Compare(t.fixed[a], t.fixed[b]), a-b) })
	for i := 1; i < len(order); i++ {
		if a, b := order[i-1], order[i]; t.fixed[a]+uint64(t.Sizes[a]) > t.fixed[b] {
			return fmt.Errorf("in Addresses=, %s overlaps %s", t.Memory[a].Name, t.Memory[b].Name)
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
		at := alignUp(end, min(uint64(1)<<bits.Len64(size-1), line))
		if at+size > start+line || random.Float64() >= sharing {
			start += alignUp(end-start, stride)
			if stride == line {
				start += line * random.Uint64N(uint64(c.Cores))
			}
			at = start
		}
		addresses[v], end = at, at+size
	}
	return addresses
}

func alignUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }
