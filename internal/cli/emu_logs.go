package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/concord-verify/concord/internal/monitor"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/textfile"
)

// emuLogs holds the flags for traces.
type emuLogs struct {
	log, commits string
	kinds        monitor.Kinds
	from, to     int
}

// plainLog is the number of instructions in a log for which no trace was asked. NEMU's scripts always name one.
const plainLog = 1_000_000

func (l *emuLogs) options() []option {
	return []option{
		{"l log", "FILE", "write the trace, by default the first million instructions, and the result", setText(&l.log)},
		{"trace", "KINDS", "trace some of " + strings.Join(monitor.KindNames, ",") + ", to the log or else standard error", l.kinds.Add},
		{"log-commits", "FILE", "write a commit log, as Spike does", setText(&l.commits)},
		{"trace-from", "N", "start the traces after N instructions", setCount(&l.from, 0, math.MaxInt)},
		{"trace-to", "N", "end the traces after N instructions", setCount(&l.to, 1, math.MaxInt)},
	}
}

// open gives a session its traces, and returns the function that finishes them.
func (l *emuLogs) open(s *monitor.Session, stderr io.Writer, inputs []string) (finish func() error, err error) {
	if l.to != 0 && l.to <= l.from {
		return nil, errors.New("-trace-to must be above -trace-from; both count from the start")
	}
	log, closeLog, err := createLog(l.log, stderr, inputs)
	if err != nil {
		return nil, err
	}
	commits, closeCommits, err := createLog(l.commits, io.Discard, append(inputs, l.log))
	if err != nil {
		return nil, errors.Join(err, closeLog())
	}
	from, to := uint64(l.from), cmp.Or(uint64(l.to), monitor.Forever)
	add := func(t *monitor.Trace, from, to uint64) {
		t.From, t.To = from, to
		s.Traces = append(s.Traces, t)
	}
	cut := uint64(monitor.Forever)
	if l.kinds != 0 {
		add(monitor.NewTrace(log, l.kinds), from, to)
	} else if l.log != "" {
		if l.to == 0 {
			cut = max(from, s.Board.Hart.Steps) + plainLog
		}
		add(monitor.NewTrace(log, monitor.Instructions|monitor.Traps), from, min(to, cut))
	}
	if l.commits != "" {
		add(monitor.NewCommitLog(commits), from, to)
	}
	return func() error {
		if s.Board.Hart.Steps > cut {
			fmt.Fprintf(log, "The trace ends after %d instructions; -trace instr gives them all.\n", plainLog)
		}
		if l.log != "" {
			s.Report(log)
		}
		return errors.Join(closeLog(), closeCommits())
	}, nil
}

// createLog returns a writer to a file that is none of the inputs, or to otherwise if there is no path.
func createLog(path string, otherwise io.Writer, inputs []string) (w *bufio.Writer, finish func() error, err error) {
	if path == "" {
		w = bufio.NewWriter(otherwise)
		return w, w.Flush, nil
	}
	if err := outfile.Spare(path, inputs); err != nil {
		return nil, nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666) // a pipe waits for its reader
	if err != nil {
		return nil, nil, textfile.PathError(path, err)
	}
	w = bufio.NewWriterSize(f, 64<<10)
	return w, func() error {
		if err := cmp.Or(w.Flush(), f.Close()); err != nil {
			return textfile.PathError(path, err)
		}
		return nil
	}, nil
}
