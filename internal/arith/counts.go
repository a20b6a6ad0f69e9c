package arith

// AddCounts adds some counts to others, which may be nil, and returns the sums.
func AddCounts[M ~map[string]uint64](sums, counts M) M {
	if sums == nil {
		sums = M{}
	}
	for name, count := range counts {
		sums[name] += count
	}
	return sums
}

// Reached returns how many counts are above 0.
func Reached(counts map[string]uint64) (n int) {
	for _, count := range counts {
		n += Bit[int](count > 0)
	}
	return n
}
