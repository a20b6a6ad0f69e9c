package uarch

import (
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
)

// A storeQueue holds a core's stores and flushes, numbered from first up to
// next. Those before retired may go to the L1.
type storeQueue struct {
	queue                []store // twice as long as it may be full, like the reorder buffer
	first, retired, next uint64
	// unplaced is the oldest operation that is a store with no address yet.
	unplaced uint64
	held     uint64 // the cycle until which no store leaves
	drained  uint64 // the last cycle in which the oldest retired store changed
	locking  *entry // what a locked instruction has asked for
}

type store struct {
	place
	value   uint64
	access  AccessID
	known   bool // its value
	isFlush bool
	asked   bool // the L1 has its request
	done    bool
}

func (q *storeQueue) store(number uint64) *store { return &q.queue[number&uint64(len(q.queue)-1)] }

// prepareStore fills in what is known of a store, and reports whether that is all.
func (c *core) prepareStore(number uint64, s *slot, known bool) bool {
	st := c.store(s.stores)
	if s.from[0] != 0 {
		c.unplaced = min(c.unplaced, number)
		return false
	}
	if s.entry == nil && !s.faulted {
		var ok bool
		if s.place, ok = c.locate(s.in[0], s.op.Size); ok {
			s.entry.lastStore = max(s.entry.lastStore, s.stores)
		}
		st.place, st.isFlush, s.faulted = s.place, s.op.Kind == uop.Flush, !ok
	}
	if !known {
		return false
	}
	// A flush outside the test's variables finds nothing to evict.
	if st.isFlush && s.faulted || !st.isFlush && s.in[2] == 0 {
		st.done, s.faulted = true, false
	}
	st.value, st.known, s.ready = uint64(s.in[1])&lowBytes(st.size), true, max(s.since, c.m.now)+1
	return true
}

func (c *core) retireStore(s *slot) {
	if st := c.store(c.retired); !st.done && !st.isFlush {
		c.record(Write, s.op, s.in[0], st.value)
		st.access = AccessID(len(c.m.execution.Accesses))
	}
	if c.first == c.retired {
		c.drained = c.m.now
	}
	c.retired++
}

// drain sends the oldest store to the L1. It reports whether another may go
// in the next cycle.
func (c *core) drain() bool {
	inOrder := c.m.design.Flaws&protocol.DrainsInAnyOrder == 0
	if c.dropDone(); c.m.now < c.held && c.first < c.retired {
		c.wake(c.held)
		return false
	}
	for number := c.first; number < c.retired; number++ {
		if st := c.store(number); !st.done && !st.asked && !st.entry.awaited && (inOrder || c.leadsItsLine(number)) && c.ask(number, st) {
			c.dropDone()
			return c.first < c.retired && (st.done || !inOrder)
		}
		if inOrder {
			break
		}
	}
	return false
}

func (c *core) dropDone() {
	for c.first < c.retired && c.store(c.first).done {
		c.first++
		c.drained = c.m.now
	}
}

func (c *core) leadsItsLine(number uint64) bool {
	for older := c.first; older < number; older++ {
		if st := c.store(older); !st.done && st.entry == c.store(number).entry {
			return false
		}
	}
	return true
}

// ask gives the L1 a store or a flush, and reports false if that stalls.
func (c *core) ask(number uint64, st *store) bool {
	if st.isFlush {
		st.done = c.request(st.entry, protocol.Flush, &st.entry.writer, 0)
		return st.done
	}
	st.asked = c.request(st.entry, protocol.Store, &st.entry.writer, number)
	return st.asked
}

// grant completes the store or the locked instruction that awaits an entry.
func (c *core) grant(e *entry) {
	switch number := e.writer; {
	case number != 0:
		st := c.store(number)
		e.writer, st.done = 0, true
		c.commit(st.place, st.access, st.value)
	case e == c.locking:
		c.locking = nil
		c.runLocked()
	default:
		return
	}
	if e.is(protocol.Transient) {
		c.m.roused |= c.l1.bit
	}
}

// commit writes to the L1.
func (c *core) commit(p place, id AccessID, value uint64) {
	e := p.entry
	c.m.execution.Access(id).follow(e.version, e.read(p.offset, p.size))
	e.write(p.offset, p.size, value)
	e.version = id
}

// serialise runs an operation that needs an empty reorder buffer, and reports
// whether it has finished. Younger operations wait until then.
func (c *core) serialise(op *uop.Op) bool {
	if op.Kind >= uop.Fence && c.first != c.next {
		return false
	}
	switch op.Kind {
	case uop.Lock:
		return c.lock(op)
	case uop.Fence:
		c.record(Fence, op, 0, 0)
		fallthrough
	case uop.Unlock:
		c.m.selfInvalidate(c.l1, nil)
	}
	c.pc++
	c.advance()
	return true
}

func (c *core) operand(in uop.Operand) int64 { return c.registers[in.Reg] + in.Const }

func (c *core) lock(op *uop.Op) bool {
	if c.locking != nil {
		return false
	}
	address := c.operand(op.In[0])
	p, ok := c.locate(address, op.Size)
	if !ok {
		c.m.fault(op, address)
		return false
	}
	if c.locking = p.entry; !c.request(p.entry, protocol.Store, &p.entry.writer, 0) {
		c.locking = nil
		return false
	}
	return c.locking == nil
}

// runLocked runs a locked instruction on the line that the L1 has just granted.
func (c *core) runLocked() {
	for c.pc++; c.code[c.pc].Kind != uop.Unlock; c.pc++ {
		op := &c.code[c.pc]
		a, b := c.operand(op.In[0]), c.operand(op.In[1])
		switch p, _ := c.locate(a, op.Size); {
		case op.Kind == uop.Compute:
			c.registers[op.Dest] = op.Fn.Eval(a, b)
		case op.Kind == uop.Load:
			value := p.entry.read(p.offset, p.size)
			c.registers[op.Dest] = int64(value)
			c.record(LockedRead, op, a, value).follow(p.entry.version, 0)
		case c.operand(op.In[2]) != 0:
			value := uint64(b) & lowBytes(p.size)
			c.record(LockedWrite, op, a, value)
			c.commit(p, AccessID(len(c.m.execution.Accesses)), value)
		}
	}
	c.advance()
}
