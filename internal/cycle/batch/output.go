package batch

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// IndexName is the name of the file that lists the tests of a set.
const IndexName = "@all"

// maxFileName is the longest name that file systems commonly take.
const maxFileName = 255

// A store keeps files.
type store interface {
	put(name string, text []byte) error
	close() error
}

// An Output writes tests to a folder or an archive, while more are made.
type Output struct {
	store   store
	index   []byte // nil if there is to be none
	pending []*litmus.Test
	writers *errgroup.Group
	failed  context.Context
}

// testsPerTask is how many tests a writer takes at a time.
const testsPerTask = 32

// Create opens a folder, making it if need be, or an archive if path ends in
// .tar, .tgz or .tar.gz.
func Create(path string) (*Output, error) {
	o := new(Output)
	o.writers, o.failed = errgroup.WithContext(context.Background())
	var err error
	if zipped := strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz"); zipped || strings.HasSuffix(path, ".tar") {
		o.store, err = createArchive(path, zipped)
		o.writers.SetLimit(1)
	} else {
		o.store, err = createFolder(path)
		o.writers.SetLimit(runtime.GOMAXPROCS(0))
	}
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	return o, nil
}

// Index asks for an index of the tests, which begins with a comment.
func (o *Output) Index(comment string) {
	o.index = fmt.Appendf(nil, "# %s\n", strings.Join(strings.Fields(comment), " "))
}

// FileName returns the name of the file of a test.
func FileName(t *litmus.Test) string { return strings.ReplaceAll(t.Name, "/", "_") + ".litmus" }

// Write adds a test, which must not change afterwards. It may return the
// error of an earlier one.
func (o *Output) Write(t *litmus.Test) error {
	name := FileName(t)
	if len(name) > maxFileName {
		return fmt.Errorf("the name %.64s... is too long for a file; -num true or -name gives a short one", t.Name)
	}
	if o.index != nil {
		o.index = append(append(o.index, name...), '\n')
	}
	if o.pending = append(o.pending, t); len(o.pending) == testsPerTask {
		o.flush()
	}
	return context.Cause(o.failed)
}

func (o *Output) flush() {
	tests := o.pending
	o.pending = make([]*litmus.Test, 0, testsPerTask)
	o.writers.Go(func() error {
		for _, t := range tests {
			if err := o.store.put(FileName(t), []byte(t.String())); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close finishes the tests, and then writes the index.
func (o *Output) Close() error {
	o.flush()
	err := o.writers.Wait()
	if err == nil && o.index != nil {
		err = o.store.put(IndexName, o.index)
	}
	return errors.Join(err, o.store.close())
}

type folder string

func createFolder(path string) (folder, error) { return folder(path), os.MkdirAll(path, 0o777) }

func (f folder) put(name string, text []byte) error {
	path := filepath.Join(string(f), name)
	if err := os.WriteFile(path, text, 0o666); err != nil {
		return textfile.PathError(path, err)
	}
	return nil
}

func (folder) close() error { return nil }

type archive struct {
	path    string
	tar     *tar.Writer
	made    time.Time
	closers []func() error // innermost first
}

func createArchive(path string, zipped bool) (*archive, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(file, 1<<16)
	a := &archive{path: path, made: time.Now(), closers: []func() error{buffer.Flush, file.Close}}
	var out io.Writer = buffer
	if zipped {
		zip := gzip.NewWriter(buffer)
		out, a.closers = zip, append([]func() error{zip.Close}, a.closers...)
	}
	a.tar = tar.NewWriter(out)
	return a, nil
}

func (a *archive) put(name string, text []byte) error {
	err := a.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text)), ModTime: a.made})
	if err == nil {
		_, err = a.tar.Write(text)
	}
	return a.blame(err)
}

func (a *archive) close() error {
	err := a.tar.Close()
	for _, finish := range a.closers {
		if later := finish(); err == nil {
			err = later
		}
	}
	return a.blame(err)
}

func (a *archive) blame(err error) error {
	if err == nil {
		return nil
	}
	return textfile.PathError(a.path, err)
}
