package spike

import (
	"context"
	"fmt"
	"io"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Log is a commit log in a file, in a pipe or on standard input.
var Log = &lockstep.Kind{Name: "log", Arg: "PATH", Role: lockstep.MustLead, Open: openLog}

type stored struct {
	*logReader
	source io.Closer
}

func openLog(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	source, err := proc.OpenFeed(ctx, spec.Arg, spec.Patience)
	if err != nil {
		return nil, err
	}
	s := &stored{newLogReader(source.Name, source, spec.ISA.XLEN), source}
	if err = s.prime(); err == io.EOF {
		err = fmt.Errorf("%s: the log has no instructions", source.Name)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *stored) Traits() lockstep.Traits {
	t := traits("the log "+s.name, s.verbose)
	if t.Profile, t.Once = "any", true; s.ahead.PC == resetVector {
		t.Profile = "spike"
	}
	return t
}

func (s *stored) Start(*board.Board) error { return nil }
func (s *stored) Close()                   { s.source.Close() }
