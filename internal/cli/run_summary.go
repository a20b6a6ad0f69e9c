package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// A skip is the error of a sound test that cannot run here.
type skip struct{ error }

func (s skip) Unwrap() error { return s.error }

// A tally counts the tests of a run.
type tally struct {
	runlog.Summary
	failures           []runlog.Failure // for the end of a log
	violations, unseen []string         // lines of the summary
	reasons            map[string]int   // for skips
	notes              map[string]int
}

func increment(counts *map[string]int, key string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[key]++
}

// mostListed is how many things of one kind the summary lists. The log has all.
const mostListed = 12

// note adds what the summary should say of a result.
func (r *runner) note(block runlog.Block, result *target.Result) {
	t, test := &r.tally, block.Program.Test
	for _, note := range block.Notes(result) {
		increment(&t.notes, note)
	}
	if result.Inside != nil {
		t.Coverage = t.Coverage.Plus(result.Inside.Coverage)
	} else if block.Audit != nil && block.Audit.Coverage != nil {
		t.Coverage = t.Coverage.Plus(block.Audit.Coverage)
	}
	if lines := block.Finding(result); lines != nil {
		r.raise(Violation)
		if t.Violations++; t.Violations > 1 { // one explanation is enough here
			lines = lines[:1]
		}
		t.violations = append(t.violations, fmt.Sprintf("VIOLATION %s (%s): %s", test.Name, test.File, strings.Join(lines, "\n  ")))
	}
	if a := block.Audit; a != nil && a.Doubt != nil && a.Forbidden == 0 {
		t.Unjudged++
		r.fail(&litmus.Error{File: test.File, Err: fmt.Errorf("the trace checker gave up: %w", a.Doubt)})
		return
	}
	if block.Ruling == nil {
		return
	}
	if block.Ruling.Verdict() == model.Unknown {
		t.Unjudged++
		r.fail(fmt.Errorf("%w; it ran, but %d of its states are not judged (-model none runs without judging)", block.Ruling.Doubt, block.Ruling.Count(model.Unknown)))
	}
	if unseen := len(block.Ruling.Unseen); unseen > 0 {
		if t.Unseen++; t.Unseen <= mostListed {
			line := fmt.Sprintf("  %s: %s", test.Name, block.Unseen(1)[0])
			if unseen > 1 {
				line += fmt.Sprintf(" and %d more", unseen-1)
			}
			t.unseen = append(t.unseen, line)
		}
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

	record := runlog.Failure{File: located.File, Line: located.Line, Status: status, Reason: located.Err.Error()}
	if j.Program != nil {
		record.Name = j.Test.Test.Name
	}
	if r.json {
		r.printJSON(record)
	} else {
		r.tally.failures = append(r.tally.failures, record)
	}
}

// summarise ends a run with its tally. It returns the error that ended the
// run, or one of its own if there was nothing to do.
func (r *runner) summarise(verb string, ended error) error {
	t := r.tally
	if errors.Is(ended, context.Canceled) {
		t.Stopped = "interrupted"
	} else if ended != nil {
		t.Stopped = ended.Error()
	}
	if r.json {
		r.printJSON(runlog.Ending{Summary: t.Summary})
	} else if t.Ran > 0 && r.output == "" {
		r.stdout.WriteString(runlog.Omissions(t.failures, t.Stopped))
	}
	for _, violation := range t.violations {
		r.say("%s", violation)
	}
	if t.Unseen > 0 {
		r.say("Allowed states never seen, in %d of the tests:\n%s", t.Unseen, strings.Join(t.unseen, "\n"))
	}
	if t.Unseen > len(t.unseen) {
		r.say("  and more: see the Unseen lines of the log")
	}
	if t.Coverage != nil {
		r.say("Coverage of the protocol: %s", t.Coverage)
	}
	counts := fmt.Sprintf("%d %s, %d skipped, %d failed", t.Ran, verb, t.Skipped, t.Failed)
	if r.isJudging() {
		counts += fmt.Sprintf("; %d with violations, %d not fully judged", t.Violations, t.Unjudged)
	}
	if t.Resumed > 0 {
		counts += fmt.Sprintf("; %d copied from the earlier log", t.Resumed)
	}
	r.say("%s", counts)
	r.sayCounts("skipped", t.reasons)
	r.sayCounts("with a note", t.notes)
	if ended == nil && t.Ran+t.Skipped+t.Failed == 0 && !r.isSpare {
		return errors.New("no test was selected")
	}
	return ended
}

// sayCounts prints the most frequent texts with their counts.
func (r *runner) sayCounts(what string, counts map[string]int) {
	texts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, text := range texts[:min(mostListed, len(texts))] {
		r.say("  %d %s: %s", counts[text], what, text)
	}
	if len(texts) > mostListed {
		r.say("  and %d more reasons, given above", len(texts)-mostListed)
	}
}
