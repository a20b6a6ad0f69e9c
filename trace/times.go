package trace

import (
	"cmp"
	"slices"
)

// begin closes the gate behind the loads that ended before an access began. An
// access with no time of its own began no earlier than the one before it.
func (c *Checker) begin(e *event, time Time) {
	if !e.inFlight.endsBefore(time.Begin) {
		return
	}
	hub := c.graph.Node()
	c.graph.Edge(e.gate, hub, ordered)
	for e.inFlight.endsBefore(time.Begin) {
		c.graph.Edge(e.inFlight.pop(), hub, ended)
	}
	e.gate = hub
}

// A flight is a binary heap of loads, with the first to end on top. Package
// heap would allocate for each.
type flight []timedNode

func (f flight) endsBefore(time int64) bool { return len(f) > 0 && f[0].end < time }

// await adds a load, if it has an end time.
func (f *flight) await(time Time, load node) {
	if time.End < 0 {
		return
	}
	heap := append(*f, timedNode{time.End, load})
	for i := len(heap) - 1; i > 0 && heap[i].end < heap[(i-1)/2].end; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
	*f = heap
}

func (f *flight) pop() node {
	heap, top := *f, (*f)[0].node
	heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].end < heap[child].end {
			child++
		}
		if heap[i].end <= heap[child].end {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	*f = heap
	return top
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
