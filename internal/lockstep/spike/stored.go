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

// A stored log is parsed on a goroutine of its own, from Start on.
type stored struct {
	*logReader
	source      io.Closer
	full, empty chan *batch
	batch       *batch
	given       int
}

// A batch is some records, and the error that follows them.
type batch struct {
	records []lockstep.Record
	err     error
}

const batches, batchSize = 4, 512

func openLog(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	source, err := proc.OpenFeed(ctx, spec.Arg, spec.Patience)
	if err != nil {
		return nil, err
	}
	s := &stored{
		logReader: newLogReader(source.Name, source, spec.ISA.XLEN), source: source,
		full: make(chan *batch, batches), empty: make(chan *batch, batches),
	}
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

func (s *stored) Start(*board.Board) error {
	for range batches {
		s.empty <- &batch{records: make([]lockstep.Record, batchSize)}
	}
	s.batch = <-s.empty
	s.given = batchSize
	go s.parseAll()
	return nil
}

func (s *stored) parseAll() {
	const longestLine = 512
	for b := range s.empty {
		// A batch ends early where the next record may have to be waited for.
		for b.records = b.records[:0]; len(b.records) < batchSize && (len(b.records) == 0 || s.lines.Buffered() > longestLine); {
			var r *lockstep.Record
			if r, b.err = s.logReader.Next(); b.err != nil {
				s.full <- b
				return
			}
			b.records = b.records[:len(b.records)+1]
			kept := &b.records[len(b.records)-1]
			regs, csrs := append(kept.Regs[:0], r.Regs...), append(kept.CSRs[:0], r.CSRs...)
			*kept = *r
			kept.Regs, kept.CSRs = regs, csrs
		}
		s.full <- b
	}
}

func (s *stored) Next() (*lockstep.Record, error) {
	for s.given == len(s.batch.records) {
		if s.batch.err != nil {
			return nil, s.batch.err
		}
		s.empty <- s.batch
		s.batch, s.given = <-s.full, 0
	}
	s.given++
	return &s.batch.records[s.given-1], nil
}

func (s *stored) Close() {
	s.source.Close()
	close(s.empty)
}
