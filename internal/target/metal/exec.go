package metal

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/shell"
)

// A program is the user's own simulator, as the words of a command.
type program []string

// Exec returns the platform that runs a command, with no shell.
func Exec(command string, options bare.Options) (*Platform, error) {
	words, err := shell.Split(command)
	if err != nil {
		return nil, fmt.Errorf("the command of exec: %w", err)
	}
	if len(words) == 0 {
		return nil, errors.New("exec needs a command, as in -target 'exec:./bench +image={hex}'")
	}
	if words[0], err = exec.LookPath(words[0]); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(formats, func(f bare.Format) bool { return mentions(words[1:], placeholder(f)) }) {
		words = append(words, placeholder(bare.ELF))
	}
	if (options.Console.Kind == bare.Dump) != mentions(words, dumpFile) {
		return nil, errors.New("-console dump goes with a command that saves that memory to the file {dump}")
	}
	return newPlatform(program(words), options), nil
}

func (p program) command(*bare.Board) ([]string, error) { return p, nil }

func (p program) describe(m *port.Machine) (string, []string) {
	return fmt.Sprintf("bare %s on %s", m.Name, shell.Quote(filepath.Base(p[0]))), nil
}
