//go:build !linux

package proc

import "os"

// Share works only on Linux.
func Share(*os.File, int) ([]byte, error) { return nil, errNotLinux }

// Unshare works only on Linux.
func Unshare([]byte) {}
