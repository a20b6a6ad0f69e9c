package gather

import (
	"cmp"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/target/sim"
)

// A course is how the coverage of one hunt grew.
type course struct {
	generator, target  string
	timeline, findings []hunt.Spent
	total              hunt.Spent
	// counters is how many the device has. With none, a hunt counts kinds of race.
	counters int
}

// A deviceCoverage adds up the runs and hunts of one device.
type deviceCoverage struct {
	counts sim.Coverage
	hunts  []course
}

func (g *gatherer) coverageOf(device string) *deviceCoverage {
	if g.coverage[device] == nil {
		g.coverage[device] = new(deviceCoverage)
	}
	return g.coverage[device]
}

func (c *deviceCoverage) add(counts sim.Coverage, hunts ...course) {
	c.counts, c.hunts = c.counts.Plus(counts), append(c.hunts, hunts...)
}

func (c *deviceCoverage) entry(device string) report.Entry {
	e := report.Entry{Kind: report.Coverage, Name: device, Message: "The device has no counters, so hunts count kinds of race"}
	if len(c.counts) > 0 {
		e.Message = usage(device, arith.Reached(c.counts), len(c.counts)) + " by all tests together"
	}
	e.Show(append([]report.Section{coverageChart("Coverage over time, by generator", c.hunts...)}, heatMaps(device, c.counts)...)...)
	return e
}

// coverageChart has a line for each generator: that of its hunt with the median coverage.
func coverageChart(title string, hunts ...course) report.Section {
	section, chart := report.Section{Title: title}, report.Chart{X: "Simulated cycles", Y: "Kinds of race"}
	at := func(s hunt.Spent) float64 { return float64(s.Cycles) }
	if slices.ContainsFunc(hunts, func(c course) bool { return c.total.Cycles == 0 }) {
		chart.X, at = "Seconds", func(s hunt.Spent) float64 { return s.Seconds }
	}

	var generators []string
	for _, c := range hunts {
		if placeIn(&generators, c.generator); c.counters > 0 {
			chart.Y = "Transitions used"
		}
		if hunt.ListsAllCounters(c.target) {
			chart.Ceiling = max(chart.Ceiling, float64(c.counters))
		}
	}
	for _, generator := range generators {
		own := slices.DeleteFunc(slices.Clone(hunts), func(c course) bool { return c.generator != generator })
		slices.SortStableFunc(own, func(a, b course) int { return cmp.Compare(a.total.Covered, b.total.Covered) })
		median, series := own[(len(own)-1)/2], report.Series{Name: generator}
		for _, s := range append(slices.Clip(median.timeline), median.total) {
			series.Points = append(series.Points, [2]float64{at(s), float64(s.Covered)})
		}
		for _, s := range median.findings {
			series.Findings = append(series.Findings, at(s))
		}
		if chart.Series = append(chart.Series, series); len(own) > 1 {
			section.Note = "Of each generator's hunts, that with the median coverage is drawn."
		}
	}
	section.Body = chart
	return section
}
