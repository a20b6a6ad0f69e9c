package gather

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/draw"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/wording"
)

// mostEvents is how many a run may have to be drawn whole. Of a longer one, only the proof is drawn.
const mostEvents = 24

// longestSupposition is about as much as a reader can keep in mind, in bytes. Deeper cases are not drawn.
const longestSupposition = 2000

// proofPictures draws the cycle of a finding, or those of its first few cases.
func proofPictures(a *finding.Account) (sections []report.Section) {
	var visit func(p finding.Proof, supposing string)
	visit = func(p finding.Proof, supposing string) {
		if len(sections) == mostPictures || len(supposing) > longestSupposition {
			return
		}
		if len(p.Cycle) > 0 {
			note := "The bold edges make a cycle, so no order of the events explains the run."
			if len(p.Cycle) == 1 {
				note = ""
			}
			if len(a.Events) > mostEvents {
				note += fmt.Sprintf(" The run has %s; only those of the proof are drawn.", wording.Counted(len(a.Events), "event"))
			}
			sections = append(sections, report.Section{Title: "Forbidden execution", Note: supposing + note, Body: picture(runGraph(a, p.Cycle))})
		}
		for _, c := range p.Cases {
			visit(c.Proof, fmt.Sprintf("%sSuppose that %s comes before %s. ", supposing, eventName(a, c.First), eventName(a, c.Second)))
		}
	}
	visit(a.Proof, "")
	return sections
}

// accountOf returns the violation of a recorded run as a finding's, with only the events that its proof names.
func accountOf(v *script.Account) *finding.Account {
	a, ids := new(finding.Account), map[script.Event]int{}
	id := func(e script.Event) int {
		if ids[e] == 0 {
			ids[e] = len(ids) + 1
			a.Events, a.Threads = append(a.Events, finding.Event{ID: ids[e], Event: e}), max(a.Threads, e.Thread+1)
		}
		return ids[e]
	}
	var convert func(script.Proof) finding.Proof
	convert = func(from script.Proof) (to finding.Proof) {
		for _, link := range from.Cycle {
			step := finding.Step{Event: id(link.Event), Edge: link.Edge}
			for _, e := range link.Because {
				step.Because = append(step.Because, id(e))
			}
			to.Cycle = append(to.Cycle, step)
		}
		for _, c := range from.Cases {
			to.Cases = append(to.Cases, finding.Case{First: id(c.First), Second: id(c.Second), Proof: convert(c.Proof)})
		}
		return to
	}
	a.Proof = convert(v.Proof)
	return a
}

func eventName(a *finding.Account, id int) string {
	if id < 1 || id > len(a.Events) {
		return fmt.Sprint("event ", id)
	}
	return fmt.Sprintf("P%d's %s", a.Events[id-1].Thread, action(a.Events[id-1]))
}

func action(e finding.Event) string {
	switch e.Kind {
	case "F":
		return "fence"
	case "RMW":
		return fmt.Sprintf("RMW %s=%d→%d", e.Location, e.Old, e.Value)
	case "final":
		return fmt.Sprintf("%s=%d", e.Location, e.Value)
	}
	return fmt.Sprintf("%s %s=%d", e.Kind, e.Location, e.Value)
}

// runGraph draws a run with a cycle in bold. Final values appear only if the cycle needs them.
func runGraph(a *finding.Account, cycle []finding.Step) draw.Graph {
	needed := map[int]bool{}
	for _, step := range cycle {
		for _, id := range append([]int{step.Event}, step.Because...) {
			needed[id] = true
		}
	}
	g, places := draw.Graph{Headings: map[int]string{a.Threads: "At the end"}}, map[int]int{}
	join := func(from, to int, name string, bold bool) {
		start, hasStart := places[from]
		end, hasEnd := places[to]
		if hasStart && hasEnd && !slices.ContainsFunc(g.Edges, func(e draw.Edge) bool { return e.From == start && e.To == end }) {
			g.Edges = append(g.Edges, draw.Edge{From: start, To: end, Name: name, Bold: bold})
		}
	}

	var shown []finding.Event
	inOrder := func(x, y finding.Event) int {
		return cmp.Or(cmp.Compare(x.Thread, y.Thread), cmp.Compare(x.Step, y.Step))
	}
	for _, e := range slices.SortedStableFunc(slices.Values(a.Events), inOrder) {
		if needed[e.ID] || len(a.Events) <= mostEvents && e.Thread >= 0 {
			node := draw.Node{Thread: e.Thread, Label: action(e), Detail: e.Instruction}
			if e.Thread < 0 {
				node.Thread = a.Threads
			}
			places[e.ID], g.Nodes, shown = len(g.Nodes), append(g.Nodes, node), append(shown, e)
		}
	}
	for i, step := range cycle {
		join(step.Event, cycle[(i+1)%len(cycle)].Event, string(step.Edge), true)
	}
	for i, e := range shown {
		if i > 0 && e.Thread >= 0 && shown[i-1].Thread == e.Thread {
			join(shown[i-1].ID, e.ID, "po", false)
		}
	}
	for _, pair := range a.RF {
		join(pair[0], pair[1], "rf", false)
	}
	for _, pair := range a.CO {
		join(pair[0], pair[1], "co", false)
	}
	return g
}
