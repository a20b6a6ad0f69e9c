//go:build !linux

package target

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("tests run only on Linux; export them with -o to run them here")

func command(string, []byte) (*exec.Cmd, error) { return nil, errNotLinux }

func checkCPUs([]int) error { return errNotLinux }
