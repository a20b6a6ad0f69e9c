package finding

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/trace"
)

// ReadTest returns the script of the test in a file, and the racy test that is nearest to it.
func ReadTest(path string) (*racy.Test, *script.Script, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	s, err := read(path, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	test, err := racy.Lift(s)
	return test, s, err
}

// File returns the path of one of the folder's files.
func (f *Folder) File(name string) string { return filepath.Join(f.Path, filepath.Base(name)) }

// Checker returns one for the setup's model.
func (s Setup) Checker() (*script.Checker, error) {
	model, err := trace.ParseModel(s.Model)
	return script.NewChecker(model), err
}

// Load returns the finding of one of the folder's accounts. Its recording holds only the run that failed.
func (f *Folder) Load(ctx context.Context, a *Account) (*Finding, error) {
	checker, err := f.Checker()
	if err != nil {
		return nil, &textfile.Error{File: f.File(RecordFile), Err: err}
	}
	test, s, err := ReadTest(f.File(a.Test))
	if err != nil {
		return nil, err
	}
	recording := &script.Recording{Fault: a.Fault}
	if a.Fault == nil {
		if recording, err = readRun(f.File(a.Trace), s); err != nil {
			return nil, err
		}
	}
	found, err := Examine(ctx, checker, test, script.Trial{Script: s, Runs: max(RunsOf(s), a.Run, 1)}, recording)
	if found == nil {
		return nil, &textfile.Error{File: f.File(a.Trace), Err: cmp.Or(err, errors.New("the model allows it"))}
	}
	found.SetRun(max(a.Run-1, 0))
	found.Messages = a.Messages
	return found, nil
}

// readRun returns the recording of the one run of a script that a trace tells.
func readRun(path string, s *script.Script) (*script.Recording, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	t, err := trace.Parse([]byte(text))
	if err != nil {
		return nil, &textfile.Error{File: path, Err: err}
	}
	r, rest := &script.Recording{Runs: 1}, t.Ops
	results := make([]uint32, len(s.Trace.Ops))
	for i, planned := range s.Trace.Ops {
		matches := len(rest) > 0 && rest[0].Kind == planned.Kind && rest[0].Thread == planned.Thread && rest[0].Addr == planned.Addr
		switch {
		case !matches && planned.Kind == trace.Store && planned.Flags&trace.Exclusive != 0:
			results[i] = 1
			continue
		case !matches:
			return nil, textfile.Errorf(path, len(t.Ops)-len(rest)+1, "it is not a run of %s", s.Program.Test.File)
		case planned.Kind == trace.Atomic:
			results[i] = uint32(rest[0].Old)
		case planned.Kind != trace.Store:
			results[i] = uint32(rest[0].Value)
		case rest[0].Flags&trace.Overwrites != 0:
			if r.Replaced == nil {
				r.Replaced = make([]uint32, len(results))
			}
			r.Replaced[i] = uint32(rest[0].Old)
		}
		rest = rest[1:]
	}
	for _, slot := range s.Slots {
		r.Values = append(r.Values, results[slot.Op])
	}
	return r, nil
}
