package enum

import (
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A memo is the value of a term at some epoch.
type memo struct {
	value datum
	epoch uint32
	known bool
}

// eval returns the value of a term, unless that needs a read that has no
// source yet, or the term's own value.
func (x *Execution) eval(t *thread, id termID) (datum, bool) {
	term := &t.terms[id]
	if term.kind == constant {
		return term.value, true
	}
	m := &t.memos[id]
	if m.epoch != x.epoch {
		m.epoch, m.known = x.epoch, false
		if term.kind == loaded {
			m.value, m.known = x.load(t.spans[term.a])
		} else if a, ok := x.eval(t, term.a); ok {
			b, ok := x.eval(t, term.b)
			m.value, m.known = apply(term.op, a, b), ok
		}
	}
	return m.value, m.known
}

func (x *Execution) load(pieces span) (datum, bool) {
	var all assembly
	for r := pieces.start; r < pieces.end; r++ {
		if x.source[r] == unread {
			return datum{}, false
		}
		part, ok := x.written(&x.nodes[x.source[r]])
		if !ok {
			return datum{}, false
		}
		all.add(part)
	}
	return all.result(), true
}

// written returns what a write puts in its location.
func (x *Execution) written(w *node) (fragment, bool) {
	if w.thread == noThread {
		return x.locations[w.location].initial, true
	}
	return x.part(w, w.stored)
}

// part returns the bytes of a term that go to or come from a node's location.
func (x *Execution) part(n *node, id termID) (fragment, bool) {
	at := &x.locations[n.location]
	whole, ok := x.eval(&x.threads[n.thread], id)
	return fragment{whole, int(at.cut - n.start()), at.size}, ok
}

// carried returns what a node writes, or else what it reads.
func (x *Execution) carried(n *node) (datum, bool) {
	if n.kind&register != 0 {
		return x.eval(&x.threads[n.thread], max(n.loaded, n.stored))
	}
	var all assembly
	var part fragment
	ok := false
	if n.kind&Write != 0 {
		part, ok = x.written(n)
	} else if n.kind == Read {
		part, ok = x.part(n, n.loaded)
	}
	all.add(part)
	return all.result(), ok
}

// obeys reports whether the values so far let a thread take its path. A
// constraint on an undefined value lets it, and is reported.
func (x *Execution) obeys(t *thread) (ok, defined bool) {
	defined = true
	for _, c := range t.constraints {
		switch d, known := x.eval(t, c.term); {
		case !known:
		case d == undefined:
			defined = false
		case (d != number(0)) != c.want:
			return false, true
		}
	}
	return true, defined
}

// grounded reports whether no value of a complete execution comes out of thin air.
func (x *Execution) grounded() bool {
	for _, n := range x.nodes[:x.accesses] {
		if n.kind&Write != 0 {
			if _, ok := x.eval(&x.threads[n.thread], n.stored); !ok {
				return false
			}
		}
	}
	return true
}

// A cell says where a value of the final state comes from.
type cell struct {
	*litmus.Cell
	cut       cut
	size      int
	locations []int // that overlap it, in order
}

func (x *Execution) findCells() {
	x.cells = resized(x.cells, len(x.test.Cells))
	for i := range x.cells {
		c := &x.cells[i]
		if c.Cell, c.locations = &x.test.Cells[i], c.locations[:0]; c.Kind == litmus.Register {
			continue
		}
		variable := x.test.Variable(c.Name)
		c.cut, c.size = cutAt(variable, c.Index*c.Type.Size), c.Type.Size
		first, _ := slices.BinarySearch(x.cuts, c.cut+1)
		for j := max(first-1, 0); j+1 < len(x.cuts) && x.cuts[j] < c.cut+cut(c.size); j++ {
			if index := x.locationAt[j] - 1; index >= 0 {
				c.locations, x.locations[index].observed = append(c.locations, index), true
				if c.Kind == litmus.Memory { // which an access may be wider than
					c.size = max(c.size, x.cuts[j+1].offset())
				}
			}
		}
	}
}

// final returns the value of a cell before it is cut to its type, if it is settled.
func (x *Execution) final(c *cell) (datum, bool) {
	if c.Kind == litmus.Register {
		t := &x.threads[c.Thread]
		return x.eval(t, t.final[sem.Reg(c.Reg)])
	}
	var all assembly
	untouched := func(end int) {
		if all.size < end {
			all.add(x.test.initial(c.cut.variable(), c.cut.offset()+all.size, end-all.size))
		}
	}
	for _, index := range c.locations {
		at := &x.locations[index]
		w, settled := at.finalWrite()
		part, ok := x.written(&x.nodes[w])
		if !settled || !ok {
			return datum{}, false
		}
		start := int(at.cut - c.cut)
		untouched(start)
		before := max(0, -start)
		all.add(fragment{part.whole, part.skip + before, min(part.size-before, c.size-all.size)})
	}
	untouched(c.size)
	return all.result(), true
}

// shown returns the value of a cell as states hold it.
func (x *Execution) shown(c *cell) (datum, bool) {
	d, ok := x.final(c)
	if d.symbol == 0 {
		d.n = c.Type.Cut(d.n)
	}
	return d, ok
}

// Key returns bytes that are the same for executions of a test with the same
// shown state. They last until the next call.
func (x *Execution) Key() []byte {
	x.key = x.key[:0]
	for i := range x.cells[:x.test.Shown] {
		d, _ := x.shown(&x.cells[i])
		x.key = binary.AppendUvarint(binary.AppendUvarint(x.key, uint64(d.n)), uint64(d.symbol))
	}
	return x.key
}

// AppendState adds the shown values, before they are cut to their types.
func (x *Execution) AppendState(state litmus.State) (litmus.State, error) {
	for i := range x.cells[:x.test.Shown] {
		d, _ := x.final(&x.cells[i])
		v, ok := x.test.value(d)
		if !ok {
			return nil, x.needsAddress("the final value of " + x.cells[i].Format(x.test.Test.Arch))
		}
		state = append(state, v)
	}
	return state, nil
}

// A truth is the value of a proposition about an execution that may be partial.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func (x *Execution) satisfies(c *litmus.Check) truth {
	switch c.Op {
	case litmus.And:
		result := yes
		for i := 0; i < len(c.Args) && result != no; i++ {
			result = min(result, x.satisfies(c.Args[i]))
		}
		return result
	case litmus.Or:
		result := no
		for i := 0; i < len(c.Args) && result != yes; i++ {
			result = max(result, x.satisfies(c.Args[i]))
		}
		return result
	case litmus.Implies:
		return max(yes-x.satisfies(c.Args[0]), x.satisfies(c.Args[1]))
	case litmus.Not:
		return yes - x.satisfies(c.Args[0])
	}
	a, hasA := x.shown(&x.cells[c.Cell])
	b, hasB := x.test.datum(c.Value), true
	if c.Op == litmus.Same {
		b, hasB = x.shown(&x.cells[c.Other])
	}
	switch {
	case !hasA || !hasB || a == undefined || b == undefined:
		return maybe
	case a == b:
		return yes
	}
	return no
}
