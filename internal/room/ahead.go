package room

import "unsafe"

// A Front is how far a pass over a list has come. Processors do not foresee a
// pass that hops about as it goes, so it pays to tell them.
type Front int

// Ahead fetches at least so many items at a time, and so many before they are needed.
const stride, lead = 32, 4096

// Ahead moves a front to item i or beyond, and starts to bring into the cache
// what the pass will need some time later.
func Ahead[T any](list []T, front Front, i int) Front {
	if int(front) >= i {
		return front
	}
	return advance(list, int(front), i)
}

func advance[T any](list []T, front, i int) Front {
	from, to := max(front, i-lead)+lead, i+stride+lead
	FetchPart(list, from, to-from)
	return Front(i + stride)
}

// FetchPart starts to bring into the cache n items from an index on, if the list has that index.
func FetchPart[T any](list []T, from, n int) {
	if uint(from) < uint(len(list)) {
		prefetch(unsafe.Pointer(&list[from]), uintptr(n)*unsafe.Sizeof(list[0]))
	}
}

// Fetch starts to bring one small item into the cache.
func Fetch[T any](item *T) { prefetch(unsafe.Pointer(item), 1) }
