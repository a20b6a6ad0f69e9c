package gather

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/textfile"
)

// A logReader reads a log of litmus7 or of run, with the lines round its results.
type logReader struct {
	*gatherer
	// file and source are of the test that a heading has announced.
	file     string
	source   []byte
	inSource bool
	// last is the result that remarks may still follow.
	last *block
	// unfinished is set from a heading until the description of the machine.
	unfinished bool
	absent     []runlog.Failure
	faults     []error
}

// A block is a result with what the log says round it.
type block struct {
	*logs.Result
	file, source string
	remarks      [][2]string // the first word of each, and what follows the test's name
}

func (g *gatherer) readLog(ctx context.Context, text io.Reader) {
	r := &logReader{gatherer: g}
	entry := func(b *block) report.Entry { return g.entryOf(ctx, b.test()) }
	for e := range parallel.Map(r.blocks(text), entry) {
		if g.report.Holds("log"); ctx.Err() != nil || g.isFull() {
			return
		}
		g.report.Add(e)
	}
	for _, failure := range r.absent {
		g.report.Add(absentEntry(failure))
	}
	if r.unfinished && r.faults == nil {
		r.faults = append(r.faults, textfile.Errorf(g.path, 0, "the log is cut: it lacks the description of the machine that ends a run, so results may be missing"))
	}
	for _, err := range r.faults {
		g.problem(err)
	}
}

// blocks yields each histogram once the next has begun.
func (r *logReader) blocks(text io.Reader) iter.Seq[*block] {
	return func(yield func(*block) bool) {
		ofModel := false
		for result, err := range logs.ReadAround(r.path, text, r.aside) {
			if r.last != nil && !yield(r.last) {
				return
			}
			switch r.last = nil; {
			case err != nil:
				r.faults = append(r.faults, err)
				continue // a new heading may be what showed the fault
			case result.Counted:
				r.last = &block{Result: result, file: r.file, source: string(r.source)}
			case !ofModel:
				ofModel = true
				r.faults = append(r.faults, textfile.Errorf(r.path, result.Line, "this is a model's list of states and no device's histogram; `concord compare` takes such logs"))
			}
			r.file, r.source, r.inSource = "", r.source[:0], false
		}
		if r.last != nil {
			yield(r.last)
		}
	}
}

// aside reads a line that is no part of a result.
func (r *logReader) aside(raw []byte) {
	line := string(bytes.TrimSpace(raw))
	word, rest, _ := strings.Cut(line, " ")
	switch _, file, isHeading := strings.Cut(line, "% Results for "); {
	case isHeading:
		r.file, r.source, r.inSource, r.unfinished = strings.TrimSuffix(file, " %"), r.source[:0], true, true
	case line[0] == '%' && strings.Trim(line, "%") == "":
	case line == "Generated assembler":
		r.inSource = false
	case strings.HasPrefix(line, "Variant="): // it changes what the test means, but is printed after the histogram
		if title, body, ok := bytes.Cut(r.source, []byte("{")); ok {
			r.source = fmt.Appendf(nil, "%s%s\n{%s", title, line, body)
		}
	case r.inSource:
		if r.inSource = len(r.source) < textfile.MaxSize; r.inSource {
			r.source = append(append(r.source, bytes.TrimRight(raw, " \t\r")...), '\n')
		}
	case word == "Revision":
		r.unfinished = false
	case word == runlog.StoppedWord:
		r.faults = append(r.faults, &textfile.Error{File: r.path, Err: stopped(rest)})
	case word == runlog.AbsentWord:
		failure := runlog.Failure{File: r.path, Reason: "the log names a test with no result, in a line that is cut"}
		_ = json.Unmarshal([]byte(rest), &failure) // which leaves that reason
		r.absent = append(r.absent, failure)
	case r.last != nil:
		if name, text, _ := strings.Cut(rest, " "); strings.TrimSuffix(name, ".litmus") == r.last.Name {
			r.last.remarks = append(r.last.remarks, [2]string{word, text})
		}
	}
}
