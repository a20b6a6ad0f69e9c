//go:build !linux

package proc

import (
	"errors"
	"os"
	"os/exec"
)

// Elsewhere nothing would end a child after our own sudden death.
var errNotLinux = errors.New("concord starts other cores only on Linux; start this one yourself, and use gdb:ADDRESS or log:PATH")

func start(*exec.Cmd) (func(), error) { return nil, errNotLinux }

func kill(*os.Process) {}

// SocketPair works only on Linux.
func SocketPair() (ours, theirs *os.File, err error) { return nil, nil, errNotLinux }

// MemoryFile works only on Linux.
func MemoryFile(int64) (*os.File, error) { return nil, errNotLinux }

// ResizePipe works only on Linux.
func ResizePipe(*os.File, int) {}
