//go:build !amd64 && !arm64

package room

import "unsafe"

func prefetch(unsafe.Pointer, uintptr) {}
