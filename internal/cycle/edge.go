// Package cycle describes litmus tests as cycles of edges, in the notation of
// the diy tools. An edge leads from one memory access to the next: along a
// thread, or from one thread to another through a location. No execution
// under sequential consistency holds a whole cycle, so a test that looks for
// one shows which of its edges a machine does not keep in order.
//
// This package reads, enumerates and names cycles. Package compile turns one
// into a test, and package batch writes sets of them.
package cycle

import (
	"cmp"
	"slices"
	"strings"
)

// A Kind is a sort of edge. The order of the kinds, like that of every list
// in this package, decides which rotation of a cycle is the normal one and
// how tests are numbered, so it is part of the format.
type Kind uint8

// The kinds of edge.
const (
	Marker        Kind = iota // a lone annotation, for the access where it stands
	Hat                       // two threads read the same write
	Communication             // Com relates two accesses to one location
	ProgramOrder              // two accesses of one thread
	Fenced                    // the same, with Fence between them
	Dependent                 // the same, with a Dependency on the first
	Leave                     // Com leads to another thread, for a detour
	Back                      // Com leads back from a detour
	Insert                    // Fence stands before the next access
	Atomic                    // the read and the write of an Update
)

// A Dir is the direction of an access.
type Dir uint8

// The directions.
const (
	Either Dir = iota // the neighbouring edge decides
	Write
	Read
)

func (d Dir) String() string { return "*WR"[d : d+1] }

// A Com is a relation between accesses to one location.
type Com uint8

// The relations.
const (
	Rf Com = iota // a read takes its value from a write
	Fr            // a read takes a value older than that of a write
	Co            // a write comes before another in the coherence order
)

func (c Com) String() string { return [...]string{"Rf", "Fr", "Co"}[c] }

// An Edge leads from one access to the next.
type Edge struct {
	Kind       Kind
	Com        Com
	External   bool // it changes thread
	Moves      bool // it changes location
	From, To   Dir
	Fence      *Fence
	Dependency *Dependency
	Update     *Update
	// The annotations of its two accesses. Neither is nil.
	Source, Target *Annotation
}

// IsPseudo reports whether e only decorates an access.
func (e *Edge) IsPseudo() bool { return e.Kind == Marker || e.Kind == Insert }

// Communicates reports whether e passes through memory.
func (e *Edge) Communicates() bool { return e.Kind == Communication || e.External }

// Is reports whether e is the relation c, within a thread or between two.
func (e *Edge) Is(c Com) bool { return e.Kind == Communication && e.Com == c }

// endsThread reports whether e leaves its thread for good.
func (e *Edge) endsThread() bool { return e.External && e.Kind != Leave && e.Kind != Back }

// stem returns the name of e without its annotations.
func (e *Edge) stem() string {
	switch e.Kind {
	case Hat:
		return "Hat"
	case Communication:
		return e.Com.String() + choose(e.External, "e", "i")
	case ProgramOrder:
		return "Po" + e.place() + e.From.String() + e.To.String()
	case Fenced:
		return e.Fence.Name + e.place() + e.From.String() + e.To.String()
	case Dependent:
		return "Dp" + e.Dependency.Name + e.place() + e.To.String()
	case Leave:
		return e.Com.String() + "Leave"
	case Back:
		return e.Com.String() + "Back"
	case Insert:
		return e.Fence.Name
	case Atomic:
		return e.Update.Name
	}
	return ""
}

func (e *Edge) place() string { return choose(e.Moves, "d", "s") }

// annotations returns the suffix that names the annotations of e.
func (e *Edge) annotations() string {
	switch {
	case e.Kind == Marker:
		return e.Source.Name
	case e.Source.IsPlain() && e.Target.IsPlain():
		return ""
	}
	return e.Source.Name + e.Target.Name
}

func (e Edge) String() string { return e.stem() + e.annotations() }

// rank orders edges, leaving their annotations aside.
func (e *Edge) rank() uint32 {
	variant, changes := uint8(e.Com), e.Moves || e.External
	switch {
	case e.Fence != nil:
		variant = e.Fence.rank
	case e.Dependency != nil:
		variant = e.Dependency.rank
	case e.Update != nil:
		variant = e.Update.rank
	}
	return uint32(e.Kind)<<16 | uint32(variant)<<8 | choose[uint32](changes, 1<<4, 0) | uint32(e.From)<<2 | uint32(e.To)
}

func compareAnnotations(a, b *Edge) int {
	return cmp.Or(a.Source.Compare(b.Source), a.Target.Compare(b.Target))
}

// canPrecede reports whether e and next can agree on the access between them.
func (e *Edge) canPrecede(next *Edge) bool {
	if _, ok := merge(e.Target, next.Source); !ok {
		return false
	}
	if e.IsPseudo() || next.IsPseudo() {
		return e.Kind != Insert || next.Kind != Insert
	}
	_, ok := meet(e.To, next.From)
	return ok
}

// meet returns the direction of the access between two edges.
func meet(to, from Dir) (Dir, bool) {
	d := max(to, from)
	return d, d != Either && (to == from || min(to, from) == Either)
}

// A Sequence is edges that follow each other. Lists such as the safe edges
// hold sequences, most of them one edge long.
type Sequence []Edge

// String returns the sequence as a list writes it.
func (s Sequence) String() string {
	if len(s) == 1 {
		return s[0].String()
	}
	return "[" + join(s, ",") + "]"
}

// FormatList returns sequences as a list that [Vocabulary.ParseList] reads.
func FormatList(list []Sequence) string { return join(list, " ") }

// CompareLists orders lists of sequences.
func CompareLists(a, b []Sequence) int { return slices.CompareFunc(a, b, compareSequences) }

func compareSequences(a, b Sequence) int {
	return slices.CompareFunc(a, b, func(a, b Edge) int {
		return cmp.Or(compareAnnotations(&a, &b), cmp.Compare(a.rank(), b.rank()))
	})
}

// isConnected reports whether each edge can precede the next.
func (s Sequence) isConnected() bool {
	var last *Edge
	for i := range s {
		if e := &s[i]; !e.IsPseudo() {
			if last != nil && !last.canPrecede(e) {
				return false
			}
			last = e
		}
	}
	return true
}

// Canonical sorts a list, and drops its repeats and the sequences that no
// cycle can hold.
func Canonical(list []Sequence) []Sequence {
	list = slices.DeleteFunc(slices.Clone(list), func(s Sequence) bool { return len(s) == 0 || !s.isConnected() })
	slices.SortFunc(list, compareSequences)
	return slices.CompactFunc(list, slices.Equal)
}

func join[T interface{ String() string }](items []T, separator string) string {
	var b strings.Builder
	b.Grow(12 * len(items))
	for i, item := range items {
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(item.String())
	}
	return b.String()
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
