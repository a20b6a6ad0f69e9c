package gather

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/wording"
)

func fuzzEntry(head *difflog.FuzzHead, r difflog.FuzzResult) report.Entry {
	e := comparison(&head.Head, r.Result, r.Why, r.Mismatch)
	e.Name, e.Seconds = fmt.Sprint("fuzz from seed ", head.Seed), r.Seconds
	if e.Status == report.Passed {
		e.Message = fmt.Sprintf("The cores agree on %s, with %s", wording.Counted(r.Programs, "program"), wording.Counted(r.Compared, "instruction"))
		if r.Programs == 0 {
			e.Status, e.Message = report.Broken, "no program ran"
		}
	}

	sections := mismatchSections(&head.Head, r.Mismatch)
	facts := report.Facts{}.With("Programs passed", wording.Figure(r.Programs)).With("Instructions compared", wording.Figure(r.Compared)).With("Time", wording.Seconds(r.Seconds))
	if p := r.Program; p != nil {
		e.Evidence = evidence(e.Evidence+"\n\n"+strings.TrimRight(p.Assembly, "\n"), p.Replay)
		facts = facts.With("Saved as", p.Source).With("Hazards that it meets", strings.Join(p.Hazards, ", "))
		sections = append(sections,
			report.Section{Title: fmt.Sprintf("The program of seed %d, in %s", p.Seed, wording.Counted(p.Lines, "line")), Body: report.Code(p.Assembly), Folded: p.Lines > 100},
			report.Section{Title: "Replay", Body: report.Command(p.Replay)})
	}
	var goals report.Goals
	for _, g := range r.Coverage {
		if len(g.Counts) > 0 && r.Programs > 0 {
			goals = append(goals, report.Goal{Name: g.Name, Counts: g.Counts})
		}
	}
	e.Show(append(sections,
		report.Section{Title: "What the passing programs reached", Body: goals},
		report.Section{Title: "Run", Body: append(facts, headFacts(&head.Head)...)},
		report.Section{Body: report.Notes(head.Notes)},
		report.Section{Title: "Hazards that programs kept clear of", Body: countTable("Hazard", "Pieces dropped", r.Avoided), Folded: true},
	)...)
	return e
}
