// Package logs reads, merges and compares the logs of litmus tests: the
// histograms that a device gave, and the states that a model allows.
package logs

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// A Kind restates the quantifier of a test's condition.
type Kind uint8

// The kinds.
const (
	NoKind Kind = iota
	Allow
	Forbid
	Require
)

func (k Kind) String() string { return [...]string{"???", "Allow", "Forbid", "Require"}[k] }

// An Answer says whether the quantified condition holds.
type Answer uint8

// The answers.
const (
	NoAnswer Answer = iota
	Ok
	No
	Undefined // the model gives the program no meaning
)

func (a Answer) String() string { return [...]string{"??", "Ok", "No", "Undef"}[a] }

// A Result is what a log says about one test.
type Result struct {
	Name string
	File string
	Line int
	Kind Kind
	// Counted is set for a histogram, and clear for the states of a model.
	Counted bool
	// Partial says that a model was cut short, and may allow more states.
	Partial bool
	// Locations is sorted, and has no brackets round names.
	Locations []string
	// States is sorted, with no repeats.
	States []State

	Answer             Answer
	Positive, Negative uint64
	Condition          string
	Hash               string
	Seconds            float64
	Timed              bool
	Topologies         map[string]uint64 // hits by placement of threads

	hex bool // values were written in hexadecimal
}

// A State is a value for each location of a result.
type State struct {
	values string // each followed by endOfValue; numbers are decimal
	Count  uint64
	// Hit is set if the log marks it as a witness of the condition.
	Hit bool
}

// endOfValue sorts before any text, so states sort value by value.
const endOfValue = "\x00"

func compareStates(a, b State) int { return strings.Compare(a.values, b.values) }

// sortStates orders states, and adds up those that are equal.
func sortStates(states []State) []State {
	slices.SortFunc(states, compareStates)
	out := states[:0]
	for _, s := range states {
		if last := len(out) - 1; last >= 0 && out[last].values == s.values {
			out[last].Count += s.Count
		} else {
			out = append(out, s)
		}
	}
	return out
}

// Runs returns the sum of the counts.
func (r *Result) Runs() uint64 {
	var runs uint64
	for _, s := range r.States {
		runs += s.Count
	}
	return runs
}

// hashesDiffer reports whether two results are known to be of different tests.
func hashesDiffer(a, b *Result) bool { return a.Hash != "" && b.Hash != "" && a.Hash != b.Hash }

// sameLocations reports whether the states of two results can be compared.
func sameLocations(a, b *Result) bool {
	return len(a.States) == 0 || len(b.States) == 0 || slices.Equal(a.Locations, b.Locations)
}

var errOverflow = errors.New("its counts add up to more than 64 bits")

// absorb adds to r another result of the same test, or says why it cannot.
func (r *Result) absorb(other *Result) error {
	_, overflow := bits.Add64(r.Runs(), other.Runs(), 0)
	switch {
	case hashesDiffer(r, other):
		return fmt.Errorf("its hash is not that of the %s at %s:%d", r.Name, r.File, r.Line)
	case !sameLocations(r, other):
		return fmt.Errorf("its states have other locations than those at %s:%d", r.File, r.Line)
	case r.Counted != other.Counted:
		return fmt.Errorf("it cannot be added to the one at %s:%d, as only one of them is a histogram", r.File, r.Line)
	case overflow != 0:
		return errOverflow
	}
	if len(r.States) == 0 {
		r.Locations = other.Locations
	}
	r.States = union(r.States, other.States)
	r.Positive, r.Negative = r.Positive+other.Positive, r.Negative+other.Negative
	r.Seconds, r.Timed = r.Seconds+other.Seconds, r.Timed && other.Timed
	r.Partial, r.hex = r.Partial || other.Partial, r.hex || other.hex
	if r.Hash == "" {
		r.Hash = other.Hash
	}
	if r.Topologies == nil {
		r.Topologies = maps.Clone(other.Topologies)
	} else {
		for placement, hits := range other.Topologies {
			r.Topologies[placement] += hits
		}
	}

	switch {
	case r.Answer == Undefined || other.Answer == Undefined:
		r.Answer = Undefined
	case r.Kind != other.Kind || r.Kind == NoKind || !sameCondition(r.Condition, other.Condition):
		// The witnesses answer different questions.
		r.Kind, r.Answer, r.Condition = NoKind, NoAnswer, ""
	case r.Kind == Allow && r.Positive > 0, r.Kind != Allow && r.Negative == 0:
		r.Answer = Ok
	default:
		r.Answer = No
	}
	return nil
}

// union adds up two sorted lists of states. It may reuse a.
func union(a, b []State) []State {
	var fresh []State
	for _, s := range b {
		if i, found := slices.BinarySearchFunc(a, s, compareStates); found {
			a[i].Count += s.Count
		} else {
			fresh = append(fresh, State{strings.Clone(s.values), s.Count, s.Hit})
		}
	}
	// From the last, each fresh state moves up the known ones that follow it.
	known := len(a)
	a = append(a, fresh...)
	for n, s := range slices.Backward(fresh) {
		i, _ := slices.BinarySearchFunc(a[:known], s, compareStates)
		copy(a[i+n+1:], a[i:known])
		a[i+n], known = s, i
	}
	return a
}

// minus returns the states of a that b lacks.
func minus(a, b []State) []State {
	var rest []State
	for _, s := range a {
		for len(b) > 0 && b[0].values < s.values {
			b = b[1:]
		}
		if len(b) == 0 || b[0].values != s.values {
			rest = append(rest, s)
		}
	}
	return rest
}

// sameCondition reports whether two conditions differ in spelling at most.
func sameCondition(a, b string) bool {
	return a == b || respell(a, false) == respell(b, false)
}
