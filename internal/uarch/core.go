package uarch

import (
	"math"
	"math/bits"

	"github.com/concord-verify/concord/internal/uarch/uop"
)

// never is a cycle that does not come, and a number that no operation has.
const never = math.MaxUint64

// leastWindow is how many operations a core may have under way after any number of replays.
const leastWindow = 4

// A core runs micro-operations out of order. It numbers them as it starts
// them, and each executes once its operands are known. It guesses branches,
// and lets loads run ahead of older loads and stores. What proves wrong is
// thrown away and started again.
type core struct {
	m      *Machine
	l1     *cache
	thread uint8
	code   []uop.Op
	pc     int32

	registers [uop.Regs]int64  // as the retired operations left them
	producers [uop.Regs]uint64 // the last operation to set each

	// rob holds the operations from head up to tail. It is twice as long as it
	// may be full, so that a result outlasts those that await it.
	rob        []slot
	head, tail uint64
	loads      int      // among them
	deferred   []uint64 // those that wait to execute, in order
	recheck    uint64   // the cycle in which one of those may be able to
	replay     uint64   // the oldest operation that must start again
	// window is how much of the buffer it may fill, in halves of an entry.
	// A replay halves it and each retired load adds one, so that a core whose
	// early loads are always lost stops making so many.
	window int
	storeQueue

	running     bool
	interrupted bool
	delay       Delay
	idle        uint64 // the cycle until which it starts no operation
	progress    uint64 // the last cycle in which it finished something
}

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

func (c *core) init(m *Machine, l1 *cache) {
	c.m, c.l1, l1.core = m, l1, c
	c.rob = make([]slot, 2<<bits.Len(uint(m.config.ROB-1)))
	c.queue = make([]store, 2<<bits.Len(uint(m.config.LSQ-1)))
	c.deferred = make([]uint64, 0, m.config.ROB)
	c.head, c.tail, c.replay, c.recheck = 1, 1, never, never
	c.first, c.retired, c.next, c.unplaced = 1, 1, 1, never
}

func (c *core) slot(number uint64) *slot { return &c.rob[number&uint64(len(c.rob)-1)] }

// A Delay holds a thread back, for numbers of cycles.
type Delay struct {
	Start int
	// Drag holds its stores in the queue after the start, as slow older ones would.
	Drag int
	// Pause is an interrupt, when it first comes to the micro-operation At.
	// The L1 self-invalidates after it.
	Pause, At int
}

// begin starts a thread.
func (c *core) begin(thread int, code *uop.Thread, delay Delay) {
	c.thread, c.code, c.pc, c.running, c.delay = uint8(thread), code.Ops, 0, true, delay
	copy(c.registers[:], code.Registers[:])
	c.rest(1 + delay.Start)
	c.window = 2 * c.m.config.ROB
	c.held = c.idle + uint64(delay.Drag)
}

func (c *core) rest(cycles int) {
	c.idle = c.m.now + uint64(cycles)
	c.wake(c.idle)
}

// wake makes the core step in a coming cycle. An extra step does no harm.
func (c *core) wake(cycle uint64) { c.m.at(min(cycle, c.m.horizon())).cores |= c.l1.bit }

// reconsider makes the core try again whatever is stalled.
func (c *core) reconsider() {
	c.recheck = 0
	c.m.roused |= c.l1.bit
}

// step is one cycle. A core that can only wait is not stepped.
func (c *core) step() {
	now := c.m.now
	if !c.running {
		return
	}
	if c.replay != never {
		c.squash()
	}
	c.retire()
	busy := c.drain()
	if c.recheck <= now {
		c.resume()
	}
	busy = c.dispatch() || busy

	next := c.recheck
	switch {
	case busy || c.replay != never:
		next = now
	case c.head < c.tail:
		next = min(next, c.slot(c.head).ready)
	case int(c.pc) == len(c.code) && c.first == c.next:
		c.running = false
		c.m.running--
	}
	if next != never && c.running {
		c.wake(max(next, now+1))
	}
}

// dispatch starts operations. It reports whether it could start more at once.
func (c *core) dispatch() bool {
	if c.m.now < c.idle {
		c.wake(c.idle)
		return false
	}
	if c.interrupted {
		c.interrupted = false
		c.m.selfInvalidate(c.l1, nil)
	}
	config := &c.m.config
	for range config.Width {
		if int(c.pc) == len(c.code) || int(c.tail-c.head) >= c.window/2 {
			return false
		}
		op := &c.code[c.pc]
		switch {
		case c.delay.Pause > 0 && int(c.pc) == c.delay.At:
			c.rest(c.delay.Pause)
			c.delay.Pause, c.interrupted = 0, true
			return false
		case op.Kind >= uop.Wait:
			return c.head == c.tail && c.serialise(op)
		case op.Kind == uop.Load && c.loads == config.LSQ, isQueued(op) && int(c.next-c.first) == config.LSQ:
			return false
		}
		c.admit(op)
	}
	return true
}

func isQueued(op *uop.Op) bool { return op.Kind == uop.Store || op.Kind == uop.Flush }

// admit puts an operation in the reorder buffer, and executes it if it can.
func (c *core) admit(op *uop.Op) {
	number := c.tail
	s := c.slot(number)
	s.op, s.pc, s.ready, s.since, s.stores, s.entry = op, c.pc, never, 0, c.next, nil
	s.refused, s.stale, s.faulted = false, false, false
	for i := range op.In {
		in := &op.In[i]
		s.in[i], s.from[i] = in.Const, c.producers[in.Reg]
		if s.from[i] < c.head {
			s.in[i], s.from[i] = in.Const+c.registers[in.Reg], 0
		}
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
	for i, number := range s.from {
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
