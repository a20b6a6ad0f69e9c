package isa

import (
	"fmt"
	"strconv"
	"strings"
)

// A Scanner reads the tokens of one instruction. After the first error it
// reads nothing more, so callers check Err once, at the end.
type Scanner struct {
	rest string
	Err  error
}

// NewScanner returns a scanner at the start of text.
func NewScanner(text string) *Scanner { return &Scanner{rest: text} }

// Peek returns the first byte of the next token, or 0 at the end.
func (s *Scanner) Peek() byte {
	for s.rest != "" && s.rest[0] <= ' ' {
		s.rest = s.rest[1:]
	}
	if s.rest == "" || s.Err != nil {
		return 0
	}
	return s.rest[0]
}

// Take reads the punctuation c if it is next.
func (s *Scanner) Take(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// Expect reads the punctuation c.
func (s *Scanner) Expect(c byte) {
	if !s.Take(c) {
		s.Expected(strconv.QuoteRune(rune(c)))
	}
}

// Fail records an error, unless there is one.
func (s *Scanner) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

// Expected records that what should come next does not.
func (s *Scanner) Expected(what string) {
	if s.Peek() == 0 {
		s.Fail(fmt.Errorf("expected %s at the end", what))
	}
	s.Fail(fmt.Errorf("expected %s at %.24q", what, s.rest))
}

// IsNameByte reports whether c may stand in a mnemonic, register or label.
func IsNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '.' || c == '$'
}

// Name reads a mnemonic, register, keyword or label.
func (s *Scanner) Name() string {
	if !IsNameByte(s.Peek()) {
		s.Expected("a name")
		return ""
	}
	n := 0
	for n < len(s.rest) && IsNameByte(s.rest[n]) {
		n++
	}
	name := s.rest[:n]
	s.rest = s.rest[n:]
	return name
}

// AtNumber reports whether a number is next.
func (s *Scanner) AtNumber() bool {
	c := s.Peek()
	return c >= '0' && c <= '9' || c == '-' || c == '+'
}

// Number reads a number with an optional sign.
func (s *Scanner) Number() int64 {
	if !s.AtNumber() {
		s.Expected("a number")
	}
	sign := ""
	if s.Take('-') {
		sign = "-"
	} else {
		s.Take('+')
	}
	value, err := ParseNumber(sign + s.Name())
	if err != nil {
		s.Fail(err)
	}
	return value
}

// List calls item for each member of a comma-separated list that runs to
// the end of the text.
func (s *Scanner) List(item func()) {
	if s.Peek() == 0 {
		return
	}
	for item(); s.Take(','); {
		item()
	}
	if s.Peek() != 0 {
		s.Expected("a comma")
	}
}

// ParseNumber reads a decimal, 0x or 0b number of 64 bits, signed or not.
// A leading zero does not make it octal.
func ParseNumber(text string) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	base := 10
	if len(digits) > 2 && digits[0] == '0' && digits[1] > '9' {
		base = 0
	}
	value, err := strconv.ParseUint(digits, base, 64)
	if err != nil || negative && value > 1<<63 {
		return 0, fmt.Errorf("%.32q is not a 64-bit number", text)
	}
	if negative {
		value = -value
	}
	return int64(value), nil
}

// FormatTarget prints a label, or else a distance from the instruction.
func FormatTarget(o *Operand) string {
	if o.Name != "" {
		return o.Name
	}
	return fmt.Sprintf(".%+d", o.Value)
}

// Join prints a mnemonic and its operands.
func Join(mnemonic string, args []Operand, format func(*Operand) string) string {
	var b strings.Builder
	b.Grow(len(mnemonic) + 6*len(args))
	b.WriteString(mnemonic)
	for i := range args {
		if i == 0 {
			b.WriteByte(' ')
		} else {
			b.WriteByte(',')
		}
		b.WriteString(format(&args[i]))
	}
	return b.String()
}
