// Package arith holds the small sums that Go has no operator for.
package arith

// Integer is the types that they work on.
type Integer interface{ ~int | ~int64 | ~uint64 }

// Bit returns 1 for true and 0 for false.
func Bit[N Integer](b bool) N {
	if b {
		return 1
	}
	return 0
}

// AlignUp returns the least multiple of unit that is not below n.
func AlignUp[N Integer](n, unit N) N { return (n + unit - 1) / unit * unit }

// LowBytes returns the mask of a number's lowest bytes, from 0 to 8 of them.
func LowBytes[N Integer | ~uint8](n N) uint64 { return 1<<(8*uint(n)) - 1 }
