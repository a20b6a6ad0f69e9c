package ring

import (
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var T = map[string]int{
	"hotc": 50, "probe": 30, "publish": 25, "pair": 8, "single": 15, "crowd": 10, "bounce": 8, "burst": 4,
	"len": 2000, "runs": 1, "two": 40, "stacked": 20, "explore": 50, "skew": 100,
	"same": 50, "near": 15, "pre": 40, "d0": 20, "d1": 30, "d2": 20, "d3": 15, "d4": 15, "cold": 40, "far": 30, "hot": 30, "word": 30,
	"t2": 50, "t3": 20, "t4": 20, "t8": 10, "l1": 15, "l2": 45, "l3": 20, "l4": 20, "grow": 64, "l8": 15, "scan": 20, "scann": 40, "coldc": 250, "farc": 300, "mlp": 25, "m1": 20, "m2": 30, "m3": 30, "m5": 20, "pow": 100, "after": 10, "prew": 60, "scanw": 25, "burstn": 40,
}

// A composer draws rings and their parts.
type composer struct {
	*rand.Rand
	arch litmus.Arch
}

func (c composer) chance(percent int) bool { return c.IntN(100) < percent }

func (c composer) ring(threads int) Ring {
	r := Ring{
		Threads: min([]int{2, 3, 4, 8}[gen.Pick(c.Rand, T["t2"], T["t3"], T["t4"], T["t8"])], threads),
		Lines:   []int{1, 2, 3, 4, 8}[gen.Pick(c.Rand, T["l1"], T["l2"], T["l3"], T["l4"], T["l8"])],
		Stacked: c.chance(T["stacked"]),
	}
	for !r.races() {
		if r.Bodies = []Body{c.body()}; c.chance(T["two"]) {
			r.Bodies = append(r.Bodies, c.body())
		}
	}
	return r
}

// races reports whether some thread writes a hot line.
func (r *Ring) races() bool {
	return slices.ContainsFunc(slices.Concat(r.Bodies...), func(s Step) bool { return s.Place == Hot && s.Writes() })
}

func (c composer) body() (body Body) {
	for range []int{1, 2, 3, 5}[gen.Pick(c.Rand, T["m1"], T["m2"], T["m3"], T["m5"])] {
		body = append(body, c.motif()...)
	}
	return body
}

func (c composer) motif() Body {
	motifs := [...]func() Body{c.probe, c.publish, c.pair, c.single, c.crowd, c.bounce, c.burst, c.scan}
	return motifs[gen.Pick(c.Rand, T["probe"], T["publish"], T["pair"], T["single"], T["crowd"], T["bounce"], T["burst"], T["scan"])]()
}

// hot returns an access to a hot variable.
func (c composer) hot(kind racy.Kind) Step {
	step := Step{Op: racy.Op{Kind: kind}, Line: uint8(c.IntN(24))}
	if c.chance(T["word"]) {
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
	if c.chance(T["same"]) {
		late = early
	}
	if c.chance(T["pre"]) {
		neighbour := early.as(racy.Load, Hot)
		if c.chance(T["prew"]) {
			neighbour.Kind = racy.Store
		}
		neighbour.Word = 2
		body = append(body, neighbour)
	}
	place := []Place{Cold, Far, Hot}[gen.Pick(c.Rand, T["cold"], T["far"], T["hot"])]
	depth := gen.Pick(c.Rand, T["d0"], T["d1"], T["d2"], T["d3"], T["d4"])
	for range depth {
		miss := c.hot(racy.Load).as(racy.Load, place)
		miss.Dependency, late.Dependency = racy.ByAddress, racy.ByAddress
		body = append(body, miss)
	}
	body = append(body, c.ordered(late, early)...)
	if c.chance(T["near"]) {
		body = append(body, slices.Repeat(Body{early.as(racy.Load, Near)}, nearRows)...)
	}
	return body
}

// publish writes two variables in order.
func (c composer) publish() Body { return c.ordered(c.hot(racy.Store), c.hot(racy.Store)) }

// scan reads, or else writes, some hot variables with nothing to hold it back.
func (c composer) scan() (body Body) {
	kind := racy.Load
	if c.chance(T["scanw"]) {
		kind = racy.Store
	}
	for range 2 + c.IntN(1+T["scann"]/10) {
		body = append(body, c.hot(kind))
	}
	return body
}

// pair is any two accesses, with something that should order them.
func (c composer) pair() Body { return c.linked(c.access(), c.access()) }

func (c composer) access() Step {
	return c.hot([]racy.Kind{racy.Load, racy.Store, racy.Swap, racy.Exclusive}[gen.Pick(c.Rand, 8, 8, 1, 1)])
}

// single is any one operation.
func (c composer) single() Body {
	switch step := c.access(); gen.Pick(c.Rand, 6, 1, 1, 1) {
	case 0:
		return Body{step}
	case 1:
		return Body{step.as(racy.Flush, Hot)}
	case 2:
		return Body{step.as(step.Kind, gen.OneOf(c.Rand, Far, Near))}
	}
	return Body{{Op: racy.Op{Kind: racy.Delay, Cycles: uint8(1 + c.IntN(32))}}}
}

// crowd pushes a hot line out of its set.
func (c composer) crowd() Body {
	kind := []racy.Kind{racy.Load, racy.Store}[gen.Pick(c.Rand, 4, 1)]
	return slices.Repeat(Body{c.hot(kind).as(kind, []Place{Far, Near}[gen.Pick(c.Rand, 3, 1)])}, 2+c.IntN(3))
}

// bounce gives a line back just after it has come, and may ask for it again at once.
func (c composer) bounce() Body {
	step := c.access()
	return Body{step, step.as(racy.Flush, Hot), step.as(c.access().Kind, Hot)}[:2+c.IntN(2)]
}

// burst makes stores that all hit, to fill queues and run counters over.
func (c composer) burst() Body {
	return slices.Repeat(Body{{Op: racy.Op{Kind: racy.Store}, Place: Own}}, 1+c.IntN(T["burstn"]))
}

// ordered returns two loads or two stores that the model keeps in order. On
// x86 that takes nothing.
func (c composer) ordered(first, second Step) Body {
	if c.arch == litmus.X86_64 {
		return Body{first, second}
	}
	return c.linked(first, second)
}

// linked joins two accesses by one of the ways that order them.
func (c composer) linked(first, second Step) Body {
	var needed trace.Orders
	switch {
	case first.Reads() && second.Writes():
		needed = trace.ReadWrite
	case first.Reads():
		needed = trace.ReadRead
	case second.Writes():
		needed = trace.WriteWrite
	default:
		needed = trace.WriteRead
	}
	switch way := c.IntN(3); {
	case way == 0 && first.Reads():
		second.Dependency = gen.OneOf(c.Rand, racy.ByAddress, racy.ByISB)
		if second.Writes() {
			second.Dependency = gen.OneOf(c.Rand, racy.ByAddress, racy.ByData, racy.ByControl)
		}
	case way == 1 && c.arch != litmus.X86_64:
		first, second = c.annotated(first), c.annotated(second)
	default:
		orders := gen.OneOf(c.Rand, trace.Full, trace.Full, trace.FenceTSO, trace.DMBLD, trace.DMBST, needed)
		if orders&needed == 0 {
			orders = needed
		}
		return Body{first, {Op: racy.Op{Kind: racy.Fence, Orders: orders}}, second}
	}
	return Body{first, second}
}

// annotated makes a read acquire, and a write release.
func (c composer) annotated(step Step) Step {
	if step.Writes() {
		step.Flags |= trace.Release
	}
	if step.Reads() {
		step.Flags |= gen.OneOf(c.Rand, trace.Acquire, trace.Acquire, trace.Acquire, trace.AcquirePC)
	}
	return step
}

// vary returns a ring that differs a little from another.
func (c composer) vary(r Ring) Ring {
	r.Bodies = slices.Clone(r.Bodies)
	body := &r.Bodies[c.IntN(len(r.Bodies))]
	at := c.IntN(len(*body))
	switch gen.Pick(c.Rand, 3, 3, 3, 1) {
	case 0:
		if len(*body) < longestBody {
			*body = slices.Concat((*body)[:at], c.motif(), (*body)[at:])
		}
	case 1:
		if len(*body) > 2 {
			*body = slices.Concat((*body)[:at], (*body)[at+1:])
		}
	case 2:
		*body = slices.Concat((*body)[:at], c.single(), (*body)[at+1:])
	default:
		other := c.ring(maxRing)
		other.Bodies = r.Bodies
		return other
	}
	return r
}

const longestBody, maxRing = 64, 8
