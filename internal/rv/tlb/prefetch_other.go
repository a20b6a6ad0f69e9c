//go:build !amd64

package tlb

import "unsafe"

// Prefetch does nothing on this host.
func Prefetch(unsafe.Pointer) {}
