package amd64

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/concord-verify/concord/internal/rv/jit"
)

// enter runs code. Unless control is 0, it is MXCSR meanwhile, and status is MXCSR afterwards.
//
//go:noescape
func enter(entry, code jit.Code, frame unsafe.Pointer, budget int64, control uint32) (exit jit.Exit, left int64, status uint32)

// allocate returns executable memory that lasts as long as its owner, or nil.
func allocate(owner *Backend, size int) []byte {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 || !cpu.X86.HasFMA {
		return nil
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	runtime.AddCleanup(owner, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return memory
}
