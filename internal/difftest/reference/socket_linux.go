package reference

import (
	"io"
	"os"
	"syscall"
	"unsafe"
)

// A promptFile makes its calls behind the back of Go's scheduler, which would
// wake two more threads for each. The signal that preempts a long wait ends that.
type promptFile struct{ *os.File }

func openSocket() io.ReadWriter { return promptFile{os.NewFile(socketFile, "socket")} }

func (f promptFile) try(call uintptr, data []byte) int {
	n, _, _ := syscall.RawSyscall(call, socketFile, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
	return int(n)
}

func (f promptFile) Read(data []byte) (int, error) {
	if n := f.try(syscall.SYS_READ, data); n > 0 {
		return n, nil
	}
	return f.File.Read(data)
}

func (f promptFile) Write(data []byte) (int, error) {
	n := max(0, f.try(syscall.SYS_WRITE, data))
	if n == len(data) {
		return n, nil
	}
	more, err := f.File.Write(data[n:])
	return n + more, err
}
