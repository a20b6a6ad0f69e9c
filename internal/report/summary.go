package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Failures returns the number of violations and mismatches.
func (r *Report) Failures() int { return r.counts[Failed] }

// Unchecked returns the number of entries that neither passed nor failed, but should have.
func (r *Report) Unchecked() int { return r.counts[Skipped] + r.counts[Unjudged] + r.counts[Broken] }

// Summary counts the entries in a line.
func (r *Report) Summary() string {
	var parts []string
	for _, status := range []Status{Broken, Unjudged, Skipped} {
		if n := r.counts[status]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	unchecked := fmt.Sprint(r.Unchecked(), " not checked")
	if parts != nil {
		unchecked += " (" + strings.Join(parts, ", ") + ")"
	}
	return fmt.Sprintf("%d failed, %s, %d passed", r.Failures(), unchecked, r.counts[Passed])
}

// Reasons returns a line for each of the commonest reasons why a result is not checked.
func (r *Report) Reasons() (lines []string) {
	const most = 5
	counts := map[string]int{}
	for _, e := range r.entries {
		if e.Status > Passed && e.Status < Failed && e.Kind != Problem {
			counts[fmt.Sprintf("%s: %.300s", e.Status, e.Message)]++
		}
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, reason := range reasons[:min(most, len(reasons))] {
		lines = append(lines, fmt.Sprint(counts[reason], " ", reason))
	}
	return lines
}
