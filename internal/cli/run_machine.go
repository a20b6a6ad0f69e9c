package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// readMachine applies a litmus7 configuration file: lines of key = value.
func (o *runOptions) readMachine(name string) error {
	path, err := o.findMachine(name)
	if err != nil {
		return err
	}
	text, err := textfile.Read(path)
	for line, entry := range textfile.Entries(text) {
		key, value, hasValue := strings.Cut(entry, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		i := indexOfOption(o.all, key)
		if !hasValue || i < 0 || key == "mach" {
			return textfile.Errorf(path, line, "expected a known key, = and a value, found %+.48q", entry)
		}
		if err := o.all[i].set(strings.TrimSpace(value)); err != nil {
			return textfile.Errorf(path, line, "%s: %w", key, err)
		}
	}
	return err
}

// findMachine looks where litmus7 does, and then where herdtools7 installs its library.
func (o *runOptions) findMachine(name string) (string, error) {
	file := strings.TrimSuffix(name, ".cfg") + ".cfg"
	folders := []string{"", os.Getenv("LITMUSDIR"), o.libdir}
	for _, prefix := range []string{os.Getenv("OPAM_SWITCH_PREFIX"), "/usr/local", "/usr"} {
		folders = append(folders, filepath.Join(cmp.Or(prefix, "/usr"), "share/herdtools7/litmus"))
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, file)); err == nil {
			return filepath.Join(folder, file), nil
		}
	}
	return "", fmt.Errorf("%s is not here, in $LITMUSDIR or in the library of herdtools7", file)
}
