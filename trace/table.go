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
	// which spare most looks at other keys. At most half of them are taken.
	slots []uint32
	shift uint
}

const numberMask = 1<<28 - 1 // a trace has up to three keys for each operation

// reset empties the table and makes room for about n keys.
func (t *table) reset(n int) {
	t.keys = room.For(t.keys, n)
	t.resize(n)
}

func (t *table) resize(n int) {
	size := bits.Len(uint(2*n + 15))
	t.slots, t.shift = room.Of(t.slots, 1<<size), uint(64-size)
	clear(t.slots)
	for i, k := range t.keys {
		slot, tag := t.slot(k)
		*slot = tag | uint32(i+1)
	}
}

// hash is linear, which spreads counters and strides more evenly than chance would.
func (k key) hash() uint64 { return k.a*0xc13fa9a902a6328f + k.b*0x9e3779b97f4a7c15 }

// slot returns where a key is or belongs, and the bits of its hash for that.
func (t *table) slot(k key) (slot *uint32, tag uint32) {
	hash := k.hash()
	tag = uint32(hash>>4) &^ numberMask
	for i := hash >> (t.shift & 63); ; i = (i + 1) & uint64(len(t.slots)-1) {
		if slot = &t.slots[i]; *slot == 0 || *slot^tag <= numberMask && t.keys[*slot^tag-1] == k {
			return slot, tag
		}
	}
}

// first returns the slot where the search for a key starts.
func (t *table) first(k key) *uint32 { return &t.slots[k.hash()>>(t.shift&63)] }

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
	slot, _ := t.slot(k)
	return int32(*slot&numberMask) - 1
}

// number returns the number of a key, and whether it is new.
func (t *table) number(k key) (n int32, added bool) {
	slot, tag := t.slot(k)
	if *slot != 0 {
		return int32(*slot&numberMask) - 1, false
	}
	t.keys = append(t.keys, k)
	if *slot = tag | uint32(len(t.keys)); 2*len(t.keys) > len(t.slots) {
		t.resize(len(t.keys))
	}
	return int32(len(t.keys) - 1), true
}
