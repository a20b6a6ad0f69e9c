package gather

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/hunt/study"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/wording"
)

// A studyOutput is that of study -json.
type studyOutput struct {
	*gatherer
	trials []study.Trial
}

func isOfStudy(r *record) bool { return r.is("trial") || r.is("study") }

func (o *studyOutput) take(r *record) (taken, last bool, err error) {
	if !isOfStudy(r) {
		return false, false, nil
	}
	if o.report.Holds("study"); r.is("study") {
		table, err := decode[study.Table](r)
		if err == nil {
			o.report.Add(o.entry(table))
		}
		return true, true, err
	}
	trial, err := decode[study.Trial](r)
	if err == nil {
		o.trials = append(o.trials, trial)
	}
	return true, false, err
}

// cut sums up the trials that there are.
func (o *studyOutput) cut() {
	e := o.entry(study.Tabulate(o.trials))
	if e.Status == report.Passed {
		e.Status, e.Message = report.Broken, "It did not finish, so this is of only "+wording.Counted(len(o.trials), "hunt")
	}
	o.report.Add(e)
}

func (o *studyOutput) entry(t study.Table) report.Entry {
	e := report.Entry{
		Kind: report.Campaign, Status: report.Passed, Name: "study of " + wording.Counted(len(t.Generators), "generator"), Device: "sim",
		Message: fmt.Sprintf("It compares %s on %s, and finds no fault in a correct design", strings.Join(t.Generators, ", "), wording.Counted(len(t.Bugs), "bug")),
	}
	if len(t.Generators) == 0 {
		e.Status, e.Message = report.Broken, "no hunt ran"
	}
	for _, trial := range o.trials {
		e.Seconds += min(trial.Seconds, 1e9)
	}
	for _, c := range t.Coverage {
		if c.Failures > 0 {
			e.Status, e.Message = report.Failed, fmt.Sprintf("%s finds a fault in the correct sim:%s", c.Generator, c.Protocol)
		}
	}
	charts, maps := o.coverageSections()
	e.Show(slices.Concat([]report.Section{medians(t), efforts(t)}, charts, []report.Section{coverings(t), killings(t)}, maps)...)
	return e
}

// coverageSections returns a chart for each correct protocol, and its tables as the first generator used them.
func (o *studyOutput) coverageSections() (charts, maps []report.Section) {
	var protocols []string
	hunts, counts := map[string][]course{}, map[string]sim.Coverage{}
	for _, t := range o.trials {
		if t.Class == study.Correct {
			placeIn(&protocols, t.Protocol)
			hunts[t.Protocol] = append(hunts[t.Protocol], course{generator: t.Generator, target: "sim:" + t.Protocol, timeline: t.Timeline, total: t.Spent, counters: len(t.Coverage)})
			if t.Generator == hunts[t.Protocol][0].generator {
				counts[t.Protocol] = counts[t.Protocol].Plus(t.Coverage)
			}
		}
	}
	for _, protocol := range protocols {
		charts = append(charts, coverageChart("Coverage of "+protocol+" over time", hunts[protocol]...))
		for _, section := range heatMaps("sim:"+protocol, counts[protocol]) {
			section.Title, section.Folded = fmt.Sprintf("%s %s by %s", protocol, section.Title, hunts[protocol][0].generator), true
			maps = append(maps, section)
		}
	}
	return charts, maps
}

func medians(t study.Table) report.Section {
	table := report.Table{Headings: slices.Concat([]string{"Bug"}, t.Generators, []string{"Gain on mcversi"}), Numeric: 1}
	row := func(name string, g *study.Gain) []string {
		table.Rows = append(table.Rows, slices.Concat([]string{name}, make([]string, len(t.Generators)), []string{g.String()}))
		return table.Rows[len(table.Rows)-1]
	}
	for _, bug := range t.Bugs {
		cells := row(bug.Bug, bug.Gain)
		for _, e := range bug.Efforts {
			if column := slices.Index(t.Generators, e.Generator); column >= 0 {
				cells[1+column] = bug.Cycles(e.Median)
			}
		}
	}
	if t.Gain != nil {
		row("Geometric mean", t.Gain)
	}
	return report.Section{Title: "Cycles to find each bug", Note: "Each is the median of its hunts. One that found nothing counts as beyond the budget.", Body: table}
}

func efforts(t study.Table) report.Section {
	table := report.Table{Headings: []string{"Bug", "Generator", "Found", "Median", "95% interval", "Longest"}, Numeric: 2}
	for _, bug := range t.Bugs {
		for _, e := range bug.Efforts {
			table.Rows = append(table.Rows, []string{
				bug.Bug, e.Generator, fmt.Sprint(e.Found, " of ", e.Trials), bug.Cycles(e.Median),
				bug.Cycles(e.Low) + " to " + bug.Cycles(e.High), wording.Seconds(e.Seconds),
			})
		}
	}
	return report.Section{Title: "How often each was found, with intervals", Note: "An interval has that confidence only with six hunts or more.", Body: table, Folded: true}
}

func coverings(t study.Table) report.Section {
	table := report.Table{Headings: []string{"Protocol", "Generator", "Median hunt", "Reached by none"}, Numeric: 2}
	for _, c := range t.Coverage {
		table.Rows = append(table.Rows, []string{c.Protocol, c.Generator, fmt.Sprint(c.Covered, " of ", c.Counters), fmt.Sprint(len(c.Missed))})
	}
	return report.Section{Title: "Transitions used", Body: table, Folded: true}
}

func killings(t study.Table) report.Section {
	table := report.Table{Headings: []string{"Generator", "Killed", "Alive", "Of those, killed by another"}, Numeric: 1}
	for _, k := range t.Mutants {
		table.Rows = append(table.Rows, []string{k.Generator, fmt.Sprint(k.Killed, " of ", k.Mutants), fmt.Sprint(len(k.Alive)), fmt.Sprint(k.Missed)})
	}
	return report.Section{Title: "Mutants", Body: table}
}
