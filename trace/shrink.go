package trace

import (
	"context"
	"math"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
)

// Shrink returns a part of the last trace that is still forbidden, and from
// which no operation can be removed. Its Lines are those of the whole trace. A
// store that overwrote one that is gone names the last that remains.
func (c *Checker) Shrink(ctx context.Context) (*Trace, error) {
	if c.verdict != Forbidden {
		return nil, errNotForbidden
	}
	s := newShrinker(c, math.MaxInt)
	if err := s.shrink(ctx); err != nil {
		return nil, err
	}
	part := s.failing.piece
	s.failing.piece = Trace{} // it is the caller's now
	return &part, nil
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
	if c.helpers == nil {
		c.helpers = new([2]Checker)
	}
	c.helpers[0].Options, c.helpers[1].Options = c.Options, c.Options
	return &shrinker{whole: c, failing: c, spare: &c.helpers[0], budget: budget}
}

// maxChunks is into how many parts a trace is cut before single operations are tried.
const maxChunks = 256

func (s *shrinker) shrink(ctx context.Context) error {
	if !s.try(ctx, s.whole.suspects()) {
		s.try(ctx, slices.Repeat([]bool{true}, len(s.whole.ops)))
	}
	length := func() int { return len(s.failing.ops) }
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
	origins := s.failing.part(&s.spare.piece, keep)
	s.budget -= len(keep)
	if verdict, _ := s.spare.Check(ctx, &s.spare.piece); verdict != Forbidden {
		return false
	}
	if s.failing == s.whole {
		s.failing = &s.whole.helpers[1]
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
	marks := make([]bool, len(c.ops))
	var work []int
	for _, step := range c.flaw {
		work = append(work, step.Op)
	}
	if len(c.flaw) == 0 {
		for _, edge := range slices.Concat(c.graph.Cycles()...) {
			l, op := c.cause(edge)
			if work = append(work, c.owner(edge.From), op); l == observed {
				work = append(work, c.witnesses(op)...)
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
	switch op := &c.ops[i]; {
	case op.kind == Load || op.kind == Final:
		return int(c.values[op.value].store)
	case op.kind == Atomic:
		return int(c.values[c.values[op.value].prev].store)
	case op.flags&Exclusive != 0:
		for j, load := range slices.Backward(c.ops[:i]) {
			if load.cell == op.cell && load.flags&Exclusive != 0 {
				return j
			}
		}
	}
	return none
}

// needed marks the operations that others need.
func (c *Checker) needed() []bool {
	marks := make([]bool, len(c.ops))
	for i := range marks {
		if op := c.need(i); op != none {
			marks[op] = true
		}
	}
	return marks
}

// part fills a trace with the operations that keep marks, less those that need
// others, and returns their indexes. Whatever the model allows of a trace, it
// allows of a part.
func (c *Checker) part(part *Trace, keep []bool) (origins []int) {
	settled := make([]bool, len(keep))
	var path []int
	count := 0
	for i := range keep {
		op := i
		for path = path[:0]; op != none && keep[op] && !settled[op]; op = c.need(op) {
			settled[op], path = true, append(path, op)
		}
		for _, user := range path {
			keep[user] = op == none || keep[op]
		}
		count += arith.Bit[int](keep[i])
	}
	part.Reset()
	part.Ops, part.Lines, origins = slices.Grow(part.Ops, count), slices.Grow(part.Lines, count), make([]int, 0, count)
	for i, kept := range keep {
		if !kept {
			continue
		}
		for _, d := range depsOf(c.deps, i) {
			if from, found := slices.BinarySearch(origins, int(d.From)); found {
				part.Deps = append(part.Deps, Dep{int32(from), int32(len(origins)), d.Kind})
			}
		}
		origins = append(origins, i)
		part.Ops, part.Lines = append(part.Ops, c.relink(i, keep)), append(part.Lines, int32(c.line(i)))
		if len(c.times) > 0 {
			part.Times = append(part.Times, c.times[i])
		}
	}
	return origins
}

// relink returns an operation. If that is a store, it overwrites the last value
// before it that is kept.
func (c *Checker) relink(i int, keep []bool) Op {
	op := c.op(i)
	if op.Flags&Overwrites == 0 {
		return op
	}
	for range keep { // a device may claim that its stores overwrote each other in a ring
		old := c.values[c.ops[i].value].prev
		if i = int(c.values[old].store); i == none || keep[i] {
			op.Old = c.content(old)
			return op
		}
		if !c.ops[i].hasOld() {
			break
		}
	}
	op.Flags, op.Old = op.Flags&^Overwrites, 0
	return op
}
