// Package draw turns executions into pictures: DOT for Graphviz, and SVG that
// needs nothing else.
package draw

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Graph is events in columns, with named edges.
type Graph struct {
	Title string
	Nodes []Node // from top to bottom within each column
	Edges []Edge
	// Headings replaces those of some threads' columns.
	Headings map[int]string
}

// A Node is an event.
type Node struct {
	Thread int    // or -1 for the initial state
	Label  string // what it does
	Detail string // a second line, if any
}

// An Edge joins two nodes, by their indexes.
type Edge struct {
	From, To int
	Name     string
	Bold     bool
}

// colours are told apart with any kind of colour vision.
var colours = map[string]string{"po": "#555555", "rf": "#d55e00", "co": "#0072b2", "ca": "#0072b2", "fr": "#b8860b", "other": "#009e73"}

// family returns the edge's key in colours.
func (e Edge) family() string {
	if _, ok := colours[e.Name]; ok {
		return e.Name
	}
	return "other"
}

func (e Edge) colour() string { return colours[e.family()] }

func (g *Graph) onBoldEdge(node int) bool {
	return slices.ContainsFunc(g.Edges, func(e Edge) bool { return e.Bold && (e.From == node || e.To == node) })
}

// columns returns the indexes of the nodes of each thread that has some.
func (g *Graph) columns() (columns [][]int) {
	for id, n := range g.Nodes {
		for len(columns) <= n.Thread+1 {
			columns = append(columns, nil)
		}
		columns[n.Thread+1] = append(columns[n.Thread+1], id)
	}
	return slices.DeleteFunc(columns, func(column []int) bool { return column == nil })
}

// drops returns the row at which each column starts. A short one moves down
// until its bold events are level with those of the longest.
func (g *Graph) drops(columns [][]int) []int {
	drops := make([]int, len(columns))
	for i, column := range columns {
		longest := slices.MaxFunc(columns, func(a, b []int) int { return len(a) - len(b) })
		if own := slices.IndexFunc(column, g.onBoldEdge); own >= 0 {
			drops[i] = max(0, min(slices.IndexFunc(longest, g.onBoldEdge)-own, len(longest)-len(column)))
		}
	}
	return drops
}

func (g *Graph) heading(n Node) string {
	if heading, ok := g.Headings[n.Thread]; ok {
		return heading
	}
	if n.Thread < 0 {
		return "Initial"
	}
	return fmt.Sprint("P", n.Thread)
}

// printable replaces what neither format can hold.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
