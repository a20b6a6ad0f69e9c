//go:build !linux

package rv

func (*Memory) allocate(size uint64) ([]byte, error) { return make([]byte, size), nil }
