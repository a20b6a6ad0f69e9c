package trace

import (
	"slices"

	"github.com/concord-verify/concord/internal/room"
)

// memory is what the checker knows of addresses and their values.
type memory struct {
	addressTable, valueTable table

	addresses     []address
	values        []value
	path          []int32      // the values that chain is going through
	reads, writes [batch]uint8 // the operations of a batch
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

// addressAt returns the number of an address, which may be new.
func (m *memory) addressAt(addr uint64) int32 {
	if a := m.addressTable.glance(key{addr, 0}); a != none {
		return a
	}
	a, added := m.addressTable.number(key{addr, 0})
	if added {
		m.addresses = append(m.addresses, address{initial: m.valueAt(key{addr, 0}, a), final: none})
	}
	return a
}

// valueAt returns the number of a value, which may be new. Its key holds the
// address, whose number is a, and the content.
func (m *memory) valueAt(k key, a int32) int32 {
	v, added := m.valueTable.number(k)
	if added {
		m.values = append(m.values, unknown)
		m.values[v].address = a
	}
	return v
}

func (m *memory) content(v int32) uint64 { return m.valueTable.keys[v].b }

// manyLoads stands in for the end of a value until the graph is laid out, if
// more than one load saw it. If only one did, that is there.
const manyLoads = -2

// match finds the store behind each value of a batch that was just entered, and
// what it is known to follow. It takes one kind of operation after another.
func (c *Checker) match(ops []Op, start int) error {
	const reading, writing = 1<<Load | 1<<Final, 1<<Store | 1<<Atomic
	var r, w uint
	for i := range ops {
		c.reads[r%batch], c.writes[w%batch] = uint8(i), uint8(i)
		r, w = r+reading>>(ops[i].Kind&7)&1, w+writing>>(ops[i].Kind&7)&1
	}
	entries := c.ops[start:]
	for _, i := range c.writes[:w] {
		op, e, index := &ops[i], &entries[i], start+int(i)
		if op.Value == 0 {
			return c.errorf(index, "a store of 0 cannot be told from the initial value")
		}
		e.value = c.valueAt(key{op.Addr, op.Value}, c.cells[e.cell].address)
		if first := c.values[e.value].store; first != none {
			return c.errorf(index, "the value %d is stored to M[%d] twice, first on line %d", op.Value, op.Addr, c.line(int(first)))
		}
		c.values[e.value].store = int32(index)
	}
	c.stores += int(w)
	for _, i := range c.writes[:w] {
		if op, e := &ops[i], &entries[i]; e.hasOld() {
			old := c.valueTable.glance(key{op.Addr, op.Old})
			if old == none {
				old = c.valueAt(key{op.Addr, op.Old}, c.cells[e.cell].address)
			}
			c.join(old, e.value)
		}
	}
	for _, i := range c.reads[:r] {
		op, e := &ops[i], &entries[i]
		if e.value = c.valueTable.glance(key{op.Addr, op.Value}); e.value == none {
			e.value = c.valueAt(key{op.Addr, op.Value}, c.cells[e.cell].address)
		}
	}
	for _, i := range c.reads[:r] {
		e, index := &entries[i], start+int(i)
		v := &c.values[e.value]
		if e.kind == Load {
			end := node(manyLoads)
			if v.end == none {
				end = node(index)
			}
			v.end = end
			continue
		}
		a := &c.addresses[v.address]
		if a.final != none && c.ops[a.final].value != e.value {
			return c.errorf(index, "line %d gives M[%d] another final value", c.line(int(a.final)), ops[i].Addr)
		}
		a.final = int32(index)
	}
	return nil
}

// finishMatching does what needs the whole trace.
func (c *Checker) finishMatching() error {
	if c.flags&Exclusive != 0 {
		if err := c.matchExclusives(); err != nil {
			return err
		}
	}
	if len(c.values) > c.stores+len(c.addresses) {
		return c.neverStored()
	}
	return nil
}

// matchExclusives lets no other thread write between an exclusive load and its store.
func (c *Checker) matchExclusives() error {
	for i, op := range c.ops {
		exclusive := op.flags&Exclusive != 0
		if !exclusive && !op.kind.writes() {
			continue
		}
		thread := c.threadOf(i)
		switch {
		case op.kind == Load:
			thread.reserved = append(thread.reserved[:0], int32(i))
			continue
		case len(thread.reserved) > 0 && c.ops[thread.reserved[0]].cell == op.cell:
			thread.reserved = append(thread.reserved, int32(i))
		case exclusive:
			return c.errorf(i, "an exclusive store needs an exclusive load of its address as its thread's last exclusive access")
		}
		if exclusive {
			for j, next := range thread.reserved[1:] {
				c.join(c.ops[thread.reserved[j]].value, c.ops[next].value)
			}
			thread.reserved = thread.reserved[:0]
		}
	}
	return nil
}

// neverStored returns the error for the first operation with such a value.
func (c *Checker) neverStored() error {
	for i, op := range c.ops {
		v := op.value
		if op.hasOld() {
			v = c.values[v].prev
		}
		if v != none && c.values[v].store == none && c.content(v) != 0 {
			return c.errorf(i, "the value %d is %w to M[%d]", c.content(v), ErrNeverStored, c.op(i).Addr)
		}
	}
	panic("trace: a value came from no operation")
}

// join makes one value follow another directly. Whatever the fault, a value's
// prev is the first that it was joined to.
func (c *Checker) join(old, v int32) {
	before, after := &c.values[old], &c.values[v]
	if after.prev == none {
		after.prev = old
	}
	switch {
	case before.next != none && before.next != v:
		// Each write directly follows the old value, and so precedes the other.
		first, second, relation := c.values[before.next].store, after.store, Atomicity
		if !c.ops[first].isAtomic() && !c.ops[second].isAtomic() {
			relation = Coherence
		}
		c.fault(Step{Op: int(first), Relation: relation}, Step{Op: int(second), Relation: relation})
	case after.prev != old:
		// What the store says that it replaced is not what its exclusive load saw.
		load := c.threadOf(int(after.store)).reserved[0]
		c.fault(Step{Op: int(load), Relation: ProgramOrder}, Step{Op: int(after.store), Relation: Atomicity})
	default:
		before.next = v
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
		path, v := c.path[:0], int32(id)
		for ; v != none && c.values[v].head == none; v = c.values[v].prev {
			c.values[v].head = onPath
			path = append(path, v)
		}
		c.path = path
		if v != none && c.values[v].head == onPath {
			for _, v := range slices.Backward(path) {
				c.flaw = append(c.flaw, Step{Op: int(c.values[v].store), Relation: Coherence})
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
