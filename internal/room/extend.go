package room

// Extend returns a slice with zeros added, if it is shorter than n.
func Extend[T any](s []T, n int) []T { return append(s, make([]T, max(0, n-len(s)))...) }
