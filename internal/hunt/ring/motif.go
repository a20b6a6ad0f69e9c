package ring

import (
	"slices"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/racy"
)

// The motifs that bodies are made of.
const (
	probe = iota
	publish
	scan
	pair
	single
	crowd
	bounce
	burst
	motifs
)

func (c composer) motif() Body {
	return [motifs]func(composer) Body{
		probe: composer.probe, publish: composer.publish, scan: composer.scan, pair: composer.pair,
		single: composer.single, crowd: composer.crowd, bounce: composer.bounce, burst: composer.burst,
	}[c.pick(c.style.motifs[:]...)](c)
}

// hot returns an access to a hot variable.
func (c composer) hot(kind racy.Kind) Step {
	const anyLine = 24 // a multiple of every ring's lines
	step := Step{Op: racy.Op{Kind: kind}, Line: uint8(c.IntN(anyLine))}
	if c.chance(c.style.otherWord) {
		step.Word = 1
	}
	return step
}

// as returns another kind of access to the same line.
func (s Step) as(kind racy.Kind, place Place) Step {
	return Step{racy.Op{Kind: kind}, place, s.Line, s.Word}
}

// probe holds one load back behind a chain of misses, while a younger one runs
// early. If the early one's line is lost unnoticed, they see writes out of order.
func (c composer) probe() (body Body) {
	early, late := c.hot(racy.Load), c.hot(racy.Load)
	if c.chance(c.style.same) {
		late = early
	}
	if c.chance(c.style.warmed) {
		neighbour := early.as([]racy.Kind{racy.Load, racy.Store}[c.pick(1, 4)], Hot)
		neighbour.Word = 2
		body = append(body, neighbour)
	}
	place := missPlaces[c.pick(c.style.places[:]...)]
	for range c.pick(c.style.misses[:]...) {
		miss := c.hot(racy.Load).as(racy.Load, place)
		miss.Dependency, late.Dependency = racy.ByAddress, racy.ByAddress
		body = append(body, miss)
	}
	body = append(body, c.ordered(late, early)...)
	if c.chance(c.style.spilled) {
		body = append(body, slices.Repeat(Body{early.as(racy.Load, Near)}, nearRows)...)
	}
	return body
}

// publish writes two variables in order.
func (c composer) publish() Body { return c.ordered(c.hot(racy.Store), c.hot(racy.Store)) }

// scan reads, or else writes, some hot variables with nothing to hold it back.
func (c composer) scan() (body Body) {
	kind := racy.Load
	if c.chance(c.style.scanWrites) {
		kind = racy.Store
	}
	for range 2 + c.IntN(c.style.longestScan-1) {
		body = append(body, c.hot(kind))
	}
	return body
}

// pair is any two accesses, with something that should order them.
func (c composer) pair() Body { return c.linked(c.access(), c.access()) }

func (c composer) access() Step {
	return c.hot([]racy.Kind{racy.Load, racy.Store, racy.Swap, racy.Exclusive}[c.pick(8, 8, 1, 1)])
}

// single is any one operation.
func (c composer) single() Body {
	switch step := c.access(); c.pick(6, 1, 1, 1) {
	case 0:
		return Body{step}
	case 1:
		return Body{step.as(racy.Flush, Hot)}
	case 2:
		return Body{step.as(step.Kind, chance.OneOf(c.Rand, Far, Near))}
	}
	return Body{{Op: racy.Op{Kind: racy.Delay, Cycles: uint8(1 + c.IntN(32))}}}
}

// crowd pushes a hot line out of its set.
func (c composer) crowd() Body {
	kind := []racy.Kind{racy.Load, racy.Store}[c.pick(4, 1)]
	return slices.Repeat(Body{c.hot(kind).as(kind, []Place{Far, Near}[c.pick(3, 1)])}, 2+c.IntN(3))
}

// bounce gives a line back just after it has come, and may ask for it again at once.
func (c composer) bounce() Body {
	step := c.access()
	return Body{step, step.as(racy.Flush, Hot), step.as(c.access().Kind, Hot)}[:2+c.IntN(2)]
}

// burst makes stores that all hit, to fill queues and run counters over.
func (c composer) burst() Body {
	return slices.Repeat(Body{{Op: racy.Op{Kind: racy.Store}, Place: Own}}, 1+c.IntN(c.style.burst))
}
