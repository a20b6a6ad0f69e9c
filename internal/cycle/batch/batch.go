// Package batch makes sets of tests from cycles: it drops repeats, names the
// tests and writes them with their index.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/cycle/compile"
	"github.com/concord-verify/concord/litmus"
)

// Naming says how tests are named.
type Naming struct {
	Base      string // stands for the family, if it is not empty
	Lowercase bool   // of the family
	Numeric   bool   // a number follows the family, in place of tags
	Digits    int
	Suffix    string
	// Disambiguate adds a number to a name that an earlier test has.
	// Without it, the later test is left out.
	Disambiguate bool
}

// A Maker turns cycles into named tests.
type Maker struct {
	compile.Options
	Naming
	// Rotations keeps each cycle as it is written, so that its rotations
	// are different tests.
	Rotations bool
	// Generator and Info become metadata. With Bare there is next to none.
	Generator string
	Info      []litmus.Meta
	Bare      bool
}

// A Result is a test with the cycle that it looks for.
type Result struct {
	*litmus.Test
	Cycle cycle.Cycle
}

// One makes the test of a sequence, whose threads stay in the written order.
// If name is empty, the test is named after its normal form.
func (m *Maker) One(s cycle.Sequence, name string) (Result, error) {
	c, err := m.Close(s)
	if err != nil {
		return Result{}, err
	}
	t, err := new(compile.Compiler).Test(c, &m.Options)
	if err != nil {
		return Result{}, err
	}
	if name == "" {
		normal, err := c.Normal()
		if err != nil {
			return Result{}, fmt.Errorf("%w, so it has no name of its own; give it one with -name", err)
		}
		family, _ := normal.Family()
		name = normal.Name(m.inCase(family))
	}
	t.Name = name + m.Suffix
	m.describe(t, c.String())
	return Result{t, c}, litmus.CheckName(t.Name)
}

func (n *Naming) inCase(family string) string {
	if n.Lowercase {
		return strings.ToLower(family)
	}
	return family
}

// describe gives a test its description and its metadata.
func (m *Maker) describe(t *litmus.Test, edges string, more ...litmus.Meta) {
	hints := t.Meta
	if t.Meta = make([]litmus.Meta, 0, 8); m.Mixing != cycle.Unmixed {
		t.Meta = append(t.Meta, litmus.Meta{Key: "Variant", Value: "mixed"})
	}
	if m.Bare {
		return
	}
	t.Doc = edges
	t.Meta = append(append(t.Meta, litmus.Meta{Key: "Generator", Value: m.Generator}), hints...)
	t.Meta = append(t.Meta, litmus.Meta{Key: "Orig", Value: edges})
	for _, item := range slices.Concat(m.Info, more) {
		if i := slices.IndexFunc(t.Meta, func(known litmus.Meta) bool { return known.Key == item.Key }); i >= 0 {
			t.Meta[i].Value += " " + item.Value
		} else {
			t.Meta = append(t.Meta, item)
		}
	}
}

// A Loss counts the cycles that one cause has left without a test.
type Loss struct {
	Count   int
	Example error // says why, for the first of them
}

// A Summary says what became of the cycles of a set.
type Summary struct {
	Tests int
	// Relaxed lists the different sets of relaxed sequences that tests have, in order.
	Relaxed [][]cycle.Sequence

	Unclosed    Loss // the edges do not fit together
	Invalid     Loss // the options and limits rule the test out
	Unpinned    Loss // no condition could single the cycle out
	Unsupported Loss
	SameName    Loss
}

// FormatRelaxed lists the sets of relaxed sequences, each in braces.
func (s *Summary) FormatRelaxed() string {
	var sets []string
	for _, set := range s.Relaxed {
		sets = append(sets, "{"+strings.ReplaceAll(cycle.FormatList(set), " ", ", ")+"}")
	}
	return strings.Join(sets, " ")
}

// A Set makes tests that all differ, in their cycles and in their names.
type Set struct {
	*Maker
	// Emit takes each test, which is valid until it returns. An error from it
	// ends the set.
	Emit func(Result) error
	// Explain, if set, is told why each lost cycle makes no test.
	Explain func(error)
	Summary

	compiler compile.Compiler
	rejected []cycle.Sequence
	seen     map[string]struct{}
	numbers  map[string]int // the tests so far of each family
	uses     map[string]int // and of each name
	key      []byte
}

// NewSet returns an empty set.
func NewSet(m *Maker, emit func(Result) error) *Set {
	return &Set{Maker: m, Emit: emit, seen: map[string]struct{}{}, numbers: map[string]int{}, uses: map[string]int{}}
}

// Exclude keeps a cycle out of the set.
func (s *Set) Exclude(edges cycle.Sequence) error {
	c, err := s.close(edges)
	if err == nil {
		s.seen[string(c.AppendKey(nil))] = struct{}{}
	}
	return err
}

