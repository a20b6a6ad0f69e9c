package uarch

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// deliver hands a message to its cache, where it may stall.
func (m *Machine) deliver(msg *message) {
	e := msg.to
	if e == nil {
		msg.receiver.peers[msg.sender.id] = peer{epoch: msg.stamp.epoch}
		m.recycle(msg)
		return
	}
	event := m.classify(e, msg)
	if cell := m.admit(e, event, msg); cell != nil {
		if event >= protocol.GetS && event <= protocol.Upgrade {
			e.touch()
		}
		m.perform(e, cell, msg)
		m.recycle(msg)
	} else if e.row.Cells[event].Kind == protocol.Move {
		msg.next, e.set.stalled = e.set.stalled, msg
	} else {
		msg.next, e.stalled = e.stalled, msg
	}
}

// classify returns the event that a message is for its receiver.
func (m *Machine) classify(e *entry, msg *message) protocol.Event {
	switch msg.kind {
	case protocol.Ack:
		if int(e.acks)+msg.acks == 0 {
			return protocol.LastAck
		}
	case protocol.DataX:
		if int(e.acks)+msg.acks != 0 {
			return protocol.EarlyX
		}
	case protocol.GetS:
		if e.is(protocol.Decaying) && m.isAged(e) {
			return protocol.AgedGetS
		}
	case protocol.Upgrade:
		if e.sharers&bitOf(msg.sender) == 0 {
			return protocol.GetX
		}
	case protocol.PutX, protocol.PutE:
		if e.owner != msg.sender {
			return protocol.OldPut
		}
	}
	return msg.kind
}

// bitOf returns the bit of an L1 in a list of sharers, or none for nil.
func bitOf(c *cache) uint64 {
	if c == nil {
		return 0
	}
	return 1 << c.id
}

// admit returns the cell for an event, with a way free if it needs one. It
// returns nil if the event must wait, or has no cell.
func (m *Machine) admit(e *entry, event protocol.Event, msg *message) *protocol.Cell {
	cell := &e.row.Cells[event]
	if cell.Kind == protocol.Move && !e.is(protocol.Resident) && e.cache.table[cell.Next].Traits&protocol.Resident != 0 && !m.makeRoom(e.set) {
		return nil
	}
	if m.Observe != nil {
		m.observe(e, event, msg)
	}
	if cell.Kind == protocol.Missing {
		m.fail(MissingCell, e.line, "%s has no transition for %s in %s", e.cache.name(), event, e.row.Name)
		return nil
	}
	if e.cache.counts[e.state][event]++; cell.Kind == protocol.Stall {
		return nil
	}
	return cell
}

// fire applies an event that is dropped if it stalls.
func (m *Machine) fire(e *entry, event protocol.Event) {
	if cell := m.admit(e, event, nil); cell != nil {
		m.perform(e, cell, nil)
	}
}

// A transition is a cell under way.
type transition struct {
	*entry
	// msg is the message at hand. An event that is none has a blank one.
	msg       *message
	requester *cache
	announced int // acks, for the next reply
}

// perform runs the actions of a cell, and enters its next state. An action
// that lacks what it needs, as after an edit to a table, does nothing.
func (m *Machine) perform(e *entry, cell *protocol.Cell, msg *message) {
	t := transition{entry: e, msg: &m.blank, requester: e.requester}
	if msg != nil {
		t.msg = msg
		if msg.requester != nil && msg.kind != protocol.Ack {
			t.requester = msg.requester
		}
	}
	for _, action := range cell.Actions {
		switch verb := action.Verb; {
		case verb >= protocol.Remember:
			m.direct(&t, action)
		case verb >= protocol.Tell:
			m.serve(&t, action)
		case verb == protocol.TakeData:
			m.takeData(e, t.msg)
		case verb == protocol.CountAcks:
			e.acks += int32(t.msg.acks)
		default:
			if reply := m.send(e, action.Message, t.requester, verb == protocol.ReplyData); reply != nil {
				if reply.acks = t.announced; e.cache.level == protocol.L1 && verb == protocol.Reply {
					reply.acks = -1
				}
			}
		}
	}
	if cell.Next != e.state {
		m.enter(e, cell.Next)
	}
}

