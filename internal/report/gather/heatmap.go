package gather

import (
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A transition is a counter of coverage, taken apart.
type transition struct {
	controller, state, event string
	next                     string
	count                    uint64
}

// heatMaps returns a table for each kind of controller, and then any counters that are no transitions.
func heatMaps(device string, coverage sim.Coverage) (sections []report.Section) {
	all, eventOrder, others := transitionsOf(device, coverage)
	var controllers []string
	for _, t := range all {
		placeIn(&controllers, t.controller)
	}
	for _, controller := range controllers {
		own := slices.DeleteFunc(slices.Clone(all), func(t transition) bool { return t.controller != controller })
		table, used := report.HeatMap{}, 0
		for _, event := range eventOrder {
			if slices.ContainsFunc(own, func(t transition) bool { return t.event == event }) {
				table.Events = append(table.Events, event)
			}
		}
		for _, t := range own {
			table.Cells = append(table.Cells, report.Cell{State: placeIn(&table.States, t.state), Event: placeIn(&table.Events, t.event), Count: t.count, Next: t.next})
			used += arith.Bit[int](t.count > 0)
		}
		sections = append(sections, report.Section{Title: controller + ": " + usage(device, used, len(own)), Body: table})
	}
	if len(others) > 0 {
		sections = append(sections, report.Section{Title: "Counters", Body: report.Goals{{Name: "counters", Counts: others}}})
	}
	return sections
}

func usage(device string, used, all int) string {
	return hunt.Reach(device, used, all) + " transitions used"
}

// placeIn returns the index of a name in a list, to which it adds one that is new.
func placeIn(list *[]string, name string) int {
	if !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
	return slices.Index(*list, name)
}

// transitionsOf lists the counters whose names are a controller, a state and an
// event. Those of our simulator come in the order of its tables, with their next states.
func transitionsOf(device string, coverage sim.Coverage) (all []transition, eventOrder []string, rest sim.Coverage) {
	rest = maps.Clone(coverage)
	add := func(name, next string) {
		count, counted := rest[name]
		if words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || r == '.' }); counted && len(words) == 3 {
			all = append(all, transition{words[0], words[1], words[2], next, count})
			delete(rest, name)
		}
	}
	if design, err := protocol.Open(strings.TrimPrefix(device, "sim:")); err == nil {
		for p := range design.Positions() {
			if cell := design.Cell(p); cell.Kind == protocol.Stall {
				add(design.Name(p), "stall")
			} else {
				add(design.Name(p), design.Tables[p.Level][cell.Next].Name)
			}
		}
		for event := range protocol.Events {
			eventOrder = append(eventOrder, event.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		add(name, "")
	}
	return all, eventOrder, rest
}
