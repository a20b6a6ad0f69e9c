package trace

import "math/bits"

// A key is what a table numbers.
type key struct{ a, b uint64 }

// A table numbers keys from 0 in the order in which it meets them. Unlike a
// map it finds or adds in one probe, and empties in time that fits its next use.
type table struct {
	keys  []key
	slots []int32 // the number of a key plus one; at most half are taken
	shift uint
}

// reset empties the table and makes room for about n keys.
func (t *table) reset(n int) {
	t.keys = room(t.keys, n)
	t.resize(n)
}

func (t *table) resize(n int) {
	size := bits.Len(uint(2*n + 15))
	t.slots, t.shift = room(t.slots, 1<<size)[:1<<size], uint(64-size)
	clear(t.slots)
	for i, k := range t.keys {
		*t.slot(k) = int32(i + 1)
	}
}

// slot returns where the number of a key is or belongs.
func (t *table) slot(k key) *int32 {
	high, low := bits.Mul64(k.a^0x9e3779b97f4a7c15, k.b^0xd6e8feb86659fd93)
	for i := (high ^ low) * 0x9e3779b97f4a7c15 >> (t.shift & 63); ; i = (i + 1) & uint64(len(t.slots)-1) {
		if slot := &t.slots[i]; *slot == 0 || t.keys[*slot-1] == k {
			return slot
		}
	}
}

// find returns the number of a key, or none.
func (t *table) find(k key) int32 { return *t.slot(k) - 1 }

// number returns the number of a key, and whether it is new.
func (t *table) number(k key) (n int32, added bool) {
	slot := t.slot(k)
	if *slot != 0 {
		return *slot - 1, false
	}
	t.keys = append(t.keys, k)
	if *slot = int32(len(t.keys)); 2*len(t.keys) > len(t.slots) {
		t.resize(len(t.keys))
	}
	return int32(len(t.keys) - 1), true
}

// room returns an empty list that can take n items, in the memory of an old
// one if that will do. The system backs new memory only as it is used.
func room[T any](list []T, n int) []T {
	if cap(list) < n {
		return make([]T, 0, n+n/8)
	}
	return list[:0]
}
