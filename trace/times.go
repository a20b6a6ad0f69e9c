package trace

import (
	"cmp"
	"slices"
)

// begin closes the gate behind the loads that ended before an access began. An
// access with no time of its own began no earlier than the one before it.
func (c *Checker) begin(e *event, time Time) {
	n := len(e.inFlight)
	if n == 0 || e.inFlight[n-1].end >= time.Begin {
		return
	}
	hub := c.graph.Node()
	c.graph.Edge(e.gate, hub, ordered)
	for ; n > 0 && e.inFlight[n-1].end < time.Begin; n-- {
		c.graph.Edge(e.inFlight[n-1].node, hub, ended)
	}
	e.gate, e.inFlight = hub, e.inFlight[:n]
}

// await notes when a load ends.
func (t *thread) await(time Time, load node) {
	if time.End >= 0 {
		at, _ := slices.BinarySearchFunc(t.inFlight, time.End, func(n timedNode, end int64) int { return cmp.Compare(end, n.end) })
		t.inFlight = slices.Insert(t.inFlight, at, timedNode{time.End, load})
	}
}

// orderFencesByTime puts each fence after those of any thread that ended
// before it began.
func (c *Checker) orderFencesByTime() {
	for i := range c.ops {
		if c.ops[i].kind == Fence && c.times[i].End >= 0 {
			c.fences = append(c.fences, timedNode{c.times[i].End, node(i)})
		}
	}
	slices.SortFunc(c.fences, func(a, b timedNode) int { return cmp.Compare(a.end, b.end) })
	var past node = none
	for i, fence := range c.fences {
		c.raise(&past, fence.node, ended)
		c.fences[i].node = past
	}
	for i := range c.ops {
		if c.ops[i].kind == Fence {
			n, _ := slices.BinarySearchFunc(c.fences, c.times[i].Begin, func(n timedNode, begin int64) int { return cmp.Compare(n.end, begin) })
			if n > 0 {
				c.graph.Edge(c.fences[n-1].node, node(i), ended)
			}
		}
	}
}
