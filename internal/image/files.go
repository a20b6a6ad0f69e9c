package image

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A fileSet is where the files of a bundle go: an archive or a folder.
type fileSet interface {
	Add(name, text string, mode fs.FileMode) error
	Finish() error
	Discard()
}

// A folder holds a bundle as plain files.
type folder string

// newFolder refuses a folder in which a bundle would replace somebody's files.
func newFolder(path string) (folder, error) {
	for _, name := range fixedFiles {
		text, err := os.ReadFile(filepath.Join(path, name))
		if err == nil && !bytes.Contains(text, []byte(signature)) {
			return "", fmt.Errorf("%s has a %s that concord did not write; export to another folder", path, name)
		}
	}
	return folder(path), nil
}

func (f folder) Add(name, text string, mode fs.FileMode) error {
	path := filepath.Join(string(f), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), mode)
}

func (folder) Finish() error { return nil }
func (folder) Discard()      {}
