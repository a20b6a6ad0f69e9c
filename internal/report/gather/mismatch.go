package gather

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/wording"
)

// mismatchSections lays the last steps of two cores side by side.
func mismatchSections(head *difflog.Head, m *difflog.Mismatch) []report.Section {
	if m == nil {
		return nil
	}
	traces := report.Traces{Reference: head.REF, Device: head.DUT}
	note := "Before the last step the cores agree in all that is compared, and the values are those of concord's own hart."
	if m.Since > 0 {
		note = fmt.Sprintf("A checkpoint found it, so the cause is one of the instructions %s to %s. The values before the last step are those of concord's own hart.", wording.Figure(m.Since), wording.Figure(m.Instruction))
	}
	for _, s := range m.History {
		effects := []string{s.Effect}
		traces.Steps = append(traces.Steps, report.Step{PC: s.PC, Symbol: s.Symbol, Assembly: s.Assembly, Reference: effects, Device: effects})
	}

	last := report.Step{PC: m.PC, Symbol: m.Symbol, Assembly: m.Assembly, Reference: []string{}, Device: []string{}}
	for _, d := range m.Fields {
		last.Reference, last.Device = append(last.Reference, d.Name+" = "+d.Right), append(last.Device, d.Name+" = "+d.Wrong)
	}
	if m.REFTrap+m.DUTTrap != "" {
		last.Reference, last.Device = append(last.Reference, trapText(m.REFTrap)), append(last.Device, trapText(m.DUTTrap))
	}
	traces.Steps = append(traces.Steps, last)

	var reads []string
	for _, register := range slices.Sorted(maps.Keys(m.Sources)) {
		reads = append(reads, register+" = "+m.Sources[register])
	}
	return []report.Section{
		{Body: report.Notes(m.Notes)},
		{Title: "The two traces", Note: note, Body: traces},
		{Body: report.Facts{}.With("The last step reads", strings.Join(reads, ", "))},
	}
}

func trapText(trap string) string {
	if trap == "" {
		return "no trap"
	}
	return "trap: " + trap
}
