package litmus

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// A source is a cursor over the text of a test. Its methods report a fault
// by panicking with an *Error, which [source.catch] turns into a result.
type source struct {
	file string
	rest string
	line int
}

// catch runs parse and returns the fault that it reports.
func (s *source) catch(parse func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			fault, ok := r.(*Error)
			if !ok {
				panic(r)
			}
			err = fault
		}
	}()
	parse()
	return nil
}

func (s *source) failAt(line int, cause error) { panic(&Error{File: s.file, Line: line, Err: cause}) }

func (s *source) failf(format string, args ...any) { s.failAt(s.line, fmt.Errorf(format, args...)) }

func (s *source) unsupported(feature, what string) {
	s.failAt(s.line, &UnsupportedError{Feature: feature, What: what})
}

// expected reports that what should come next does not.
func (s *source) expected(what string) {
	if s.atEnd() {
		s.failf("expected %s, but the text ends", what)
	}
	found, _, _ := strings.Cut(s.rest, "\n")
	s.failf("expected %s, found %+.32q", what, strings.TrimSpace(found))
}

// advance moves past n bytes and returns them.
func (s *source) advance(n int) string {
	text := s.rest[:n]
	s.rest, s.line = s.rest[n:], s.line+strings.Count(text, "\n")
	return text
}

// span moves past the bytes that accept takes and returns them.
func (s *source) span(accept func(byte) bool) string {
	n := 0
	for n < len(s.rest) && accept(s.rest[n]) {
		n++
	}
	return s.advance(n)
}

// skip moves past white space and comments.
func (s *source) skip() {
	if s.rest != "" && s.rest[0] > '(' { // as is most often so
		return
	}
	for s.space(); strings.HasPrefix(s.rest, "(*"); s.space() {
		s.skipComment()
	}
}

// space moves past white space.
func (s *source) space() {
	n := 0
	for ; n < len(s.rest) && isSpace(s.rest[n]); n++ {
		if s.rest[n] == '\n' {
			s.line++
		}
	}
	s.rest = s.rest[n:]
}

// until moves up to the first of some bytes, and returns what it passed.
func (s *source) until(stops string) string {
	if n := strings.IndexAny(s.rest, stops); n >= 0 {
		return s.advance(n)
	}
	return s.advance(len(s.rest))
}

func (s *source) skipComment() {
	length := s.commentLength()
	if length == 0 {
		s.failf("the comment that starts here has no end")
	}
	s.advance(length)
}

// commentLength returns the length of the comment that is next, or 0 if it
// has no end. Comments nest.
func (s *source) commentLength() int {
	depth := 0
	for n := 0; n+1 < len(s.rest); n++ {
		switch s.rest[n : n+2] {
		case "(*":
			depth, n = depth+1, n+1
		case "*)":
			depth, n = depth-1, n+1
		}
		if depth == 0 {
			return n + 1
		}
	}
	return 0
}

func (s *source) atEnd() bool {
	s.skip()
	return s.rest == ""
}

// at reports whether the punctuation token is next.
func (s *source) at(token string) bool {
	s.skip()
	return strings.HasPrefix(s.rest, token)
}

// take moves past the punctuation token if it is next.
func (s *source) take(token string) bool {
	found := s.at(token)
	if found {
		s.rest = s.rest[len(token):]
	}
	return found
}

func (s *source) expect(token string) {
	if !s.take(token) {
		s.expected("`" + token + "`")
	}
}

// word moves past the next name or number and returns it. It may be empty.
func (s *source) word() string {
	s.skip()
	n := 0
	for n < len(s.rest) && isWordByte(s.rest[n]) {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	return word
}

// name is word for something that must be there and is not a number.
func (s *source) name(what string) string {
	if s.atNumber() || s.rest == "" || !isWordByte(s.rest[0]) {
		s.expected(what)
	}
	return s.word()
}

// keyword moves past the word, in either case, if it is next.
func (s *source) keyword(word string) bool {
	s.skip()
	ahead := *s
	if !strings.EqualFold(ahead.word(), word) {
		return false
	}
	*s = ahead
	return true
}

func (s *source) atNumber() bool {
	s.skip()
	return s.rest != "" && (s.rest[0] == '-' || isDigit(s.rest[0]))
}

// number moves past a number and returns it with its spelling.
func (s *source) number() (int64, string) {
	if !s.atNumber() {
		s.expected("a number")
	}
	text := s.word()
	value, err := isa.ParseNumber(text)
	if err != nil {
		s.failAt(s.line, err)
	}
	return value, text
}

// quoted moves past a string in double quotes and returns its contents.
func (s *source) quoted() string {
	s.expect(`"`)
	end := strings.IndexByte(s.rest, '"')
	if end < 0 {
		s.failf("the quotation that starts here has no end")
	}
	return s.advance(end + 1)[:end]
}

func isSpace(c byte) bool    { return c == ' ' || c >= '\t' && c <= '\r' }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }
func isDigit(c byte) bool    { return c >= '0' && c <= '9' }
func isWordByte(c byte) bool { return isa.IsNameByte(c) || c == '-' }
