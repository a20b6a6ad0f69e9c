package trace

import "github.com/concord-verify/concord/internal/room"

// memory is what the checker knows of addresses and their values.
type memory struct {
	addressTable, valueTable table

	addresses []address
	values    []value
	valueOf   []int32 // by operation: the one that it saw or, if it writes, wrote
	pending   []int32
}

type address struct {
	initial int32 // its value of zero
	final   int32 // the operation that gives its last value
	chains  int32
}

// A value is what one store wrote, or the zero that an address starts with.
//
// Values that are known to follow each other directly form a chain. The chains
// of an address can take any order in which that of zero is the first.
type value struct {
	store      int32 // the operation
	address    int32
	prev, next int32 // in its chain
	head       int32 // the first of its chain
	rank       int32 // its place there
	start      node  // it takes effect here
	// end comes after all that saw it. Once the graph is laid out, the head of
	// a chain has in last the end of the whole chain.
	end, last node
}

// valueAt returns the number of a value of an address.
func (c *Checker) valueAt(addr, content uint64) int32 {
	v, added := c.valueTable.number(key{addr, content})
	if !added {
		return v
	}
	a, added := c.addressTable.number(key{addr, 0})
	c.values = append(c.values, value{store: none, address: a, prev: none, next: none, head: none, end: none})
	if added {
		c.addresses = append(c.addresses, address{final: none})
		initial := c.valueAt(addr, 0)
		c.addresses[a].initial = initial
	}
	return v
}

// manyLoads stands in for the end of a value until the graph is laid out, if
// more than one load saw it. If only one did, that is there.
const manyLoads = -2

// In a trace that is longer than cached, so many values are prefetched at a time.
const cached, prefetched = 20_000, 64

// match finds the store behind each value, and what it is known to follow.
func (c *Checker) match(writes int) error {
	t := c.trace
	c.addressTable.reset(min(len(t.Ops), 64))
	c.valueTable.reset(writes + min(len(t.Ops), 64))
	c.addresses, c.values = c.addresses[:0], room.For(c.values, writes+min(len(t.Ops), 1<<16))
	c.valueOf = room.For(c.valueOf, len(t.Ops))[:len(t.Ops)]
	for i := range t.Ops {
		if i%prefetched == 0 && len(t.Ops) > cached {
			c.valueTable.prefetch(t.Ops[i:min(i+prefetched, len(t.Ops))])
		}
		op := &t.Ops[i]
		if !op.Kind.hasAddress() {
			continue
		}
		v := c.valueAt(op.Addr, op.Value)
		c.valueOf[i] = v
		var err error
		switch op.Kind {
		case Load:
			if end := &c.values[v].end; *end == none {
				*end = node(i)
			} else {
				*end = manyLoads
			}
			if op.Flags&Exclusive != 0 {
				thread := c.thread(op.Thread)
				thread.reserved, c.reserved = append(thread.reserved[:0], int32(i)), true
			}
		case Final:
			a := &c.addresses[c.values[v].address]
			if a.final != none && c.valueOf[a.final] != v {
				err = t.errorf(i, "line %d gives M[%d] another final value", t.Line(int(a.final)), op.Addr)
			}
			a.final = int32(i)
		default:
			err = c.matchWrite(i, op, v)
		}
		if err != nil {
			return err
		}
	}
	if len(c.values) > writes+len(c.addresses) {
		return c.neverStored()
	}
	return nil
}

func (c *Checker) matchWrite(i int, op *Op, v int32) error {
	t := c.trace
	if op.Value == 0 {
		return t.errorf(i, "a store of 0 cannot be told from the initial value")
	}
	if first := c.values[v].store; first != none {
		return t.errorf(i, "the value %d is stored to M[%d] twice, first on line %d", op.Value, op.Addr, t.Line(int(first)))
	}
	c.values[v].store = int32(i)
	if op.Kind == Atomic || op.Flags&Overwrites != 0 {
		c.join(c.valueAt(op.Addr, op.Old), v)
	}
	if !c.reserved && op.Flags&Exclusive == 0 {
		return nil
	}
	// No other thread writes between an exclusive load and its store.
	thread := c.thread(op.Thread)
	held := len(thread.reserved) > 0 && t.Ops[thread.reserved[0]].Addr == op.Addr
	if held {
		thread.reserved = append(thread.reserved, int32(i))
	}
	if op.Flags&Exclusive != 0 {
		if !held {
			return t.errorf(i, "an exclusive store needs an exclusive load of its address as its thread's last exclusive access")
		}
		for j, next := range thread.reserved[1:] {
			c.join(c.valueOf[thread.reserved[j]], c.valueOf[next])
		}
		thread.reserved = thread.reserved[:0]
	}
	return nil
}

