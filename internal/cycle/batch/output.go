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
	// add makes files, and returns the rest of the work of writing them,
	// which may go on while more are added.
	add(files []file) (finish func() error)
	close() error
}

// An Output writes tests to a folder or an archive, while more are made.
//
// Making a file takes about as long as making its test, and a folder takes
// only one new file at a time. So one goroutine does nothing but make
// files, and others print the tests and fill the files.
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
	tasksOpen    = 3 // whose files are made but not yet written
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
	o.writer.SetLimit(1 + tasksOpen)
	o.writer.Go(func() error {
		for task := range o.printed {
			o.writer.Go(o.store.add(<-task))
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
	o.printed <- task
}

// Close finishes the tests, and then writes the index.
func (o *Output) Close() error {
	o.flush()
	close(o.printed)
	err := o.writer.Wait()
	if err == nil && o.comment != "" {
		err = o.store.add([]file{{IndexName, o.comment + string(o.listed)}})()
	}
	return errors.Join(err, o.store.close())
}

type folder string

func createFolder(path string) (folder, error) { return folder(path), os.MkdirAll(path, 0o777) }

// add uses system calls, since package os makes five more for each file to
// prepare it for polling.
func (f folder) add(files []file) func() error {
	fills := make([]func() error, len(files))
	for i, file := range files {
		path := filepath.Join(string(f), file.name)
		fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o666)
		fills[i] = func() error {
			if err == nil {
				for text, n := []byte(file.text), 0; len(text) > 0 && err == nil; text = text[max(n, 0):] {
					n, err = syscall.Write(fd, text)
				}
				err = cmp.Or(err, syscall.Close(fd))
			}
			return blame(path, err)
		}
	}
	return func() (err error) {
		for _, fill := range fills {
			err = cmp.Or(err, fill())
		}
		return err
	}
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

func (a *archive) add(files []file) func() error {
	var err error
	for i := 0; i < len(files) && err == nil; i++ {
		f := files[i]
		if err = a.tar.WriteHeader(&tar.Header{Name: f.name, Mode: 0o644, Size: int64(len(f.text)), ModTime: a.made}); err == nil {
			_, err = io.WriteString(a.tar, f.text)
		}
	}
	return func() error { return blame(a.path, err) }
}

func (a *archive) close() error {
	err := a.tar.Close()
	for _, finish := range a.closers {
		if later := finish(); err == nil {
			err = later
		}
	}
	return blame(a.path, err)
}

func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return textfile.PathError(path, err)
}
