package cycle

import (
	"context"
	"iter"
	"slices"
)

// A Search enumerates the cycles that some sequences can make.
type Search struct {
	// Safe sequences may appear freely. If there are Relax sequences, each
	// cycle holds one of them, once or more. No cycle holds a Reject sequence.
	Safe, Relax, Reject []Sequence
	// Prefixes, if any, are the ways in which a cycle may begin.
	Prefixes []Sequence
	// Mix lets a cycle hold from MinRelax to MaxRelax different Relax sequences.
	Mix                bool
	MinRelax, MaxRelax int

	Mode Mode
	// Cumulative lists the fences that may stand next to a reads-from edge.
	Cumulative []*Fence
	// Size bounds the sequences in a cycle, its prefix apart. With Exact,
	// there are just that many.
	Size  int
	Exact bool
	// Threads bounds the threads, and Accesses the accesses of each.
	Threads, Accesses int
	// Rotations asks for every rotation of each cycle. Without it, most of
	// those that repeat an earlier cycle are left out.
	Rotations bool
}

// A Candidate is a cycle that a search has found, with the sequences that
// make it up. It is valid until the search goes on.
type Candidate struct {
	Edges Sequence
	path  []*piece
}

// Parts returns the different relaxed and safe sequences of the cycle.
func (c Candidate) Parts() (relaxed, safe []Sequence) {
	for _, p := range c.path {
		if p.relaxed {
			relaxed = append(relaxed, p.edges)
		} else {
			safe = append(safe, p.edges)
		}
	}
	return Canonical(relaxed), Canonical(safe)
}

// UsualLists returns the lists to search when the user gives none.
func (v *Vocabulary) UsualLists(mode Mode) (safe, relax []Sequence) {
	safe, relax = slices.Concat(v.names["Co"], v.names["Fr"]), slices.Clone(v.names["Rf"])
	if mode == Uni {
		return append(safe, Sequence{v.ordered(nil, false, Either, Either)}), relax
	}
	rfe := v.communication(Communication, Rf, true)
	relax = append(relax, Sequence{v.hat()}, Sequence{v.ordered(nil, true, Either, Either)}, Sequence{v.ordered(nil, false, Read, Read)})
	for _, d := range v.Dependencies {
		relax = append(relax, v.names["Dp"+d.Name]...)
	}
	for _, f := range v.Fences {
		for _, moves := range []bool{false, true} {
			e := v.ordered(f, moves, Either, Either)
			if relax = append(relax, Sequence{e}); f.cumulative {
				relax = append(relax, Sequence{rfe, e}, Sequence{e, rfe})
			}
		}
	}
	return safe, relax
}

// Candidates yields the cycles in the order that numbers their tests. It
// stops early if ctx is done.
func (s Search) Candidates(ctx context.Context) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		s.Relax, s.Reject = Canonical(s.Relax), Canonical(s.Reject)
		s.Safe = slices.DeleteFunc(Canonical(s.Safe), func(safe Sequence) bool {
			_, relaxed := slices.BinarySearchFunc(s.Relax, safe, compareSequences)
			return relaxed
		})
		rounds := [][]Sequence{s.Relax}
		if len(s.Relax) > 0 && (!s.Mix || s.MaxRelax == 1) {
			rounds = slices.Collect(slices.Chunk(s.Relax, 1))
		}
		for _, prefix := range choose(len(s.Prefixes) == 0, []Sequence{nil}, s.Prefixes) {
			for _, relax := range rounds {
				if !s.newWalk(ctx, prefix, relax, yield).extend(tally{}, 1) {
					return
				}
			}
		}
	}
}

// A piece is a sequence as a walk sees it.
type piece struct {
	edges   Sequence
	index   int
	relaxed bool
	before  []*piece // what may come before it, in order
	leads   []bool   // by index, whether it may come before another
}

// A tally counts what the limits are about, from the end of a cycle backwards.
type tally struct {
	threads int // edges that end a thread
	run     int // edges of the thread in hand
	lastRun int // edges after the last one that ends a thread
	relaxed bool
}

// A walk builds cycles backwards, a piece at a time.
type walk struct {
	*Search
	ctx        context.Context
	pieces     []*piece // the relaxed ones first
	prefix     *piece
	needsRelax bool
	necklaces  bool // only the first rotation of each path is taken
	path       []*piece
	edges      Sequence
	yield      func(Candidate) bool
}

