package gather

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/draw"
	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/wording"
)

// Limits of what is shown of one test.
const (
	mostBars      = 200
	mostStateText = 32 << 10
	longState     = 300 // beyond which a histogram says little
	mostPictures  = 3
	mostSource    = 64 << 10
)

// A test is the result of a litmus test, from JSON or from a log.
type test struct {
	runlog.Record
	// breakdown tells of a fault of the device itself.
	breakdown string

	// These come only from a log.
	logged *logs.Result
	why    []string       // the explanations in words
	places map[string]int // of the states
}

// entryOf judges a test and lays it out. It is safe for concurrent use.
func (g *gatherer) entryOf(ctx context.Context, t *test) report.Entry {
	if t.Report == nil {
		t.Report = new(sim.Report)
	} else if t.Failure != nil {
		t.breakdown = t.Failure.Error()
	}
	if t.Fault != nil {
		t.breakdown = t.Fault.Kind + ": " + t.Fault.Cause
	}
	g.referee.review(ctx, t)

	e := report.Entry{Kind: report.Test, Name: t.Name, Device: t.Target, Seconds: t.Seconds, Tally: t.tally()}
	e.Status, e.Message = t.verdict()
	pictures, words := t.explanations()
	if e.Status == report.Failed {
		e.Evidence = evidence(words, t.Replay)
	}
	source := report.Section{Title: "Test"}
	if len(t.Source) <= mostSource {
		source.Body = report.Code(t.Source)
	}
	e.Show(slices.Concat(
		[]report.Section{{Body: report.Notes(t.Notes)}},
		pictures[:min(1, len(pictures))],
		[]report.Section{t.bars()},
		pictures[min(1, len(pictures)):],
		[]report.Section{{Title: "Why it is forbidden", Body: report.Code(words)}},
		t.runsInside(),
		[]report.Section{{Title: "Replay", Body: report.Command(t.Replay)}, source, {Title: "Run", Body: t.facts()}},
	)...)
	return e
}

func has(s runlog.State, verdict model.Verdict) bool {
	return s.Verdict != nil && *s.Verdict == verdict
}

func isForbidden(s runlog.State) bool { return has(s, model.Forbidden) }

func (t *test) tally() report.Tally {
	tally := report.Tally{Runs: t.Runs, Hits: t.Hits}
	for _, s := range t.States {
		if has(s, model.Allowed) {
			tally.Seen++
		}
	}
	if tally.Allowed = max(t.Allowed, tally.Seen+len(t.Unseen)); t.Recorded != nil && t.Allowed+len(t.Unseen) == 0 {
		tally.Seen, tally.Allowed = 0, 0 // nothing lists the states of a long test
	}
	return tally
}

// verdict returns the status of a test, with the reason for any but a pass.
func (t *test) verdict() (report.Status, string) {
	forbidden := slices.IndexFunc(t.States, isForbidden)
	switch {
	case t.breakdown != "":
		return report.Failed, t.breakdown
	case t.Recorded != nil && t.Recorded.Forbidden > 0:
		return report.Failed, fmt.Sprintf("%s forbids %s of %s", t.Model, wording.Figure(t.Recorded.Forbidden), wording.Counted(t.Recorded.Runs, "recorded run"))
	case forbidden >= 0:
		s := t.States[forbidden]
		return report.Failed, fmt.Sprintf("%s forbids %s, seen in %s of %s runs", t.Model, strings.TrimSuffix(s.State, ";"), wording.Figure(s.Count), wording.Figure(t.Runs))
	case *t.Verdict == model.Forbidden:
		return report.Failed, t.Model + " forbids one of its runs"
	case *t.Verdict == model.Unknown:
		return report.Unjudged, cmp.Or(t.Doubt, "the model gave no verdict")
	case len(t.States) == 0 && (t.Recorded == nil || t.Recorded.Runs == 0):
		return report.Unjudged, "its histogram holds no run"
	}
	return report.Passed, ""
}

