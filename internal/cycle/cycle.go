package cycle

import (
	"errors"
	"fmt"
	"slices"
)

// A Cycle is a closed sequence whose edges agree on every access. It has no
// marker, and its first edge is not an insert.
type Cycle []Edge

func (c Cycle) String() string { return join(c, " ") }

// Close joins the ends of a sequence. It gives each access the direction and
// the annotations that its two edges and any markers ask for.
func (v *Vocabulary) Close(s Sequence) (Cycle, error) {
	first := slices.IndexFunc(s, func(e Edge) bool { return !e.IsPseudo() })
	switch {
	case first < 0:
		return nil, errors.New("the cycle has no edge between two accesses")
	case len(s) > MaxEdges:
		return nil, fmt.Errorf("the cycle has more than the limit of %d edges", MaxEdges)
	}
	c := append(make(Cycle, 0, len(s)), s[first])
	last := &c[0]
	for i := 1; i < len(s); i++ {
		e := s[(first+i)%len(s)]
		if e.Kind == Insert {
			if last.External && (last.Is(Rf) || last.Is(Fr)) {
				return nil, fmt.Errorf("the fence %s follows %s, so it would order nothing", e, last)
			}
			c = append(c, v.edge(e))
			continue
		}
		if err := v.connect(last, &e); err != nil {
			return nil, err
		}
		if e.Kind != Marker {
			c = append(c, e)
			last = &c[len(c)-1]
		}
	}
	if err := v.connect(last, &c[0]); err != nil {
		return nil, err
	}
	return c, v.check(c)
}

// A mismatch is two edges that disagree on the access between them. Searches
// meet many, so the message is made only when it is wanted.
type mismatch struct {
	first, second Edge
	what          string
}

func (m *mismatch) Error() string {
	return fmt.Sprintf("%s cannot be followed by %s: they disagree on the %s of the access between them", m.first, m.second, m.what)
}

// connect makes two edges agree on the access between them.
func (v *Vocabulary) connect(e, next *Edge) error {
	a, ok := merge(e.Target, next.Source)
	if !ok {
		return &mismatch{*e, *next, "annotation"}
	}
	if next.Kind != Marker {
		d, ok := meet(e.To, next.From)
		if !ok {
			return &mismatch{*e, *next, "direction"}
		}
		if e.To, next.From = d, d; v.Mixing != Unmixed && a.Size == 0 && len(a.byPart) > 1 {
			a = a.byPart[Part{Size: v.Size}]
		}
	}
	e.Target, next.Source = a, a
	return nil
}

// check holds a connected cycle to the rules on sizes, threads and detours.
func (v *Vocabulary) check(c Cycle) error {
	crossings, depth, communicates := 0, 0, false
	for i := range c {
		e := &c[i]
		if err := v.checkParts(e); err != nil {
			return err
		}
		crossings += choose(e.endsThread(), 1, 0)
		depth += e.detourStep()
		communicates = communicates || e.Communicates()
	}
	switch {
	case depth != 0:
		return errors.New("each Leave edge needs a Back edge")
	case crossings == 1:
		return errors.New("the cycle changes thread only once, so it cannot return to its first thread; Rfi, Fri and Coi stay in one")
	case !communicates:
		return errors.New("the cycle has no communication edge, such as Rfe, Fre or Coe")
	}
	return nil
}

func (v *Vocabulary) checkParts(e *Edge) error {
	source, target := e.Source.Part, e.Target.Part
	switch {
	case e.Kind == Atomic && source != target:
		return fmt.Errorf("%s must read and write the same bytes", *e)
	case e.Kind == Atomic || e.Kind == Insert || e.Moves || v.Mixing == Unmixed || v.Mixing == Disjoint:
	case !source.overlaps(target):
		return fmt.Errorf("the accesses of %s share no byte; -variant MixedDisjoint allows that", *e)
	case v.Mixing == Differing && source == target:
		return fmt.Errorf("the accesses of %s are of the same bytes, which -variant MixedStrictOverlap leaves out", *e)
	}
	return nil
}

// detourStep says by how much e changes the number of open detours.
func (e *Edge) detourStep() int {
	switch e.Kind {
	case Leave:
		return 1
	case Back:
		return -1
	}
	return 0
}

// at returns an edge by an index that may be past the end.
func (c Cycle) at(i int) *Edge { return &c[i%len(c)] }

// AppendKey adds to key some bytes that only equal cycles have.
func (c Cycle) AppendKey(key []byte) []byte {
	for i := range c {
		rank := c[i].rank()
		key = append(key, byte(rank>>16), byte(rank>>8), byte(rank), c[i].Source.rank)
	}
	return key
}

// Contains reports whether s is part of the cycle, perhaps across its ends.
func (c Cycle) Contains(s Sequence) bool {
	for start := range c {
		matched := 0
		for matched < min(len(s), len(c)) && *c.at(start + matched) == s[matched] {
			matched++
		}
		if matched == len(s) {
			return true
		}
	}
	return false
}
