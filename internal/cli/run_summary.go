package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/litmus"
)

// A skip is the error of a sound test that cannot run here.
type skip struct{ error }

func (s skip) Unwrap() error { return s.error }

// A tally counts the tests of a run.
type tally struct {
	Ran     int `json:"ran"`
	Skipped int `json:"skipped"`
	Failed  int `json:"failed"`

	reasons map[string]int // for skips
	notes   map[string]int
}

func increment(counts *map[string]int, key string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[key]++
}

// note counts what limits the worth of a result.
func (t *tally) note(block runlog.Block, result *harness.Result) {
	for _, note := range block.Notes(result) {
		increment(&t.notes, note)
	}
}

// count adds a finished job to the tally, and reports it if it has no result.
func (r *runner) count(j *job) {
	if j.err == nil {
		r.tally.Ran++
		return
	}
	located, ok := errors.AsType[*litmus.Error](j.err)
	if !ok {
		located = &litmus.Error{Err: j.err}
	}
	status, reason := "failed", located.Err.Error()
	_, skipped := errors.AsType[skip](j.err)
	if unsupported, ok := errors.AsType[*litmus.UnsupportedError](j.err); ok {
		skipped, reason = true, "unsupported feature: "+unsupported.Feature
	}
	if skipped {
		status = "skipped"
		r.tally.Skipped++
		increment(&r.tally.reasons, reason)
	} else {
		r.tally.Failed++
	}
	r.fail(j.err)

	if r.json {
		record := runlog.Failure{File: located.File, Line: located.Line, Status: status, Reason: located.Err.Error()}
		if j.Program != nil {
			record.Name = j.Test.Test.Name
		}
		r.printJSON(record)
	}
}

// summarise ends a run with its tally. It returns the error that ended the
// run, or one of its own if there was nothing to do.
func (r *runner) summarise(verb string, ended error) error {
	t := r.tally
	if r.json {
		r.printJSON(struct {
			Summary tally `json:"summary"`
		}{t})
	}
	r.say("%d %s, %d skipped, %d failed", t.Ran, verb, t.Skipped, t.Failed)
	r.sayCounts("skipped", t.reasons)
	r.sayCounts("with a note", t.notes)
	if ended == nil && t.Ran+t.Skipped+t.Failed == 0 {
		return errors.New("no test was selected")
	}
	return ended
}

// sayCounts prints the most frequent texts with their counts.
func (r *runner) sayCounts(what string, counts map[string]int) {
	const most = 12
	texts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, text := range texts[:min(most, len(texts))] {
		r.say("  %d %s: %s", counts[text], what, text)
	}
	if len(texts) > most {
		r.say("  and %d more reasons, given above", len(texts)-most)
	}
}
