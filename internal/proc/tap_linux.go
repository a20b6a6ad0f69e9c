package proc

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Tap is our end of a pipe into which a child pours a log. Waking us for each
// of its writes would slow the child, so an empty tap naps before it waits, and
// is kept from Go's poller.
type Tap struct {
	fd  int
	nap unix.Timespec
}

// NewTap returns a tap, and the end for the child.
func NewTap() (*Tap, *os.File, error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	return &Tap{fd: fds[0]}, os.NewFile(uintptr(fds[1]), "log"), unix.SetNonblock(fds[0], true)
}

// Resize asks an empty pipe to hold some bytes. The nap is too short for a child to fill what it gets.
func (t *Tap) Resize(size int) {
	const fastest = 1 // bytes a nanosecond
	_, _ = unix.FcntlInt(uintptr(t.fd), unix.F_SETPIPE_SZ, size)
	size, _ = unix.FcntlInt(uintptr(t.fd), unix.F_GETPIPE_SZ, 0)
	if t.nap = unix.NsecToTimespec(int64(size / fastest)); size < 256<<10 {
		t.nap = unix.Timespec{}
	}
}

// Take reads what has come. It returns 0 and no error if nothing comes for about some time.
func (t *Tap) Take(data []byte, wait time.Duration) (int, error) {
	for tries := 0; ; tries++ {
		switch n, err := unix.Read(t.fd, data); {
		case n > 0:
			return n, nil
		case err == nil:
			return 0, io.EOF
		case err != unix.EAGAIN && err != unix.EINTR:
			return 0, os.NewSyscallError("read", err)
		case wait == 0 || tries == 2:
			return 0, nil
		case tries == 0 && t.nap != unix.Timespec{}:
			_ = unix.Nanosleep(&t.nap, nil)
		case tries == 1:
			timeout := unix.NsecToTimespec(int64(wait))
			_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, &timeout, nil)
		}
	}
}

// Close closes the pipe.
func (t *Tap) Close() { unix.Close(t.fd) }
