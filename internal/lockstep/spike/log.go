// Package spike has the cores that speak Spike's commit log: a stored or piped
// log, and Spike itself.
package spike

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/textfile"
)

// retired is what the line of a retired instruction shows.
const retired = lockstep.Instruction | lockstep.Registers | lockstep.Floats | lockstep.Mode | lockstep.Traps | lockstep.Loads | lockstep.Stores

// traits returns those of a log, which shows the causes of traps if it was made with -l.
func traits(title string, verbose bool) lockstep.Traits {
	t := lockstep.Traits{
		Title: title, Shows: retired | lockstep.NextPC | lockstep.NextMode | lockstep.CSRs, Boots: true,
		CSRs:  []riscv.CSR{riscv.Fflags, riscv.Frm},
		Notes: []string{"a commit log shows the CSRs that instructions write; what a trap writes is compared when the guest reads it"},
	}
	if verbose {
		t.Shows |= lockstep.Causes | lockstep.TrapValues
	}
	return t
}

// A logReader makes records of a log. It reads one step ahead, to learn where each leads.
type logReader struct {
	lines  *bufio.Reader
	name   string
	number int // of the last line
	parser

	records [2]lockstep.Record
	ahead   *lockstep.Record // nil before the first step
	err     error            // what comes after it
}

func newLogReader(name string, log io.Reader, xlen int) *logReader {
	return &logReader{lines: bufio.NewReaderSize(log, 256<<10), name: name, parser: parser{digits: xlen / 4}}
}

// prime reads the first step.
func (l *logReader) prime() error {
	if l.ahead == nil {
		l.ahead = &l.records[0]
		l.err = l.read(l.ahead, &l.records[1])
	}
	return l.err
}

// Next returns the next step.
func (l *logReader) Next() (*lockstep.Record, error) {
	if err := l.prime(); err != nil {
		return nil, err
	}
	r := l.ahead
	if l.ahead = &l.records[0]; r == l.ahead {
		l.ahead = &l.records[1]
	}
	if l.err = l.read(l.ahead, r); l.err == nil {
		r.Shows, r.Next, r.NextPriv = r.Shows|lockstep.NextPC, l.ahead.PC, l.ahead.Priv
		if !l.ahead.Trapped {
			r.Shows |= lockstep.NextMode
		}
	}
	return r, nil
}

// read fills a record. The lines before it may add to the previous one.
func (l *logReader) read(r, previous *lockstep.Record) error {
	for {
		line, err := l.lines.ReadSlice('\n')
		l.number++
		switch {
		case err == io.EOF && len(bytes.TrimSpace(line)) > 0:
			return textfile.Errorf(l.name, l.number, "the line has no end, so the log is cut short")
		case errors.Is(err, bufio.ErrBufferFull):
			return textfile.Errorf(l.name, l.number, "the line is too long for a commit log")
		case err == io.EOF:
			return err
		case err != nil:
			return fmt.Errorf("%s: %w", l.name, err)
		case l.number == 1:
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if found, err := l.parse(line, r, previous); err != nil {
			return textfile.Errorf(l.name, l.number, "%w: %.100q", err, bytes.TrimSpace(line))
		} else if found {
			return nil
		}
	}
}
