package finding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// Within returns the folders of findings that a path holds, as a hunt or its
// shards leave them. If it is one itself or holds none, it returns the path.
func Within(path string) (folders []string) {
	if !outfile.Exists(filepath.Join(path, RecordFile)) {
		for _, pattern := range []string{"[^.]*/", "shard-*/[^.]*/"} {
			records, _ := fs.Glob(os.DirFS(path), pattern+RecordFile) // the pattern is sound
			for _, record := range records {
				folders = append(folders, filepath.Join(path, filepath.Dir(record)))
			}
		}
	}
	if folders == nil {
		return []string{path}
	}
	return folders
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
	if files, err = folder.withOwn(files); err == nil {
		err = outfile.StoreNew(path, files...)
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

func (f *Folder) become(next Folder, files []outfile.File) error {
	files, err := next.withOwn(files)
	if err == nil {
		err = outfile.Store(f.Path, files...)
	}
	if err != nil {
		return fmt.Errorf("cannot save the result of shrinking in %s: %w", f.Path, rootCause(err))
	}
	*f = next
	return nil
}

// describe returns the files of one test, which share a stem, and its account.
func describe(f *Finding, stem string) ([]outfile.File, *Account, error) {
	test := outfile.File{Name: stem + ".litmus", Text: f.source(stem).String()}
	f, err := f.inFile(test.Name, test.Text)
	if err != nil {
		return nil, nil, err
	}
	files, a := []outfile.File{test}, f.account(test.Text)
	if a.Test = test.Name; f.Violation != nil {
		a.Trace = stem + ".trace"
		files = append(files, outfile.File{Name: a.Trace, Text: f.execution()})
	}
	if len(f.Messages) > 0 {
		var text strings.Builder
		for _, m := range f.Messages {
			fmt.Fprintln(&text, m)
		}
		files = append(files, outfile.File{Name: stem + ".messages", Text: text.String()})
	}
	return files, a, nil
}

// withOwn returns the files of a test, and then those that the record gives. The record itself comes last.
func (f *Folder) withOwn(files []outfile.File) ([]outfile.File, error) {
	home, err := filepath.Abs(f.Path)
	if err != nil {
		return nil, err
	}
	best := f.Best()
	for _, a := range []*Account{f.Found, best} {
		a.Replay = f.command(a) + " " + shell.Quote(filepath.Join(home, a.Test))
	}
	record, err := json.MarshalIndent(f.Record, "", " ")
	replay := "#!/bin/sh\nexec " + f.command(best) + ` "$@" -- "$(dirname -- "$0")"/` + shell.Quote(best.Test) + "\n"
	return append(files,
		outfile.File{Name: textFile, Text: best.Text + "\nTo replay it: " + best.Replay + "\n"},
		outfile.File{Name: replayFile, Text: replay, IsProgram: true},
		outfile.File{Name: RecordFile, Text: string(record) + "\n"}), err
}

// FreePath returns the path for a new folder: the one that is wanted or, if
// that exists or is empty, one in it that is named after an input.
func FreePath(wanted, input string) string {
	if wanted != "" && !outfile.Exists(wanted) {
		return wanted
	}
	name := filepath.Base(input)
	name = cmp.Or(strings.TrimLeft(strings.TrimSuffix(name, filepath.Ext(name)), "."), "test")
	path := filepath.Join(wanted, name+".finding")
	for n := 2; outfile.Exists(path); n++ {
		path = filepath.Join(wanted, fmt.Sprintf("%s-%d.finding", name, n))
	}
	return path
}
