//go:build amd64 || arm64

package room

import "unsafe"

// prefetch is a hint, which neither waits nor faults.
//
//go:noescape
func prefetch(start unsafe.Pointer, size uintptr)
