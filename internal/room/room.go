// Package room gives slices their capacity once, and reuses it.
package room

// For returns an empty list that can take n items, in the memory of an old one
// if that will do. Unlike slices.Grow it does not touch new memory, which the
// system backs only as it is used. So n may be generous.
func For[T any](old []T, n int) []T {
	if cap(old) >= n {
		return old[:0]
	}
	return make([]T, 0, n+n/8)
}

// Filled returns n copies of a value, in the memory of an old list if that will do.
func Filled[T any](old []T, n int, value T) []T {
	list := For(old, n)[:n]
	for i := range list {
		list[i] = value
	}
	return list
}
