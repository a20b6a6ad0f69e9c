package shard

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/textfile"
)

// format is the version of a part's file. That is JSON Lines: a Head, an Entry
// for each result as it comes, and an End. So a kill loses no earlier result.
const format = 1

// A Head says what a part is a part of.
type Head struct {
	Format  int      `json:"concord_part"`
	Version string   `json:"version"` // of concord
	Command []string `json:"command"` // less the program's name, -shard and -part
	Shard   Shard    `json:"shard"`
	JSON    bool     `json:"json,omitempty"` // results are printed as JSON
	// Basis stands for whatever else the shards of a job must agree on, such as the list of its tests.
	Basis string `json:"basis,omitempty"`
}

// An Entry is one result. A job counts one entry for each key, however often shards are run.
type Entry struct {
	Key       uint64          `json:"key"`
	Violation bool            `json:"violation,omitempty"`
	Unchecked bool            `json:"unchecked,omitempty"`
	Output    []byte          `json:"stdout,omitempty"`
	Messages  []byte          `json:"stderr,omitempty"`
	Value     json.RawMessage `json:"value"` // what the command needs to add it to others
}

// An End says how a shard ended.
type End struct {
	Finished bool   `json:"finished"` // it need not run again
	Error    string `json:"error,omitempty"`
}

// A Part holds the results of one run of one shard. Its End is zero if that was killed.
type Part struct {
	Path string
	Head
	Entries []Entry
	End
}

// A line is any but the first of a file.
type line struct {
	*Entry
	End *End `json:"end,omitempty"`
}

// A Writer writes a part. Its Head may change until the first entry.
type Writer struct {
	Head
	file  *os.File
	begun bool
	err   error
}

// Create starts a part, and its folder if need be. It replaces no file but another part.
func Create(path string, head Head) (*Writer, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if _, err := Read(path); errors.Is(err, errForeign) {
			return nil, fmt.Errorf("%w, so it is left as it is", err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	head.Format = format
	return &Writer{Head: head, file: file}, nil
}

// Add stores an entry, with a value for JSON. Close reports any failure.
func (w *Writer) Add(e Entry, value any) {
	if w.err == nil {
		e.Value, w.err = json.Marshal(value)
	}
	w.write(line{Entry: &e})
}

func (w *Writer) write(l line) {
	encoder := json.NewEncoder(w.file)
	if w.err == nil && !w.begun {
		w.begun, w.err = true, encoder.Encode(w.Head)
	}
	if w.err == nil {
		w.err = encoder.Encode(l)
	}
}

// Close ends the part. After a failure to write, it reads as if its shard was killed.
func (w *Writer) Close(end End) error {
	w.write(line{End: &end})
	return errors.Join(w.err, w.file.Close())
}

var (
	errEmpty   = errors.New("it holds no result") // its shard was killed before the first
	errForeign = errors.New("not a file that -part wrote")
)

// Read reads a part, up to any line that a kill has cut short or a crash has damaged.
func Read(path string) (*Part, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	defer file.Close()
	text := bufio.NewReader(file)
	first, _ := text.Peek(1)
	isBlank := string(first) == "\x00" // as after the crash of a node
	part, decoder := &Part{Path: path}, json.NewDecoder(text)
	isCut := func(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF }
	switch err := decoder.Decode(&part.Head); {
	case isCut(err) || isBlank:
		return nil, textfile.PathError(path, errEmpty)
	case part.Format > format:
		return nil, textfile.Errorf(path, 1, "this part has format %d, and this concord reads format %d", part.Format, format)
	case err != nil || part.Format != format || len(part.Command) == 0:
		return nil, &textfile.Error{File: path, Line: 1, Err: errForeign}
	}
	for number, ended := 2, false; ; number++ {
		var l line
		switch err := decoder.Decode(&l); {
		case isCut(err):
			return part, nil
		case err != nil:
			part.End = End{Error: textfile.Errorf(path, number, "damaged: %w", err).Error()}
			return part, nil
		case ended || (l.Entry == nil) == (l.End == nil):
			return nil, textfile.Errorf(path, number, "damaged: a file holds one part, with nothing after its end")
		case l.End != nil:
			part.End, ended = *l.End, true
		default:
			part.Entries = append(part.Entries, *l.Entry)
		}
	}
}
