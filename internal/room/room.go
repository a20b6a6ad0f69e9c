// Package room makes long lists cheap. It gives them their capacity once, reuses
// it, and brings them into the cache in time.
package room

import "unsafe"

// hugePage is the size of the large pages of common systems.
const hugePage = 2 << 20

// For returns an empty list that is about to take n items, in the memory of an
// old one if that will do.
func For[T any](old []T, n int) []T { return Between(old, n, n) }

// Of returns a list of n items of any content, in the memory of an old one if that will do.
func Of[T any](old []T, n int) []T { return For(old, n)[:n] }

// Zeroed is Of for a list of zeros.
func Zeroed[T any](old []T, n int) []T {
	if cap(old) < n {
		return make([]T, n)
	}
	clear(old[:n])
	return old[:n]
}

// Between is For when the number of items is not known. Unlike slices.Grow it
// does not touch new memory, which the system backs only as it is used. So the
// upper bound may be generous.
func Between[T any](old []T, least, most int) []T {
	if cap(old) >= most {
		return old[:0]
	}
	return allocate[T](least, most+most/8)
}

// Grow is Between for a list that keeps its items.
func Grow[T any](list []T, least, most int) []T {
	if cap(list) >= most {
		return list
	}
	return append(Between([]T{}, least, most), list...)
}

// allocate puts the part of a list that is sure to be used on huge pages. They
// are far cheaper to touch for the first time, and to find afterwards.
func allocate[T any](used, capacity int) []T {
	var item T
	size := int(unsafe.Sizeof(item))
	if used*size < hugePage {
		return make([]T, 0, capacity)
	}
	// A last page that is nearly full, or one of many, wastes little.
	huge := used*size + hugePage/4
	if huge >= 4*hugePage {
		huge = capacity * size
	}
	list := make([]T, capacity+hugePage/size+1)
	start := unsafe.Pointer(&list[0])
	gap := int(-uintptr(start) % hugePage)
	preferHugePages(unsafe.Slice((*byte)(unsafe.Add(start, gap)), min(huge, capacity*size)))
	return list[(gap+size-1)/size:][:0]
}

// Filled returns n copies of a value, in the memory of an old list if that will do.
func Filled[T any](old []T, n int, value T) []T {
	list := Of(old, n)
	for i := range list {
		list[i] = value
	}
	return list
}
