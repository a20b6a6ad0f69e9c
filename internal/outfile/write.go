package outfile

import (
	"bufio"
	"cmp"
	"io"
	"os"

	"github.com/concord-verify/concord/internal/textfile"
)

// Write makes a file of what a function writes.
func Write(path string, write func(io.Writer) error) error {
	draft, err := NewDraft(path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	w := bufio.NewWriterSize(draft, 64<<10)
	if err := cmp.Or(write(w), w.Flush()); err != nil {
		return draft.blame(err)
	}
	return draft.Commit(0o666)
}

// Spare returns an error if writing to a path would replace one of some inputs.
func Spare(path string, inputs []string) error {
	if old, err := os.Stat(path); err == nil && old.Mode().IsRegular() {
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(old, info) {
				return textfile.Errorf(path, 0, "writing it would overwrite a file of this run")
			}
		}
	}
	return nil
}
