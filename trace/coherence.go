package trace

import "github.com/concord-verify/concord/internal/room"

// This file lays out what all models share: each address has one order of
// values, and no thread goes back in it.

// placeValues starts the graph with the life of each value, and makes the
// chains of an address take turns.
func (c *Checker) placeValues() {
	chains := 0
	for _, a := range c.addresses {
		chains += int(a.chains)
	}
	c.graph.Reset(len(c.ops), len(c.addresses), chains)
	if c.Model == POW {
		for range c.values {
			c.graph.Node() // its start
		}
	}
	var values, nodes room.Front
	for id := range c.values {
		// Where it can, a value ends at a node that is there anyway: the next
		// store, its only load if that must follow its store, or that store.
		v, start := &c.values[id], c.start(int32(id))
		values, nodes = room.Ahead(c.values, values, id), c.graph.Ahead(nodes, v.store)
		switch {
		case v.next != none:
			v.end = c.start(v.next)
			c.graph.Edge(start, v.end, overwritten)
		case v.end == none && v.store != none:
			v.end = start
		case v.end == manyLoads || v.store == none || c.Model == POW || c.ops[v.end].cell == c.ops[v.store].cell:
			v.end = c.graph.Node()
			c.graph.Edge(start, v.end, overwritten)
		}
		if v.next == none {
			c.closeChain(v)
		}
	}
	for id := 0; id < len(c.values) && c.has(Final); id++ {
		if c.values[id].prev == none {
			c.placeBeforeFinal(int32(id))
		}
	}
}

// start returns the node at which a value takes effect, or none for a zero.
// Under POW that is not its store, but where a fence has brought it to all threads.
func (c *Checker) start(id int32) node {
	if store := c.values[id].store; c.Model != POW || store == none {
		return store
	}
	return node(len(c.ops)) + id
}

// closeChain ends a chain with its last value.
func (c *Checker) closeChain(v *value) {
	head := &c.values[v.head]
	if head.last = v.end; head.store != none && c.addresses[v.address].chains > 2 {
		c.graph.Section(v.address, c.start(v.head), head.last)
	}
}

// placeBeforeFinal puts a chain before the final value of its address.
func (c *Checker) placeBeforeFinal(head int32) {
	v := &c.values[head]
	final := c.addresses[v.address].final
	if final == none {
		return
	}
	last := &c.values[c.ops[final].value]
	later := v
	switch {
	case last.head != head && c.values[last.head].store != none:
		c.graph.Edge(v.last, c.start(last.head), observed)
		return
	case last.head == head && last.next == none:
		return
	case last.head == head:
		later = &c.values[last.next]
	}
	c.fault(Step{Op: int(final), Relation: FromRead}, Step{Op: int(later.store), Relation: BeforeEnd})
}

// observe notes that an operation saw or wrote a value, which cannot be older
// than the last that its thread met there.
func (c *Checker) observe(cell *cell, i, id int32, wrote bool) {
	v, last := &c.values[id], &c.values[cell.value]
	switch head := &c.values[v.head]; {
	case v.head == last.head && (v.rank > last.rank || v.rank == last.rank && !wrote):
	case v.head != last.head && head.store != none:
		c.graph.Edge(c.values[last.head].last, c.start(v.head), observed)
	default:
		c.faultBackward(cell.access, i, last.store, wrote)
	}
	cell.value, cell.access = id, i
}

// faultBackward notes that access i went back on the store that an earlier
// access saw or was.
func (c *Checker) faultBackward(earlier, i, store int32, wrote bool) {
	first, second := Step{Op: int(earlier), Relation: ProgramOrder}, Step{Op: int(i), Relation: FromRead}
	if wrote {
		second.Relation = Coherence
	}
	switch store {
	case i:
		second.Relation = ReadsFrom
		c.fault(first, second)
	case earlier:
		c.fault(first, second)
	default:
		c.fault(first, second, Step{Op: int(store), Relation: ReadsFrom})
	}
}
