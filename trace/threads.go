package trace

// program is what the checker knows of threads, as it goes through a trace.
type program struct {
	threadTable, cellTable table

	threads []thread
	cells   []cell
	results []node // by operation, if there are Deps: the node that sets its register
	halves  []half
	placed  int32       // how many edges the graph had after the last operation
	fences  []timedNode // under POW with a global clock
}

// A half is the read of an Atomic that is split.
type half struct {
	node node
	op   int32
}

// A thread holds the few nodes that stand for all of its past. An order between
// many earlier and many later accesses goes through one node, so that the graph
// stays as small as the trace.
type thread struct {
	// What all later accesses follow, and later reads and later writes.
	gate, readGate, writeGate node
	// Together these follow all earlier reads, and all earlier writes.
	reads, writes []node

	lastWrite, lastWriteGate node // under TSO: the last write, and the gate that it followed
	fence                    node // the last full one
	release                  node // the last that a later acquire may not pass
	undecided                node // follows the loads that a branch or an address has waited for
	exclusive                node // the last exclusive load

	reserved    []int32 // the last exclusive load, and the writes to its address since
	began       int64   // the last begin time
	inFlight    flight  // the loads that have not ended
	unpublished []int32 // under POW: the new values that it has met since the last fence
}

// A timedNode is a node with its end time.
type timedNode struct {
	end  int64
	node node
}

// A cell is what one thread has done at one address.
type cell struct {
	thread, address int32
	value           int32 // the last that it met
	access          int32 // the operation that met it
	read, write     node  // the last of each
	// What a load follows if it takes its value from that write, and what an
	// acquire then follows besides.
	forward, paired node
}

// threadNumber returns the index in threads of a thread, which may be new.
func (p *program) threadNumber(id uint32) int32 {
	if n := p.threadTable.glance(key{uint64(id), 0}); n != none {
		return n
	}
	n, added := p.threadTable.number(key{uint64(id), 0})
	if added {
		if len(p.threads) == cap(p.threads) {
			p.threads = append(p.threads, thread{})
		}
		p.threads = p.threads[:n+1]
		t := &p.threads[n]
		*t = thread{
			gate: none, readGate: none, writeGate: none, lastWrite: none, lastWriteGate: none,
			fence: none, release: none, undecided: none, exclusive: none, began: NoTime,
			reads: t.reads[:0], writes: t.writes[:0], reserved: t.reserved[:0], inFlight: t.inFlight[:0], unpublished: t.unpublished[:0],
		}
	}
	return n
}

func (c *Checker) threadOf(op int) *thread { return &c.threads[c.cells[c.ops[op].cell].thread] }

// unfenced returns the node of an earlier access, unless a fence has come since.
func (t *thread) unfenced(access node) node {
	if access < t.fence {
		return none
	}
	return access
}

// cellAt returns the index in cells of that of a thread at an address, which may be new.
func (c *Checker) cellAt(addr uint64, thread uint32) int32 {
	n, added := c.cellTable.number(key{addr, uint64(thread)})
	if added {
		a := c.addressAt(addr)
		c.cells = append(c.cells, cell{c.threadNumber(thread), a, c.addresses[a].initial, none, none, none, none, none})
	}
	return n
}
