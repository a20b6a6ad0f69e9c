package litmus

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// String returns the test as a file. Parsing it gives a test with the same
// meaning and the same hash.
func (t *Test) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n", t.Arch, t.Name)
	if t.Doc != "" {
		fmt.Fprintf(&b, "\"%s\"\n", t.Doc)
	}
	for _, m := range t.Meta {
		fmt.Fprintf(&b, "%s=%s\n", m.Key, m.Value)
	}
	b.WriteString(t.Body())
	return b.String()
}

// Body returns the file from its initial state on.
func (t *Test) Body() string {
	var b strings.Builder
	b.WriteString("{")
	group := ""
	for _, item := range t.Init {
		// The items of one thread share a line, as do those of memory.
		text := item.written(t.Arch)
		if owner := text[:strings.IndexByte(text, ':')+1] + " "; owner != group {
			group = owner
			b.WriteString("\n")
		}
		b.WriteString(" " + t.initText(item) + ";")
	}
	b.WriteString("\n}\n")

	columns := make([][]string, len(t.Threads))
	for i, thread := range t.Threads {
		columns[i] = append([]string{"P" + strconv.Itoa(i)}, t.cells(thread, isa.Litmus)...)
	}
	b.WriteString(tabulate(columns) + "\n")

	if len(t.Locations) > 0 {
		b.WriteString("locations [")
		for _, shown := range t.Locations {
			b.WriteString(strings.TrimSpace(shown.written(t.Arch)+" "+shown.Type.prefix()) + "; ")
		}
		b.WriteString("]\n")
	}
	if t.Filter != nil {
		fmt.Fprintf(&b, "filter (%s)\n", t.Filter.format(t.atomText))
	}
	fmt.Fprintf(&b, "%s (%s)\n", t.Quantifier, t.Cond.format(t.atomText))
	return b.String()
}

func (t *Test) initText(item Init) string {
	text := item.Type.prefix() + item.written(t.Arch)
	if item.Length > 0 {
		text += "[" + strconv.Itoa(item.Length) + "]"
	}
	if len(item.Values) > 0 {
		text += "=" + formatList(item.Values, item.Length > 0, Literal.written)
	}
	return text
}

func (t *Test) atomText(p *Prop) string {
	left := p.Left.written(t.Arch)
	if p.Left.Kind == Memory && !p.Array {
		left = p.Left.Format(t.Arch)
	}
	switch {
	case p.Op == Equals:
		return left + "=" + formatList(p.Values, p.Array, Literal.written)
	case p.Right.Kind == Memory:
		return left + "=" + p.Right.Format(t.Arch)
	case p.Right.Kind == Element:
		return left + "=*" + p.Right.written(t.Arch)
	}
	return left + "=" + p.Right.written(t.Arch)
}

// cells prints each step of a thread.
func (t *Test) cells(thread Thread, style isa.Style) []string {
	cells := make([]string, len(thread))
	for i, step := range thread {
		if step.IsLabel() {
			cells[i] = step.Label + ":"
		} else {
			cells[i] = t.Arch.Set().Format(step.Instr, style)
		}
	}
	return cells
}

// tabulate lays columns side by side, each padded to its widest cell.
func tabulate(columns [][]string) string {
	widths, rows, sum := make([]int, len(columns)), 0, 0
	for i, column := range columns {
		rows = max(rows, len(column))
		for _, cell := range column {
			widths[i] = max(widths[i], len(cell))
		}
		sum += widths[i]
	}
	var b strings.Builder
	b.Grow(rows * (3*len(widths) + 1 + sum))
	for row := range rows {
		for i, column := range columns {
			if i > 0 {
				b.WriteByte('|')
			}
			cell := ""
			if row < len(column) {
				cell = column[row]
			}
			b.WriteByte(' ')
			b.WriteString(cell)
			b.WriteString(strings.Repeat(" ", widths[i]-len(cell)+1))
		}
		b.WriteString(";\n")
	}
	return b.String()
}
