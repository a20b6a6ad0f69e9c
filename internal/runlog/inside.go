package runlog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/sim"
)

// mostEvents is how many events of an execution a log lists. JSON has all.
const mostEvents = 2048

// Examine has the target replay the runs that the log should show, if it can.
func (b Block) Examine(ctx context.Context, result *target.Result) {
	if result.Inside == nil {
		return
	}
	var forbidden []int
	for i := range result.Outcomes {
		if b.Ruling != nil && b.Ruling.Verdicts[i] == model.Forbidden {
			forbidden = append(forbidden, i)
		}
	}
	result.Inside.Examine(ctx, forbidden)
}

// program is looked up once, since each test of a suite may have a replay.
var program = sync.OnceValue(shell.Program)

// replay returns a shell command that gives the same result, or nothing if
// the target never does.
func (b Block) replay(result *target.Result) string {
	var flags []string
	switch {
	case b.Audit != nil && b.Audit.Repeat > 0:
		flags = append(slices.Clip(b.Command), "-s", fmt.Sprint(b.Audit.Repeat), "-r", "1")
	case b.Audit == nil && result.Inside != nil:
		flags = append(strings.Fields(b.setting(result)), "-s", fmt.Sprint(result.Inside.Runs), "-r", "1")
	default:
		return ""
	}
	file := b.Program.Test.File
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return shell.Join(slices.Concat([]string{program(), "run"}, flags, b.Flags, []string{file})...)
}

// breakdown describes the failure of the device that ended the runs.
func breakdown(report *sim.Report) string {
	return fmt.Sprintf("run %d: %v", report.Runs, report.Failure)
}

// insideLines returns the lines for what a simulator reports.
func (b Block) insideLines(result *target.Result) (lines []string) {
	report := result.Inside
	if report == nil {
		return nil
	}
	add := func(word, text string) { lines = append(lines, b.remark(word, text)) }
	if report.Failure != nil {
		add("Failure", breakdown(report))
	}
	add("Simulated", fmt.Sprintf("%d memory operations in %d cycles", report.Operations, report.Cycles))
	add("Coverage", report.Coverage.String())
	add("Replay", oneLine(b.replay(result)))
	for _, w := range report.Witnesses {
		ending := "fails"
		if w.Outcome >= 0 {
			ending = "ends in " + b.Program.FormatState(result.Outcomes[w.Outcome].State, b.Hex)
		}
		add("Execution", fmt.Sprintf("run %d %s", w.Run, ending))
		for _, line := range b.eventLines(w) {
			add("Event", line)
		}
		if w.Messages != nil {
			add("Placed", placement(w))
		}
		for _, t := range w.Messages {
			add("Message", t.String())
		}
	}
	return lines
}

func (b Block) eventLines(w sim.Witness) (lines []string) {
	sources := make([]string, 1+len(w.Events))
	for phrase, edges := range map[string][][2]int{", rf from ": w.RF, ", co after ": w.CO} {
		for _, edge := range edges {
			if sources[edge[1]] = phrase + "init"; edge[0] != 0 {
				sources[edge[1]] = fmt.Sprint(phrase, "e", edge[0])
			}
		}
	}
	format := " %s=%d"
	if b.Hex {
		format = " %s=%#x"
	}
	for _, e := range w.Events[:min(len(w.Events), mostEvents)] {
		line := fmt.Sprintf("e%d P%d line %d: %s", e.ID, e.Thread, e.Line, e.Kind)
		if e.Location != "" {
			line += fmt.Sprintf(format, e.Location, e.Value)
		}
		if e.Locked {
			line += " locked"
		}
		lines = append(lines, line+sources[e.ID])
	}
	if len(w.Events) > mostEvents {
		lines = append(lines, fmt.Sprintf("and %d more, which -json lists", len(w.Events)-mostEvents))
	}
	return lines
}

func placement(w sim.Witness) string {
	var items []string
	for thread, core := range w.Cores {
		items = append(items, fmt.Sprintf("P%d on L1.%d", thread, core))
	}
	for _, name := range slices.Sorted(maps.Keys(w.Addresses)) {
		items = append(items, fmt.Sprintf("%s at %#x", name, w.Addresses[name]))
	}
	return strings.Join(items, ", ")
}
