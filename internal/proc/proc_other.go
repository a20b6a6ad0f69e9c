//go:build !linux

package proc

import (
	"errors"
	"os"
	"os/exec"
	"time"
)

var errNotLinux = errors.New("concord can drive this program only on Linux; for diff, start it yourself and use gdb:ADDRESS or log:PATH")

// SocketPair works only on Linux.
func SocketPair() (ours, theirs *os.File, err error) { return nil, nil, errNotLinux }

// MemoryFile works only on Linux.
func MemoryFile(int64) (*os.File, error) { return nil, errNotLinux }

// UsedPages works only on Linux.
func UsedPages(*os.File) []int64 { return nil }

// A Tap works only on Linux.
type Tap struct{}

func NewTap() (*Tap, *os.File, error)                { return nil, nil, errNotLinux }
func (*Tap) Resize(int)                              {}
func (*Tap) Take([]byte, time.Duration) (int, error) { return 0, errNotLinux }
func (*Tap) Close()                                  {}

// CPUTime works only on Linux.
func (*Child) CPUTime() time.Duration { return 0 }

// Tie does nothing here, so the command must end when its input does.
func Tie(*exec.Cmd) {}
