package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A scanner reads lines, and passes the end of one only in nextLine. It keeps
// the first error, and what it reads after that means nothing.
type scanner struct {
	text []byte
	at   int
	err  error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scanner) expected(what string) {
	if s.atEnd() {
		s.fail(fmt.Errorf("expected %s, but the line ends", what))
	} else {
		s.fail(fmt.Errorf("expected %s at %.24q", what, bytes.TrimRight(s.rest(), " \t\r")))
	}
}

// rest returns what is left of the line, without its newline.
func (s *scanner) rest() []byte {
	rest, _, _ := bytes.Cut(s.text[s.at:], []byte{'\n'})
	return rest
}

// nextLine goes to the start of the next line.
func (s *scanner) nextLine() {
	if s.at < len(s.text) && s.text[s.at] != '\n' {
		s.at += len(s.rest())
	}
	s.at, s.err = s.at+1, nil
}

// skip passes over blanks and returns the next byte, or a newline at the end.
func (s *scanner) skip() byte {
	for ; s.at < len(s.text); s.at++ {
		if b := s.text[s.at]; b > ' ' || b != ' ' && b != '\t' && b != '\r' {
			return b
		}
	}
	return '\n'
}

func (s *scanner) atEnd() bool {
	b := s.skip()
	return b == '\n' || b == '#'
}

func (s *scanner) eat(b byte) bool {
	if s.skip() != b {
		return false
	}
	s.at++
	return true
}

func (s *scanner) need(b byte) {
	if !s.eat(b) {
		s.expected(fmt.Sprintf("%q", b))
	}
}

// lower is the bit that makes a letter lower case.
const lower = 0x20

// word reads a whole word, in either case, if it is next.
func (s *scanner) word(w string) bool {
	if s.skip()|lower != w[0] {
		return false
	}
	rest := s.text[s.at:]
	if len(rest) < len(w) || len(rest) > len(w) && isLetter(rest[len(w)]) {
		return false
	}
	for i := range len(w) {
		if rest[i]|lower != w[i] {
			return false
		}
	}
	s.at += len(w)
	return true
}

// atWord reports whether the next letter has another after it.
func (s *scanner) atWord() bool { return s.at+1 < len(s.text) && isLetter(s.text[s.at+1]) }

func isLetter(b byte) bool { return b|lower-'a' < 26 }

func (s *scanner) atNumber() bool { return s.skip()-'0' < 10 }

// number reads a decimal or hexadecimal number.
func (s *scanner) number(limit uint64) uint64 {
	s.skip()
	if w := s.window(); w != nil {
		if n, length := w.number(0); length > 0 && digitValues[w[length]] == 0 && n <= limit {
			s.at += int(length)
			return n
		}
	}
	return s.longNumber(limit)
}

// digitValues has the value of each hexadecimal digit plus one.
var digitValues = [256]uint8{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'a': 11, 12, 13, 14, 15, 16, 'A': 11, 12, 13, 14, 15, 16,
}

// longNumber is number for those that are very long, wrong or last in the text.
func (s *scanner) longNumber(limit uint64) (n uint64) {
	text, start, base := s.text[s.at:], 0, uint64(10)
	if len(text) > 2 && text[0] == '0' && text[1]|lower == 'x' {
		start, base = 2, 16
	}
	end, overflow := start, uint64(0)
	for ; end < len(text) && uint64(digitValues[text[end]]-1) < base; end++ {
		high, low := bits.Mul64(n, base)
		n = low + uint64(digitValues[text[end]]-1)
		if overflow |= high; n < low {
			overflow = 1
		}
	}
	if end == start {
		s.expected("a number")
	} else if overflow != 0 || n > limit {
		s.fail(fmt.Errorf("the number %.24s is larger than the limit of %d", text[:end], limit))
	}
	s.at += end
	return n
}

// operation reads a line up to its attributes.
func (s *scanner) operation(op *Op) {
	if !s.atNumber() {
		if !s.word("final") {
			s.expected("a thread's number, final or check")
		}
		op.Kind, op.Addr = Final, s.address()
		op.Value = s.operand('=')
		return
	}
	op.Thread = uint32(s.number(math.MaxUint32))
	s.need(':')
	switch b := s.skip(); {
	case (b|lower == 'm' || b|lower == 'v') && !s.atWord():
		if op.Addr = s.address(); s.skip() == ':' {
			op.Kind, op.Value = Store, s.operand(':')
		} else {
			op.Value = s.operand('=')
		}
	case b == '{' || b == '<':
		s.at++
		op.Kind, op.Addr = Atomic, s.address()
		op.Old = s.operand('=')
		if s.need(';'); s.address() != op.Addr {
			s.fail(errors.New("an atomic must read and write one address"))
		}
		op.Value = s.operand(':')
		s.need(b + 2) // the closing bracket of either kind
	case s.word("sync"):
		op.Kind, op.Orders = Fence, Full
	case s.word("fence.tso"):
		op.Kind, op.Orders = Fence, FenceTSO
	case s.word("fence"):
		op.Kind, op.Orders = Fence, s.orders()
	case s.word("isb"):
		op.Kind = ISB
	default:
		s.expected("an access, sync, fence or isb")
	}
}

// address reads M[1] or v1.
func (s *scanner) address() (addr uint64) {
	switch s.skip() | lower {
	case 'm':
		s.at++
		s.need('[')
		addr = s.number(math.MaxUint64)
		s.need(']')
	case 'v':
		s.at++
		addr = s.number(math.MaxUint64)
	default:
		s.expected("an address such as M[1]")
	}
	return addr
}

// operand reads == or :=, by its first byte, and then a value.
func (s *scanner) operand(first byte) uint64 {
	if s.skip() != first || s.at+1 >= len(s.text) || s.text[s.at+1] != '=' {
		s.expected(`"== value" for a read or ":= value" for a write`)
		return 0
	}
	s.at += 2
	return s.number(math.MaxUint64)
}

// orders reads the sets of a fence, such as r,rw + w,w.
func (s *scanner) orders() (orders Orders) {
	if s.word("none") {
		return 0
	}
	for more := true; more; more = s.eat('+') {
		earlier := s.accesses()
		s.need(',')
		later := s.accesses()
		orders |= later*(earlier&1) | later*(earlier&2)<<1
	}
	return orders
}

// accesses reads r, w or rw as 1, 2 or 3.
func (s *scanner) accesses() Orders {
	for set, name := range accessNames {
		if set > 0 && s.word(name) {
			return Orders(set)
		}
	}
	s.expected("r, w or rw")
	return 0
}

// time reads what follows @.
func (s *scanner) time() Time {
	time := untimed
	if s.skip() != ':' {
		time.Begin = int64(s.number(math.MaxInt64))
	}
	if s.eat(':') && s.atNumber() {
		time.End = int64(s.number(math.MaxInt64))
	}
	return time
}
