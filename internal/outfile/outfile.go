// Package outfile writes files that replace older ones only once they are whole.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/textfile"
)

// A Draft is a file that is not yet at its path.
type Draft struct {
	*os.File
	path      string
	home      string // where the path leads
	isInPlace bool   // as for a device or a pipe
}

// NewDraft starts a file. If the path is a link, the file replaces what that leads to.
func NewDraft(path string) (*Draft, error) {
	d := &Draft{path: path}
	if err := d.open(); err != nil {
		return nil, d.blame(err)
	}
	return d, nil
}

func (d *Draft) open() (err error) {
	switch old, missing := os.Stat(d.path); {
	case missing != nil:
		d.home = d.path
	case !old.Mode().IsRegular():
		d.isInPlace = true
		d.File, err = os.OpenFile(d.path, os.O_WRONLY, 0)
		return err
	default:
		if d.home, err = filepath.EvalSymlinks(d.path); err != nil {
			return err
		}
	}
	name := filepath.Join(filepath.Dir(d.home), fmt.Sprintf(".concord-%x", rand.Uint64()))
	d.File, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, fs.ModePerm)
	return err
}

// Commit puts the file at its path, with as much of a mode as the umask allows.
func (d *Draft) Commit(mode fs.FileMode) error {
	if d.isInPlace {
		return d.blame(d.Close())
	}
	if allowed, err := d.Stat(); err == nil {
		_ = d.Chmod(mode & allowed.Mode()) // some shared file systems have no modes
	}
	err := d.Close()
	if err == nil {
		err = os.Rename(d.Name(), d.home)
	}
	return d.blame(err)
}

// Discard removes the file, unless it was committed.
func (d *Draft) Discard() {
	if _ = d.Close(); !d.isInPlace {
		_ = os.Remove(d.Name())
	}
}

// blame names the path in an error, in place of the draft.
func (d *Draft) blame(err error) error {
	if err == nil {
		return nil
	} else if rename, ok := errors.AsType[*os.LinkError](err); ok {
		err = rename.Err
	}
	return textfile.PathError(d.path, err)
}

// Exists reports whether anything has a path, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
