package trace

import "github.com/concord-verify/concord/internal/room"

// This file lays out what each model keeps in order within a thread. It leaves
// out the pairs of one address that coherence orders anyway.

// An event is an operation, or half of an Atomic, on its way into the graph.
type event struct {
	*thread
	cell  *cell
	op    int32
	value int32
	node  node
	flags Flags
	deps  []Dep // those that lead to the operation
}

// placeOps adds the edges of each operation.
func (c *Checker) placeOps() {
	c.halves, c.fences = c.halves[:0], c.fences[:0]
	if len(c.deps) > 0 {
		c.results = room.Of(c.results, len(c.ops))
	}
	timed, deps := c.Model.timed() && len(c.times) > 0 && !c.IgnoreTimes, c.deps
	var ops, nodes room.Front
	var e event
	for i := range c.ops {
		if i%batch == 0 && len(c.ops) > cached {
			ops, nodes = room.Ahead(c.ops, ops, i), c.graph.Ahead(nodes, node(i))
			c.fetchValues(i + batch)
		}
		op, n := &c.ops[i], 0
		for n < len(deps) && int(deps[n].To) == i {
			n++
		}
		e.op, e.node, e.value, e.flags, e.deps, deps = int32(i), node(i), op.value, op.flags, deps[:n], deps[n:]
		e.cell, op.edges = &c.cells[op.cell], c.graph.Edges()
		switch e.thread = &c.threads[e.cell.thread]; op.kind {
		case Final:
		case Fence, ISB:
			c.branch(&e)
			c.fence(&e, op)
		default:
			if timed {
				c.begin(&e, c.times[i])
			}
			if c.Model == POW {
				c.accessPOW(&e, op.kind)
			} else {
				c.access(&e, op.kind)
			}
			if timed {
				e.inFlight.await(c.times[i], e.node)
			}
		}
	}
	if c.placed = c.graph.Edges(); timed && c.Model == POW && c.GlobalClock {
		c.orderFencesByTime()
	}
}

// fetchValues starts to bring into the cache those of the batch from an operation on.
func (c *Checker) fetchValues(start int) {
	for i := start; i < min(start+batch, len(c.ops)); i++ {
		room.Fetch(&c.values[max(c.ops[i].value, 0)])
	}
}

// access places a load, a store or an atomic.
func (c *Checker) access(e *event, kind Kind) {
	v, result := e.value, e.node
	if len(e.deps) > 0 {
		c.branch(e)
	}
	switch {
	case kind == Load:
		c.read(e, v)
		c.keep(e, true, false)
	case kind == Store:
		c.write(e, v, e.exclusive)
		c.keep(e, false, true)
	case c.Model == Armv8:
		result = c.splitAtomic(e, v)
	default:
		// It follows the value that it read as the next of its chain.
		e.flags |= Exclusive
		c.observe(e.cell, e.op, c.values[v].prev, false)
		c.write(e, v, none)
		c.keep(e, true, true)
	}
	if len(c.deps) > 0 {
		if c.results[e.op] = result; kind == Store && c.Model != RVWMO {
			c.results[e.op] = none // elsewhere the status of an exclusive store carries no order
		}
		c.depend(e, result)
	}
}

// splitAtomic places an atomic as Arm does, as a read and then a write. It
// returns the read.
func (c *Checker) splitAtomic(e *event, v int32) node {
	read := *e
	read.node, read.flags = c.graph.Node(), e.flags&^Release
	c.halves = append(c.halves, half{read.node, e.op})
	c.read(&read, c.values[v].prev)
	c.keep(&read, true, false)
	// The write acquires too if it releases.
	if e.flags |= Exclusive; e.flags&Release == 0 {
		e.flags &^= Acquire
	}
	c.write(e, v, read.node)
	c.keep(e, false, true)
	return read.node
}

// read places an event between the store of a value and its end.
func (c *Checker) read(e *event, id int32) {
	v := &c.values[id]
	if v.store != none && v.store == e.cell.write {
		// It may take the value before other threads can.
		if e.cell.forward == v.store {
			c.graph.Edge(v.store, e.node, readsFrom)
		} else {
			c.graph.Edge(e.cell.forward, e.node, depends)
		}
		if e.flags&(Acquire|AcquirePC) != 0 {
			c.graph.Edge(e.cell.paired, e.node, ordered)
		}
	} else {
		c.graph.Edge(v.store, e.node, readsFrom)
	}
	if v.end != e.node {
		c.graph.Edge(e.node, v.end, outlived)
	}
	c.observe(e.cell, e.op, id, false)
	if e.flags&Exclusive != 0 {
		e.exclusive = e.node
	}
}

// write places a store. If that is exclusive, paired is its load.
func (c *Checker) write(e *event, v int32, paired node) {
	c.observe(e.cell, e.op, v, true)
	e.cell.write, e.cell.forward, e.cell.paired = e.node, none, none
	switch {
	case e.flags&Exclusive == 0:
	case c.Model == Armv8:
		e.cell.paired = paired
	case c.Model == RVWMO:
		e.cell.forward = e.node
	}
}

// keep orders an event after the earlier ones that it may not pass, and before
// the later ones that may not pass it.
func (c *Checker) keep(e *event, reads, writes bool) {
	inQueue := writes && c.Model == TSO
	if inQueue {
		c.graph.Edge(e.lastWrite, e.node, ordered)
	}
	if !inQueue || e.gate != e.lastWriteGate && e.gate != e.lastWrite {
		c.graph.Edge(e.gate, e.node, ordered)
	}
	if c.Model == SC {
		e.gate = e.node
		return
	}
	if e.flags&(Acquire|Release) != 0 {
		c.annotate(e)
	}
	if reads {
		c.graph.Edge(e.readGate, e.node, ordered)
		if c.Model.readsFirst() {
			e.reads, e.readGate = e.reads[:0], none
		} else if c.Model == WMO {
			c.graph.Edge(e.unfenced(e.cell.read), e.node, ordered)
			e.cell.read = e.node
		}
		if e.flags&NoReturn == 0 || c.Model != Armv8 {
			e.reads = append(e.reads, e.node)
		}
	}
	if writes {
		c.graph.Edge(e.writeGate, e.node, ordered)
		if inQueue {
			e.writes, e.writeGate, e.lastWrite, e.lastWriteGate = e.writes[:0], none, e.node, e.gate
		}
		e.writes = append(e.writes, e.node)
	}
	if e.flags&(Acquire|AcquirePC) != 0 || reads && c.Model.readsFirst() {
		e.gate = e.node
	}
}

// annotate orders an acquire or a release after earlier events.
func (c *Checker) annotate(e *event) {
	// RISC-V lets a plain acquire pass a release, and any acquire a plain release.
	strong := c.Model != RVWMO || e.flags&Exclusive != 0
	if strong && e.flags&Acquire != 0 {
		c.graph.Edge(e.release, e.node, ordered)
	}
	if e.flags&Release != 0 {
		c.graph.Edge(c.gather(&e.reads), e.node, ordered)
		c.graph.Edge(c.gather(&e.writes), e.node, ordered)
		if strong {
			e.release = e.node
		}
	}
}
