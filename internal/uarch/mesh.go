package uarch

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A message is on its way to a cache, or stalled there.
type message struct {
	next *message
	// to is the receiver's entry for the line. A timestamp reset has none,
	// and names its receiver as its requester.
	to     *entry
	sender *cache
	// requester gets any reply. Nil stands for the one that the receiver remembers.
	requester *cache
	kind      protocol.Event
	offered   bool  // it has waited for a way, and may now get one
	acks      int32 // how many more the receiver must await
	sent      uint64
	block
}

// A mesh carries messages between the tiles of a chip, and keeps time. It
// has no limit on buffers, so no message ever blocks another, and it keeps
// no order even between two tiles.
type mesh struct {
	now uint64
	// wheel holds what happens in each of the coming cycles, and busy has a
	// bit for each that is not empty.
	wheel []agenda
	busy  []uint64
	spare *message
	// delays holds the random parts of the delays of messages, of which so many are drawn.
	delays [256]uint16
	drawn  uint8

	columns int    // of tiles
	longest uint64 // the most that a message between caches takes
}

// An agenda is what happens in one cycle.
type agenda struct {
	messages *message
	cores    uint64 // a bit for each that steps
}

// dataFlits is how many more cycles a message takes if it holds a line.
const dataFlits = 4

// tailOdds is how many messages there are for each that is slow.
const tailOdds = 16

// newMesh returns an empty mesh, which may take the memory of an old wheel.
func newMesh(c *Config, old []agenda) (n mesh) {
	rows := 1 << ((bits.Len(uint(c.Cores)) - 1) / 2)
	n.columns = (c.Cores + rows - 1) / rows
	n.longest = uint64((rows+n.columns)*c.HopLatency + c.L2Latency + dataFlits + c.Jitter + c.Tail)
	size := max(64, 2<<bits.Len64(max(n.longest, uint64(2*c.MemoryLatency))))
	n.wheel, n.busy = room.Zeroed(old, size), make([]uint64, size/64)
	return n
}

// hops returns how many routers a message passes between two tiles.
func (n *mesh) hops(a, b int) int {
	x, y := a%n.columns-b%n.columns, a/n.columns-b/n.columns
	return 1 + max(x, -x) + max(y, -y)
}

// at returns the agenda of a coming cycle, for something to be added.
func (n *mesh) at(cycle uint64) *agenda {
	i := cycle & uint64(len(n.wheel)-1)
	n.busy[i/64] |= 1 << (i % 64)
	return &n.wheel[i]
}

// horizon returns the last cycle that the wheel can hold.
func (n *mesh) horizon() uint64 { return n.now + uint64(len(n.wheel)/2) }

func (n *mesh) post(msg *message, delay uint64) {
	a := n.at(n.now + delay)
	msg.next, a.messages = a.messages, msg
}

// repost delivers a list of stalled messages again, the oldest first.
func (n *mesh) repost(list **message) {
	for msg := *list; msg != nil; msg = *list {
		*list = msg.next
		n.post(msg, 1)
	}
}

// advance moves on to the next cycle in which anything happens, and returns that.
func (n *mesh) advance() (agenda, bool) {
	mask := uint64(len(n.wheel) - 1)
	for cycle, last := n.now+1, n.horizon(); cycle <= last; cycle = cycle | 63 + 1 {
		if word := n.busy[cycle&mask/64] >> (cycle % 64); word != 0 {
			n.now = cycle + uint64(bits.TrailingZeros64(word))
			i := n.now & mask
			a := n.wheel[i]
			n.wheel[i] = agenda{}
			n.busy[i/64] &^= 1 << (i % 64)
			return a, true
		}
	}
	return agenda{}, false
}

// newMessage returns a message whose block is left over from another.
func (n *mesh) newMessage(kind protocol.Event, sender *cache, to *entry) *message {
	msg := n.spare
	if msg == nil {
		msg = new(message)
	}
	n.spare = msg.next
	msg.kind, msg.sender, msg.requester, msg.to, msg.acks, msg.sent = kind, sender, sender, to, 0, n.now
	return msg
}

func (n *mesh) recycle(msg *message) { msg.next, n.spare = n.spare, msg }

// transmit sends a message from one cache to another.
func (m *Machine) transmit(msg *message, receiver *cache, flits uint64) {
	if m.drawn++; m.drawn == 0 {
		m.drawDelays()
	}
	m.post(msg, flits+uint64(msg.sender.cycles[receiver.id%MaxCores]+m.delays[m.drawn]))
}

// drawDelays decides what chance adds to each of the next messages.
func (m *Machine) drawDelays() {
	for i := range m.delays {
		chance := m.random.Uint64()
		m.delays[i] = uint16(upTo(chance, m.config.Jitter) + upTo(chance>>32, m.config.Tail*arith.Bit[int](chance>>16%tailOdds == 0)))
	}
}

// upTo turns the low 16 bits of a random number into one from 0 to most.
func upTo(chance uint64, most int) uint64 { return chance & 0xffff * uint64(most+1) >> 16 }
