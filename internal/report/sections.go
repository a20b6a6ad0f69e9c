package report

import (
	"bytes"
	"encoding/json"
)

// A Section is a part of what the page shows of an entry.
type Section struct {
	Title string `json:"title,omitempty"`
	// Note says how to read the body.
	Note string `json:"note,omitempty"`
	// Folded hides the body until the reader asks for it.
	Folded bool `json:"folded,omitempty"`
	Body   Body `json:"body"`
}

// A Body is data that one of the page's views draws.
type Body interface {
	// view returns the name of that view, or nothing if there is nothing to draw.
	view() string
}

// Show sets the sections of an entry, but for those that are empty.
func (e *Entry) Show(sections ...Section) {
	type drawn struct {
		Section
		View string `json:"view"`
	}
	list := make([]drawn, 0, len(sections))
	for _, s := range sections {
		if s.Body != nil && s.Body.view() != "" {
			list = append(list, drawn{s, s.Body.view()})
		}
	}
	e.sections = jsonLine(list)
}

// jsonLine encodes a value of this package, which cannot fail while its numbers are finite.
func jsonLine[T any](value T) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // the page holds it in base 64
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return line.Bytes()
}

func unlessEmpty(view string, length int) string {
	if length == 0 {
		return ""
	}
	return view
}

// Facts is a list of labels with their values.
type Facts [][2]string

// With returns the facts with another, unless its value is empty.
func (f Facts) With(label, value string) Facts {
	if value == "" {
		return f
	}
	return append(f, [2]string{label, value})
}

// Notes is a list of sentences that limit or explain a result.
type Notes []string

// Code is text in columns.
type Code string

// A Command is for the reader to copy into a shell.
type Command string

// A Picture is SVG from package draw.
type Picture string

// A Table has a heading for each column. Those from Numeric on hold figures.
type Table struct {
	Headings []string   `json:"headings"`
	Numeric  int        `json:"numeric"`
	Rows     [][]string `json:"rows"`
}

// A Histogram lists final states.
type Histogram []Bar

// A Bar is a final state. One with no count is allowed but was never seen.
type Bar struct {
	State string `json:"state"`
	Count uint64 `json:"count"`
	Hit   bool   `json:"hit,omitempty"`
	// Verdict is allowed, forbidden, unknown, or empty if no model was asked.
	Verdict string `json:"verdict,omitempty"`
}

// A HeatMap is a table of states and events.
type HeatMap struct {
	States []string `json:"states"`
	Events []string `json:"events"`
	Cells  []Cell   `json:"cells"`
}

// A Cell is a transition, by the indexes of its state and its event.
type Cell struct {
	State int    `json:"state"`
	Event int    `json:"event"`
	Count uint64 `json:"count"`
	Next  string `json:"next,omitempty"` // a state or "stall", if it is known
}

// A Chart has a line of steps for each series.
type Chart struct {
	X string `json:"x"`
	Y string `json:"y"`
	// Ceiling is the most that a series could reach, or 0 if that is not known.
	Ceiling float64  `json:"ceiling,omitempty"`
	Series  []Series `json:"series"`
}

// A Series has points of x and y, in the order of x.
type Series struct {
	Name   string       `json:"name"`
	Points [][2]float64 `json:"points"`
	// Findings holds the x of each.
	Findings []float64 `json:"findings,omitempty"`
}

// Messages is a message chart: the transitions of some caches, in order.
type Messages struct {
	// Lanes holds the caches from left to right.
	Lanes       []Lane       `json:"lanes"`
	Transitions []Transition `json:"transitions"`
}

// A Lane is a cache, with the thread that uses it, if any does.
type Lane struct {
	Name   string `json:"name"`
	Thread string `json:"thread,omitempty"`
}

// A Transition is an event at a lane. From is -1 unless a message brought it.
type Transition struct {
	Cycle uint64 `json:"cycle"`
	Lane  int    `json:"lane"`
	Line  string `json:"line"`
	Event string `json:"event"`
	State string `json:"state"`
	Next  string `json:"next"`
	From  int    `json:"from"`
	Sent  uint64 `json:"sent"`
}

// Traces holds the last steps of two cores. They differ only in the last.
type Traces struct {
	Reference string `json:"reference"`
	Device    string `json:"device"`
	Steps     []Step `json:"steps"`
}

// A Step is an instruction with its effects on each core.
type Step struct {
	PC        string   `json:"pc"`
	Symbol    string   `json:"symbol,omitempty"`
	Assembly  string   `json:"assembly"`
	Reference []string `json:"reference"`
	Device    []string `json:"device"`
}

// Goals lists groups of things that a campaign could reach.
type Goals []Goal

// A Goal is such a group, with how often each of its members was reached.
type Goal struct {
	Name   string            `json:"name"`
	Counts map[string]uint64 `json:"counts"`
}

func (f Facts) view() string     { return unlessEmpty("facts", len(f)) }
func (n Notes) view() string     { return unlessEmpty("notes", len(n)) }
func (c Code) view() string      { return unlessEmpty("code", len(c)) }
func (c Command) view() string   { return unlessEmpty("command", len(c)) }
func (p Picture) view() string   { return unlessEmpty("picture", len(p)) }
func (t Table) view() string     { return unlessEmpty("table", len(t.Rows)) }
func (h Histogram) view() string { return unlessEmpty("histogram", len(h)) }
func (h HeatMap) view() string   { return unlessEmpty("heatMap", len(h.Cells)) }
func (c Chart) view() string     { return unlessEmpty("chart", len(c.Series)) }
func (m Messages) view() string  { return unlessEmpty("messages", len(m.Transitions)) }
func (t Traces) view() string    { return unlessEmpty("traces", len(t.Steps)) }
func (g Goals) view() string     { return unlessEmpty("goals", len(g)) }
