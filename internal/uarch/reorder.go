package uarch

import "github.com/concord-verify/concord/internal/uarch/uop"

// A slot is an operation in the reorder buffer.
type slot struct {
	op     *uop.Op
	ready  uint64 // the cycle from which its result is there
	result int64
	// in holds the operands, less the results of the operations in from.
	in     [3]int64
	from   [3]uint64
	since  uint64 // the cycle from which the operands so far are there
	hidden uint64 // the earlier producer of its destination
	stores uint64 // the number of the next store, when it started
	pc     int32

	place
	// Of a load:
	source   AccessID // the version of the line that it read
	bypassed uint64   // or else the store whose data it took
	oldest   bool     // no older load was waiting when it missed
	refused  bool     // it was not the oldest, and its data was too old to keep
	stale    bool     // it starts again when it would retire
	faulted  bool
}

func (c *core) slot(number uint64) *slot { return &c.rob[number&uint64(len(c.rob)-1)] }

func isQueued(op *uop.Op) bool { return op.Kind == uop.Store || op.Kind == uop.Flush }

// enqueue puts an operation in the reorder buffer, and executes it if it can.
func (c *core) enqueue(op *uop.Op) {
	number := c.tail
	s := c.slot(number)
	s.op, s.pc, s.ready, s.since, s.stores, s.entry = op, c.pc, never, 0, c.next, nil
	s.refused, s.stale, s.faulted = false, false, false
	for i := range op.In {
		in := &op.In[i]
		from, value := c.producers[in.Reg], c.registers[in.Reg]
		if from < c.head {
			from = 0
		} else {
			value = 0
		}
		s.in[i], s.from[i] = in.Const+value, from
	}
	if op.Dest != uop.Zero {
		s.hidden, c.producers[op.Dest] = c.producers[op.Dest], number
	}
	c.tail++
	c.pc++
	if op.Kind == uop.Load {
		c.loads++
	} else if isQueued(op) {
		*c.store(c.next) = store{}
		c.next++
	}

	if op.Kind == uop.Jump {
		// The result is where it went: unless it knows, it guesses that only loops are taken.
		s.result = 0
		if known := c.gather(s); known && s.in[0] != 0 || !known && op.Target <= s.pc {
			s.result, c.pc = 1, op.Target
		}
	}
	if !c.execute(number, s) {
		c.deferred = append(c.deferred, number)
	}
}

// gather takes the results that have come for an operation, and reports
// whether it has them all.
func (c *core) gather(s *slot) bool {
	if s.from[0]|s.from[1]|s.from[2] == 0 {
		return true
	}
	all := true
	for i, number := range &s.from {
		if number == 0 {
			continue
		}
		if producer := c.slot(number); producer.ready == never {
			all = false
		} else {
			s.in[i], s.from[i], s.since = s.in[i]+producer.result, 0, max(s.since, producer.ready)
		}
	}
	return all
}

// execute carries out an operation, and reports false if it must wait.
func (c *core) execute(number uint64, s *slot) bool {
	known := c.gather(s)
	if isQueued(s.op) {
		return c.prepareStore(number, s, known)
	}
	if !known {
		return false
	}
	switch s.op.Kind {
	case uop.Load:
		return c.load(number, s)
	case uop.Compute:
		s.result = s.op.Fn.Eval(s.in[0], s.in[1])
	case uop.Jump:
		if s.result != s.in[0] {
			c.replay = min(c.replay, number)
		}
	}
	s.ready = max(s.since, c.m.now) + 1
	return true
}

// resume executes the deferred operations that now can be.
func (c *core) resume() {
	c.recheck, c.unplaced = never, never
	waiting := c.deferred[:0]
	for _, number := range c.deferred {
		if s := c.slot(number); s.entry != nil && s.entry.awaited && s.op.Kind == uop.Load || !c.execute(number, s) {
			waiting = append(waiting, number)
		}
	}
	c.deferred = waiting
}

// squash throws away the operation to replay, and all younger ones.
func (c *core) squash() {
	for c.tail > c.replay {
		c.tail--
		s := c.slot(c.tail)
		if s.op.Dest != uop.Zero {
			c.producers[s.op.Dest] = s.hidden
		}
		if s.op.Kind == uop.Load {
			if c.loads--; s.entry != nil && s.entry.reader == c.tail {
				s.entry.reader = 0
			}
		}
		c.pc, c.next = s.pc, s.stores
	}
	for n := len(c.deferred); n > 0 && c.deferred[n-1] >= c.tail; n-- {
		c.deferred = c.deferred[:n-1]
	}
	if c.replay = never; c.unplaced >= c.tail {
		c.unplaced = never
	}
}

// retire makes the results of the oldest operations final.
func (c *core) retire() {
	for ; c.head < c.tail; c.head++ {
		s := c.slot(c.head)
		if s.ready > c.m.now {
			return
		}
		if s.stale {
			c.replay, c.window = c.head, min(c.window, max(2*leastWindow, int(c.tail-c.head)))
			c.squash()
			return
		}
		if s.faulted {
			c.m.fault(s.op, s.in[0])
			return
		}
		if s.op.Dest != uop.Zero {
			c.registers[s.op.Dest] = s.result
		}
		if s.op.Kind == uop.Load {
			c.retireLoad(s)
		} else if isQueued(s.op) {
			c.retireStore(s)
		}
		c.advance()
	}
}

// advance counts a finished operation.
func (c *core) advance() {
	c.progress = c.m.now
	c.m.budget--
}
