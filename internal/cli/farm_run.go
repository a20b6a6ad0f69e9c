package cli

import (
	"errors"
	"iter"
	"math"
	"strings"

	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/shard"
	"github.com/concord-verify/concord/internal/suite"
)

// A runEntry is what a shard of run keeps: first its settings, then the tally of each test, and last its trailer.
type runEntry struct {
	Judging bool   `json:"judging,omitempty"`
	Trailer string `json:"trailer,omitempty"`

	Summary    runlog.Summary   `json:"summary,omitzero"`
	Failures   []runlog.Failure `json:"failures,omitempty"`
	Violations []string         `json:"violations,omitempty"`
	Unseen     []string         `json:"unseen,omitempty"`
	Reasons    map[string]int   `json:"reasons,omitempty"`
	Notes      map[string]int   `json:"notes,omitempty"`
}

var errExportedPart = errors.New("-o exports tests and runs none, so there are no results to merge")

// tests yields the selected tests that fall to this shard.
func (r *runner) tests() iter.Seq2[suite.Test, error] {
	all := r.selection.Load(r.files...)
	if r.shard.Count() == 1 && r.part == nil {
		return all
	}
	share := suite.ShareOf(all, r.shard)
	if r.isSpare = share.Of > 0 && share.Of < r.shard.Number(); r.part != nil {
		r.part.Basis, r.part.JSON = share.Digest, r.json // which -mach can also set
		r.keep(0, runEntry{Judging: r.isJudging()})
	}
	return share.All
}

// keepTest moves the latest test from the tally to the part, if there is one.
func (r *runner) keepTest() {
	if t := r.tally; r.part != nil {
		r.keep(1+r.shard.Item(r.entries-1), runEntry{
			Summary: t.Summary, Failures: t.failures, Violations: t.violations, Unseen: t.unseen, Reasons: t.reasons, Notes: t.notes,
		})
		r.tally = tally{}
	}
}

// keepTrailer ends a run that has a part.
func (r *runner) keepTrailer(text string, ended error) error {
	r.keep(math.MaxUint64, runEntry{Trailer: text})
	return ended
}

func (a *app) mergeRun(whole *shard.Whole) error {
	r := &runner{app: a, runOptions: newRunOptions()}
	r.json, r.model.Name = whole.JSON, "none"
	err := replay(a, whole, func(e runEntry) {
		if e.Judging {
			r.model.Name = ""
		}
		if r.tally.add(e); !r.json && r.tally.Ran > 0 {
			r.stdout.WriteString(e.Trailer)
		}
	})
	return r.summarise("ran", errors.Join(err, whole.Err))
}

// add counts a test as note and count would have.
func (t *tally) add(e runEntry) {
	for _, violation := range e.Violations {
		if t.Violations > 0 {
			violation, _, _ = strings.Cut(violation, "\n  ")
		}
		t.violations = append(t.violations, violation)
	}
	if t.Unseen < mostListed {
		t.unseen = append(t.unseen, e.Unseen...)
	}
	t.failures = append(t.failures, e.Failures...)
	for reason := range e.Reasons {
		increment(&t.reasons, reason)
	}
	for note := range e.Notes {
		increment(&t.notes, note)
	}
	s := e.Summary
	t.Ran, t.Skipped, t.Failed, t.Resumed = t.Ran+s.Ran, t.Skipped+s.Skipped, t.Failed+s.Failed, t.Resumed+s.Resumed
	t.Violations, t.Unjudged, t.Unseen = t.Violations+s.Violations, t.Unjudged+s.Unjudged, t.Unseen+s.Unseen
	if s.Coverage != nil {
		t.Coverage = t.Coverage.Plus(s.Coverage)
	}
}
