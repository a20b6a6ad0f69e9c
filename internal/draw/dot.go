package draw

import (
	"fmt"
	"strings"
)

// DOT returns the graphs in the language of Graphviz, one after another.
func DOT(graphs []Graph) []byte {
	var out []byte
	for _, g := range graphs {
		out = fmt.Appendf(out, "digraph G {\n  label=%s;\n  node [shape=box, style=rounded];\n", quote(g.Title))
		for i, column := range g.columns() {
			out = fmt.Appendf(out, "  subgraph cluster_%d {\n    label=%s;\n    color=lightgrey;\n", i, quote(g.heading(g.Nodes[column[0]])))
			for _, id := range column {
				out = fmt.Appendf(out, "    e%d [label=%s];\n", id, quote(g.Nodes[id].Label, g.Nodes[id].Detail))
			}
			for row := 1; row < len(column); row++ {
				out = fmt.Appendf(out, "    e%d -> e%d [style=invis];\n", column[row-1], column[row])
			}
			out = append(out, "  }\n"...)
		}
		for _, e := range g.Edges {
			width := 1
			if e.Bold {
				width = 3
			}
			out = fmt.Appendf(out, "  e%d -> e%d [label=%s, color=%q, fontcolor=%[4]q, penwidth=%d, constraint=false];\n",
				e.From, e.To, quote(e.Name), e.colour(), width)
		}
		out = append(out, "}\n"...)
	}
	return out
}

// quote returns lines as one string, in which Graphviz finds no markup.
func quote(lines ...string) string {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	for i, line := range lines {
		lines[i] = escaper.Replace(printable(line))
	}
	return `"` + strings.TrimSuffix(strings.Join(lines, `\n`), `\n`) + `"`
}
