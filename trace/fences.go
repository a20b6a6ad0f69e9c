package trace

// gather returns a node that follows those of a list, which it then stands for.
func (c *Checker) gather(e *event, list *[]node) node {
	if len(*list) == 0 {
		return none
	}
	if len(*list) > 1 {
		hub := c.graph.Node()
		for _, n := range *list {
			c.edge(n, hub, ordered, e.op)
		}
		*list = append((*list)[:0], hub)
	}
	return (*list)[0]
}

// raise makes a gate follow one more node.
func (c *Checker) raise(e *event, gate *node, n node, l link) {
	if n != none && n != *gate {
		hub := c.graph.Node()
		c.edge(*gate, hub, ordered, e.op)
		c.edge(n, hub, l, e.op)
		*gate = hub
	}
}

// fence places a Fence or an ISB.
func (c *Checker) fence(e *event, op *Op) {
	switch {
	case c.Model == SC:
	case op.Kind == ISB:
		if c.Model == Armv8 {
			c.raise(e, &e.readGate, e.undecided, fenced)
		}
	case op.Orders == Full:
		c.fullFence(e)
	default:
		order := func(pair Orders, earlier *[]node, later *node) {
			if op.Orders&pair != 0 {
				c.raise(e, later, c.gather(e, earlier), fenced)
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
	c.edge(e.gate, e.node, ordered, e.op)
	for _, list := range [...][]node{e.reads, e.writes} {
		for _, n := range list {
			if n != e.gate {
				c.edge(n, e.node, ordered, e.op)
			}
		}
	}
	e.reads, e.writes, e.inFlight = e.reads[:0], e.writes[:0], e.inFlight[:0]
	e.gate, e.fence = e.node, e.node
	e.readGate, e.writeGate, e.lastWrite, e.lastWriteGate = none, none, none, none
}
