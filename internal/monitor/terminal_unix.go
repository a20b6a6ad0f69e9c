//go:build linux || darwin

package monitor

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground reports whether reading a terminal, or setting it, would not stop this process.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

// passKeys turns off a terminal's echo, line editing and signals. Unlike raw mode it leaves the output alone.
func passKeys(terminal *os.File) (restore func()) {
	fd := int(terminal.Fd())
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return func() {}
	}
	after := *before
	after.Lflag &^= unix.ECHO | unix.ICANON | unix.ISIG | unix.IEXTEN
	after.Iflag &^= unix.ICRNL | unix.IXON
	after.Cc[unix.VMIN], after.Cc[unix.VTIME] = 1, 0
	_ = unix.IoctlSetTermios(fd, setTermios, &after) // the guest then gets whole lines
	return func() { _ = unix.IoctlSetTermios(fd, setTermios, before) }
}
