package trace

import (
	"context"
	"math"
	"slices"
)

// Shrink returns a part of the trace of the last Check that is still forbidden,
// and from which no operation can be removed. Its Lines are those of the whole
// trace. A store that overwrote one that is gone names the last that remains.
func (c *Checker) Shrink(ctx context.Context) (*Trace, error) {
	if c.verdict != Forbidden {
		return nil, errNotForbidden
	}
	s := newShrinker(c, math.MaxInt)
	if err := s.shrink(ctx); err != nil {
		return nil, err
	}
	return s.failing.trace, nil
}

// A shrinker removes operations for as long as a trace stays forbidden.
type shrinker struct {
	whole   *Checker
	failing *Checker // has checked the smallest such trace so far
	spare   *Checker
	origins []int // the index in the whole trace of each of its operations
	budget  int   // how many more operations it may check
}

func newShrinker(c *Checker, budget int) *shrinker {
	return &shrinker{whole: c, failing: c, spare: NewChecker(c.Options), budget: budget}
}

// maxChunks is into how many parts a trace is cut before single operations are tried.
const maxChunks = 256

func (s *shrinker) shrink(ctx context.Context) error {
	if !s.try(ctx, s.whole.suspects()) {
		s.try(ctx, slices.Repeat([]bool{true}, len(s.whole.trace.Ops)))
	}
	length := func() int { return len(s.failing.trace.Ops) }
	without := func(from, to int) bool {
		if s.budget < 0 || ctx.Err() != nil {
			return false
		}
		keep := slices.Repeat([]bool{true}, length())
		clear(keep[from:to])
		return s.try(ctx, keep)
	}
	for size := length() / 2; size > 1 && length()/size <= maxChunks; size = min(size, length()) / 2 {
		for to := length(); to > 0; to = min(to-size, length()) {
			without(max(to-size, 0), to)
		}
	}
	for shrunk := true; shrunk && ctx.Err() == nil; {
		needed := s.failing.needed()
		shrunk = false
		for i := length() - 1; i >= 0; i = min(i, length()) - 1 {
			if !needed[i] && without(i, i+1) {
				needed, shrunk = s.failing.needed(), true
			}
		}
	}
	return ctx.Err()
}

// try goes on with a part of the failing trace, if that is forbidden too.
func (s *shrinker) try(ctx context.Context, keep []bool) bool {
	part, origins := s.failing.part(keep)
	s.budget -= len(keep)
	if verdict, _ := s.spare.Check(ctx, part); verdict != Forbidden {
		return false
	}
	if s.failing == s.whole {
		s.failing = NewChecker(s.whole.Options)
	} else {
		for i, op := range origins {
			origins[i] = s.origins[op]
		}
	}
	s.failing, s.spare, s.origins = s.spare, s.failing, origins
	return true
}

// suspects marks the operations that the verdict rests on, and all that they need.
func (c *Checker) suspects() []bool {
	marks := make([]bool, len(c.trace.Ops))
	var work []int
	for _, step := range c.flaw {
		work = append(work, step.Op)
	}
	if len(c.flaw) == 0 {
		for _, edge := range slices.Concat(c.graph.Cycles()...) {
			if int(edge.From) < len(marks) {
				work = append(work, int(edge.From))
			}
			if l, op := unpack(edge.Label); l == observed {
				work = append(work, c.witnesses(op)...)
			} else if !edge.Supposed {
				work = append(work, op)
			}
		}
	}
	for i := 0; i < len(work); i++ {
		if op := work[i]; op != none && !marks[op] {
			marks[op], work = true, append(work, c.need(op))
		}
	}
	return marks
}

// need returns the operation without which another is malformed, or none.
func (c *Checker) need(i int) int {
	switch op := &c.trace.Ops[i]; {
	case op.Kind == Load || op.Kind == Final:
		return c.storeOf(op.Addr, op.Value)
	case op.Kind == Atomic:
		return c.storeOf(op.Addr, op.Old)
	case op.Flags&Exclusive != 0:
		for j, load := range slices.Backward(c.trace.Ops[:i]) {
			if load.Thread == op.Thread && load.Flags&Exclusive != 0 {
				return j
			}
		}
	}
	return none
}

func (c *Checker) storeOf(addr, content uint64) int {
	return int(c.values[c.valueTable.find(key{addr, content})].store)
}

// needed marks the operations that others need.
func (c *Checker) needed() []bool {
	marks := make([]bool, len(c.trace.Ops))
	for i := range marks {
		if op := c.need(i); op != none {
			marks[op] = true
		}
	}
	return marks
}

// part returns the operations that keep marks, less those that need others,
// with their indexes. Whatever the model allows of a trace, it allows of a part.
func (c *Checker) part(keep []bool) (part *Trace, origins []int) {
	t, settled := c.trace, make([]bool, len(keep))
	var path []int
	for i := range keep {
		op := i
		for path = path[:0]; op != none && keep[op] && !settled[op]; op = c.need(op) {
			settled[op], path = true, append(path, op)
		}
		for _, user := range path {
			keep[user] = op == none || keep[op]
		}
	}
	part = &Trace{}
	for i, kept := range keep {
		if !kept {
			continue
		}
		for _, d := range t.depsOf(i) {
			if from, found := slices.BinarySearch(origins, int(d.From)); found {
				part.Deps = append(part.Deps, Dep{int32(from), int32(len(origins)), d.Kind})
			}
		}
		origins = append(origins, i)
		part.Ops, part.Lines = append(part.Ops, c.relink(t.Ops[i], keep)), append(part.Lines, int32(t.Line(i)))
		if len(t.Times) > 0 {
			part.Times = append(part.Times, t.Times[i])
		}
	}
	return part, origins
}

// relink makes a store overwrite the last value before it that is kept.
func (c *Checker) relink(op Op, keep []bool) Op {
	if op.Flags&Overwrites == 0 {
		return op
	}
	for range keep { // a device may claim that its stores overwrote each other in a ring
		store := c.storeOf(op.Addr, op.Old)
		if store == none || keep[store] {
			return op
		}
		gone := c.trace.Ops[store]
		if gone.Kind != Atomic && gone.Flags&Overwrites == 0 {
			break
		}
		op.Old = gone.Old
	}
	op.Flags, op.Old = op.Flags&^Overwrites, 0
	return op
}