// neverStored returns the error for the first operation with such a value.
func (c *Checker) neverStored() error {
	missing := func(addr, content uint64) bool {
		return content != 0 && c.values[c.valueTable.find(key{addr, content})].store == none
	}
	for i, op := range c.trace.Ops {
		if (op.Kind == Atomic || op.Flags&Overwrites != 0) && missing(op.Addr, op.Old) {
			op.Value = op.Old
		}
		if op.Kind.hasAddress() && missing(op.Addr, op.Value) {
			return c.trace.errorf(i, "the value %d is %w to M[%d]", op.Value, ErrNeverStored, op.Addr)
		}
	}
	panic("trace: a value came from no operation")
}

// join makes one value follow another directly.
func (c *Checker) join(old, v int32) {
	before, after := &c.values[old], &c.values[v]
	switch {
	case before.next != none && before.next != v:
		c.fault(Step{Op: int(c.values[before.next].store), Relation: Atomicity}, Step{Op: int(after.store), Relation: Atomicity})
	case after.prev != none && after.prev != old:
		// What the store says that it replaced is not what its exclusive load saw.
		load := c.thread(c.trace.Ops[after.store].Thread).reserved[0]
		c.fault(Step{Op: int(load), Relation: ProgramOrder}, Step{Op: int(after.store), Relation: Atomicity})
	default:
		before.next, after.prev = v, old
	}
}

// fault notes a cycle within one address, unless one is known.
func (c *Checker) fault(cycle ...Step) {
	if len(c.flaw) == 0 {
		c.flaw = append(c.flaw, cycle...)
	}
}

// chain gives each value its place in its chain.
func (c *Checker) chain() {
	const onPath = -2
	for id := range c.values {
		// The values come roughly in order, so the way back is short.
		path, v := c.pending[:0], int32(id)
		for ; v != none && c.values[v].head == none; v = c.values[v].prev {
			c.values[v].head = onPath
			path = append(path, v)
		}
		c.pending = path
		if v != none && c.values[v].head == onPath {
			for i := len(path) - 1; i >= 0 && len(c.flaw) == len(path)-1-i; i-- {
				c.flaw = append(c.flaw, Step{Op: int(c.values[path[i]].store), Relation: Coherence})
			}
			return
		}
		for i := len(path) - 1; i >= 0; i-- {
			if next := &c.values[path[i]]; v == none {
				next.head = path[i]
				c.addresses[next.address].chains++
			} else {
				next.head, next.rank = c.values[v].head, c.values[v].rank+1
			}
			v = path[i]
		}
	}
}

// placeValues starts the graph with the life of each value, and makes the
// chains of an address take turns.
func (c *Checker) placeValues() {
	ops, chains := c.trace.Ops, 0
	for _, a := range c.addresses {
		chains += int(a.chains)
	}
	c.graph.Reset(len(ops), len(c.addresses), 3*len(ops)+2*len(c.values), 8*len(ops), chains)
	for id := range c.values {
		// Under POW a value takes effect when a fence has brought it to all threads.
		v := &c.values[id]
		if v.start = v.store; c.Model == POW && v.store != none {
			v.start = c.graph.Node()
		}
	}
	for id := range c.values {
		// Where it can, a value ends at a node that is there anyway: the next
		// store, its only load if that must follow its store, or that store.
		v := &c.values[id]
		switch {
		case v.next != none:
			v.end = c.values[v.next].start
			c.edge(v.start, v.end, overwritten, v.store)
		case v.end == manyLoads || v.store == none || c.Model == POW || v.end != none && ops[v.end].Thread == ops[v.store].Thread:
			v.end = c.graph.Node()
			c.edge(v.start, v.end, overwritten, v.store)
		case v.end == none:
			v.end = v.start
		}
		if v.next == none {
			c.closeChain(v)
		}
	}
	for id := range c.values {
		if v := &c.values[id]; v.prev == none {
			c.placeBeforeFinal(int32(id))
		}
	}
}

// closeChain ends a chain with its last value.
func (c *Checker) closeChain(v *value) {
	head := &c.values[v.head]
	if head.last = v.end; head.store != none && c.addresses[v.address].chains > 2 {
		c.graph.Section(v.address, head.start, head.last)
	}
}

// placeBeforeFinal puts a chain before the final value of its address.
func (c *Checker) placeBeforeFinal(head int32) {
	v := &c.values[head]
	final := c.addresses[v.address].final
	if final == none {
		return
	}
	last := &c.values[c.valueOf[final]]
	later := v
	switch {
	case last.head != head && c.values[last.head].store != none:
		c.edge(v.last, c.values[last.head].start, observed, final)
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
		c.edge(c.values[last.head].last, head.start, observed, i)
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
