//go:build !linux

package reference

import (
	"io"
	"os"
)

func openSocket() io.ReadWriter { return os.NewFile(socketFile, "socket") }
