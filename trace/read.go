package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
)

// MaxLine is the length in bytes of the longest line that a Reader accepts.
const MaxLine = 64 << 10

var errTooLong = fmt.Errorf("the trace is longer than the limit of %d operations, or as many dependencies", MaxOps)

// A Reader reads one trace after another. It reads no further than the line
// that ends a trace, so the writer of a pipe can wait for each verdict.
type Reader struct {
	input  *bufio.Scanner // gives as many whole lines as have come
	lines  scanner
	unread int64 // about how many bytes are left from the start of those, if that is known
	line   int
	done   bool

	// Of the trace under way: how many bytes were left at its start, and how many
	// operations were handed over in earlier pieces.
	start  int64
	handed int

	// The operation that last took each id of each thread.
	ids   table
	named []int32
}

// NewReader returns a reader of text in UTF-8, or in UTF-16 with a byte order mark.
func NewReader(r io.Reader) *Reader {
	text := textfile.NewReader(bufio.NewReaderSize(r, MaxLine))
	reader := &Reader{input: bufio.NewScanner(text)}
	reader.input.Buffer(make([]byte, MaxLine), MaxLine)
	reader.input.Split(wholeLines)
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			reader.unread = info.Size()
		}
	}
	return reader
}

// wholeLines is a [bufio.SplitFunc] that takes all up to the last newline, or
// else a last line that has none.
func wholeLines(text []byte, atEOF bool) (int, []byte, error) {
	n := bytes.LastIndexByte(text, '\n') + 1
	if n == 0 && atEOF {
		n = len(text)
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, text[:n], nil
}

// Read replaces t with the next trace, which ends at `check` or at the end of
// the input. It returns io.EOF when none is left. After an [*Error], which
// names the first bad line of a trace, it goes on with the next trace.
func (r *Reader) Read(t *Trace) error { return r.read(t, func() { r.grow(t) }) }

// read is Read with a function that makes room in t when that is full.
func (r *Reader) read(t *Trace, makeRoom func()) error {
	t.Reset()
	r.ids.reset()
	r.named, r.start, r.handed = r.named[:0], r.left(), 0
	var first error
	for s := &r.lines; !r.done; s.nextLine() {
		r.line++
		if s.at >= len(s.text) {
			if err := r.refill(); err != nil {
				return err
			}
		}
		switch b := s.skip(); {
		case s.err != nil || b == '\n' || b == '#':
		case b|lower == 'c' && s.check():
			s.nextLine()
			return first
		case first == nil:
			if len(t.Ops) == cap(t.Ops) {
				makeRoom()
			}
			r.parse(s, t)
		}
		if r.handed+len(t.Ops) > MaxOps || len(t.Deps) > MaxOps || r.line == math.MaxInt32 {
			r.done, s.err = true, errTooLong
		}
		if s.err != nil && first == nil {
			first = &Error{r.line, s.err}
		}
	}
	if first == nil && r.handed+len(t.Ops) == 0 {
		return io.EOF
	}
	return first
}

// left returns about how many bytes are left, if that is known.
func (r *Reader) left() int64 { return r.unread - int64(r.lines.at) }

// refill waits for more lines. It leaves a fault of the text in the scanner,
// and returns one of the input.
func (r *Reader) refill() error {
	r.input.Scan()
	text, s := r.input.Bytes(), &r.lines
	r.unread, *s = r.left(), scanner{text: text}
	if r.done = !bytes.HasSuffix(text, []byte{'\n'}); !r.done {
		return nil
	}
	switch err := r.input.Err(); {
	case err == bufio.ErrTooLong:
		s.err = fmt.Errorf("the line is longer than the limit of %d KiB", MaxLine>>10)
	case err != nil:
		return err
	case s.skip() != '\n' && !s.check():
		s.err = cutError(text)
	}
	s.at = 0
	return nil
}

// check reads the word that ends a trace, if it is alone on the line.
func (s *scanner) check() bool {
	start := s.at
	if s.word("check") && s.atEnd() {
		return true
	}
	s.at = start
	return false
}

// cutError returns the error for a last line that has no newline.
func cutError(text []byte) error {
	if bytes.ContainsRune(bytes.TrimSpace(text), '\r') {
		return errors.New("the lines end in CR alone; end them in LF or CRLF")
	}
	return errors.New("the input ends in mid-line; if the line is whole, end it with a newline")
}

// foresee guesses the length of the trace under way, of which n operations are
// read. A long trace is likely to fill its file, and sizing it once spares the
// copies that would triple its memory.
func (r *Reader) foresee(n int) int {
	size := 4*n + 64
	if left := r.left(); n >= 250 && left > 0 {
		size = 16 * n
		if rest := left * int64(n) / (r.start - left); rest < 256*int64(n) {
			size = n + max(n, int(rest))
		}
	}
	size = min(size, MaxOps+1)
	if len(r.named) > 0 {
		r.ids.resize(len(r.named) * size / n)
	}
	return size
}

// grow makes room in a trace for more operations.
func (r *Reader) grow(t *Trace) {
	size := r.foresee(len(t.Ops))
	t.Ops, t.Lines = room.Grow(t.Ops, size, size), room.Grow(t.Lines, size, size)
	if len(t.Times) > 0 {
		t.Times = room.Grow(t.Times, size, size)
	}
	if len(t.Deps) > 0 {
		deps := len(t.Deps) * size / len(t.Ops)
		t.Deps = room.Grow(t.Deps, deps, 2*deps)
	}
}

// handOver empties a piece of a trace that the caller has taken.
func (r *Reader) handOver(piece *Trace) {
	r.handed += len(piece.Ops)
	piece.Reset()
}

// parse adds the operation on a line. It goes on to the next line for as long
// as they are plain and there is room.
func (r *Reader) parse(s *scanner, t *Trace) {
	var op *Op
	for more := min(cap(t.Ops), MaxOps-r.handed) - len(t.Ops); ; more-- {
		t.Ops, t.Lines = append(t.Ops, Op{}), append(t.Lines, int32(r.line))
		if op = &t.Ops[len(t.Ops)-1]; !s.usualAccess(op) {
			s.operation(op)
			break
		}
		if s.at+1 >= len(s.text) || s.text[s.at] != '\n' || s.text[s.at+1]-'0' > 9 || more <= 1 || len(t.Times) > 0 || r.line == math.MaxInt32 {
			break
		}
		s.at, r.line = s.at+1, r.line+1
	}
	time := untimed
	if op.Kind != Final {
		time = s.usualTime()
	}
	for s.err == nil && !s.atEnd() {
		switch {
		case op.Kind == Final:
			s.expected("the end of the line")
		case time == untimed && s.eat('@'):
			time = s.time()
		default:
			r.attribute(s, t, op)
		}
	}
	if time != untimed || len(t.Times) > 0 {
		t.Times = append(padded(t.Times, len(t.Ops)-1), time)
	}
}

// attribute reads one of the words that may follow an operation.
func (r *Reader) attribute(s *scanner, t *Trace, op *Op) {
	index, initial := int32(r.handed+len(t.Ops)-1), s.skip()|lower // which spares most looks for a word
	if initial == 'w' && s.word("was") {
		if s.need('='); op.Kind != Store || op.Flags&Overwrites != 0 {
			s.fail(errors.New("only a store can have was=, and only once"))
		}
		op.Flags, op.Old = op.Flags|Overwrites, s.number(math.MaxUint64)
		return
	}
	if initial == 'i' && s.word("id") {
		s.need('=')
		n, added := r.ids.number(key{uint64(op.Thread), s.number(math.MaxUint64)})
		if added {
			r.named = append(r.named, none)
		}
		r.named[n] = index
		return
	}
	for kind, name := range depNames {
		if initial == name[0] && s.word(name) {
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
		if initial == name[0] && s.word(name) {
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
