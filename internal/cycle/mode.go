package cycle

import "slices"

// A Mode says which edges may follow each other in a search. Stricter modes
// leave out cycles that say no more than a shorter one.
type Mode uint8

// The modes.
const (
	Default   Mode = iota // edges within a thread combine in a few telling ways
	SC                    // they combine unless a safe edge covers the pair
	Critical              // they do not combine
	Free                  // they all combine
	Uni                   // for cycles on one location
	Total                 // anything goes
	MixedSize             // they combine unless both change location
	PPO                   // as Free, but no edge follows itself
)

// needsTwoLocations reports whether the mode keeps only cycles that span
// several threads and several locations.
func (m Mode) needsTwoLocations() bool { return m == Default || m == SC || m == PPO || m == MixedSize }

// AllowsReturns reports whether a thread may end on an older value of the
// location that it began with, which breaks coherence by itself.
func (m Mode) AllowsReturns() bool { return m > Critical }

// mayFollow reports whether sequence b may come after sequence a.
func (s *Search) mayFollow(a, b Sequence) bool {
	for len(a) > 1 && a[len(a)-1].Kind == Insert {
		a = a[:len(a)-1]
	}
	for len(b) > 1 && b[0].Kind == Insert {
		b = b[1:]
	}
	e, next := &a[len(a)-1], &b[0]
	switch {
	case !e.canPrecede(next) || e.Kind == Marker && next.Kind == Marker:
		return false
	case collapses(e, next) || e.Kind == Hat && next.Kind == Hat:
		return e.External != next.External
	case e.Kind == Marker:
		return e.Target.Suits(next.From)
	case next.Kind == Marker:
		return next.Source.Suits(e.To)
	case e.Is(Rf) && next.Kind == Fenced && !slices.Contains(s.Cumulative, next.Fence),
		next.Is(Rf) && e.Kind == Fenced && !slices.Contains(s.Cumulative, e.Fence):
		return false
	}
	return s.modeAllows(e, next)
}

// collapses reports whether two edges amount to one communication edge.
func collapses(e, next *Edge) bool {
	return (e.Is(Co) || e.Is(Fr)) && next.Is(Co) || e.Is(Rf) && next.Is(Fr)
}

func (s *Search) modeAllows(e, next *Edge) bool {
	switch s.Mode {
	case Free, Total:
		return true
	case Uni:
		aroundHat := e.Is(Rf) && next.Kind == Hat || e.Kind == Hat && next.Is(Fr)
		return !(aroundHat && e.External && next.External) && !(e.Kind == ProgramOrder && next.Kind == ProgramOrder)
	case PPO:
		syncs := e.Kind == Dependent && e.Dependency.Flow == ControlSync && e.To == Read
		return *e != *next && (!syncs || next.External && next.Kind != Hat)
	}
	switch {
	case e.Kind == Atomic || next.Kind == Atomic || e.External != next.External:
		return true
	case s.Mode == Default:
		return e.External || combineByDefault(e, next)
	case s.Mode == SC:
		return e.External || s.combineUnderSC(e, next)
	case e.relates(Co, Fr) && next.relates(Rf):
		return true
	}
	return s.Mode == MixedSize && !e.External && !(e.Moves && next.Moves)
}

// relates reports whether e is one of the relations, on a detour or not.
func (e *Edge) relates(coms ...Com) bool {
	return e.Communicates() && e.Kind != Hat && slices.Contains(coms, e.Com)
}

// actsAs reports whether e is the relation c within a thread, or is the
// program order on one location that implies it.
func (e *Edge) actsAs(c Com) bool {
	if e.Kind == ProgramOrder {
		return !e.Moves && e.From == choose(c == Fr, Read, Write) && e.To == choose(c == Rf, Read, Write)
	}
	return e.Is(c)
}

func combineByDefault(e, next *Edge) bool {
	combine := func(a, b *Edge) bool {
		plainMove := b.Kind == ProgramOrder && b.Moves
		if a.actsAs(Rf) || a.actsAs(Fr) || a.actsAs(Co) || a.Kind == Insert {
			return b.Kind == Dependent || plainMove || a.actsAs(Rf) && b.Kind == ProgramOrder
		}
		return a.Kind == Dependent && a.Moves && plainMove
	}
	return combine(e, next) || combine(next, e)
}

func (s *Search) combineUnderSC(e, next *Edge) bool {
	isSafe := func(moves bool, from, to Dir) bool {
		return slices.ContainsFunc(s.Safe, func(safe Sequence) bool {
			po := safe[0]
			return len(safe) == 1 && po.Kind == ProgramOrder && po.Moves == moves && po.From == from && po.To == to
		})
	}
	covered := isSafe(e.Moves || next.Moves, e.From, next.To)
	decide := func(a, b *Edge) (combines, decided bool) {
		switch {
		case a.Kind == Dependent && b.actsAs(Rf):
			return true, true
		case a == e && a.Kind == Dependent && (b.actsAs(Co) || b.actsAs(Fr)):
			return !covered, true
		case a.Kind == Dependent && b.Kind == ProgramOrder:
			return !covered && !isSafe(b.Moves, b.From, b.To), true
		case a.Is(Rf) && b.Kind == ProgramOrder:
			return !covered && isSafe(b.Moves, b.From, b.To), true
		}
		return a.Kind == ProgramOrder && b.Kind == ProgramOrder && !covered, false
	}
	combines, decided := decide(e, next)
	if !decided {
		combines, _ = decide(next, e)
	}
	return combines
}
