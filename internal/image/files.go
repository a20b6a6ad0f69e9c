package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/concord-verify/concord/internal/textfile"
)

// A draft is a file that replaces the one at its path only once it is whole.
type draft struct {
	*os.File
	path string
}

func newDraft(path string) (*draft, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".concord-*")
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	return &draft{file, path}, nil
}

func (d *draft) commit(mode fs.FileMode) error {
	if err := errors.Join(d.Chmod(mode), d.Close()); err != nil {
		return err
	}
	return os.Rename(d.Name(), d.path)
}

func (d *draft) Discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}

// A fileSet is where the files of a bundle go.
type fileSet interface {
	add(name, text string, mode fs.FileMode) error
	finish() error
	Discard()
}

// An archive is a tar file with no folder around its files.
type archive struct {
	*draft
	tar    *tar.Writer
	finals []func() error // that empty the layers of writers, outermost first
}

func newArchive(path string, compressed bool) (*archive, error) {
	file, err := newDraft(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	a := &archive{draft: file, finals: []func() error{buffered.Flush}}
	var to io.Writer = buffered
	if compressed {
		zipper := gzip.NewWriter(buffered)
		to, a.finals = zipper, []func() error{zipper.Close, buffered.Flush}
	}
	a.tar = tar.NewWriter(to)
	return a, nil
}

func (a *archive) add(name, text string, mode fs.FileMode) error {
	// The time is truncated, as make complains of one in the future.
	header := &tar.Header{Name: name, Size: int64(len(text)), Mode: int64(mode), ModTime: time.Now().Truncate(time.Second)}
	if err := a.tar.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.WriteString(a.tar, text)
	return err
}

func (a *archive) finish() error {
	err := a.tar.Close()
	for _, final := range a.finals {
		err = errors.Join(err, final())
	}
	if err != nil {
		return err
	}
	return a.commit(0o644)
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

func (f folder) add(name, text string, mode fs.FileMode) error {
	path := filepath.Join(string(f), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), mode)
}

func (folder) finish() error { return nil }
func (folder) Discard()      {}
