//go:build !linux

package device

import "io"

func nextData(_ io.ReaderAt, offset, size int64) (start, end int64) { return offset, size }
