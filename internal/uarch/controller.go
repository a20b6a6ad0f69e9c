package uarch

import (
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// deliver hands a message to its cache, where it may stall.
func (m *Machine) deliver(msg *message) {
	e := msg.to
	if e == nil {
		msg.requester.peers[msg.sender.id] = peer{epoch: msg.stamp.epoch}
		m.recycle(msg)
		return
	}
	if cell := &e.row.cells[msg.kind]; cell.direct && !msg.offered && m.Observe == nil { // as for most
		cell.uses++
		m.perform(e, cell, msg)
		m.recycle(msg)
		return
	}
	event, hasWaited := m.classify(e, msg), msg.offered
	switch cell := &e.row.cells[event]; {
	case m.admit(e, event, msg):
		m.perform(e, cell, msg)
		m.recycle(msg)
	case cell.kind != protocol.Move:
		msg.next, e.stalled = e.stalled, msg
	case hasWaited:
		msg.offered = false
		return
	default:
		e.set.waiting = append(e.set.waiting, msg)
	}
	if hasWaited {
		msg.offered, e.set.waiting = false, slices.Delete(e.set.waiting, 0, 1)
		m.offerWay(e.set)
	}
}

// admit reports whether an event can go ahead, and frees a way if it needs one.
func (m *Machine) admit(e *entry, event protocol.Event, msg *message) bool {
	cell := &e.row.cells[event]
	if cell.takesWay && !m.makeRoom(e.set) {
		return false
	}
	if m.Observe != nil {
		m.observe(e, event, msg)
	}
	if cell.uses++; cell.kind == protocol.Missing {
		m.fail(MissingCell, e.line, "%s has no transition for %s in %s", e.cache.name, event, e.row.name)
	}
	return cell.kind == protocol.Move
}

// fire applies an event that is no message, unless it stalls.
func (m *Machine) fire(e *entry, event protocol.Event) {
	if m.admit(e, event, &m.blank) {
		m.perform(e, &e.row.cells[event], &m.blank)
	}
}

// perform runs the actions of a cell, and enters its next state. An action
// that lacks what it needs, as after an edit to a table, does nothing.
func (m *Machine) perform(e *entry, cell *cell, msg *message) {
	requester, announced := msg.requester, int32(0)
	if requester == nil {
		requester = e.requester
	}
	for _, action := range cell.actions[:cell.length] {
		switch kind := action.Message; action.Verb {
		case protocol.Reply:
			m.send(e, kind, requester, 0).acks = announced
		case protocol.ReplyData:
			m.sendData(e, kind, requester).acks = announced
		case protocol.TakeData:
			m.takeData(e, msg)
		case protocol.CountAcks:
			e.acks += msg.acks

		case protocol.Acknowledge:
			ack := m.send(e, protocol.Ack, requester, 0)
			ack.requester, ack.acks = nil, -1
		case protocol.Tell:
			m.send(e, kind, e.line.l2.cache, 0)
		case protocol.TellData:
			m.sendData(e, kind, e.line.l2.cache)
		case protocol.Read:
			e.cache.core.answer(e, false)
		case protocol.ReadIfOldest:
			e.cache.core.answer(e, true)
		case protocol.Write:
			e.dirty = true
			m.markWritten(e.line)
			e.cache.core.grant(e)
		case protocol.Notify:
			e.cache.core.notice(e)
		case protocol.CountHit:
			e.hits++
		case protocol.Stamp:
			m.stampWrite(e)
		case protocol.Acquire:
			if m.isNews(e.cache, msg.stamp) {
				m.selfInvalidate(e.cache, e)
			}

		case protocol.Remember:
			e.requester = requester
		case protocol.Forward:
			m.send(e, kind, e.owner, 0).requester = requester
		case protocol.Recall:
			m.send(e, kind, e.owner, 0)
		case protocol.Invalidate:
			announced = m.multicast(e, kind, e.sharers&^bitOf(requester), requester)
		case protocol.Collect:
			e.acks += m.multicast(e, kind, e.sharers, e.cache)
		case protocol.SetOwner:
			e.owner, e.sharers = requester, 0
			e.touch()
		case protocol.ClearOwner:
			e.owner = nil
		case protocol.AddSharer:
			e.sharers |= bitOf(requester)
			e.touch()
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
	if cell.next != e.row {
		m.enter(e, cell.next)
	}
}

// bitOf returns the bit of an L1 in a list of sharers, or none for nil.
func bitOf(c *cache) uint64 {
	if c == nil {
		return 0
	}
	return c.bit
}

// takeData keeps the block of a message. A line is dirty in an L1 if that L1
// has written it, and in the L2 if it differs from memory.
func (m *Machine) takeData(e *entry, msg *message) {
	dirty := e.dirty
	if e.block = msg.block; e.cache.level == protocol.L1 {
		e.dirty = false
		return
	}
	e.dirty = dirty || msg.dirty
	m.noteStamp(e)
}

// send sends a message about the line of an entry. With no receiver, it is lost.
func (m *Machine) send(from *entry, kind protocol.Event, receiver *cache, flits uint64) *message {
	if receiver == nil {
		return &m.lost
	}
	msg := m.newMessage(kind, from.cache, &from.line.entries[receiver.place])
	m.transmit(msg, receiver, flits)
	return msg
}

func (m *Machine) sendData(from *entry, kind protocol.Event, receiver *cache) *message {
	msg := m.send(from, kind, receiver, dataFlits)
	if msg.block = from.block; msg.stamp.time != 0 {
		msg.stamp = m.currentStamp(from)
	}
	return msg
}

// multicast sends a message to some L1s, and returns how many.
func (m *Machine) multicast(from *entry, kind protocol.Event, l1s uint64, requester *cache) int32 {
	for rest := l1s; rest != 0; rest &= rest - 1 {
		m.send(from, kind, &m.l1s[bits.TrailingZeros64(rest)], 0).requester = requester
	}
	return int32(bits.OnesCount64(l1s))
}

// askMemory returns the answer that memory will give.
func (m *Machine) askMemory(e *entry, answer protocol.Event) *message {
	msg := m.newMessage(answer, &m.memory, e)
	msg.requester = nil
	m.post(msg, uint64(m.config.MemoryLatency)+upTo(m.random.Uint64(), m.config.MemoryLatency))
	return msg
}
