package outfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/concord-verify/concord/internal/textfile"
)

var errInTheWay = errors.New("something else is there already, and is left as it is")

// CopyTree writes files into a folder. It replaces nothing, and returns an
// error for each file that is there with other contents.
func CopyTree(dir string, files fs.FS) error {
	var conflicts error
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		}
		ours, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if !Exists(path) {
			return os.WriteFile(path, ours, 0o666)
		}
		if theirs, err := os.ReadFile(path); err != nil || !bytes.Equal(ours, theirs) {
			conflicts = errors.Join(conflicts, textfile.PathError(path, errInTheWay))
		}
		return nil
	})
	return errors.Join(conflicts, err)
}

// Link gives a program another name, unless something else has that name.
func Link(program, path string) error {
	if Exists(path) {
		ours, _ := os.Stat(program)
		if theirs, _ := os.Stat(path); !os.SameFile(ours, theirs) {
			return textfile.PathError(path, errInTheWay)
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // where symbolic links need a privilege
		return os.Link(program, path)
	}
	return os.Symlink(program, path)
}
