package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A route is the course of an edge. It keeps to the gaps between boxes.
type route struct {
	Edge
	path         string // of its shaft
	tip, heading point
	label        point
}

// A wall is the left (-1) or right (1) side of a node's box.
type wall struct {
	node int
	side float64
}

// An end is where an edge meets a wall.
type end struct {
	wall
	at point
	// bound is the height that the edge makes for: that of its other end, or of its lane.
	bound float64
}

// lanes holds the heights, from the middle of the gap between two rows, at
// which edges pass other columns. They keep clear of the labels of straight edges.
var lanes = []float64{9, -19, 19, -12, 14, 2}

// routes lays out the edges between boxes that reach half way from their
// centres. The first to the next box down is straight, and all others join walls.
func routes(g *Graph, centres []point, half point) (all []route) {
	var ends [][2]*end
	var curved []Edge
	walls, straight, passing := map[wall][]*end{}, map[int]bool{}, map[float64]int{}
	for _, e := range g.Edges {
		from, to := centres[e.From], centres[e.To]
		if to-from == complex(0, rowHeight) && !straight[e.From] {
			start, tip := from+complex(0, imag(half)), to-complex(0, imag(half))
			straight[e.From] = true
			all = append(all, route{e, fmt.Sprintf("M%s L%s", xy(start), xy(tip-tipLength*1i)), tip, 1i, start + (tip-start)*0.4})
			continue
		}
		if e.From == e.To {
			continue
		}
		leaves := math.Copysign(1, real(to-from))
		enters := -leaves
		if real(to) == real(from) { // round the outside, if the column has one
			if slices.ContainsFunc(centres, func(c point) bool { return real(c) > real(from) }) {
				leaves = -1
			}
			enters = leaves
		}
		pair := [2]*end{{wall{e.From, leaves}, from, imag(to)}, {wall{e.To, enters}, to, imag(from)}}
		if math.Abs(real(to-from)) > 1.5*(2*real(half)+columnGap) {
			gap := min(imag(from), imag(to)) + rowHeight/2
			lane := gap + lanes[passing[gap]%len(lanes)]
			pair[0].bound, pair[1].bound = lane, lane
			passing[gap]++
		}
		for _, end := range pair {
			walls[end.wall] = append(walls[end.wall], end)
		}
		ends, curved = append(ends, pair), append(curved, e)
	}

	// The ends on a wall lie in the order of where they are bound, so that their edges do not cross there.
	for w, list := range walls {
		slices.SortStableFunc(list, func(a, b *end) int { return cmp.Compare(a.bound, b.bound) })
		step := min(16, 2*imag(half)/float64(len(list)))
		for i, end := range list {
			end.at += complex(w.side*real(half), step*(float64(i)-float64(len(list)-1)/2))
		}
	}
	for i, e := range curved {
		all = append(all, curve(e, ends[i][0], ends[i][1]))
	}
	return all
}

// curve joins two walls.
func curve(e Edge, from, to *end) route {
	out, heading := complex(from.side, 0), complex(-to.side, 0)
	start, base := from.at, to.at-tipLength*heading
	r := route{Edge: e, path: "M" + xy(start), tip: to.at, heading: heading}
	// bend adds a piece that leaves and arrives level, and returns a point on it.
	bend := func(a, b point, reach, t complex128) point {
		c1, c2 := a+out*reach, b-heading*reach
		r.path += fmt.Sprintf(" C%s %s %s", xy(c1), xy(c2), xy(b))
		return (1-t)*(1-t)*(1-t)*a + 3*t*(1-t)*((1-t)*c1+t*c2) + t*t*t*b
	}

	switch along := to.at - start; {
	case from.side == to.side:
		r.label = bend(start, base, complex(min(margin, 24+math.Abs(imag(along))/6), 0), 0.5)
	case math.Abs(real(along)) < columnGap+1:
		r.label = bend(start, base, columnGap/3, 0.3) // before the middle, where edges that cross would meet
	default:
		first, last := complex(real(start), from.bound)+out*columnGap*0.8, complex(real(base), to.bound)-out*columnGap*0.8
		bend(start, first, columnGap/3, 0)
		r.path += " L" + xy(last)
		bend(last, base, columnGap/3, 0)
		r.label = first + out*16
	}
	return r
}
