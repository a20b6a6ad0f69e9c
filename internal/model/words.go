package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/enum"
)

// meanings says what it is for one event to be related to another.
var meanings = map[string]string{
	"po":    "comes in program order before",
	"fence": "is kept by a fence before",
	"rf":    "is read by",
	"co":    "is overwritten by",
	"fr":    "reads a value older than",
	"addr":  "gives the address of",
	"data":  "gives the value of",
	"ctrl":  "decides a branch before",
	"rmw":   "is atomic with",
	"si":    "is of one instruction with",
}

// String returns the lines of the explanation.
func (e *Explanation) String() string { return strings.Join(e.Lines(), "\n") + "\n" }

// Lines says the verdict in a sentence, and then gives the evidence.
func (e *Explanation) Lines() []string {
	lines := []string{e.headline()}
	switch {
	case e.Verdict == Allowed:
		return append(lines, e.Execution.lines()...)
	case len(e.Steps) == 0:
		return lines
	}
	events := e.Execution.table()
	for _, s := range e.Steps {
		meaning := cmp.Or(meanings[s.Name], "is related to")
		if s.Fence != "" {
			meaning = "is kept by " + s.Fence + " before"
		}
		if s.Definition != "" {
			meaning += " (" + s.Definition + ")"
		}
		lines = append(lines, "  "+events[s.From], "    -"+s.Name+"-> "+meaning)
	}
	last := "  " + events[e.Steps[len(e.Steps)-1].To]
	if e.isCycle() {
		last += "  (again)"
	}
	return append(lines, last)
}

func (e *Explanation) isCycle() bool { return e.Steps[0].From == e.Steps[len(e.Steps)-1].To }

func (e *Explanation) headline() string {
	forbids := fmt.Sprintf("%s forbids %s", e.Model, strings.TrimSuffix(e.Subject, ";"))
	switch {
	case e.Verdict == Unknown:
		return fmt.Sprintf("%s may or may not allow %s: %v", e.Model, strings.TrimSuffix(e.Subject, ";"), e.cutShort)
	case e.Verdict == Allowed:
		return fmt.Sprintf("%s allows %s by this execution:", e.Model, strings.TrimSuffix(e.Execution.State, ";"))
	case e.Impossible:
		return forbids + ": no execution produces these values"
	case e.Execution == nil:
		return forbids + ": the search for the reason took too long"
	case len(e.Steps) == 0:
		return fmt.Sprintf("%s: it breaks the rule %q", forbids, e.Rule)
	case e.isCycle():
		return fmt.Sprintf("%s: it needs this cycle, which breaks the rule %q:", forbids, e.Rule)
	}
	return fmt.Sprintf("%s: it needs this chain, which breaks the rule %q:", forbids, e.Rule)
}

// table returns a line for each event, in columns.
func (x *Execution) table() []string {
	width := 0
	for _, e := range x.Events {
		width = max(width, len(e.Action))
	}
	lines := make([]string, len(x.Events))
	for i, e := range x.Events {
		lines[i] = fmt.Sprintf("P%d: %-*s  %s", e.Thread, width, e.Action, e.Instruction)
		if e.Thread < 0 {
			lines[i] = "initially " + e.Action
		} else if e.Line > 0 {
			lines[i] += fmt.Sprint(", line ", e.Line)
		}
	}
	return lines
}

// lines lists the events of each thread, with what each reads and overwrites.
func (x *Execution) lines() (lines []string) {
	name := func(e enum.Event) string {
		if e.Thread < 0 {
			return "the initial value"
		}
		return fmt.Sprintf("P%d's %s", e.Thread, e.Action)
	}
	for id, line := range x.table() {
		for _, edge := range x.Edges {
			if edge.To == id && edge.Name == "rf" {
				line += "; reads " + name(x.Events[edge.From])
			} else if edge.To == id && edge.Name == "co" {
				line += "; overwrites " + name(x.Events[edge.From])
			}
		}
		if x.Events[id].Thread >= 0 {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}
