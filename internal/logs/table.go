package logs

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Differences lists by name the tests in which a subject has more states than
// the reference, those in which it has fewer, and those in which it has the same.
func Differences(comparisons ...[]Comparison) (more, fewer, same []string) {
	for _, c := range slices.Concat(comparisons...) {
		if len(c.More) > 0 {
			more = append(more, c.Name)
		}
		if len(c.Fewer) > 0 {
			fewer = append(fewer, c.Name)
		}
		if c.Comparable() && len(c.More)+len(c.Fewer) == 0 {
			same = append(same, c.Name)
		}
	}
	sorted := func(names []string) []string {
		slices.Sort(names)
		return slices.Compact(names)
	}
	return sorted(more), sorted(fewer), sorted(same)
}

// A row holds the lines of each column of a table.
type row [][]string

// WriteTable prints the states of each test of the reference, beside what
// each subject has more and fewer, as mcompare7 does. Paths names the
// reference and then the subjects.
func WriteTable(out *bufio.Writer, paths []string, comparisons [][]Comparison, hex bool) {
	head := row{{""}, {"Kind"}}
	for _, path := range paths {
		head = append(head, []string{filepath.Base(path)})
	}
	rows := append([]row{head}, tableRows(comparisons, hex)...)
	widths, total := make([]int, len(head)), len(head)
	for i := range widths {
		for _, r := range rows {
			for _, line := range r[i] {
				widths[i] = max(widths[i], len(line))
			}
		}
		total += widths[i]
	}

	rule := strings.Repeat("-", total) + "\n"
	out.WriteString("*Diffs*\n")
	for i, r := range rows {
		if i > 0 {
			out.WriteString(rule)
		}
		if r.write(out, widths); i == 0 {
			out.WriteString(rule)
		}
	}
	out.WriteString("\n")
	more, fewer, _ := Differences(comparisons...)
	if len(more) > 0 {
		fmt.Fprintf(out, "!!! Warning positive differences in: +%s\n", strings.Join(more, " +"))
	}
	if len(fewer) > 0 {
		fmt.Fprintf(out, "!!! Warning negative differences in: -%s\n", strings.Join(fewer, " -"))
	}
}

func tableRows(comparisons [][]Comparison, hex bool) []row {
	listed := func(r *Result, sign string, states []State) []string {
		lines, text := make([]string, len(states)), []byte(sign+"[")
		for i, s := range states {
			text = append(r.AppendState(text[:len(sign)+1], s, hex), ']')
			lines[i] = string(text)
		}
		return lines
	}
	var rows []row
	places := map[string]int{}
	for column, subject := range comparisons {
		for _, c := range subject {
			r := c.Reference
			if r == nil {
				continue
			}
			place, known := places[c.Name]
			if !known {
				place, places[c.Name] = len(rows), len(rows)
				rows = append(rows, append(row{{c.Name}, {r.Kind.String(), r.answerText()}, listed(r, "", r.States)}, make(row, len(comparisons))...))
			}
			switch cell := &rows[place][3+column]; {
			case !c.Comparable():
				*cell = append(*cell, "---")
			case len(c.More)+len(c.Fewer) == 0:
				*cell = append(*cell, "==")
			default:
				*cell = slices.Concat(*cell, listed(c.Subject, "+", c.More), listed(r, "-", c.Fewer))
			}
		}
	}
	return rows
}

func (r row) write(out *bufio.Writer, widths []int) {
	height := 0
	for _, lines := range r {
		height = max(height, len(lines))
	}
	blank := strings.Repeat(" ", slices.Max(widths))
	for i := range height {
		for column, lines := range r {
			text := ""
			if i < len(lines) {
				text = lines[i]
			}
			out.WriteString([...]string{"", "|", "| ", " "}[min(column, 3)])
			out.WriteString(text)
			out.WriteString(blank[:widths[column]-len(text)])
		}
		out.WriteByte('\n')
	}
}
