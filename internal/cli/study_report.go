package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/concord-verify/concord/internal/hunt/study"
)

// printStudy prints the tables of some trials.
func (a *app) printStudy(trials []study.Trial, asJSON bool) {
	table := study.Tabulate(trials)
	if asJSON {
		a.printJSON(table)
		return
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	if len(table.Bugs) > 0 {
		fmt.Fprintln(w, "Bug\tGenerator\tFound\tMedian cycles\t95% interval\tLongest\tGain on mcversi")
	}
	for _, row := range table.Bugs {
		name, gain := row.Bug, row.Gain.String()
		for _, e := range row.Efforts {
			fmt.Fprintf(w, "%s\t%s\t%d of %d\t%s\t%s to %s\t%.2f s\t%s\n", name, e.Generator, e.Found, e.Trials, row.Cycles(e.Median), row.Cycles(e.Low), row.Cycles(e.High), e.Seconds, gain)
			name, gain = "", ""
		}
	}
	if table.Gain != nil {
		fmt.Fprintf(w, "Geometric mean\t\t\t\t\t\t%s\n", table.Gain)
	}

	if len(table.Coverage) > 0 {
		fmt.Fprintln(w, "\nProtocol\tGenerator\tTransitions covered")
	}
	for _, c := range table.Coverage {
		fmt.Fprintf(w, "%s\t%s\t%d of %d\n", c.Protocol, c.Generator, c.Covered, c.Counters)
	}
	if len(table.Mutants) > 0 {
		fmt.Fprintln(w, "\nGenerator\tMutants killed\tAlive\tOf those, killed by another")
	}
	for _, k := range table.Mutants {
		fmt.Fprintf(w, "%s\t%d of %d, %.1f%%\t%d\t%d\n", k.Generator, k.Killed, k.Mutants, 100*float64(k.Killed)/float64(k.Mutants), len(k.Alive), k.Missed)
	}
}
