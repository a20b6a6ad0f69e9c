package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/concord-verify/concord/internal/room"
)

// MaxLine is the length in bytes of the longest line that a Reader accepts.
const MaxLine = 64 << 10

var errTooLong = fmt.Errorf("the trace is longer than the limit of %d operations", MaxOps)

// A Reader reads one trace after another. It reads no further than the line
// that ends a trace, so the writer of a pipe can wait for each verdict.
type Reader struct {
	input  *bufio.Reader
	unread int64 // about how many bytes are left, if that is known
	line   int
	done   bool

	// The operation that last took each id of each thread.
	ids   table
	named []int32
}

// NewReader returns a reader of text in UTF-8, or in UTF-16 with a byte order mark.
func NewReader(r io.Reader) *Reader {
	text := transform.NewReader(bufio.NewReaderSize(r, MaxLine), unicode.BOMOverride(transform.Nop))
	reader := &Reader{input: bufio.NewReaderSize(text, MaxLine)}
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			reader.unread = info.Size()
		}
	}
	return reader
}

// Read replaces t with the next trace, which ends at `check` or at the end of
// the input. It returns io.EOF when none is left. After an [*Error], which
// names the first bad line of a trace, it goes on with the next trace.
func (r *Reader) Read(t *Trace) error {
	t.Reset()
	r.ids.reset(0)
	r.named = r.named[:0]
	var first error
	for start := r.unread; !r.done; {
		text, err := r.input.ReadSlice('\n')
		r.line++
		r.unread -= int64(len(text))
		s := scanner{text: text}
		switch {
		case err == nil || err == io.EOF:
			r.done = err == io.EOF
			if s.skip(); r.done && s.at == len(text) {
				continue
			}
			if s.word("check") && s.atEnd() {
				return first
			}
			if s.at = 0; r.done {
				s.err = cutError(text)
			} else if first == nil && !s.atEnd() {
				r.grow(t, start)
				r.parse(&s, t)
			}
		case err == bufio.ErrBufferFull:
			r.done = true
			s.err = fmt.Errorf("the line is longer than the limit of %d KiB", MaxLine>>10)
		default:
			r.done = true
			return err
		}
		if len(t.Ops) > MaxOps || r.line == math.MaxInt32 {
			r.done, s.err = true, errTooLong
		}
		if s.err != nil && first == nil {
			first = &Error{r.line, s.err}
		}
	}
	if first == nil && len(t.Ops) == 0 {
		return io.EOF
	}
	return first
}

// cutError returns the error for a last line that has no newline.
func cutError(text []byte) error {
	if bytes.ContainsRune(bytes.TrimSpace(text), '\r') {
		return errors.New("the lines end in CR alone; end them in LF or CRLF")
	}
	return errors.New("the input ends in mid-line; if the line is whole, end it with a newline")
}

// grow makes room for an operation. A long trace is likely to fill its file,
// and sizing it once spares the copies that would triple its memory.
func (r *Reader) grow(t *Trace, start int64) {
	n := len(t.Ops)
	if n < cap(t.Ops) {
		return
	}
	size := 4*n + 64
	if n >= 1000 && r.unread > 0 {
		size = 16 * n
		if rest := r.unread / ((start - r.unread) / int64(n)); rest < 256*int64(n) {
			size = n + max(n, int(rest))
		}
	}
	size = min(size, MaxOps)
	t.Ops, t.Lines = append(room.For([]Op{}, size), t.Ops...), append(room.For([]int32{}, size), t.Lines...)
	if len(t.Times) > 0 {
		t.Times = append(room.For([]Time{}, size), t.Times...)
	}
}

// parse adds the operation on a line.
func (r *Reader) parse(s *scanner, t *Trace) {
	t.Ops, t.Lines = append(t.Ops, Op{}), append(t.Lines, int32(r.line))
	op, time := &t.Ops[len(t.Ops)-1], untimed
	s.operation(op)
	for s.err == nil && !s.atEnd() {
		switch {
		case op.Kind == Final:
			s.expected("the end of the line")
		case s.eat('@'):
			time = s.time()
		default:
			r.attribute(s, t, op)
		}
	}
	if time != untimed || len(t.Times) > 0 {
		for len(t.Times) < len(t.Ops)-1 {
			t.Times = append(t.Times, untimed)
		}
		t.Times = append(t.Times, time)
	}
}

// attribute reads one of the words that may follow an operation.
func (r *Reader) attribute(s *scanner, t *Trace, op *Op) {
	index := int32(len(t.Ops) - 1)
	if s.word("was") {
		if s.need('='); op.Kind != Store || op.Flags&Overwrites != 0 {
			s.fail(errors.New("only a store can have was=, and only once"))
		}
		op.Flags, op.Old = op.Flags|Overwrites, s.number(math.MaxUint64)
		return
	}
	if s.word("id") {
		s.need('=')
		n, added := r.ids.number(key{uint64(op.Thread), s.number(math.MaxUint64)})
		if added {
			r.named = append(r.named, none)
		}
		r.named[n] = index
		return
	}
	for kind, name := range depNames {
		if s.word(name) {
			for s.need('='); s.err == nil; {
				id := s.number(math.MaxUint64)
				if n := r.ids.find(key{uint64(op.Thread), id}); n == none {
					s.fail(fmt.Errorf("no earlier operation of thread %d has id=%d", op.Thread, id))
				} else if r.named[n] == index {
					s.fail(fmt.Errorf("an operation cannot depend on itself; put id=%d after %s=", id, name))
				} else {
					t.Deps = append(t.Deps, Dep{r.named[n], index, DepKind(kind)})
				}
				if !s.eat(',') {
					break
				}
			}
			return
		}
	}
	for bit, name := range flagNames {
		if s.word(name) {
			op.Flags |= 1 << bit
			return
		}
	}
	s.expected("a time, an attribute or the end of the line")
}

// Parse returns the only trace of a text.
func Parse(text []byte) (*Trace, error) {
	r, t := NewReader(bytes.NewReader(text)), &Trace{}
	if err := r.Read(t); err != nil && err != io.EOF {
		return nil, err
	}
	if r.Read(&Trace{}) != io.EOF {
		return nil, &Error{r.line, errors.New("there is more than one trace")}
	}
	return t, nil
}
