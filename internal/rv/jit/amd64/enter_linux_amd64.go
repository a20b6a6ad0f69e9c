package amd64

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/concord-verify/concord/internal/rv/jit"
)

// enter runs code. Unless control is 0, it is MXCSR meanwhile, and status is MXCSR afterwards.
//
//go:noescape
func enter(entry, code jit.Code, frame unsafe.Pointer, budget int64, control uint32) (exit jit.Exit, left int64, status uint32)

func cpuid(leaf uint32) (ax, bx, cx uint32)

// isCapable asks the CPU only when a JIT is wanted. In a virtual machine that is
// slow, and package cpu would do it at the start of every command.
var isCapable = sync.OnceValue(func() bool {
	const fmaXsaveAVX, bmiAVX2BMI2 = 1<<12 | 1<<27 | 1<<28, 1<<3 | 1<<5 | 1<<8
	_, _, basic := cpuid(1)
	_, extended, _ := cpuid(7)
	return basic&fmaXsaveAVX == fmaXsaveAVX && extended&bmiAVX2BMI2 == bmiAVX2BMI2
})

// allocate returns executable memory that lasts as long as its owner, or nil.
func allocate(owner *Backend, size int) []byte {
	if !isCapable() {
		return nil
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil
	}
	runtime.AddCleanup(owner, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return memory
}
