package tlb

import "unsafe"

// Prefetch asks the host's caches for some memory, and does not wait for it.
//
//go:noescape
func Prefetch(at unsafe.Pointer)
