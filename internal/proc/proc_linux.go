package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// start runs a command as a group of its own. The kernel kills the child when
// we die. What a wrapper script starts is killed by a lifeline: a pipe that the
// group holds, and that signals it when our end closes.
func start(cmd *exec.Cmd) (release func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	for _, setting := range [][2]int{{unix.F_SETOWN, -cmd.Process.Pid}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		_, _ = unix.FcntlInt(theirs.Fd(), setting[0], setting[1]) // without it, the child itself still dies
	}
	return func() { ours.Close() }, nil
}

// MemoryFile returns a file of zeros with no name, for sharing with a child.
func MemoryFile(size int64) (*os.File, error) {
	fd, err := unix.MemfdCreate("concord", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "memory")
	return file, file.Truncate(size)
}

func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

// SocketPair returns the ends of a connection. Ours takes deadlines, and theirs is for a child.
func SocketPair() (ours, theirs *os.File, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	err = syscall.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), err
}

// UsedPages returns the offsets of those pages of a MemoryFile that have been touched.
func UsedPages(file *os.File) (offsets []int64) {
	const page = 4096
	for end := int64(0); ; {
		start, err := file.Seek(end, unix.SEEK_DATA)
		if err == nil {
			end, err = file.Seek(start, unix.SEEK_HOLE)
		}
		if err != nil {
			return offsets
		}
		for ; start < end; start += page {
			offsets = append(offsets, start)
		}
	}
}

// CPUTime returns how long the child has run, or 0 once it has ended.
func (c *Child) CPUTime() time.Duration {
	const scheduled = 2 // as in clock_getcpuclockid
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^c.cmd.Process.Pid<<3|scheduled), &t)
	return time.Duration(t.Nano())
}

// Tie makes a command die with us. Unlike [Start], it leaves it the terminal, for a password.
func Tie(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