// serve carries out an action of an L1.
func (m *Machine) serve(t *transition, action protocol.Action) {
	switch e, c := t.entry, t.cache; action.Verb {
	case protocol.Tell, protocol.TellData:
		m.send(e, action.Message, e.line.l2.cache, action.Verb == protocol.TellData)
	case protocol.Read, protocol.ReadIfOldest:
		c.core.answer(e, t.msg != &m.blank, action.Verb == protocol.ReadIfOldest)
	case protocol.Write:
		e.dirty = true
		m.markWritten(e.line)
		c.core.grant(e)
	case protocol.Notify:
		c.core.notice(e)
	case protocol.CountHit:
		e.hits++
	case protocol.Stamp:
		m.stampWrite(e)
	case protocol.Acquire:
		if m.isNews(c, t.msg.stamp) {
			m.selfInvalidate(c, e)
		}
	}
}

// direct carries out an action of the L2.
func (m *Machine) direct(t *transition, action protocol.Action) {
	switch e := t.entry; action.Verb {
	case protocol.Remember:
		e.requester = t.requester
	case protocol.Forward:
		if msg := m.send(e, action.Message, e.owner, false); msg != nil {
			msg.requester = t.requester
		}
	case protocol.Recall:
		m.send(e, action.Message, e.owner, false)
	case protocol.Invalidate:
		t.announced = m.multicast(e, action.Message, e.sharers&^bitOf(t.requester), t.requester)
	case protocol.Collect:
		e.acks += int32(m.multicast(e, action.Message, e.sharers, nil))
	case protocol.SetOwner:
		e.owner, e.sharers = t.requester, 0
	case protocol.ClearOwner:
		e.owner = nil
	case protocol.AddSharer:
		e.sharers |= bitOf(t.requester)
	case protocol.KeepOwner:
		e.sharers |= bitOf(e.owner)
	case protocol.ClearSharers:
		e.sharers = 0
	case protocol.ReadMemory:
		m.askMemory(e, protocol.MemData).block = e.line.memory
	case protocol.WriteMemory:
		e.line.memory = block{bytes: e.bytes, version: e.version}
		m.askMemory(e, protocol.MemAck)
	case protocol.DropStamp:
		e.stamp = stamp{}
	}
}

// takeData keeps the block of a message. A line is dirty in an L1 if that L1
// has written it, and in the L2 if it differs from memory.
func (m *Machine) takeData(e *entry, msg *message) {
	dirty := e.cache.level == protocol.L2 && msg.sender != nil && (e.dirty || msg.dirty)
	e.block = msg.block
	if e.dirty = dirty; e.cache.level == protocol.L2 {
		m.noteStamp(e)
	}
}

// send sends a message about the line of an entry, unless it has no receiver.
func (m *Machine) send(from *entry, kind protocol.Event, receiver *cache, withData bool) *message {
	if receiver == nil {
		return nil
	}
	to := &from.line.l2
	if receiver.level == protocol.L1 {
		to = &from.line.l1[receiver.id]
	}
	msg, flits := m.newMessage(kind, from.cache, receiver, to), uint64(0)
	if withData {
		msg.block, flits = from.block, dataFlits
		msg.stamp = m.currentStamp(from)
	}
	m.transmit(msg, flits)
	return msg
}

// multicast sends a message to some L1s, and returns how many.
func (m *Machine) multicast(from *entry, kind protocol.Event, l1s uint64, requester *cache) int {
	for rest := l1s; rest != 0; rest &= rest - 1 {
		if msg := m.send(from, kind, &m.l1s[bits.TrailingZeros64(rest)], false); requester != nil {
			msg.requester = requester
		}
	}
	return bits.OnesCount64(l1s)
}

// askMemory returns the answer that memory will give.
func (m *Machine) askMemory(e *entry, answer protocol.Event) *message {
	msg := m.newMessage(answer, nil, e.cache, e)
	m.post(msg, uint64(m.config.MemoryLatency)+upTo(m.random.Uint64(), m.config.MemoryLatency))
	return msg
}
