package shell

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Program returns the word that runs this program from any folder: concord if
// PATH leads to it by that name, and otherwise its path.
func Program() string {
	const name = "concord"
	path, err := os.Executable()
	if err != nil {
		return name
	}
	if found, err := exec.LookPath(name); err == nil && filepath.IsAbs(found) {
		own, _ := os.Stat(path)
		if other, _ := os.Stat(found); os.SameFile(own, other) {
			return name
		}
	}
	return path
}
