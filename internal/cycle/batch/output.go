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
	"sync"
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
	add(files *task) (finish func() error)
	close() error
}

// An Output writes tests to a folder, an archive or a stream, while more are made.
//
// Making a file takes longer than making its test, and a folder takes only one
// new file at a time. So one goroutine does nothing but make files, and others
// fill them.
type Output struct {
	store   store
	listed  []byte // the lines of the index
	comment string // with which it begins; empty if there is to be none
	pending *task
	printed chan *task
	spare   sync.Pool // of tasks that are done
	writer  *errgroup.Group
	failed  context.Context
}

// A task is some files that are written together.
type task struct {
	names []string
	texts []byte // of one file after another
	ends  []int  // of each text
}

// all yields the name and the text of each file.
func (t *task) all(yield func(string, []byte) bool) {
	for i, start := 0, 0; i < len(t.names) && yield(t.names[i], t.texts[start:t.ends[i]]); i++ {
		start = t.ends[i]
	}
}

// Tests are printed some at a time, and some tasks ahead of the writer. Fewer
// than 64 files are open at once: past that, Linux stops a process with threads
// for some 10 ms to enlarge its table of them.
const (
	testsPerTask = 16
	tasksAhead   = 32
	tasksOpen    = 2 // whose files are made but not yet written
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
	o := &Output{store: s, pending: new(task), printed: make(chan *task, tasksAhead)}
	o.spare.New = func() any { return new(task) }
	o.writer, o.failed = errgroup.WithContext(context.Background())
	o.writer.SetLimit(1 + tasksOpen)
	o.writer.Go(func() error {
		for t := range o.printed {
			finish := o.store.add(t)
			o.writer.Go(func() error {
				defer o.spare.Put(t)
				return finish()
			})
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

// Write adds a test. It may return the error of an earlier one.
func (o *Output) Write(t *litmus.Test) error {
	name := FileName(t)
	if _, unnamed := o.store.(stream); !unnamed {
		if len(name) > maxFileName {
			return fmt.Errorf("the name %.64s... is too long for a file; -num true or -name gives a short one", t.Name)
		}
		o.listed = append(append(o.listed, name...), '\n')
	}
	p := o.pending
	p.texts = t.Append(p.texts)
	if p.names, p.ends = append(p.names, name), append(p.ends, len(p.texts)); len(p.names) == testsPerTask {
		o.printed <- p
		p = o.spare.Get().(*task)
		o.pending, *p = p, task{p.names[:0], p.texts[:0], p.ends[:0]}
	}
	return context.Cause(o.failed)
}

// Close finishes the tests, and then writes the index.
func (o *Output) Close() error {
	o.printed <- o.pending
	close(o.printed)
	err := o.writer.Wait()
	if err == nil && o.comment != "" {
		index := append([]byte(o.comment), o.listed...)
		err = o.store.add(&task{[]string{IndexName}, index, []int{len(index)}})()
	}
	return errors.Join(err, o.store.close())
}

type folder string

// add uses system calls, since package os makes five more for each file to
// prepare it for polling.
func (f folder) add(files *task) func() error {
	fills := make([]func() error, 0, len(files.names))
	for name, text := range files.all {
		path := string(f) + string(filepath.Separator) + name
		fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_TRUNC|syscall.O_CLOEXEC, 0o666)
		fills = append(fills, func() error {
			if err == nil {
				for n := 0; len(text) > 0 && err == nil; text = text[max(n, 0):] {
					n, err = syscall.Write(fd, text)
				}
				err = cmp.Or(err, syscall.Close(fd))
			}
			return blame(path, err)
		})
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

func (a archive) add(files *task) func() error {
	var err error
	for name, text := range files.all {
		if err = a.Add(name, string(text), 0o644); err != nil {
			break
		}
	}
	return func() error { return err }
}

func (a archive) close() error {
	defer a.Discard()
	return a.Finish()
}

// A stream takes the texts of files, one after another.
type stream struct{ io.Writer }

func (s stream) add(files *task) func() error {
	_, err := s.Write(files.texts)
	return func() error { return err }
}

func (stream) close() error { return nil }

func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return textfile.PathError(path, err)
}
