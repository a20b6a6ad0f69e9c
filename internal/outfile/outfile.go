// Package outfile writes files that replace older ones only once they are whole.
package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/textfile"
)

// A Draft is a file that is not yet at its path.
type Draft struct {
	*os.File
	path string
}

// NewDraft starts a file.
func NewDraft(path string) (*Draft, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".concord-*")
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	return &Draft{file, path}, nil
}

// Commit puts the file at its path.
func (d *Draft) Commit(mode fs.FileMode) error {
	err := errors.Join(d.Chmod(mode), d.Close())
	if err == nil {
		err = os.Rename(d.Name(), d.path)
	}
	return d.blame(err)
}

// Discard removes the file, unless it was committed.
func (d *Draft) Discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}

func (d *Draft) blame(err error) error {
	if err == nil {
		return nil
	}
	return textfile.PathError(d.path, err)
}
