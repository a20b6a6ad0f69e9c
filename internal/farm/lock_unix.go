//go:build unix

package farm

import (
	"os"

	"golang.org/x/sys/unix"
)

// isLocked locks a file, unless another process has. Some cluster file systems
// have no locks. Two farms then waste some work, but count nothing twice.
func isLocked(file *os.File) bool {
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == unix.EWOULDBLOCK
}
