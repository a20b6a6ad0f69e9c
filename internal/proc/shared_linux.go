package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// Share maps the start of a file, so that other processes see what is written.
func Share(file *os.File, size int) ([]byte, error) {
	bytes, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return bytes, os.NewSyscallError("mmap", err)
}

// Unshare is the inverse of Share.
func Unshare(bytes []byte) { _ = unix.Munmap(bytes) }
