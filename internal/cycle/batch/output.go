package batch

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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
//
// Making a file takes about as long as making its test, and a folder takes
// only one new file at a time. So tests are printed on all cores, and one
// goroutine does nothing but write them.
type Output struct {
	store   store
	listed  []byte // the lines of the index
	comment string // with which it begins; empty if there is to be none
	pending []*litmus.Test
	printed chan chan []file // in order
	writer  *errgroup.Group
	failed  context.Context
}

type file struct{ name, text string }

// Tests are printed some at a time, and some tasks ahead of the writer.
const (
	testsPerTask = 16
	tasksAhead   = 16
)

// Create opens a folder, making it if need be, or an archive if path ends in
// .tar, .tgz or .tar.gz.
func Create(path string) (*Output, error) {
	o := &Output{printed: make(chan chan []file, tasksAhead)}
	var err error
	if zipped := strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz"); zipped || strings.HasSuffix(path, ".tar") {
		o.store, err = createArchive(path, zipped)
	} else {
		o.store, err = createFolder(path)
	}
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	o.writer, o.failed = errgroup.WithContext(context.Background())
	o.writer.Go(func() error {
		for task := range o.printed {
			for _, f := range <-task {
				if err := o.store.put(f.name, []byte(f.text)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return o, nil
}

// Index asks for an index of the tests, which begins with a comment.
func (o *Output) Index(comment string) {
	o.comment = "# " + strings.Join(strings.Fields(comment), " ") + "\n"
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
	o.listed = append(append(o.listed, name...), '\n')
	if o.pending = append(o.pending, t); len(o.pending) == testsPerTask {
		o.flush()
	}
	return context.Cause(o.failed)
}

func (o *Output) flush() {
	tests, task := o.pending, make(chan []file, 1)
	o.pending = make([]*litmus.Test, 0, testsPerTask)
	go func() {
		files := make([]file, len(tests))
		for i, t := range tests {
			files[i] = file{FileName(t), t.String()}
		}
		task <- files
	}()
	select {
	case o.printed <- task:
	case <-o.failed.Done():
	}
}

// Close finishes the tests, and then writes the index.
func (o *Output) Close() error {
	o.flush()
	close(o.printed)
	err := o.writer.Wait()
	if err == nil && o.comment != "" {
		err = o.store.put(IndexName, append([]byte(o.comment), o.listed...))
	}
	return errors.Join(err, o.store.close())
}

type folder string

func createFolder(path string) (folder, error) { return folder(path), os.MkdirAll(path, 0o777) }

// put is os.WriteFile without the five system calls that prepare for polling.
func (f folder) put(name string, text []byte) error {
	path := filepath.Join(string(f), name)
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o666)
	if err == nil {
		for n := 0; len(text) > 0 && err == nil; text = text[max(n, 0):] {
			n, err = syscall.Write(fd, text)
		}
		err = cmp.Or(err, syscall.Close(fd))
	}
	if err != nil {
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
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriterSize(f, 1<<16)
	a := &archive{path: path, made: time.Now(), closers: []func() error{buffer.Flush, f.Close}}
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
