//go:build !(linux && amd64)

package amd64

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/rv/jit"
)

func allocate(*Backend, int) []byte { return nil }

func enter(_, _ jit.Code, _ unsafe.Pointer, _ int64, _ uint32) (jit.Exit, int64, uint32) {
	panic("amd64: New gives no back end on this host")
}
