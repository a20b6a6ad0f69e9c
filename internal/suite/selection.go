// Package suite turns the arguments of a command into the tests to work on.
package suite

import (
	"errors"
	"iter"
	"strings"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A Selection picks, renames and changes tests. Its zero value keeps all as
// they are. Its methods take the text of a flag.
type Selection struct {
	included, excluded map[string]bool
	renames            map[string]string
	kinds              map[string]litmus.Quantifier
	conditions         map[string]entry
}

// An entry is a line that starts with the name of a test.
type entry struct {
	file        string
	line        int
	name, value string
}

// readEntries calls each for the lines of a file. A value may be quoted, and
// a comment starts with # or %.
func readEntries(path string, each func(entry) error) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	for line, rest := range textfile.Entries(text) {
		name := strings.Fields(rest)[0]
		if name[0] == '%' {
			continue
		}
		value := rest[len(name):]
		for _, comment := range []string{"#", " %", "\t%"} { // but not the % of 0:%a
			value, _, _ = strings.Cut(value, comment)
		}
		if err := each(entry{path, line, name, strings.Trim(value, " \t\"")}); err != nil {
			return &textfile.Error{File: path, Line: line, Err: err}
		}
	}
	return nil
}

func put[V any](m *map[string]V, name string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[strings.TrimSuffix(name, ".litmus")] = value
}

func addList(set *map[string]bool, list string) error {
	for name := range strings.SplitSeq(list, ",") {
		put(set, strings.TrimSpace(name), true)
	}
	return nil
}

func addFile(set *map[string]bool, path string) error {
	put(set, "", false) // an empty file is still a list
	return readEntries(path, func(e entry) error { return addList(set, e.name) })
}

// Include keeps only the tests in a comma-separated list, and those that are
// included otherwise.
func (s *Selection) Include(list string) error { return addList(&s.included, list) }

// IncludeFile is Include for a file of names.
func (s *Selection) IncludeFile(path string) error { return addFile(&s.included, path) }

// Exclude drops the tests in a comma-separated list.
func (s *Selection) Exclude(list string) error { return addList(&s.excluded, list) }

// ExcludeFile is Exclude for a file of names.
func (s *Selection) ExcludeFile(path string) error { return addFile(&s.excluded, path) }

// ReadRenames reads old and new names. All else refers to the new ones.
func (s *Selection) ReadRenames(path string) error {
	return readEntries(path, func(e entry) error {
		put(&s.renames, e.name, e.value)
		return litmus.CheckName(e.value)
	})
}

// ReadKinds reads names with Allow, Forbid or Require, which replace quantifiers.
func (s *Selection) ReadKinds(path string) error {
	return readEntries(path, func(e entry) error {
		switch strings.ToLower(e.value) {
		case "allow", "allowed":
			put(&s.kinds, e.name, litmus.Exists)
		case "forbid", "forbidden":
			put(&s.kinds, e.name, litmus.NotExists)
		case "require", "required":
			put(&s.kinds, e.name, litmus.Forall)
		case "", "unknown", "???", "---":
		default:
			return errors.New("expected Allow, Forbid or Require after the name")
		}
		return nil
	})
}

// ReadConditions reads names with the conditions that replace theirs.
func (s *Selection) ReadConditions(path string) error {
	return readEntries(path, func(e entry) error {
		put(&s.conditions, e.name, e)
		return nil
	})
}

// Rename returns the new name of a test.
func (s *Selection) Rename(name string) string {
	if renamed, ok := s.renames[name]; ok {
		return renamed
	}
	return name
}

// Keeps reports whether a test is selected, given its new name.
func (s *Selection) Keeps(name string) bool {
	return (s.included == nil || s.included[name]) && !s.excluded[name]
}

// A Test is a selected test.
type Test struct {
	*litmus.Program
	// Hash is that of the file, whatever the selection has changed.
	Hash string
}

// Load yields the selected tests that args name, as [litmus.Files] reads
// them, and an error for each that is at fault. A test that comes again with
// the same name and hash is left out; with another hash, it is an error.
func (s *Selection) Load(args ...string) iter.Seq2[Test, error] {
	type file struct {
		path string
		test Test
		err  error
	}
	files := func(yield func(file) bool) {
		for path, err := range litmus.Files(args...) {
			if !yield(file{path: path, err: err}) {
				return
			}
		}
	}
	load := func(f file) file {
		if f.err == nil {
			f.test, f.err = s.load(f.path)
		}
		return f
	}
	return func(yield func(Test, error) bool) {
		type first struct{ path, hash string }
		seen := map[string]first{}
		for f := range parallel.Map(files, load) {
			if f.err == nil && f.test.Program != nil {
				name := f.test.Test.Name
				switch earlier, again := seen[name]; {
				case !again:
					seen[name] = first{f.path, f.test.Hash}
				case earlier.hash == f.test.Hash:
					continue
				default:
					f.test, f.err = Test{}, textfile.Errorf(f.path, 1, "%s holds a different test named %s", earlier.path, name)
				}
			}
			if (f.err != nil || f.test.Program != nil) && !yield(f.test, f.err) {
				return
			}
		}
	}
}

// load returns a zero Test for one that is not selected.
func (s *Selection) load(path string) (Test, error) {
	test, err := litmus.ParseFile(path)
	if err != nil {
		if name, known := litmus.NameIn(path); known && !s.Keeps(s.Rename(name)) {
			err = nil
		}
		return Test{}, err
	}
	if test.Name = s.Rename(test.Name); !s.Keeps(test.Name) {
		return Test{}, nil
	}
	hash := test.Hash()
	if e, ok := s.conditions[test.Name]; ok {
		if err := test.SetCondition(e.file, e.line, e.value); err != nil {
			return Test{}, err
		}
	}
	if kind, ok := s.kinds[test.Name]; ok {
		test.Quantifier = kind
	}
	program, err := test.Resolve()
	return Test{program, hash}, err
}
