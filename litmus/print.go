package litmus

import (
	"bytes"
	"strconv"

	"github.com/concord-verify/concord/internal/isa"
)

// String returns the test as a file. Parsing it gives a test with the same
// meaning and the same hash.
func (t *Test) String() string { return string(t.Append(nil)) }

// Append adds the text that String returns.
func (t *Test) Append(text []byte) []byte {
	text = appendAll(text, t.Arch.String(), " ", t.Name, "\n")
	if t.Doc != "" {
		text = appendAll(text, `"`, t.Doc, "\"\n")
	}
	for _, m := range t.Meta {
		text = appendAll(text, m.Key, "=", m.Value, "\n")
	}
	return t.appendBody(text)
}

// Body returns the file from its initial state on.
func (t *Test) Body() string { return string(t.appendBody(nil)) }

func appendAll(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(text, part...)
	}
	return text
}

func (t *Test) appendBody(text []byte) []byte {
	text = append(text, '{')
	for i := range t.Init {
		// The items of one thread share a line, as do those of memory.
		if i == 0 || t.Init[i].owner() != t.Init[i-1].owner() {
			text = append(text, '\n')
		}
		text = append(t.appendInit(append(text, ' '), &t.Init[i]), ';')
	}
	text = append(t.appendCode(append(text, "\n}\n"...), t.Threads, isa.Litmus), '\n')

	if len(t.Locations) > 0 {
		text = append(text, "locations ["...)
		for _, shown := range t.Locations {
			text = append(bytes.TrimRight(appendAll(shown.append(text, t.Arch), " ", shown.Type.prefix()), " "), "; "...)
		}
		text = append(text, "]\n"...)
	}
	if t.Filter != nil {
		text = append(t.Filter.append(append(text, "filter ("...), Not, t.appendAtom), ")\n"...)
	}
	return append(t.Cond.append(appendAll(text, t.Quantifier.String(), " ("), Not, t.appendAtom), ")\n"...)
}

func (t *Test) appendInit(text []byte, item *Init) []byte {
	text = item.append(append(text, item.Type.prefix()...), t.Arch)
	if item.Length > 0 {
		text = appendIndex(text, item.Length)
	}
	if len(item.Values) > 0 {
		text = appendList(append(text, '='), item.Values, item.Length > 0, Literal.append)
	}
	return text
}

func (t *Test) appendAtom(text []byte, p *Prop) []byte {
	if p.Left.Kind == Memory && !p.Array {
		text = p.Left.Location.append(text, t.Arch)
	} else {
		text = p.Left.append(text, t.Arch)
	}
	switch text = append(text, '='); {
	case p.Op == Equals:
		return appendList(text, p.Values, p.Array, Literal.append)
	case p.Right.Kind == Memory:
		return p.Right.Location.append(text, t.Arch)
	case p.Right.Kind == Element:
		text = append(text, '*')
	}
	return p.Right.append(text, t.Arch)
}

// appendCode lays threads side by side, each padded to its widest cell. Only
// files have the row that names them.
func (t *Test) appendCode(text []byte, threads []Thread, style isa.Style) []byte {
	type column struct{ start, end, width int }
	cells, columns, rows, set := make([]string, 0, 64), make([]column, 0, 8), 0, t.Arch.Set()
	for id, thread := range threads {
		c := column{start: len(cells)}
		if style == isa.Litmus {
			cells = append(cells, "P"+strconv.Itoa(id))
		}
		for i := range thread {
			if step := &thread[i]; step.IsLabel() {
				cells = append(cells, step.Label+":")
			} else {
				cells = append(cells, set.Format(step.Instr, style))
			}
		}
		for _, cell := range cells[c.start:] {
			c.width = max(c.width, len(cell))
		}
		c.end = len(cells)
		columns, rows = append(columns, c), max(rows, c.end-c.start)
	}
	for row := range rows {
		for _, c := range columns {
			end := len(text) + c.width + 2
			if text = append(text, ' '); c.start+row < c.end {
				text = append(text, cells[c.start+row]...)
			}
			for len(text) < end {
				text = append(text, ' ')
			}
			text = append(text, '|')
		}
		text = append(text[:len(text)-1], ";\n"...)
	}
	return text
}
