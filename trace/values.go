package trace

import "github.com/concord-verify/concord/internal/room"

// memory is what the checker knows of addresses and their values.
type memory struct {
	addressTable, valueTable table

	addresses     []address
	values        []value
	valueOf       []int32 // by operation: the one that it saw or, if it writes, wrote
	pending       []int32
	reads, writes [batch]int32 // the operations of a batch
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
	// end comes after all that saw it. Once the graph is laid out, the head of
	// a chain has in last the end of the whole chain.
	end, last node
}

var unknown = value{store: none, prev: none, next: none, head: none, end: none}

// valueAt returns the number of a value of an address.
func (c *Checker) valueAt(addr, content uint64) int32 {
	v, added := c.valueTable.number(key{addr, content})
	if !added {
		return v
	}
	c.values = append(c.values, unknown)
	if c.values[v].address = c.addressTable.glance(key{addr, 0}); c.values[v].address != none {
		return v
	}
	a, added := c.addressTable.number(key{addr, 0})
	if c.values[v].address = a; added {
		c.addresses = append(c.addresses, address{final: none})
		initial := c.valueAt(addr, 0)
		c.addresses[a].initial = initial
	}
	return v
}

// manyLoads stands in for the end of a value until the graph is laid out, if
// more than one load saw it. If only one did, that is there.
const manyLoads = -2

// batch is how many operations are looked up at a time. No processor predicts
// which of them write, so searches overlap only in loops that do not ask.
const batch = 64

// cached is the length of a trace whose table of values stays in the cache.
const cached = 20_000

// match finds the store behind each value, and what it is known to follow.
func (c *Checker) match() error {
	t, writes := c.trace, c.kinds[Store]+c.kinds[Atomic]
	addresses := min(len(t.Ops), 500) // a guess
	c.addressTable.reset(addresses)
	c.valueTable.reset(writes + addresses)
	c.addresses, c.values = c.addresses[:0], room.Between(c.values, writes, writes+len(t.Ops))
	c.valueOf = room.Of(c.valueOf, len(t.Ops))
	for start, front := 0, room.Front(0); start < len(t.Ops); start += batch {
		front = room.Ahead(t.Ops, front, start)
		if err := c.matchBatch(start, min(start+batch, len(t.Ops))); err != nil {
			return err
		}
	}
	if c.flags&Exclusive != 0 {
		if err := c.matchExclusives(); err != nil {
			return err
		}
	}
	if len(c.values) > writes+len(c.addresses) {
		return c.neverStored()
	}
	return nil
}

// matchBatch takes the operations from start to end, one kind after another.
func (c *Checker) matchBatch(start, end int) error {
	t, ops := c.trace, c.trace.Ops
	const reading, writing = 1<<Load | 1<<Final, 1<<Store | 1<<Atomic
	var r, w uint
	for i := start; i < end; i++ {
		c.reads[r%batch], c.writes[w%batch] = int32(i), int32(i)
		r, w = r+reading>>(ops[i].Kind&7)&1, w+writing>>(ops[i].Kind&7)&1
	}
	if len(ops) > cached {
		for i := end; i < min(end+batch, len(ops)); i++ {
			room.Fetch(c.valueTable.first(key{ops[i].Addr, ops[i].Value}))
		}
	}
	for _, i := range c.writes[:w] {
		op := &ops[i]
		if op.Value == 0 {
			return t.errorf(int(i), "a store of 0 cannot be told from the initial value")
		}
		v := c.valueAt(op.Addr, op.Value)
		if first := c.values[v].store; first != none {
			return t.errorf(int(i), "the value %d is stored to M[%d] twice, first on line %d", op.Value, op.Addr, t.Line(int(first)))
		}
		c.valueOf[i], c.values[v].store = v, i
	}
	for _, i := range c.writes[:w] {
		if op := &ops[i]; op.Flags&Overwrites != 0 || op.Kind == Atomic {
			old := c.valueTable.glance(key{op.Addr, op.Old})
			if old == none {
				old = c.valueAt(op.Addr, op.Old)
			}
			c.join(old, c.valueOf[i])
		}
	}
	for _, i := range c.reads[:r] {
		op := &ops[i]
		v := c.valueTable.glance(key{op.Addr, op.Value})
		if v == none {
			v = c.valueAt(op.Addr, op.Value)
		}
		if c.valueOf[i] = v; op.Kind == Load {
			end := node(manyLoads)
			if c.values[v].end == none {
				end = i
			}
			c.values[v].end = end
			continue
		}
		a := &c.addresses[c.values[v].address]
		if a.final != none && c.valueOf[a.final] != v {
			return t.errorf(int(i), "line %d gives M[%d] another final value", t.Line(int(a.final)), op.Addr)
		}
		a.final = i
	}
	return nil
}

// matchExclusives lets no other thread write between an exclusive load and its store.
func (c *Checker) matchExclusives() error {
	t := c.trace
	for i, op := range t.Ops {
		exclusive := op.Flags&Exclusive != 0
		if !exclusive && !op.Kind.writes() {
			continue
		}
		thread := c.thread(op.Thread)
		switch {
		case op.Kind == Load:
			thread.reserved = append(thread.reserved[:0], int32(i))
			continue
		case len(thread.reserved) > 0 && t.Ops[thread.reserved[0]].Addr == op.Addr:
			thread.reserved = append(thread.reserved, int32(i))
		case exclusive:
			return t.errorf(i, "an exclusive store needs an exclusive load of its address as its thread's last exclusive access")
		}
		if exclusive {
			for j, next := range thread.reserved[1:] {
				c.join(c.valueOf[thread.reserved[j]], c.valueOf[next])
			}
			thread.reserved = thread.reserved[:0]
		}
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
	var front room.Front
	for id := range c.values {
		front = room.Ahead(c.values, front, id)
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
