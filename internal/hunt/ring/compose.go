package ring

import (
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/racy"
)

// A composer draws rings and their parts.
type composer struct {
	*rand.Rand
	style    *style
	features *racy.Features
	// isStrong is set if the model keeps plain loads in order, and plain stores.
	isStrong bool
}

func (c composer) chance(percent int) bool { return c.IntN(100) < percent }
func (c composer) pick(weights ...int) int { return chance.Pick(c.Rand, weights...) }

// ring returns one in which some thread writes a hot line.
func (c composer) ring() Ring {
	r := c.layout()
	for !slices.ContainsFunc(slices.Concat(r.Bodies...), func(s Step) bool { return s.Place == Hot && s.Writes() }) {
		if r.Bodies = []Body{c.body()}; c.chance(c.style.two) {
			r.Bodies = append(r.Bodies, c.second().body())
		}
	}
	return r
}

// layout returns a ring with no body.
func (c composer) layout() Ring {
	return Ring{
		Threads: ringSizes[c.pick(c.style.threads[:]...)], Lines: lineCounts[c.pick(c.style.lines[:]...)],
		Stacked: c.chance(c.style.stacked), Led: c.chance(c.style.led),
	}
}

// second returns the composer of a ring's second body.
func (c composer) second() composer {
	if reading := *c.style; reading.readsOnly {
		reading.motifs, reading.warmed = [motifs]int{probe: 1, scan: 1}, 0
		c.style = &reading
	}
	return c
}

func (c composer) body() (body Body) {
	for range partCounts[c.pick(c.style.parts[:]...)] {
		body = append(body, c.motif()...)
	}
	return body
}

// longestBody is where a body stops growing.
const longestBody = 200

// vary returns a ring that differs a little from another.
func (c composer) vary(r Ring) Ring {
	r.Bodies = slices.Clone(r.Bodies)
	body := &r.Bodies[c.IntN(len(r.Bodies))]
	at := c.IntN(len(*body))
	switch change := c.pick(3, 3, 3, 1); {
	case change == 0 && len(*body) < longestBody:
		*body = slices.Concat((*body)[:at], c.motif(), (*body)[at:])
	case change == 1 && len(*body) > 2:
		*body = slices.Concat((*body)[:at], (*body)[at+1:])
	case change == 2:
		*body = slices.Concat((*body)[:at], c.single(), (*body)[at+1:])
	default:
		bodies := r.Bodies
		r = c.layout()
		r.Bodies = bodies
	}
	return r
}
