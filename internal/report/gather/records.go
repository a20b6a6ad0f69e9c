package gather

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/textfile"
)

var errNotWhole = errors.New("the line is not a whole record of JSON: the output is cut, or a record is spread over lines")

// A record is a line of JSON.
type record struct {
	number int
	text   []byte
	// One of these is set once it has been looked at.
	test *report.Entry
	keys map[string]json.RawMessage
	err  error
}

func (r *record) has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return r.keys[key] == nil })
}

// is reports whether the record says that it is of a kind.
func (r *record) is(kind string) bool { return string(r.keys["kind"]) == `"`+kind+`"` }

// decode reads a record as one of the types that the commands print.
func decode[T any](r *record) (value T, err error) {
	if err = json.Unmarshal(r.text, &value); err != nil {
		err = fmt.Errorf("the record is garbled: %w", err)
	}
	return value, err
}

// An output is what one use of a command has printed. A file may hold several.
type output interface {
	// take reads a record if it belongs to the output, and reports whether that was its last.
	take(r *record) (taken, last bool, err error)
}

// outputFor returns a new output for a record that no other has taken, or nil.
func (g *gatherer) outputFor(r *record) output {
	switch {
	case isOfRun(r):
		return &runOutput{gatherer: g}
	case isOfDiff(r):
		return &diffOutput{gatherer: g}
	case isOfHunt(r):
		return &huntOutput{gatherer: g}
	case isOfStudy(r):
		return &studyOutput{gatherer: g}
	}
	return nil
}

func (g *gatherer) readRecords(ctx context.Context, text *bufio.Reader) {
	var open output
	last, endsBadly := 0, false
	cut := func() {
		if open != nil {
			if study, ok := open.(*studyOutput); ok {
				study.cut()
			}
			if !endsBadly { // or else that has been said
				g.problem(textfile.Errorf(g.path, last, "the output is cut after this line: the command did not finish, so results may be missing"))
			}
		}
	}
	for r := range g.records(ctx, text) {
		if g.isFull() {
			return
		}
		taken, ended, err := false, false, r.err
		if err == nil && open != nil {
			taken, ended, err = open.take(r)
		}
		if err == nil && !taken {
			if next := g.outputFor(r); next == nil {
				err = errors.New("this is no record of run, hunt, study, diff or fuzz")
			} else {
				cut()
				open = next
				taken, ended, err = open.take(r)
			}
		}
		if err != nil {
			g.problem(&textfile.Error{File: g.path, Line: r.number, Err: err})
		}
		if endsBadly = r.err == errNotWhole; taken {
			last = r.number
		}
		if ended {
			open = nil
		}
	}
	cut()
}

// records yields the lines of a file. Those of tests, which are nearly all the
// work, are made into entries on all cores.
func (g *gatherer) records(ctx context.Context, text *bufio.Reader) iter.Seq[*record] {
	look := func(batch []*record) []*record {
		for _, r := range batch {
			if r.err == nil {
				g.look(ctx, r)
			}
		}
		return batch
	}
	return func(yield func(*record) bool) {
		for batch := range parallel.Map(lines(text), look) {
			for _, r := range batch {
				if ctx.Err() != nil || !yield(r) {
					return
				}
			}
		}
	}
}

func (g *gatherer) look(ctx context.Context, r *record) {
	// The summary has the sum of the tests' coverage, which is slow to decode.
	type ranRecord struct {
		runlog.Record
		Coverage struct{} `json:"coverage"`
	}
	if ran, err := decode[ranRecord](r); err == nil && ran.Status == "ran" {
		r.test = new(g.entryOf(ctx, &test{Record: ran.Record}))
	} else if json.Unmarshal(r.text, &r.keys) == nil {
		if string(r.keys["status"]) == `"ran"` {
			r.err = err
		}
	} else if r.text[0] == '{' {
		r.err = errNotWhole
	} else {
		r.err = fmt.Errorf("expected a record of JSON but found %.60q; save only standard output", r.text)
	}
}
