package uarch

import (
	"math"
	"math/bits"

	"github.com/concord-verify/concord/internal/room"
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
	interrupted bool // and has not yet resumed
	delay       Delay
	idle        uint64 // the cycle until which it starts no operation
	progress    uint64 // the last cycle in which it retired an operation
}

// init makes a core new, and keeps its memory.
func (c *core) init(m *Machine, l1 *cache) {
	rob, queue, deferred := c.rob, c.queue, c.deferred
	*c, l1.core = core{m: m, l1: l1}, c
	c.rob = room.Zeroed(rob, 2<<bits.Len(uint(m.config.ROB-1)))
	c.queue = room.Zeroed(queue, 2<<bits.Len(uint(m.config.LSQ-1)))
	c.deferred = room.For(deferred, m.config.ROB)
	c.head, c.tail, c.replay, c.recheck = 1, 1, never, never
	c.first, c.retired, c.next, c.unplaced = 1, 1, 1, never
}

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
		case c.loads == config.LSQ && op.Kind == uop.Load, int(c.next-c.first) == config.LSQ && isQueued(op):
			return false
		}
		c.enqueue(op)
	}
	return true
}
