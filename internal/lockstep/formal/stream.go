package formal

import (
	"context"
	"io"
	"os"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rvfi"
	"github.com/concord-verify/concord/internal/textfile"
)

// Stream reads records from a file, from a pipe, or with - from the standard input.
var Stream = &lockstep.Kind{Name: "rvfi", Arg: "PATH", Role: lockstep.MustLead, Open: openStream}

type stream struct {
	converter
	name    string
	input   io.Closer
	source  *rvfi.Reader
	signals rvfi.Signals
}

func openStream(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	s := &stream{name: spec.Arg}
	if s.name == "-" {
		s.name = "the standard input"
	}
	// To open or read a pipe can take for ever, so it is done where it cannot hold up Ctrl-C.
	ours, theirs := io.Pipe()
	context.AfterFunc(ctx, func() { theirs.CloseWithError(ctx.Err()) })
	go func() { theirs.CloseWithError(pour(spec.Arg, theirs)) }()
	s.input, s.source = ours, rvfi.NewReader(s.name, ours)
	var err error
	if s.signals, err = s.source.Signals(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func pour(path string, to io.Writer) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return textfile.PathError(path, err)
		}
		defer file.Close()
	}
	if _, err = io.CopyBuffer(to, struct{ io.Reader }{file}, make([]byte, 256<<10)); err != nil {
		return textfile.PathError(path, err)
	}
	return nil
}

func (s *stream) Traits() lockstep.Traits {
	t := traits("RVFI from "+s.name, fieldsOf(s.signals))
	t.Once = true
	return t
}

func (s *stream) Start(shadow *board.Board) error {
	s.start(s.source, s.signals, shadow)
	return nil
}

func (s *stream) Close() { s.input.Close() }
