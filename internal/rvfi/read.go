package rvfi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/concord-verify/concord/internal/textfile"
)

// Window is how far ahead of its turn a record may come.
const Window = 1024

// A Reader gives the records of a stream in the order of their numbers.
type Reader struct {
	name   string
	input  *bufio.Reader
	read   func(*Record) error
	text   textReader
	count  int // of binary records
	record Record

	next    uint64
	begun   bool // a record has been given
	early   map[uint64]Record
	failure error // of the input, which counts once the early records are used
}

// NewReader returns a reader of text or binary records. Its errors carry the name.
func NewReader(name string, input io.Reader) *Reader {
	return &Reader{name: name, input: bufio.NewReaderSize(input, 64<<10), early: map[uint64]Record{}}
}

// Signals returns those that the records hold. It waits for the first.
func (r *Reader) Signals() (Signals, error) {
	if r.read != nil {
		return r.text.signals, nil
	}
	// A binary record starts with a small number, and so with zeros in its upper half.
	start, err := r.input.Peek(8)
	if len(start) == 0 && err != io.EOF {
		return 0, err
	}
	if len(start) == 8 && bytes.Equal(start[4:], make([]byte, 4)) {
		r.read, r.text.signals = r.readBinary, all&^Modes
		if first, _ := r.input.Peek(Size); len(first) == Size {
			if r.record.decode(first); r.record.Mode != 0 {
				r.text.signals = all
			}
		}
		return r.text.signals, nil
	}
	r.text.name, r.text.lines = r.name, bufio.NewScanner(textfile.NewReader(r.input))
	r.read = r.text.read
	if err := r.read(&r.record); err == io.EOF {
		return 0, textfile.Errorf(r.name, 0, "it holds no RVFI records")
	} else if err != nil {
		return 0, err
	}
	r.early[r.record.Order] = r.record
	return r.text.signals, nil
}

func (r *Reader) readBinary(record *Record) error {
	r.count++
	b, err := r.input.Peek(Size)
	if err == io.EOF && len(b) > 0 {
		return r.errorf("the last record is cut short, after %d of its %d bytes", len(b), Size)
	} else if err != nil {
		return err
	}
	record.decode(b)
	_, _ = r.input.Discard(Size) // they are in the buffer
	if record.RD|record.RS1|record.RS2 >= 32 || record.Mode > 4 || record.Mode == 3 {
		return r.errorf("a register's number or the mode is out of range")
	}
	return nil
}

func (r *Reader) errorf(format string, args ...any) error {
	if r.text.lines != nil {
		return textfile.Errorf(r.name, r.text.line, format, args...)
	}
	return textfile.Errorf(r.name, 0, "record %d: %s", r.count, fmt.Sprintf(format, args...))
}

// Next returns the next record, which is valid until the next call, or else io.EOF.
func (r *Reader) Next() (*Record, error) {
	if _, err := r.Signals(); err != nil {
		return nil, err
	}
	for {
		if len(r.early) > 0 {
			if record, ok := r.early[r.next]; ok {
				delete(r.early, r.next)
				r.record = record
				break
			}
		}
		if r.failure != nil || len(r.early) >= Window {
			if _, one := r.early[1]; one && !r.begun { // some cores count from 1
				r.next = 1
				continue
			}
			if len(r.early) == 0 || r.failure != nil && !errors.Is(r.failure, io.EOF) {
				return nil, r.failure
			}
			return nil, textfile.Errorf(r.name, 0, "the record with order %d is missing", r.next)
		}
		if r.failure = r.read(&r.record); r.failure != nil {
			continue
		}
		if r.record.Order == r.next {
			break
		}
		if _, twice := r.early[r.record.Order]; twice || r.record.Order < r.next {
			return nil, r.errorf("order %d comes twice", r.record.Order)
		}
		r.early[r.record.Order] = r.record
	}
	r.next, r.begun = r.next+1, true
	return &r.record, nil
}
