package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
)

// A scanner reads one line. It keeps the first error, and what it reads after
// that means nothing.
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
		s.fail(fmt.Errorf("expected %s at %.24q", what, bytes.TrimSpace(s.text[s.at:])))
	}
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
	if len(rest) < len(w) || len(rest) > len(w) && rest[len(w)]|lower-'a' < 26 {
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

func (s *scanner) atNumber() bool { return s.skip()-'0' < 10 }

// number reads a decimal or hexadecimal number.
func (s *scanner) number(limit uint64) uint64 {
	// Take up to seven digits at once, since no processor predicts how many
	// there are. The bytes past the line are harmless, as a newline comes first.
	if s.skip(); cap(s.text)-s.at >= 8 {
		const ones = 0x0101010101010101
		digits := binary.LittleEndian.Uint64(s.text[s.at:s.at+8]) ^ '0'*ones
		width := uint(bits.TrailingZeros64((digits|(digits+0x76*ones))&(0x80*ones))) &^ 7
		if width-1 < 56 && byte(digits>>(width&63))|lower != 'x'^'0'|lower {
			s.at += int(width / 8)
			digits <<= (64 - width) & 63
			digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
			digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
			return digits * (10000<<32 + 1) >> 32
		}
	}
	return s.longNumber(limit)
}

// longNumber is number for all but short decimal ones, which are below any limit.
func (s *scanner) longNumber(limit uint64) uint64 {
	start, base, digits := s.at, 10, s.text[s.at:]
	if len(digits) > 2 && digits[0] == '0' && digits[1]|lower == 'x' {
		base, digits = 16, digits[2:]
	}
	length := 0
	for length < len(digits) && (digits[length]-'0' < 10 || base == 16 && digits[length]|lower-'a' < 6) {
		length++
	}
	if length == 0 {
		s.expected("a number")
		return 0
	}
	s.at = len(s.text) - len(digits) + length
	n, err := strconv.ParseUint(string(digits[:length]), base, 64)
	if err != nil || n > limit {
		s.fail(fmt.Errorf("the number %.24s is larger than the limit of %d", s.text[start:s.at], limit))
	}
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
	case b|lower == 'm' || b|lower == 'v':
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
