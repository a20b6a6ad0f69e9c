package cycle

import (
	"cmp"
	"strconv"
)

// A Style says what sort of instruction makes an access.
type Style uint8

// The styles.
const (
	Ordinary    Style = iota
	Exclusive         // a load and a store under one reservation
	Exchanged         // an exchange that stands for a store
	NonTemporal       // a store that bypasses the caches
)

// An Order is the ordering that a load or a store carries by itself.
type Order uint8

// The orderings. Acquire and Release combine as bits.
const (
	Relaxed   Order = 0
	Acquire   Order = 1
	Release   Order = 2
	AcquirePC Order = 4
)

// A Part is some bytes of a location. The zero Part is all of them.
type Part struct{ Size, Offset int }

func (p Part) String() string {
	return [...]string{1: "b", 2: "h", 4: "w", 8: "q"}[p.Size] + strconv.Itoa(p.Offset)
}

func (p Part) overlaps(q Part) bool {
	return p.Size == 0 || q.Size == 0 || p.Offset < q.Offset+q.Size && q.Offset < p.Offset+p.Size
}

// parts lists the aligned parts of a location of some size.
func parts(whole int) []Part {
	var all []Part
	for size := 1; size <= whole; size *= 2 {
		for offset := 0; offset < whole; offset += size {
			all = append(all, Part{size, offset})
		}
	}
	return all
}

// An Annotation says how an access is made. Those of one [Vocabulary] are
// equal only if they are the same pointer.
type Annotation struct {
	Name        string
	Style       Style
	Load, Store Order
	Part

	rank   uint8
	base   *Annotation          // the same with no part
	byPart map[Part]*Annotation // of a base: the same with each part
}

// IsPlain reports whether the annotation asks for nothing.
func (a *Annotation) IsPlain() bool { return a.rank == 0 }

// IsAtomic reports whether the access both reads and writes.
func (a *Annotation) IsAtomic() bool { return a.Style == Exclusive || a.Style == Exchanged }

// Suits reports whether an access of some direction can carry the annotation.
func (a *Annotation) Suits(d Dir) bool {
	switch {
	case a.Style == Exclusive || d == Either:
		return true
	case d == Read:
		return a.Style != Exchanged && (a.Load != Relaxed || a.Store == Relaxed)
	}
	return a.Store != Relaxed || a.Load == Relaxed
}

// merge returns the annotation that says all that a and b say.
func merge(a, b *Annotation) (*Annotation, bool) {
	if a == b {
		return a, true
	}
	base, part := choose(a.base.IsPlain(), b.base, a.base), choose(a.Size == 0, b.Part, a.Part)
	if !b.base.IsPlain() && b.base != base || b.Size != 0 && b.Part != part {
		return nil, false
	}
	merged, ok := base.byPart[part]
	return merged, ok
}

// Compare orders annotations by rank.
func (a *Annotation) Compare(b *Annotation) int { return cmp.Compare(a.rank, b.rank) }
