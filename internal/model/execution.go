package model

import (
	"cmp"
	"slices"

	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/litmus"
)

// An Execution is one way for a test to run.
type Execution struct {
	State string `json:"state"`
	// Events holds the accesses and fences, and what else an edge names.
	Events []enum.Event `json:"events"`
	// Edges holds rf, and the pairs of co and fr that lead to the very next write.
	Edges []Edge `json:"edges"`

	all   []enum.Event
	index []int // for each of all: its place in Events, plus one
}

// An Edge is a pair of a relation, by the indexes of its events.
type Edge struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Name string `json:"name"`
}

func (m *Model) describe(p *litmus.Program, x *enum.Execution) (*Execution, error) {
	state, err := x.State()
	if err != nil {
		return nil, err
	}
	d := &Execution{State: p.FormatState(state, m.options.Hex), all: x.Describe(m.options.Hex)}
	d.index = make([]int, len(d.all))
	for _, id := range inOrder(d.all) {
		if d.all[id].Kind&(enum.Memory|enum.Fence) != 0 {
			d.show(id)
		}
	}
	for _, e := range x.Communication() {
		d.Edges = append(d.Edges, Edge{d.show(e.From), d.show(e.To), e.Name})
	}
	return d, nil
}

// inOrder returns the indexes of events by thread and in program order.
func inOrder(events []enum.Event) []int {
	ids := make([]int, len(events))
	for id := range ids {
		ids[id] = id
	}
	slices.SortStableFunc(ids, func(a, b int) int {
		return cmp.Or(cmp.Compare(events[a].Thread, events[b].Thread), cmp.Compare(events[a].Order, events[b].Order))
	})
	return ids
}

// show returns the place in Events of one of all events, adding it if need be.
func (x *Execution) show(id int) int {
	if x.index[id] == 0 {
		x.Events = append(x.Events, x.all[id])
		x.index[id] = len(x.Events)
	}
	return x.index[id] - 1
}