// explanations returns the first few pictures of forbidden states, and the words for all.
func (t *test) explanations() (pictures []report.Section, words string) {
	var all []string
	for _, s := range t.States {
		if !isSound(s.Explanation) {
			continue
		}
		all = append(all, s.Explanation.String())
		if graph, ok := s.Explanation.Picture(); ok && len(pictures) < mostPictures {
			note := fmt.Sprintf("To end in %s, a run needs the bold edges, which break the rule %q.", strings.TrimSuffix(s.Explanation.Execution.State, ";"), s.Explanation.Rule)
			pictures = append(pictures, report.Section{Title: "Forbidden execution", Note: note, Body: picture(graph)})
		}
	}
	if t.Recorded != nil && t.Recorded.Violation != nil {
		all = append(all, t.Recorded.Violation.Lines()...)
		if pictures == nil {
			pictures = proofPictures(accountOf(t.Recorded.Violation))
		}
	}
	if t.why != nil {
		all = t.why
	}
	return pictures, strings.TrimSpace(strings.Join(all, "\n"))
}

// isSound reports whether there is an explanation of a forbidden state, and it names only events that it has.
func isSound(e *model.Explanation) bool {
	if e == nil || e.Verdict != model.Forbidden {
		return false
	}
	if e.Execution == nil {
		return e.Steps == nil
	}
	events := uint(len(e.Execution.Events))
	return !slices.ContainsFunc(e.Steps, func(s model.Step) bool { return uint(s.From) >= events || uint(s.To) >= events })
}

// picture draws a graph with no title, unless it is too large to follow.
func picture(graph draw.Graph) report.Picture {
	const mostNodes, mostThreads = 200, 1024
	if len(graph.Nodes) > mostNodes || slices.ContainsFunc(graph.Nodes, func(n draw.Node) bool { return n.Thread < -1 || n.Thread >= mostThreads }) {
		return ""
	}
	graph.Title = ""
	return report.Picture(draw.SVG([]draw.Graph{graph}))
}

// bars returns the histogram: what is wrong first, and last what was never seen.
func (t *test) bars() report.Section {
	states := slices.Clone(t.States)
	rank := func(s runlog.State) int {
		return slices.Index([]bool{isForbidden(s), has(s, model.Unknown), s.Hit, true}, true)
	}
	slices.SortStableFunc(states, func(a, b runlog.State) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Count, a.Count)) })
	for _, state := range t.Unseen {
		states = append(states, runlog.State{State: state, Verdict: new(model.Allowed)})
	}

	var bars report.Histogram
	room := mostStateText
	for _, s := range states[:min(len(states), mostBars)] {
		if room -= len(s.State); room < 0 && bars != nil {
			break
		}
		bar := report.Bar{State: s.State, Count: s.Count, Hit: s.Hit}
		if s.Verdict != nil {
			bar.Verdict = s.Verdict.String()
		}
		bars = append(bars, bar)
	}
	section := report.Section{Title: "Final states", Body: bars, Folded: len(bars) > 0 && len(bars[0].State) > longState}
	if t.Model != "" {
		section.Title += " against " + t.Model
	}
	if len(states) > len(bars) {
		section.Note = fmt.Sprintf("These are the first %d of %s.", len(bars), wording.Figure(len(states)))
	}
	return section
}

func (t *test) facts() report.Facts {
	return report.Facts{}.With("Condition", t.Condition).With("File", t.File).With("Hash", t.Hash).
		With("Runs", wording.Figure(t.Runs)).With("Filtered out", unlessZero(t.Filtered)).With("Cores", unlessZero(t.Cores)).
		With("Simulated cycles", unlessZero(t.Cycles)).With("Time", wording.Seconds(t.Seconds)).With("Setting", t.Setting)
}

// runsInside returns what a simulator tells of single runs.
func (t *test) runsInside() (sections []report.Section) {
	for _, w := range t.Witnesses {
		if len(w.Messages) > 0 && len(sections) < mostPictures {
			sections = append(sections, messageChart(fmt.Sprint("Messages of run ", wording.Figure(w.Run)), w.Messages, w.Addresses, w.Cores))
		}
	}
	return sections
}

func unlessZero[N int | uint64](n N) string {
	if n == 0 {
		return ""
	}
	return wording.Figure(n)
}

// evidence joins an explanation with the command that replays it.
func evidence(text, replay string) string {
	if replay != "" {
		text += "\n\nTo replay it: " + replay
	}
	return strings.TrimSpace(text)
}
