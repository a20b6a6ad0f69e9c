package trace

// gather returns a node that follows those of a list, which it then stands for.
func (c *Checker) gather(list *[]node) node {
	if len(*list) == 0 {
		return none
	}
	if len(*list) > 1 {
		hub := c.graph.Node()
		for _, n := range *list {
			c.graph.Edge(n, hub, ordered)
		}
		*list = append((*list)[:0], hub)
	}
	return (*list)[0]
}

// raise makes a gate follow one more node.
func (c *Checker) raise(gate *node, n node, l link) {
	if n != none && n != *gate {
		hub := c.graph.Node()
		c.graph.Edge(*gate, hub, ordered)
		c.graph.Edge(n, hub, l)
		*gate = hub
	}
}

// fence places a Fence or an ISB.
func (c *Checker) fence(e *event, op *entry) {
	switch {
	case c.Model == SC:
	case op.kind == ISB:
		if c.Model == Armv8 {
			c.raise(&e.readGate, e.undecided, fenced)
		}
	case op.orders == Full:
		c.fullFence(e)
	default:
		order := func(pair Orders, earlier *[]node, later *node) {
			if op.orders&pair != 0 {
				c.raise(later, c.gather(earlier), fenced)
			}
		}
		order(ReadRead, &e.reads, &e.readGate)
		order(ReadWrite, &e.reads, &e.writeGate)
		order(WriteRead, &e.writes, &e.readGate)
		order(WriteWrite, &e.writes, &e.writeGate)
	}
}

// fullFence makes a fence stand for all that its thread has done.
func (c *Checker) fullFence(e *event) {
	if c.Model == POW {
		c.publish(e)
	}
	c.graph.Edge(e.gate, e.node, ordered)
	for _, list := range [...][]node{e.reads, e.writes} {
		for _, n := range list {
			if n != e.gate {
				c.graph.Edge(n, e.node, ordered)
			}
		}
	}
	e.reads, e.writes, e.inFlight = e.reads[:0], e.writes[:0], e.inFlight[:0]
	e.gate, e.fence = e.node, e.node
	e.readGate, e.writeGate, e.lastWrite, e.lastWriteGate = none, none, none, none
}
