package draw

import (
	"fmt"
	"html"
	"unicode/utf8"
)

// Distances in pixels.
const (
	letterWidth = 7.3
	boxHeight   = 38.0
	rowHeight   = 92.0
	columnGap   = 130.0
	margin      = 70.0
	firstRow    = 84.0
	tipLength   = 9
)

// A point has x as its real part, and y as its imaginary part.
type point = complex128

// A canvas is the body of an SVG file.
type canvas struct {
	body          []byte
	width, height float64
}

// SVG returns the graphs as one picture, from top to bottom.
func SVG(graphs []Graph) []byte {
	var c canvas
	for i := range graphs {
		c.graph(&graphs[i])
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f"
 font-family="monospace" font-size="12" text-anchor="middle">
<rect class="paper" width="100%%" height="100%%" fill="white"/>
%s</svg>
`, c.width, c.height, c.body)
}

func (c *canvas) printf(format string, args ...any) {
	c.body = fmt.Appendf(c.body, format+"\n", args...)
}

func (c *canvas) text(at point, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, real(at), imag(at)+4, attributes, html.EscapeString(printable(text)))
}

func textWidth(text string) float64 { return letterWidth * float64(utf8.RuneCountInString(text)) }

func (c *canvas) graph(g *Graph) {
	top, boxWidth := c.height, 60.0
	for _, n := range g.Nodes {
		boxWidth = max(boxWidth, textWidth(n.Label)+16, textWidth(n.Detail)+16)
	}
	if g.Title == "" {
		top -= 30
	} else {
		c.text(complex(16, top+18), `text-anchor="start" font-weight="bold"`, g.Title)
	}
	c.width, c.height = max(c.width, textWidth(g.Title)+32), top+firstRow

	centres := make([]point, len(g.Nodes))
	columns := g.columns()
	drops := g.drops(columns)
	for i, column := range columns {
		x := margin + boxWidth/2 + float64(i)*(boxWidth+columnGap)
		c.text(complex(x, top+48), `class="faint" fill="#555555"`, g.heading(g.Nodes[column[0]]))
		for row, id := range column {
			centres[id] = complex(x, top+firstRow+float64(drops[i]+row)*rowHeight)
			c.width, c.height = max(c.width, x+boxWidth/2+margin), max(c.height, imag(centres[id])+rowHeight*0.7)
		}
	}

	half := complex(boxWidth/2, boxHeight/2)
	for id, n := range g.Nodes {
		corner := centres[id] - half
		c.printf(`<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.0f" rx="6" fill="#f6f6f6" stroke="#888888"/>`,
			class("event", g.onBoldEdge(id)), real(corner), imag(corner), boxWidth, boxHeight)
		if n.Detail == "" {
			c.text(centres[id], `font-weight="bold"`, n.Label)
			continue
		}
		c.text(centres[id]-8i, `font-weight="bold"`, n.Label)
		c.text(centres[id]+8i, `class="faint" fill="#555555"`, n.Detail)
	}
	for _, r := range routes(g, centres, half) {
		c.edge(r)
	}
}

func (c *canvas) edge(r route) {
	width := 1.2
	if r.Bold {
		width = 3
	}
	base, wing := r.tip-tipLength*r.heading, r.heading*complex(0, 3+width/2)
	c.printf(`<g class="%s">`, class("edge "+r.family(), r.Bold))
	c.printf(`<path class="shaft" d="%s" fill="none" stroke="%s" stroke-width="%g"/>`, r.path, r.colour(), width)
	c.printf(`<path class="tip" d="M%s L%s L%s Z" fill="%s"/>`, xy(r.tip), xy(base+wing), xy(base-wing), r.colour())
	c.text(r.label, `fill="`+r.colour()+`" stroke="white" stroke-width="4" paint-order="stroke"`, r.Name)
	c.printf("</g>")
}

// class returns the classes by which a page may restyle a part.
func class(name string, bold bool) string {
	if bold {
		return name + " bold"
	}
	return name
}

func xy(p point) string { return fmt.Sprintf("%.1f,%.1f", real(p), imag(p)) }
