package gather

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/internal/wording"
)

// A huntOutput is that of hunt -json, or the summary in a hunt's folder.
type huntOutput struct {
	*gatherer
	start *hunt.Start
}

func isOfHunt(r *record) bool { return r.is("hunt-start") || r.is("hunt-finding") || r.is("hunt") }

func (o *huntOutput) take(r *record) (taken, last bool, err error) {
	if !isOfHunt(r) || r.is("hunt-start") && o.start != nil {
		return false, false, nil
	}
	if o.report.Holds("hunt"); o.start == nil {
		o.start = new(hunt.Start)
	}
	switch {
	case r.is("hunt-start"):
		*o.start, err = decode[hunt.Start](r)
	case r.is("hunt-finding"):
		var s hunt.Sighting
		if s, err = decode[hunt.Sighting](r); err == nil {
			o.addTold(s.Folder, o.start.Setup, cmp.Or(s.Account, new(finding.Account)))
		}
	default:
		var s hunt.Summary
		if s, err = decode[hunt.Summary](r); err == nil {
			o.addSummary(s)
		}
	}
	return true, r.is("hunt"), err
}

// readState shows a hunt that has no summary, as far as it has come.
func (g *gatherer) readState() {
	g.report.Holds("hunt")
	g.problem(textfile.Errorf(g.path, 0, "the hunt has no summary: it is still running, or was killed"))
	if s, err := hunt.SoFar(filepath.Dir(g.path)); err != nil {
		g.problem(err)
	} else {
		g.addHunt(s, report.Informative, huntWork(s)+" when it was last saved")
	}
}

func (o *huntOutput) addSummary(s hunt.Summary) {
	// A hunt's folder holds the very summary that it printed.
	if text, _ := json.Marshal(s); o.isNew(string(text)) {
		status, message := huntVerdict(s)
		o.addHunt(s, status, message)
	}
}

func (g *gatherer) addHunt(s hunt.Summary, status report.Status, message string) {
	course := course{generator: s.Choice.String(), timeline: s.Timeline, total: s.Total(), counters: len(s.Coverage), target: s.Target}
	causes := report.Table{Headings: []string{"Cause", "Folder", "Instructions", "Tests that failed", "First at test"}, Numeric: 2}
	for _, f := range s.Findings {
		g.addTold(f.Folder, s.Setup, &finding.Account{Cause: f.Cause, Replay: f.Replay, Instructions: f.Instructions})
		course.findings = append(course.findings, f.After)
		causes.Rows = append(causes.Rows, []string{f.Cause, f.Folder, unlessZero(f.Instructions), wording.Figure(f.Count), wording.Figure(f.After.Tests)})
	}
	g.coverageOf(s.Target).add(s.Coverage, course)

	e := report.Entry{Kind: report.Campaign, Name: fmt.Sprintf("hunt by %s from seed %d", course.generator, s.Seed), Device: s.Target, Seconds: s.Seconds}
	e.Status, e.Message = status, message
	e.Show(slices.Concat([]report.Section{
		{Title: "Findings", Body: causes},
		coverageChart("Coverage over time", course),
		{Title: "Hunt", Body: report.Facts{}.With("Model", s.Model).With("Tests", wording.Figure(s.Tests)).With("Runs", wording.Figure(s.Runs)).
			With("Memory operations", wording.Figure(s.Operations)).With("Simulated cycles", unlessZero(s.TotalCycles)).
			With("Time", wording.Seconds(s.Seconds)).With("Flags", s.Settings.String())},
	}, heatMaps(s.Target, s.Coverage))...)
	g.report.Add(e)
}

func huntWork(s hunt.Summary) string {
	return fmt.Sprintf("%s in %s, with %s operations", wording.Counted(len(s.Findings), "finding"), wording.Counted(s.Tests, "test"), wording.Rounded(s.Operations))
}

func huntVerdict(s hunt.Summary) (report.Status, string) {
	done := fmt.Sprintf("%s; it %s", huntWork(s),
		cmp.Or(map[hunt.Stop]string{
			hunt.Found: "stopped at the first", hunt.OutOfBudget: "used up its budget", hunt.Levelled: "stopped when coverage no longer grew", hunt.Interrupted: "was interrupted",
		}[s.Stopped], "could not go on: "+s.Error))
	switch {
	case len(s.Findings) > 0 || s.Stopped == hunt.Found:
		return report.Failed, done
	case s.Tests > 0 && (s.Stopped == hunt.OutOfBudget || s.Stopped == hunt.Levelled):
		return report.Passed, done
	}
	return report.Broken, done
}
