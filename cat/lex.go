package cat

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// A position is a line of a file.
type position struct {
	file string
	line int
}

// failf ends parsing or evaluation with an error, which catch returns.
func (at position) failf(format string, args ...any) {
	panic(&Error{File: at.file, Line: at.line, Err: fmt.Errorf(format, args...)})
}

// catch runs f and returns what it panics with, if that is an E.
func catch[E error](f func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case E:
			err = caught
		default:
			panic(caught)
		}
	}()
	f()
	return nil
}

// An Error names the file, the line and the cause of a fault in a model.
type Error = textfile.Error

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	word                // a name
	symbol              // a keyword or an operator
	quoted              // text in double quotes
	tagged              // a name after a single quote
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) is(text string) bool { return t.kind == symbol && t.text == text }

func (t token) String() string {
	if t.kind == endOfFile {
		return "the end of the file"
	}
	return fmt.Sprintf("%+.48q", t.text)
}

func isKeyword(name string) bool {
	switch name {
	case "acyclic", "and", "as", "assert", "begin", "call", "catdep", "debug", "default", "do", "else", "empty",
		"end", "enum", "flag", "forall", "from", "fun", "if", "in", "include", "instructions", "irreflexive",
		"let", "match", "not", "procedure", "rec", "show", "subset", "then", "try", "undefined_unless", "unshow",
		"variant", "when", "with":
		return true
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// nameLength returns the length of the name that text starts with, or 0.
func nameLength(text string) int {
	n := len(text) - len(strings.TrimPrefix(text, "_"))
	if n == len(text) || !isLetter(text[n]) {
		return 0
	}
	for n < len(text) && (isLetter(text[n]) || '0' <= text[n] && text[n] <= '9' || strings.IndexByte("_.-", text[n]) >= 0) {
		n++
	}
	switch {
	case strings.HasPrefix(text[n-1:], "->"):
		return n - 1
	case strings.HasPrefix(text[n:], "'"):
		return n + 1
	}
	return n
}

// A lexer cuts the rest of a file into tokens.
type lexer struct {
	position
	rest string
}

func (l *lexer) advance(n int) string {
	text := l.rest[:n]
	l.rest = l.rest[n:]
	return text
}

func (l *lexer) next() token {
	l.skip()
	t := token{kind: symbol, line: l.line}
	switch n := nameLength(l.rest); {
	case l.rest == "":
		t.kind = endOfFile
	case n > 0:
		if t.text = l.advance(n); !isKeyword(t.text) {
			t.kind = word
		}
	case l.rest[0] == '\'' && nameLength(l.rest[1:]) > 0:
		t.kind, t.text = tagged, l.advance(1 + nameLength(l.rest[1:]))[1:]
	case l.rest[0] == '"':
		var closed bool
		if t.text, l.rest, closed = strings.Cut(l.rest[1:], `"`); !closed {
			l.failf("this string is not closed")
		}
		t.kind = quoted
		l.line += strings.Count(t.text, "\n")
	default:
		t.text = l.operator()
	}
	return t
}

func (l *lexer) operator() string {
	switch l.rest[:min(2, len(l.rest))] {
	case "||", "&&", "++", "->", "-1":
		return l.advance(2)
	}
	if strings.IndexByte(`(){}[]_0|&*~+^\?=;,`, l.rest[0]) < 0 {
		l.failf("unexpected character %+.1q", l.rest)
	}
	return l.advance(1)
}

// skip passes over blanks and comments.
func (l *lexer) skip() {
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == '\n':
			l.line++
			fallthrough
		case c == ' ' || c == '\t' || c == '\r':
			l.advance(1)
		case c == '#' || strings.HasPrefix(l.rest, "//"):
			comment, _, _ := strings.Cut(l.rest, "\n")
			l.advance(len(comment))
		case strings.HasPrefix(l.rest, "(*"):
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) skipComment() {
	for i, depth := 2, 1; i+1 < len(l.rest); i++ {
		switch l.rest[i : i+2] {
		case "(*":
			i, depth = i+1, depth+1
		case "*)":
			if i, depth = i+1, depth-1; depth == 0 {
				l.line += strings.Count(l.advance(i+1), "\n")
				return
			}
		}
	}
	l.failf("this comment is not closed")
}
