package batch

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A Setting is one line of a configuration file: a flag, and the rest of the
// line as its value.
type Setting struct {
	Line        int
	Flag, Value string
}

// ReadConfig reads a configuration file.
func ReadConfig(path string) ([]Setting, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for number, line := range textfile.Entries(text) {
		flag, value := line, ""
		if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
			flag, value = line[:end], strings.TrimSpace(line[end:])
		}
		if flag[0] != '-' {
			return nil, textfile.Errorf(path, number, "expected a flag such as -size but found %.32q", flag)
		}
		settings = append(settings, Setting{number, strings.TrimLeft(flag, "-"), value})
	}
	return settings, nil
}

// AddInfo adds a line of metadata, which is `key = value`.
func (m *Maker) AddInfo(line string) error {
	key, value, ok := strings.Cut(line, "=")
	key = strings.TrimSpace(key)
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}
	if !ok || key == "" || strings.ContainsFunc(key, odd) || strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("expected one line such as Key=value but found %.32q", line)
	}
	m.Info = append(m.Info, litmus.Meta{Key: strings.ToUpper(key[:1]) + key[1:], Value: strings.TrimSpace(value)})
	return nil
}

// ExcludeListed keeps out of the set the cycles of a file, one to a line.
func (s *Set) ExcludeListed(path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	for number, line := range textfile.Entries(text) {
		edges, err := s.ParseSequence(line[strings.LastIndexByte(line, ':')+1:])
		if err == nil {
			err = s.Exclude(edges)
		}
		if err != nil {
			return &textfile.Error{File: path, Line: number, Err: err}
		}
	}
	return nil
}

// AddListed adds the cycles of a file whose lines are `name: edges`. With
// rename, or where a line has no name, the set chooses one. Each line that
// makes no test is reported, and the rest follow.
func (s *Set) AddListed(path, text string, rename bool, report func(error)) error {
	for number, line := range textfile.Entries(text) {
		s.Explain = func(err error) { report(&textfile.Error{File: path, Line: number, Err: err}) }
		colon := strings.LastIndexByte(line, ':')
		name := strings.TrimSpace(line[:max(colon, 0)])
		edges, err := s.ParseSequence(line[colon+1:])
		if rename {
			name = ""
		} else if name != "" {
			err = errors.Join(err, litmus.CheckName(name))
		}
		if err != nil {
			s.Explain(err)
		} else if err := s.Add(edges, name); err != nil {
			return err
		}
	}
	return nil
}
