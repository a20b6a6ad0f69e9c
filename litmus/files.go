package litmus

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// Files yields the test files that args name, in order.
//
// A folder stands for the .litmus files in and below it. A file whose name
// starts with @ is an index: it lists more paths, one to a line, relative to
// its own folder. An index or folder that is named twice is read once. A
// path that cannot be read yields an [*Error], and the rest follow.
func Files(args ...string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		w := walker{yield: yield}
		for _, arg := range args {
			w.visit(arg, func(err error) error { return err })
		}
	}
}

type walker struct {
	yield   func(string, error) bool
	stopped bool
	opened  []fs.FileInfo // indexes and folders
}

func (w *walker) emit(path string, err error) {
	w.stopped = w.stopped || !w.yield(path, err)
}

// visit walks one path. Blame says who named it, if it is missing.
func (w *walker) visit(path string, blame func(error) error) {
	info, err := os.Stat(path)
	switch {
	case w.stopped:
	case err != nil:
		w.emit(path, blame(textfile.PathError(path, err)))
	case !info.IsDir() && !strings.HasPrefix(filepath.Base(path), "@"):
		w.emit(path, nil)
	case slices.ContainsFunc(w.opened, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
	case info.IsDir():
		w.opened = append(w.opened, info)
		w.folder(path)
	default:
		w.opened = append(w.opened, info)
		w.index(path)
	}
}

func (w *walker) folder(root string) {
	found := false
	// The trailing separator makes the walk follow a root that is a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case w.stopped:
			return filepath.SkipAll
		case err != nil:
			found = true
			w.emit(path, textfile.PathError(path, err))
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".litmus") && entry.Name()[0] != '.':
			found = true
			w.emit(path, nil)
		}
		return nil
	})
	if !found {
		w.emit(root, textfile.Errorf(root, 0, "the folder holds no .litmus file"))
	}
}

func (w *walker) index(path string) {
	text, err := textfile.Read(path)
	if err != nil {
		w.emit(path, err)
	}
	for line, entry := range textfile.Entries(text) {
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(filepath.Dir(path), entry)
		}
		w.visit(entry, func(err error) error { return &Error{File: path, Line: line, Err: err} })
	}
}
