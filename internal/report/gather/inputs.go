package gather

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// Inputs holds the files of results, and the tests to judge them by.
type Inputs struct {
	results    []input
	tests      testsByName
	unreadable map[string]error // tests, by name

	testFiles []string
	seen      map[string]bool
}

// testsByName has lists, as different folders may have different tests of one name.
type testsByName map[string][]*litmus.Test

// An input is a file of results, or a path that is at fault.
type input struct {
	path string
	err  error
}

func (in input) isFinding() bool { return filepath.Base(in.path) == finding.RecordFile }

func (in input) isState() bool { return filepath.Base(in.path) == hunt.StateFile }

// Find sorts the arguments of the command into results and tests, and looks
// through folders for both. It is an error if there is no result.
func Find(args []string) (*Inputs, error) {
	in := &Inputs{tests: testsByName{}, unreadable: map[string]error{}, seen: map[string]bool{}}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.IsDir() {
			in.addFolder(arg)
		} else if logs.NamesTests(arg) {
			in.addTests(arg)
		} else {
			in.addResults(arg)
		}
	}
	if in.results == nil {
		return nil, errors.New("there are only tests, and no results; `concord run -json` makes some")
	}
	// A finding's folder says more than a hunt's line about it, and the first to be read is kept.
	findings := slices.DeleteFunc(slices.Clone(in.results), func(in input) bool { return !in.isFinding() })
	slices.SortStableFunc(findings, func(a, b input) int { return len(a.path) - len(b.path) }) // so finding-9 comes before finding-10
	in.results = append(findings, slices.DeleteFunc(in.results, input.isFinding)...)
	in.readTests()
	return in, nil
}

// readTests parses them all. One that cannot be read matters only to a result of its name.
func (in *Inputs) readTests() {
	type parsed struct {
		name string
		test *litmus.Test
		err  error
	}
	parse := func(path string) (p parsed) {
		if p.test, p.err = litmus.ParseFile(path); p.err != nil {
			p.name, _ = litmus.NameIn(path)
		}
		return p
	}
	for p := range parallel.Map(slices.Values(in.testFiles), parse) {
		if p.err != nil {
			in.unreadable[p.name] = p.err
		} else {
			in.tests[p.test.Name] = append(in.tests[p.test.Name], p.test)
		}
	}
}

// Paths returns those of all the files.
func (in *Inputs) Paths() []string {
	paths := slices.Clone(in.testFiles)
	for _, result := range in.results {
		paths = append(paths, result.path)
	}
	return paths
}

func (in *Inputs) addResults(path string) {
	if key := identity(path); !in.seen[key] {
		in.seen[key], in.results = true, append(in.results, input{path: path})
	}
}

// identity returns one spelling of a path.
func identity(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (in *Inputs) addTests(arg string) {
	for path, err := range litmus.Files(arg) {
		if err != nil {
			in.results = append(in.results, input{arg, err})
		} else {
			in.testFiles = append(in.testFiles, path)
		}
	}
}

// addFolder adds what lies in and below a folder. Names that begin with a dot
// are drafts and the state of commands.
func (in *Inputs) addFolder(root string) {
	found := false
	// The slash follows a link to a folder.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch path = filepath.Clean(path); {
		case err != nil:
			in.results = append(in.results, input{path, textfile.PathError(path, err)})
		case strings.HasPrefix(entry.Name(), ".") && path != filepath.Clean(root):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case !entry.IsDir():
			found = in.addFile(path) || found
			return nil
		case !outfile.Exists(filepath.Join(path, finding.RecordFile)):
			return nil
		default:
			in.addResults(filepath.Join(path, finding.RecordFile))
		}
		found = true
		return fs.SkipDir
	})
	if !found {
		in.results = append(in.results, input{root, textfile.Errorf(root, 0, "the folder holds no .json, .jsonl, .log or .litmus file")})
	}
}

// addFile adds a file of a folder, and reports whether it is of any use.
func (in *Inputs) addFile(path string) bool {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case filepath.Ext(hunt.StateFile):
		if filepath.Base(path) != hunt.StateFile || outfile.Exists(filepath.Join(filepath.Dir(path), hunt.SummaryFile)) {
			return false
		}
		in.addResults(path)
	case ".json", ".jsonl", ".log":
		in.addResults(path)
	case ".litmus":
		in.testFiles = append(in.testFiles, path)
	case ".s":
		if !strings.HasPrefix(filepath.Base(path), "seed-") || outfile.Exists(difflog.RecordPath(path)) {
			return false
		}
		in.results = append(in.results, input{path, textfile.Errorf(path, 0, "fuzz saved this program, but its .jsonl file is missing")})
	default:
		return false
	}
	return true
}
