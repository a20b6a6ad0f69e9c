package enum

import (
	"cmp"
	"context"
	"slices"

	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// maxValues limits the values in all states of a test, to about 150 MB.
const maxValues = 1 << 21

// Outcomes is what the executions that a model allows come to.
type Outcomes struct {
	// States holds the shown cells of each final state, in the order of logs.
	States []litmus.State
	// Satisfied and Unsatisfied count the executions by whether the
	// condition's proposition holds of them.
	Satisfied, Unsatisfied uint64
	// Flags names, in order, the flags that some execution raises.
	Flags []string
	// Loop is the jump at which a path passed the unroll limit, or nil.
	Loop *litmus.Step
}

// Tally gathers the outcomes of all executions, or of the first alone. If the
// context ends, it returns those so far with the error.
func (search Search) Tally(ctx context.Context, firstOnly bool) (o Outcomes, err error) {
	s := searchers.Get().(*searcher)
	defer s.close()
	raise := func(flag string) {
		if i, found := slices.BinarySearch(o.Flags, flag); !found {
			o.Flags = slices.Insert(o.Flags, i, flag)
		}
	}
	s.tally.reset(search.Program.Shown)
	o.Loop, err = s.run(ctx, search, func(x *Execution) error {
		count, err := x.Count(ctx, raise)
		if count == 0 || err != nil {
			return err
		}
		if err = s.tally.add(x, count); err == nil && firstOnly {
			return ErrStop
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		s.tally.report(s.test, &o)
	}
	return o, err
}

// A tally counts executions by their state. It is a hash table over one slice
// of values, since a test can have millions of executions.
type tally struct {
	width   int
	values  []datum // of one state after another, before they are cut to their types
	entries []entry
	buckets []int32 // the first entry of each, plus one
}

type entry struct {
	hash, count uint64
	start, next int32
	satisfies   bool
}

func (t *tally) reset(width int) {
	t.width, t.values, t.entries, t.buckets = width, t.values[:0], t.entries[:0], room.Zeroed(t.buckets, 64)
}

func (t *tally) state(e entry) []datum { return t.values[e.start:][:t.width] }

func (t *tally) add(x *Execution, count uint64) error {
	e, cells := entry{count: count, start: int32(len(t.values))}, x.test.Cells
	if cap(t.values)-len(t.values) < t.width {
		t.values = slices.Grow(t.values, 3*len(t.values)+t.width)
	}
	for i := range t.width {
		d, _ := x.final(&x.cells[i])
		t.values, d = append(t.values, d), d.as(cells[i].Type)
		e.hash = (e.hash ^ uint64(d.n) ^ uint64(d.symbol)<<40) * 0x9e3779b97f4a7c15
		e.hash ^= e.hash >> 32
	}
	state := t.state(e)
	for i := t.buckets[e.hash%uint64(len(t.buckets))]; i > 0; i = t.entries[i-1].next {
		if other := &t.entries[i-1]; other.hash == e.hash && sameState(cells, state, t.state(*other)) {
			other.count, t.values = other.count+count, t.values[:e.start]
			return nil
		}
	}
	if len(t.values) > maxValues {
		return textfile.Errorf(x.test.Test.File, 0, "the allowed states have more than the limit of %d values", maxValues)
	}
	if slices.ContainsFunc(state, func(d datum) bool { return d.symbol != 0 }) {
		if _, err := x.State(); err != nil {
			return err
		}
	}
	e.satisfies = x.satisfies(x.test.Cond) == yes
	t.insert(e)
	return nil
}

func sameState(cells []litmus.Cell, a, b []datum) bool {
	for i := range a {
		if a[i] != b[i] && a[i].as(cells[i].Type) != b[i].as(cells[i].Type) {
			return false
		}
	}
	return true
}

func (t *tally) insert(e entry) {
	first := len(t.entries)
	if t.entries = append(t.entries, e); len(t.entries) > len(t.buckets) {
		first, t.buckets = 0, room.Zeroed(t.buckets, 4*len(t.buckets))
	}
	for i := first; i < len(t.entries); i++ {
		bucket := &t.buckets[t.entries[i].hash%uint64(len(t.buckets))]
		t.entries[i].next, *bucket = *bucket, int32(i+1)
	}
}

// report sorts the states on their whole values, as herd7 does.
func (t *tally) report(test *test, o *Outcomes) {
	slices.SortFunc(t.entries, func(a, b entry) int {
		second := t.state(b)
		for i, d := range t.state(a) {
			if d != second[i] {
				return cmp.Or(cmp.Compare(d.symbol, second[i].symbol), cmp.Compare(d.n, second[i].n))
			}
		}
		return 0
	})
	o.States = make([]litmus.State, len(t.entries))
	values := make(litmus.State, len(t.entries)*t.width)
	for i, e := range t.entries {
		o.States[i], values = values[:t.width:t.width], values[t.width:]
		for cell, d := range t.state(e) {
			if d = d.as(test.Cells[cell].Type); d.symbol == 0 {
				o.States[i][cell].Int = d.n
			} else {
				o.States[i][cell], _ = test.value(d)
			}
		}
		if e.satisfies {
			o.Satisfied += e.count
		} else {
			o.Unsatisfied += e.count
		}
	}
}
