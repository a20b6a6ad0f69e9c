package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/concord-verify/concord/internal/outfile"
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

// An Output writes tests to a folder, an archive or a stream, while more are made.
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
	if outfile.IsArchive(path) {
		file, err := outfile.NewArchive(path)
		if err != nil {
			return nil, err
		}
		return start(archive{file}), nil
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, textfile.PathError(path, err)
	}
	return start(folder(path)), nil
}

// Stream returns an Output that prints the tests one after another.
func Stream(w io.Writer) *Output { return start(stream{w}) }

func start(s store) *Output {
	o := &Output{store: s, printed: make(chan chan []file, tasksAhead)}
	o.writer, o.failed = errgroup.WithContext(context.Background())
	o.writer.SetLimit(1 + tasksOpen)
	o.writer.Go(func() error {
		for task := range o.printed {
			o.writer.Go(o.store.add(<-task))
		}
		return nil
	})
	return o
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
	if _, unnamed := o.store.(stream); len(name) > maxFileName && !unnamed {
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

type archive struct{ *outfile.Archive }

func (a archive) add(files []file) func() error {
	var err error
	for i := 0; i < len(files) && err == nil; i++ {
		err = a.Add(files[i].name, files[i].text, 0o644)
	}
	return func() error { return err }
}

func (a archive) close() error {
	defer a.Discard()
	return a.Finish()
}

// A stream takes the texts of files, one after another.
type stream struct{ io.Writer }

func (s stream) add(files []file) func() error {
	var texts []byte
	for _, f := range files {
		texts = append(texts, f.text...)
	}
	_, err := s.Write(texts)
	return func() error { return err }
}

func (stream) close() error { return nil }

func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return textfile.PathError(path, err)
}
