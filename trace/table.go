package trace

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/room"
)

// A key is what a table numbers.
type key struct{ a, b uint64 }

// A table numbers keys from 0 in the order in which it meets them. Unlike a
// map it finds or adds in one probe, and empties in time that fits its next use.
type table struct {
	keys []key
	// A slot has the number of a key plus one, below some bits of its hash,
	// which spare most looks at other keys.
	slots []uint32
	shift uint
	// The hash is linear, which spreads counters and strides more evenly than
	// chance would. Should a rare stride pile up, the table takes other factors.
	factors key
}

const (
	numberMask  = 1<<28 - 1 // a trace has up to three keys for each operation
	fullEighths = 5         // the share of slots that may be taken
	maxProbes   = 256       // more than chance needs
)

// reset empties the table.
func (t *table) reset() {
	t.keys, t.factors = t.keys[:0], key{0xc13fa9a902a6328f, 0x9e3779b97f4a7c15}
	t.resize(0)
}

// resize makes room for about n keys, which must be no fewer than it has.
func (t *table) resize(n int) {
	size := bits.Len(uint(n*8/fullEighths + min(2*n, 1000) + 63)) // a small one can afford to be sparse
	t.keys, t.slots, t.shift = room.Grow(t.keys, n, n), room.Of(t.slots, 1<<size), uint(64-size)
	clear(t.slots)
	for i, k := range t.keys {
		slot, tag, _ := t.slot(k)
		*slot = tag | uint32(i+1)
	}
}

func (t *table) hash(k key) uint64 { return k.a*t.factors.a + k.b*t.factors.b }

// slot returns where a key is or belongs, the bits of its hash for that, and
// how many other slots came first.
func (t *table) slot(k key) (slot *uint32, tag uint32, probes uint64) {
	hash := t.hash(k)
	tag = uint32(hash>>4) &^ numberMask
	for first := hash >> (t.shift & 63); ; probes++ {
		if slot = &t.slots[(first+probes)&uint64(len(t.slots)-1)]; *slot == 0 || *slot^tag <= numberMask && t.keys[*slot^tag-1] == k {
			return slot, tag, probes
		}
	}
}

// first returns the slot where the search for a key starts.
func (t *table) first(k key) *uint32 { return &t.slots[t.hash(k)>>(t.shift&63)] }

// glance returns the number of a key if that is in its first slot, as most are,
// or else none. It is small enough to be inlined.
func (t *table) glance(k key) int32 {
	if n := *t.first(k)&numberMask - 1; uint(n) < uint(len(t.keys)) && t.keys[n] == k {
		return int32(n)
	}
	return none
}

// find returns the number of a key, or none.
func (t *table) find(k key) int32 {
	slot, _, _ := t.slot(k)
	return int32(*slot&numberMask) - 1
}

// number returns the number of a key, and whether it is new.
func (t *table) number(k key) (n int32, added bool) {
	slot, tag, probes := t.slot(k)
	if *slot != 0 {
		return int32(*slot&numberMask) - 1, false
	}
	t.keys = append(t.keys, k)
	if *slot = tag | uint32(len(t.keys)); 8*len(t.keys) > fullEighths*len(t.slots) {
		t.resize(len(t.slots))
	} else if probes > maxProbes {
		const odd = 0xd6e8feb86659fd93
		t.factors = key{bits.ReverseBytes64(t.factors.a*odd) | 1, bits.ReverseBytes64(t.factors.b*odd) | 1}
		t.resize(max(len(t.keys), len(t.slots)/2))
	}
	return int32(len(t.keys) - 1), true
}
