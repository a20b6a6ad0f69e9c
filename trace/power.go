package trace

// Under POW there is no one memory, and a load may see a value that others know
// to be overwritten. Only fences spread that knowledge. If a fence precedes
// another fence, or a load with an end time, then what follows the second sees
// nothing older than what came before the first.
//
// Turned round, that fits the graph of the other models. A value starts before
// each fence that comes after a sight of it. It ends after each fence or load
// that comes before a sight of it. The accesses themselves are ordered only
// within their thread and after their stores.

// accessPOW places a load, a store or an atomic.
func (c *Checker) accessPOW(e *event, kind Kind) {
	v, last := e.value, e.cell.value
	first := v
	if kind == Atomic {
		first = c.values[v].prev
	}
	c.graph.Edge(e.gate, c.values[first].end, guards)
	c.graph.Edge(e.gate, e.node, ordered)
	c.graph.Edge(e.unfenced(e.cell.read), e.node, ordered)
	if kind != Store {
		c.graph.Edge(c.values[first].store, e.node, readsFrom)
		c.observe(e.cell, e.op, first, false)
		e.cell.read = e.node
	}
	if kind != Load {
		c.graph.Edge(e.unfenced(e.cell.write), e.node, ordered)
		c.observe(e.cell, e.op, v, true)
		e.cell.write = e.node
	}
	e.reads = append(e.reads, e.node)
	if v != last {
		e.unpublished = append(e.unpublished, v)
	}
}

// publish starts, before a fence, the values that its thread has met.
func (c *Checker) publish(e *event) {
	for _, v := range e.unpublished {
		c.graph.Edge(c.start(v), e.node, publishes)
	}
	e.unpublished = e.unpublished[:0]
}
