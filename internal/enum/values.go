package enum

import (
	"slices"

	"github.com/concord-verify/concord/internal/room"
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
	if w := x.source[pieces.start]; pieces.end == pieces.start+1 && w != unread && x.fixed[w] != undefined {
		return x.fixed[w], true
	}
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
	for _, w := range x.computed {
		if _, ok := x.written(&x.nodes[w]); !ok {
			return false
		}
	}
	return true
}

// fixWrites works out the values of the writes that need no read, and lists the rest.
func (x *Execution) fixWrites() {
	x.fixed, x.computed = room.Of(x.fixed, x.memory()), x.computed[:0]
	for id := range x.fixed {
		if n := &x.nodes[id]; n.kind&Write != 0 {
			d, known := x.carried(n)
			if x.fixed[id] = d; !known {
				x.fixed[id], x.computed = undefined, append(x.computed, id)
			}
		}
	}
}

// A cell says where a value of the final state comes from.
type cell struct {
	*litmus.Cell
	cut       cut
	size      int
	locations []int // that overlap it, in order
}

func (x *Execution) findCells() {
	x.cells = room.Of(x.cells, len(x.test.Cells))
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

// State returns the shown cells of the final state.
func (x *Execution) State() (litmus.State, error) {
	state := make(litmus.State, x.test.Shown)
	for i := range state {
		d, _ := x.final(&x.cells[i])
		v, ok := x.test.value(d.as(x.cells[i].Type))
		if state[i] = v; !ok {
			return nil, x.needsAddress("the final value of " + x.cells[i].Format(x.test.Test.Arch))
		}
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
	shown := func(c *cell) (datum, bool) {
		d, ok := x.final(c)
		return d.as(c.Type), ok
	}
	a, hasA := shown(&x.cells[c.Cell])
	b, hasB := x.test.datum(c.Value), true
	if c.Op == litmus.Same {
		b, hasB = shown(&x.cells[c.Other])
	}
	switch {
	case !hasA || !hasB || a == undefined || b == undefined:
		return maybe
	case a == b:
		return yes
	}
	return no
}