func (s *Set) close(edges cycle.Sequence) (cycle.Cycle, error) {
	c, err := s.Close(edges)
	if err != nil || s.Rotations {
		return c, err
	}
	return c.Normal()
}

// Search adds the cycles that a search finds, under its limits.
func (s *Set) Search(ctx context.Context, search cycle.Search) error {
	s.Threads, s.Accesses, s.rejected = search.Threads, search.Accesses, cycle.Canonical(search.Reject)
	s.NoReturns, s.OneLocation = !search.Mode.AllowsReturns(), s.OneLocation || search.Mode == cycle.Uni
	search.Rotations = s.Rotations
	for found := range search.Candidates(ctx) {
		r, ok := s.make(found.Edges, "")
		if !ok {
			continue
		}
		relaxed, safe := found.Parts()
		if i, known := slices.BinarySearchFunc(s.Relaxed, relaxed, cycle.CompareLists); !known && len(relaxed) > 0 {
			s.Relaxed = slices.Insert(s.Relaxed, i, relaxed)
		}
		if err := s.emit(r, litmus.Meta{Key: "Relax", Value: cycle.FormatList(relaxed)}, litmus.Meta{Key: "Safe", Value: cycle.FormatList(safe)}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Cross adds each cycle that takes one sequence from each list in turn, with
// each of the annotations on its plain accesses.
func (s *Set) Cross(ctx context.Context, lists [][]cycle.Sequence, annotations []*cycle.Annotation) error {
	for plain := range cycle.Cross(lists) {
		for edges := range plain.Vary(annotations) {
			if err := cmp.Or(ctx.Err(), s.Add(edges, "")); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add adds one cycle. If name is empty, the set chooses one.
func (s *Set) Add(edges cycle.Sequence, name string) error {
	if r, ok := s.make(edges, name); ok {
		return s.emit(r)
	}
	return nil
}

func (s *Set) emit(r Result, more ...litmus.Meta) error {
	if err := litmus.CheckName(r.Name); err != nil {
		return err
	}
	edges := r.Cycle.String()
	s.describe(r.Test, edges, slices.Insert(more, 0, litmus.Meta{Key: "Cycle", Value: edges})...)
	s.Tests++
	return s.Emit(r)
}

var errSameName = errors.New("an earlier test has its name; -addnum true keeps both")

// make returns the named test of a cycle, unless the cycle is a repeat or is lost.
func (s *Set) make(edges cycle.Sequence, name string) (Result, bool) {
	c, err := s.close(edges)
	if err != nil {
		return s.lose(&s.Unclosed, cycle.Cycle(edges), err)
	}
	s.key = c.AppendKey(s.key[:0])
	if _, repeat := s.seen[string(s.key)]; repeat && !s.Rotations || slices.ContainsFunc(s.rejected, c.Contains) {
		return Result{}, false
	}
	t, err := s.compiler.Test(c, &s.Options)
	var loss *Loss
	if _, unsupported := errors.AsType[*litmus.UnsupportedError](err); unsupported {
		loss = &s.Unsupported
	} else if errors.Is(err, compile.ErrNotPinned) {
		loss = &s.Unpinned
	} else if err != nil {
		return s.lose(&s.Invalid, c, err)
	}

	// A cycle that is lost from here on still takes its name, so that no
	// later number depends on what this version can make.
	if name == "" {
		family, err := c.Family()
		if err != nil {
			return s.lose(&s.Invalid, c, err)
		}
		name = s.nameOf(c, cmp.Or(s.Base, s.inCase(family)))
	} else {
		name = s.unique(name + s.Suffix)
	}
	if !s.Rotations {
		s.seen[string(s.key)] = struct{}{}
	}
	if name == "" {
		loss, err = &s.SameName, errSameName
	}
	if loss != nil {
		return s.lose(loss, c, err)
	}
	t.Name = name
	return Result{t, c}, true
}

func (s *Set) nameOf(c cycle.Cycle, family string) string {
	if !s.Numeric {
		return s.unique(c.Name(family) + s.Suffix)
	}
	s.numbers[family]++
	return s.numbered(family, s.numbers[family]-1) + s.Suffix
}

func (n *Naming) numbered(name string, number int) string {
	return fmt.Sprintf("%s%0*d", name, n.Digits, number)
}

// unique returns a name that no earlier test has, or "" if it may not change.
func (s *Set) unique(name string) string {
	earlier := s.uses[name]
	switch s.uses[name]++; {
	case earlier == 0:
		return name
	case s.Disambiguate:
		return s.unique(s.numbered(name, earlier))
	}
	return ""
}

func (s *Set) lose(loss *Loss, c cycle.Cycle, cause error) (Result, bool) {
	if loss.Count++; loss.Count == 1 || s.Explain != nil {
		err := fmt.Errorf("%s: %w", c, cause)
		if loss.Example = cmp.Or(loss.Example, err); s.Explain != nil {
			s.Explain(err)
		}
	}
	return Result{}, false
}
