// Package gather reads what the commands print and save, and makes a report of it.
package gather

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/textfile"
)

// Limits of a report.
const (
	MaxEntries = 2_000_000
	// mostProblems is how many faults of one input are listed one by one.
	mostProblems = 20
)

// Options says how results that have no verdict are judged.
type Options struct {
	// Model, if it has a name, also judges those that have one.
	Model model.Options
	// Timeout bounds the model's search for each test.
	Timeout time.Duration
	// Complain is told of each fault in an input, which the report shows too.
	Complain func(error)
}

// A gatherer is one use of Read.
type gatherer struct {
	Options
	report   *report.Report
	referee  *referee
	coverage map[string]*deviceCoverage
	// known holds what has been read, since a folder and a file may both lead to it.
	known map[string]bool

	// Of the present input.
	path     string
	problems int
}

// Read adds the results in some files and folders to a report. An input that
// is cut or unreadable becomes an entry, and the rest is still read.
func (o Options) Read(ctx context.Context, r *report.Report, inputs *Inputs) (err error) {
	g := &gatherer{Options: o, report: r, coverage: map[string]*deviceCoverage{}, known: map[string]bool{}}
	if g.referee, err = newReferee(o, inputs); err != nil {
		return err
	}
	families := familiesOf(inputs.results)
	for _, in := range inputs.results {
		switch g.begin(in.path); {
		case in.err != nil:
			g.problem(in.err)
		case in.isFinding():
			g.readFinding(filepath.Dir(in.path), families)
		case in.isState():
			g.readState()
		default:
			g.readFile(ctx, in.path)
		}
		if g.end(); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for _, device := range slices.Sorted(maps.Keys(g.coverage)) {
		r.Add(g.coverage[device].entry(device))
	}
	return nil
}

func (g *gatherer) begin(path string) {
	g.path, g.problems = path, 0
	g.report.Begin(path)
}

func (g *gatherer) end() {
	if more := g.problems - mostProblems; more > 0 {
		g.addProblem(textfile.Errorf(g.path, 0, "%d more faults are not listed", more))
	}
}

func (g *gatherer) readFile(ctx context.Context, path string) {
	file, err := logs.Open(path)
	if err != nil {
		g.problem(err)
		return
	}
	defer file.Close()
	text := bufio.NewReaderSize(file, 64<<10)
	// Messages may come before the first record, if standard error was saved too.
	switch start, err := text.Peek(text.Size()); {
	case len(bytes.TrimSpace(start)) == 0 && err == io.EOF:
		g.problem(textfile.Errorf(path, 0, "the file is empty"))
	case bytes.HasPrefix(start, []byte(`{"concord_part":`)):
		g.problem(textfile.Errorf(path, 1, "this is the part of one shard, and a report needs what `concord farm merge` prints"))
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) || bytes.Contains(start, []byte("\n{\"")):
		g.readRecords(ctx, text)
	case bytes.HasPrefix(start, []byte("Device: ")):
		g.problem(textfile.Errorf(path, 1, "this is the text of diff or fuzz, and a report needs what they print with -json"))
	default:
		g.readLog(ctx, text)
	}
}

// isFull reports whether the rest of the present input must be left out, and says so if it must.
func (g *gatherer) isFull() bool {
	if g.report.Len() < MaxEntries {
		return false
	}
	g.addProblem(textfile.Errorf(g.path, 0, "the rest is left out: the limit is %d results in a report", MaxEntries))
	return true
}

// isNew reports whether a key is met for the first time.
func (g *gatherer) isNew(key string) bool {
	defer func() { g.known[key] = true }()
	return !g.known[key]
}

// problem records a fault of the present input.
func (g *gatherer) problem(err error) {
	if g.problems++; g.problems <= mostProblems {
		g.addProblem(err)
	}
}

func (g *gatherer) addProblem(err error) {
	g.Complain(err)
	e := report.Entry{Kind: report.Problem, Status: report.Broken, Name: g.path, Message: err.Error()}
	if located, ok := errors.AsType[*textfile.Error](err); ok && located.File == g.path {
		if e.Message = located.Err.Error(); located.Line > 0 {
			e.Name += fmt.Sprint(":", located.Line)
		}
	}
	g.report.Add(e)
}
