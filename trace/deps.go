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
	c.raise(e, &e.writeGate, result, depends)
	if c.Model == Armv8 && c.kinds[ISB] > 0 {
		c.raise(e, &e.undecided, result, depends)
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
			c.edge(result, first, depends, e.op)
			c.speculate(e, result)
		case Data:
			c.edge(result, e.node, depends, e.op)
		}
		if e.cell.write == e.node && e.cell.forward != e.node {
			c.raise(e, &e.cell.forward, result, depends)
		}
	}
}
