package finding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/internal/textfile"
)

// A Folder is a finding on disk.
type Folder struct {
	Path string
	Record
}

// Open reads the record of a folder.
func Open(path string) (*Folder, error) {
	file := filepath.Join(path, RecordFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a finding: it has no %s", path, RecordFile)
	}
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path}
	switch err = json.Unmarshal([]byte(text), &f.Record); {
	case f.Format > Format:
		err = fmt.Errorf("it has format %d, and this concord reads format %d", f.Format, Format)
	case err == nil && (f.Format != Format || f.Found == nil):
		err = errors.New("it is not the record of a finding")
	}
	if err != nil {
		return nil, &textfile.Error{File: file, Err: err}
	}
	return f, nil
}

// The names of the files that do not belong to one test.
const (
	textFile   = "finding.txt"
	replayFile = "replay.sh"
)

// Create saves a finding in a new folder, which appears whole or not at all.
func Create(path string, setup Setup, f *Finding) (*Folder, error) {
	path = filepath.Clean(path)
	folder := &Folder{Path: path, Record: Record{Format: Format, Setup: setup.portable()}}
	files, account, err := describe(f, "found")
	if err != nil {
		return nil, err
	}
	folder.Found = account
	if _, err := os.Lstat(path); err == nil {
		return nil, textfile.PathError(path, fs.ErrExist)
	}
	// A draft that was left behind has the same name, and goes first.
	parent := filepath.Dir(path)
	draft := filepath.Join(parent, "."+filepath.Base(path)+".draft")
	defer os.RemoveAll(draft)
	if err = os.RemoveAll(draft); err == nil {
		err = os.MkdirAll(draft, 0o777)
	}
	if err == nil {
		err = folder.write(draft, files)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err == nil {
		err = syncFolder(parent)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot save the finding in %s: %w", path, rootCause(err))
	}
	return folder, nil
}

// rootCause leaves out the names of drafts.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// SaveShrunk adds a smaller test beside the one that was found, and says
// whether shrinking has finished. After an error the folder is as it was.
func (f *Folder) SaveShrunk(shrunk *Finding, finished bool) error {
	files, account, err := describe(shrunk, "shrunk")
	if err != nil {
		return err
	}
	next := *f
	next.Shrunk, next.Finished, next.Elusive = account, finished, false
	return f.become(next, files)
}

// SaveElusive notes that shrinking has finished, since nothing failed again.
func (f *Folder) SaveElusive() error {
	next := *f
	next.Finished, next.Elusive = true, true
	return f.become(next, nil)
}

func (f *Folder) become(next Folder, files []file) error {
	if err := next.write(f.Path, files); err != nil {
		return fmt.Errorf("cannot save the result of shrinking in %s: %w", f.Path, rootCause(err))
	}
	*f = next
	return nil
}

// A file is one that is still to be written.
type file struct {
	name, text string
	mode       fs.FileMode
}

// describe returns the files of one test, which share a stem, and its account.
func describe(f *Finding, stem string) ([]file, *Account, error) {
	test := file{stem + ".litmus", f.source(stem).String(), 0o644}
	f, err := f.inFile(test.name, test.text)
	if err != nil {
		return nil, nil, err
	}
	files, a := []file{test}, f.account(test.text)
	if a.Test = test.name; f.Violation != nil {
		a.Trace = stem + ".trace"
		files = append(files, file{a.Trace, f.execution(), 0o644})
	}
	if len(f.Messages) > 0 {
		var text strings.Builder
		for _, m := range f.Messages {
			fmt.Fprintln(&text, m)
		}
		files = append(files, file{stem + ".messages", text.String(), 0o644})
	}
	return files, a, nil
}

// write puts some files in a folder, with those that the record gives. All are
// on the disk before any takes its name, and the record comes last.
func (f *Folder) write(folder string, files []file) error {
	home, err := filepath.Abs(f.Path)
	if err != nil {
		return err
	}
	for _, a := range []*Account{f.Found, f.Best()} {
		a.Replay = f.command(a) + " " + shell.Quote(filepath.Join(home, a.Test))
	}
	record, err := json.MarshalIndent(f.Record, "", " ")
	if err != nil {
		return err
	}
	best := f.Best()
	files = append(slices.Clip(files),
		file{textFile, best.Text + "\nTo replay it: " + best.Replay + "\n", 0o644},
		file{replayFile, "#!/bin/sh\nexec " + f.command(best) + ` "$@" -- "$(dirname -- "$0")"/` + shell.Quote(best.Test) + "\n", 0o755},
		file{RecordFile, string(record) + "\n", 0o644})

	drafts := make([]*outfile.Draft, len(files))
	for i, file := range files {
		if drafts[i], err = outfile.NewDraft(filepath.Join(folder, file.name)); err != nil {
			return err
		}
		defer drafts[i].Discard()
		if _, err = drafts[i].WriteString(file.text); err == nil {
			err = drafts[i].Sync()
		}
		if err != nil {
			return err
		}
	}
	for i, draft := range drafts {
		if err := draft.Commit(files[i].mode); err != nil {
			return err
		}
	}
	return syncFolder(folder)
}

// syncFolder puts a folder's names on the disk, where a system can be asked to.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err = folder.Sync(); runtime.GOOS == "windows" || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// FreePath returns the path for a new folder: the one that is wanted or, if
// that exists or is empty, one in it that is named after an input.
func FreePath(wanted, input string) string {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	if wanted != "" && !exists(wanted) {
		return wanted
	}
	name := filepath.Base(input)
	name = cmp.Or(strings.TrimLeft(strings.TrimSuffix(name, filepath.Ext(name)), "."), "test")
	path := filepath.Join(wanted, name+".finding")
	for n := 2; exists(path); n++ {
		path = filepath.Join(wanted, fmt.Sprintf("%s-%d.finding", name, n))
	}
	return path
}
