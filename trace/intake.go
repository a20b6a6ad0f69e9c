package trace

import (
	"cmp"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/room"
)

// This file takes a trace into a checker, whole or in pieces.

// batch is how many operations are looked up at a time. No processor predicts
// which of them write, so searches overlap only in loops that do not ask.
const batch = 64

// pieceSize is how many operations are read at a time. So many stay in the cache.
const pieceSize = 8 * batch

// cached is the length of a trace whose values stay in the cache.
const cached = 20_000

// Read takes the next trace of a reader for [Checker.Judge], and returns what
// [Reader.Read] would, or else a fault that [Checker.Check] would find. It
// never holds the trace as a [Trace], which spares time and memory.
func (c *Checker) Read(r *Reader) error {
	c.reset()
	c.piece.Ops = room.For(c.piece.Ops, pieceSize)
	var fault error
	err := r.read(&c.piece, func() {
		if fault == nil {
			fault = c.take(&c.piece, r.foresee)
		}
		r.handOver(&c.piece)
	})
	if err = cmp.Or(err, fault); err != nil {
		return err
	}
	return c.takeLast(&c.piece)
}

func (c *Checker) reset() {
	c.verdict, c.ready, c.flaw, c.planned, c.census = Unknown, false, c.flaw[:0], 0, census{}
	c.ops, c.deps, c.times, c.jumps = c.ops[:0], c.deps[:0], c.times[:0], c.jumps[:0]
	c.threads, c.cells, c.addresses, c.values = c.threads[:0], c.cells[:0], c.addresses[:0], c.values[:0]
	for _, t := range [...]*table{&c.threadTable, &c.cellTable, &c.addressTable, &c.valueTable} {
		t.reset()
	}
}

// takeLast adds the piece that ends a trace, which may be all of it.
func (c *Checker) takeLast(t *Trace) error {
	if err := c.take(t, func(n int) int { return n }); err != nil {
		return err
	}
	if len(c.times) > 0 {
		c.times = padded(c.times, len(c.ops))
	}
	err := c.finishMatching()
	c.ready = err == nil
	return err
}

// take adds a piece of a trace, whose Deps count from the start of the whole.
// Foresee guesses the length of the whole from that of a part.
func (c *Checker) take(t *Trace, foresee func(int) int) error {
	if len(t.Times) != 0 && len(t.Times) != len(t.Ops) || len(t.Lines) != 0 && len(t.Lines) != len(t.Ops) {
		return errors.New("a trace's Times and Lines must be empty or as long as its Ops")
	}
	start := len(c.ops)
	if c.noteLines(t.Lines); start+len(t.Ops) > MaxOps {
		return c.errorf(MaxOps, "%w", errTooLong)
	}
	if start+len(t.Ops) > c.planned {
		c.plan(foresee(start+len(t.Ops)), t)
	}
	if len(t.Times) > 0 {
		c.times = append(padded(c.times, start), t.Times...)
	}
	for i, front := 0, room.Front(0); i < len(t.Ops); i += batch {
		front = room.Ahead(t.Ops, front, i)
		ops := t.Ops[i:min(i+batch, len(t.Ops))]
		if err := c.enter(ops); err != nil {
			return err
		}
		if err := c.match(ops, start+i); err != nil {
			return err
		}
	}
	if err := c.validateTimes(start); err != nil {
		return err
	}
	return c.takeDeps(t.Deps)
}

// plan makes room for about n operations, like those so far and those of the next piece.
func (c *Checker) plan(n int, next *Trace) {
	values := n/2 + min(n, 500)
	if len(c.ops) > 0 {
		values = c.stores*n/len(c.ops) + len(c.values)
	} else {
		c.cellTable.resize(min(n, 2000))
		c.addressTable.resize(min(n, 500))
	}
	c.planned, c.ops, c.values = n+n/8, room.Grow(c.ops, n, n), room.Grow(c.values, values, 2*values)
	c.valueTable.resize(values)
	if len(c.times)+len(next.Times) > 0 {
		c.times = room.Grow(c.times, n, n)
	}
	deps := (len(c.deps) + len(next.Deps)) * n / (len(c.ops) + len(next.Ops))
	c.deps = room.Grow(c.deps, deps, 2*deps)
}

// enter adds the entries of a batch, as yet without their values.
func (c *Checker) enter(ops []Op) error {
	start := len(c.ops)
	c.ops = slices.Grow(c.ops, len(ops))[:start+len(ops)]
	entries := c.ops[start:]
	for i := range ops {
		op, e := &ops[i], &entries[i]
		if !op.isPlain() {
			if err := c.validate(op); err != nil {
				return c.errorf(start+i, "%w", err)
			}
			c.kinds, c.flags = c.kinds|1<<op.Kind, c.flags|op.Flags
		}
		cell := c.cellTable.glance(key{op.Addr, uint64(op.Thread)})
		if cell == none {
			cell = c.cellAt(op.Addr, op.Thread)
		}
		e.value, e.cell, e.kind, e.flags, e.orders = none, cell, op.Kind, op.Flags, op.Orders
		if c.planned > cached {
			room.Fetch(c.valueTable.first(key{op.Addr, op.Value}))
		}
	}
	return nil
}
