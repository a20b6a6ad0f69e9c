// Package outfile writes files that replace older ones only once they are whole.
package outfile

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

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

// IsArchive reports whether a path ends in .tar, .tgz or .tar.gz.
func IsArchive(path string) bool { return isZipped(path) || hasSuffix(path, ".tar") }

func isZipped(path string) bool { return hasSuffix(path, ".tgz") || hasSuffix(path, ".tar.gz") }

func hasSuffix(path, suffix string) bool { return strings.HasSuffix(strings.ToLower(path), suffix) }

// An Archive is a tar file with no folder around its files.
type Archive struct {
	draft  *Draft
	tar    *tar.Writer
	made   time.Time
	finals []func() error // that empty the layers of writers, outermost first
}

// NewArchive starts an archive, which is compressed if its path says so.
func NewArchive(path string) (*Archive, error) {
	draft, err := NewDraft(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(draft, 64<<10)
	// The time is truncated, as make complains of one in the future.
	a := &Archive{draft: draft, made: time.Now().Truncate(time.Second), finals: []func() error{buffered.Flush}}
	var to io.Writer = buffered
	if isZipped(path) {
		zipper := gzip.NewWriter(buffered)
		to, a.finals = zipper, []func() error{zipper.Close, buffered.Flush}
	}
	a.tar = tar.NewWriter(to)
	return a, nil
}

// Add adds a file.
func (a *Archive) Add(name, text string, mode fs.FileMode) error {
	err := a.tar.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: int64(mode), ModTime: a.made})
	if err == nil {
		_, err = io.WriteString(a.tar, text)
	}
	return a.draft.blame(err)
}

// Finish puts the archive at its path.
func (a *Archive) Finish() error {
	err := a.tar.Close()
	for i := 0; i < len(a.finals) && err == nil; i++ {
		err = a.finals[i]()
	}
	if err != nil {
		return a.draft.blame(err)
	}
	return a.draft.Commit(0o644)
}

// Discard removes the archive, unless it was finished.
func (a *Archive) Discard() { a.draft.Discard() }
