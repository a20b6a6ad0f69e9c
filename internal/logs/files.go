package logs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/litmus"
)

// NamesTests reports whether a path stands for tests and not for a log.
func NamesTests(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.HasPrefix(filepath.Base(path), "@") || strings.EqualFold(filepath.Ext(path), ".litmus")
}

// A testFile is a file with the name of its test, or with why that is unknown.
type testFile struct {
	path, name string
	err        error
}

func (f testFile) named() testFile {
	if f.err != nil {
		return f
	}
	var known bool
	if f.name, known = litmus.NameIn(f.path); !known {
		_, f.err = litmus.ParseFile(f.path) // to learn what is wrong
	}
	return f
}

// IncludeTests keeps only the results of the tests that a path names, and of
// those that are included otherwise.
func (o *Options) IncludeTests(path string) error {
	for path, err := range litmus.Files(path) {
		f := testFile{path: path, err: err}.named()
		if err := cmp.Or(f.err, o.Include(f.name)); err != nil {
			return err
		}
	}
	return nil
}

// Files holds the paths of tests by name. Different folders may have different
// tests of one name. A test takes far more memory than its result, so it is
// read only while it is judged.
type Files map[string][]string

// FindTests returns the files of the selected tests that args name.
func (o *Options) FindTests(ctx context.Context, args []string) (files Files, errs []error) {
	listed := func(yield func(testFile) bool) {
		for path, err := range litmus.Files(args...) {
			if ctx.Err() != nil || !yield(testFile{path: path, err: err}) {
				return
			}
		}
	}
	files = Files{}
	for f := range parallel.Map(listed, testFile.named) {
		if name := o.Rename(f.name); f.err != nil {
			errs = append(errs, f.err)
		} else if o.Keeps(name) {
			files[name] = append(files[name], f.path)
		}
	}
	return files, errs
}

// testsOf reads the tests that have the name of a result. A fault in one
// matters unless another has the result's hash.
func (f Files) testsOf(r *Result) (tests []*litmus.Test, fault error) {
	for _, path := range f[r.Name] {
		test, err := litmus.ParseFile(path)
		if fault = cmp.Or(fault, err); err == nil {
			tests = append(tests, test)
		}
	}
	if fault != nil {
		if _, isSame, _ := testOf(r, tests); !isSame {
			return nil, fault
		}
	}
	return tests, nil
}