func (s *Search) newWalk(ctx context.Context, prefix Sequence, relax []Sequence, yield func(Candidate) bool) *walk {
	w := &walk{Search: s, ctx: ctx, needsRelax: len(relax) > 0, yield: yield}
	ownThread := false
	for i, edges := range slices.Concat(relax, s.Safe) {
		w.pieces = append(w.pieces, &piece{edges: edges, index: i, relaxed: i < len(relax)})
		ownThread = ownThread || slices.ContainsFunc(edges, func(e Edge) bool { return e.Kind == Communication && !e.External })
	}
	all := w.pieces
	if len(prefix) > 0 {
		relaxed := slices.ContainsFunc(relax, func(r Sequence) bool { return slices.Equal(r, prefix) })
		w.prefix = &piece{edges: prefix, index: len(all), relaxed: relaxed}
		all = append(slices.Clip(all), w.prefix)
	}
	for _, p := range all {
		p.leads = make([]bool, len(all))
		for _, next := range all {
			if p.leads[next.index] = s.mayFollow(p.edges, next.edges); p.leads[next.index] && p != w.prefix {
				next.before = append(next.before, p)
			}
		}
	}
	// The rotations of a cycle within one thread are different tests.
	w.necklaces = !s.Rotations && w.prefix == nil && (s.Mode.needsTwoLocations() || !ownThread)
	return w
}

// extend tries each piece in front of the path. The path repeats with some
// period, and is the first of its rotations only if no piece is less than the
// one a period earlier.
func (w *walk) extend(t tally, period int) bool {
	depth, choices, least := len(w.path), w.pieces, 0
	if depth > 0 {
		choices = w.path[depth-1].before
		least = choose(w.necklaces, w.path[depth-period].index, 0)
	}
	for _, p := range choices {
		if depth == 0 && w.needsRelax && w.prefix == nil && !p.relaxed {
			break
		}
		if p.index < least {
			continue
		}
		longer, fits := w.count(t, p)
		if !fits {
			continue
		}
		longer.relaxed = t.relaxed || p.relaxed
		period := choose(p.index == least, period, depth+1)
		w.path = append(w.path[:depth], p)
		isFirst := !w.necklaces || (depth+1)%period == 0
		if isFirst && (!w.Exact || depth+1 == w.Size) && w.closes(longer) && !w.offer() {
			return false
		}
		if depth+1 < w.Size && !w.extend(longer, period) {
			return false
		}
	}
	return w.ctx.Err() == nil
}

// count adds a piece to a tally, and reports whether the limits still hold.
func (w *walk) count(t tally, p *piece) (tally, bool) {
	for i := len(p.edges) - 1; i >= 0; i-- {
		switch e := &p.edges[i]; {
		case e.endsThread():
			t.lastRun = choose(t.threads == 0, t.run, t.lastRun)
			t.threads, t.run = t.threads+1, 0
		case e.Kind != Marker && !e.External:
			if t.run++; t.run >= w.Accesses {
				return t, false
			}
		}
	}
	return t, t.threads <= w.Threads
}

// closes reports whether the two ends of the path may meet.
func (w *walk) closes(t tally) bool {
	front, fits := w.path[len(w.path)-1], true
	if w.prefix != nil {
		t, fits = w.count(t, w.prefix)
		fits, front = fits && w.prefix.leads[front.index], w.prefix
	}
	return fits && w.path[0].leads[front.index] && t.run+t.lastRun < w.Accesses && t.relaxed == w.needsRelax
}

// offer yields the closed path, if it passes the tests on whole cycles.
func (w *walk) offer() bool {
	path := w.path
	if w.prefix != nil {
		path = append(path, w.prefix)
	}
	w.edges = w.edges[:0]
	for _, p := range slices.Backward(path) {
		w.edges = append(w.edges, p.edges...)
	}
	crossings, moves := 0, 0
	for i := range w.edges {
		crossings += choose(w.edges[i].External, 1, 0)
		moves += choose(w.edges[i].Moves, 1, 0)
	}
	if w.Mode.needsTwoLocations() && (crossings < 2 || moves < 2) || slices.ContainsFunc(w.Reject, Cycle(w.edges).Contains) {
		return true
	}
	if w.Mix && w.needsRelax && w.MaxRelax != 1 {
		different := 0
		for i, p := range path {
			different += choose(p.relaxed && slices.Index(path, p) == i, 1, 0)
		}
		if different < w.MinRelax || different > w.MaxRelax {
			return true
		}
	}
	return w.yield(Candidate{w.edges, path})
}
