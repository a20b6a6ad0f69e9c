package lockstep

import (
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/rv"
)

// A storeLog holds the latest stores that may have been to page tables, since
// the last fence of all pages.
type storeLog struct {
	ring  [1 << 14]logged
	count int
}

// A logged is a store with what it replaced, or else a fence of the page of a virtual address.
type logged struct {
	at, old uint64
	fence   bool
}

func (l *storeLog) add(entry logged) {
	l.ring[l.count%len(l.ring)] = entry
	l.count++
}

// older yields the values that the entries for a virtual address have had since its last fence.
func (l *storeLog) older(address uint64, entries []uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(entry, old uint64) bool) {
		for i := l.count - 1; i >= max(0, l.count-len(l.ring)); i-- {
			switch e := l.ring[i%len(l.ring)]; {
			case e.fence && e.at/rv.PageSize == address/rv.PageSize:
				return
			case !e.fence && slices.Contains(entries, e.at) && !yield(e.at, e.old):
				return
			}
		}
	}
}
