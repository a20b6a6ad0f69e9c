package model

import (
	"context"
	"slices"

	"github.com/concord-verify/concord/internal/draw"
	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/litmus"
)

// A View says which executions to draw, and what of them.
type View struct {
	// Goal is what their final state satisfies; nil takes all.
	Goal *litmus.Check
	// Flag, if not empty, is a flag that they raise.
	Flag string
	// Limit is the most that are drawn.
	Limit int
	// Add and Remove change the relations that the model shows.
	Add, Remove []string
	// Kinds says which events appear.
	Kinds enum.Kind
}

// communication holds the relations that executions bring with them.
var communication = []string{"rf", "co", "fr", "ca"}

// Pictures draws allowed executions.
func (m *Model) Pictures(ctx context.Context, p *litmus.Program, view View) (graphs []draw.Graph, err error) {
	search, err := m.search(p)
	if err != nil {
		return nil, err
	}
	if view.Goal != nil {
		search.Goal = both(search.Goal, view.Goal)
	}
	_, err = search.Run(ctx, func(x *enum.Execution) error {
		flagged := view.Flag == ""
		if count, err := x.Count(ctx, func(flag string) { flagged = flagged || flag == view.Flag }); count == 0 || !flagged || err != nil {
			return err
		}
		g, err := m.picture(ctx, p, x, view)
		if graphs = append(graphs, g); err == nil && len(graphs) >= view.Limit {
			return enum.ErrStop
		}
		return err
	})
	return graphs, err
}

func (m *Model) picture(ctx context.Context, p *litmus.Program, x *enum.Execution, view View) (draw.Graph, error) {
	d, err := m.describe(p, x)
	if err != nil {
		return draw.Graph{}, err
	}
	shown, err := x.Model().Shown(ctx, x, view.Add...)
	for id, e := range d.all {
		if e.Kind&view.Kinds != 0 {
			d.show(id)
		}
	}
	for _, e := range shown {
		if !slices.Contains(communication, e.Name) && d.index[e.From] > 0 && d.index[e.To] > 0 {
			d.Edges = append(d.Edges, Edge{d.show(e.From), d.show(e.To), e.Name})
		}
	}
	g := d.graph(p.Test.Name+" under "+m.Name(p.Test.Arch)+": "+d.State, view.Kinds, nil)
	g.Edges = slices.DeleteFunc(g.Edges, func(e draw.Edge) bool { return slices.Contains(view.Remove, e.Name) })
	return g, err
}

// Picture draws the execution with its cycle in bold, if there is one to draw.
func (e *Explanation) Picture() (draw.Graph, bool) {
	if e.Execution == nil {
		return draw.Graph{}, false
	}
	title := e.Model + " allows " + e.Execution.State
	if e.Verdict == Forbidden {
		title = e.Model + " forbids " + e.Execution.State + " by the rule " + e.Rule
	}
	return e.Execution.graph(title, ^enum.Kind(0), e.Steps), true
}

// graph draws the events of some kinds, with program order between them.
// Initial writes would add much and say little, so only bold steps bring them in.
func (x *Execution) graph(title string, kinds enum.Kind, bold []Step) draw.Graph {
	g := draw.Graph{Title: title}
	edges, place := slices.Clone(x.Edges), map[int]int{}
	last := -1
	for _, id := range inOrder(x.Events) {
		e := x.Events[id]
		if e.Kind&^kinds != 0 || e.Thread < 0 && !slices.ContainsFunc(bold, func(s Step) bool { return s.From == id }) {
			continue
		}
		if last >= 0 && x.Events[last].Thread == e.Thread && x.Events[last].Order < e.Order {
			edges = append(edges, Edge{last, id, "po"})
		}
		last, place[id] = id, len(g.Nodes)
		g.Nodes = append(g.Nodes, draw.Node{Thread: e.Thread, Label: e.Action, Detail: e.Instruction})
	}
	add := func(e Edge, bold bool) {
		from, hasFrom := place[e.From]
		if to, hasTo := place[e.To]; hasFrom && hasTo {
			g.Edges = append(g.Edges, draw.Edge{From: from, To: to, Name: e.Name, Bold: bold})
		}
	}
	for _, e := range edges {
		if !slices.ContainsFunc(bold, func(s Step) bool { return s.Edge == e }) {
			add(e, false)
		}
	}
	for _, s := range bold {
		add(s.Edge, true)
	}
	return g
}
