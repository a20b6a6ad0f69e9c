package trace

// branch makes writes from an event on wait for the branches before it.
func (c *Checker) branch(e *event) {
	for _, d := range e.deps {
		if d.Kind == Ctrl {
			c.speculate(e, c.results[d.From])
		}
	}
}

// speculate holds back later writes, and what follows an ISB, for a result.
func (c *Checker) speculate(e *event, result node) {
	c.raise(&e.writeGate, result, depends)
	if c.Model == Armv8 && c.has(ISB) {
		c.raise(&e.undecided, result, depends)
	}
}

// depend orders an access after the results that its address and data need.
// First is its read, if it is split.
func (c *Checker) depend(e *event, first node) {
	for _, d := range e.deps {
		result := c.results[d.From]
		switch d.Kind {
		case Ctrl:
			continue
		case Addr:
			c.graph.Edge(result, first, depends)
			c.speculate(e, result)
		case Data:
			c.graph.Edge(result, e.node, depends)
		}
		if e.cell.write == e.node && e.cell.forward != e.node {
			c.raise(&e.cell.forward, result, depends)
		}
	}
}
