//go:build !linux && !darwin

package monitor

import (
	"os"

	"golang.org/x/term"
)

func inForeground(*os.File) bool { return true }

// passKeys turns off a terminal's echo, line editing and signals.
func passKeys(terminal *os.File) (restore func()) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return func() {}
	}
	return func() { _ = term.Restore(int(terminal.Fd()), before) }
}
