// Package textfile reads the text files that users bring.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that Read accepts.
const MaxSize = 16 << 20

// An Error is a fault in a file. Line is 0 if it concerns the whole file.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an Error with a formatted cause.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{file, line, fmt.Errorf(format, args...)}
}

// PathError restates an error from package os as an Error.
func PathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Err: err}
}

// Read returns the text of a file, as Decode does.
func Read(path string) (string, error) {
	f, err := open(path)
	if err != nil {
		return "", PathError(path, err)
	}
	defer f.Close()
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return "", PathError(path, err)
	}
	return Decode(path, buffer.Bytes())
}

// ReadUpTo is Read for a file that may have up to limit bytes.
func ReadUpTo(path string, limit int) ([]byte, error) {
	f, err := open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(NewReader(f), int64(limit)+1))
	if err != nil {
		return nil, PathError(path, err)
	} else if len(text) > limit {
		return nil, tooLarge(path, limit)
	}
	return text, nil
}

func tooLarge(path string, limit int) error {
	return Errorf(path, 0, "the file is larger than the limit of %d MiB", limit>>20)
}

var buffers = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, 8<<10)) }}

// open is os.Open without the five system calls that try to make the file
// pollable, which take longer than reading a test does.
func open(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// Decode returns the contents of a file as UTF-8 with no byte order mark.
func Decode(path string, data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", tooLarge(path, MaxSize)
	}
	if len(data) > 0 && data[0] < 0x80 {
		return string(data), nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Error{File: path, Err: err}
	}
	return string(text), nil
}

// NewReader is Decode for a stream of any length.
func NewReader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// Entries yields the trimmed lines of a list with their numbers, leaving out
// those that are empty or start with #.
func Entries(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
			number++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}
