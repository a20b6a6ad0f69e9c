package uarch

import (
	"slices"

	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
)

// A place is some bytes of a line, as one core reaches them.
type place struct {
	entry        *entry
	offset, size uint8
}

// bytes returns a bit for each byte of the place.
func (p place) bytes() uint64 { return (1<<(p.size&63) - 1) << (p.offset & 63) }

// locate finds the bytes at a virtual address. It fails outside the test's
// variables, and across two lines.
func (c *core) locate(address int64, size uint8) (p place, ok bool) {
	variable, offset, ok := c.m.program.Locate(address, int(size))
	if !ok {
		return p, false
	}
	v := &c.m.variables[variable]
	offset += v.offset
	if offset%LineSize+int(size) > LineSize {
		return p, false
	}
	return place{&v.lines[uint(offset)/LineSize].entries[c.l1.place], uint8(offset % LineSize), size}, true
}

// request gives the L1 an event, and reports false if that stalls. The core
// then steps when the line or its set changes. The number of the operation
// that asks is left in asker.
func (c *core) request(e *entry, event protocol.Event, asker *uint64, number uint64) bool {
	cell := &e.row.cells[event]
	if !c.m.admit(e, event, &c.m.blank) {
		if cell.kind == protocol.Move {
			e.set.awaited = true
		} else {
			e.awaited = true
		}
		return false
	}
	*asker = number
	e.touch()
	c.m.perform(e, cell, &c.m.blank)
	return true
}

// load issues a load whose address is known, and reports false if it must
// wait. It never passes a store whose address is not.
func (c *core) load(number uint64, s *slot) bool {
	if s.since > c.m.now {
		c.recheck = min(c.recheck, s.since)
		return false
	}
	if number > c.unplaced || s.refused && c.oldestWaitingLoad() != number {
		return false
	}
	if s.entry == nil {
		var ok bool
		if s.place, ok = c.locate(s.in[0], s.op.Size); !ok {
			s.faulted, s.ready = true, c.m.now+1
			return true
		}
	}
	e := s.entry
	e.lastLoad = max(e.lastLoad, number)
	if e.lastStore >= c.first {
		switch covered, known := c.bypass(s, 0); {
		case !known:
			return false
		case covered == s.bytes():
			s.ready = c.m.now + 1
			return true
		}
	}
	event := protocol.Load
	if int(e.hits) >= c.m.config.SharedHits {
		event = protocol.ExpiredLoad
	}
	if !c.request(e, event, &e.reader, number) {
		return false
	}
	s.oldest = s.ready == never && c.oldestWaitingLoad() == number
	return true
}

// bypass makes a load's result of some bytes from the cache, under those of
// the older stores in the queue. It returns which bytes the stores gave, or
// false if the data of one is not known yet.
func (c *core) bypass(s *slot, cached uint64) (covered uint64, known bool) {
	s.result, s.bypassed = int64(cached), 0
	for number, end := c.first, min(s.stores, s.entry.lastStore+1); number < end; number++ {
		st := c.store(number)
		if st.entry != s.entry || st.done || st.isFlush || st.bytes()&s.bytes() == 0 {
			continue
		}
		if !st.known {
			return 0, false
		}
		value, mask := st.value, lowBytes(st.size)
		if st.offset >= s.offset {
			value, mask = value<<(8*(st.offset-s.offset)), mask<<(8*(st.offset-s.offset))
		} else {
			value, mask = value>>(8*(s.offset-st.offset)), mask>>(8*(s.offset-st.offset))
		}
		mask &= lowBytes(s.size)
		s.result, s.bypassed = s.result&^int64(mask)|int64(value&mask), number
		covered |= st.bytes() & s.bytes()
	}
	return covered, true
}

// answer completes the load that awaits an entry, if it still does.
func (c *core) answer(e *entry, onlyOldest bool) {
	number := e.reader
	if number == 0 {
		return
	}
	e.reader = 0
	s := c.slot(number)
	if onlyOldest && !s.oldest {
		at, _ := slices.BinarySearch(c.deferred, number)
		c.deferred, s.refused = slices.Insert(c.deferred, at, number), true
		c.reconsider()
		return
	}
	c.bypass(s, e.read(s.offset, s.size))
	s.source, s.ready = e.version, c.m.now+uint64(c.m.config.L1Latency)
	if e.is(protocol.Transient) {
		s.ready = c.m.now
		if len(c.deferred) > 0 || number == c.head {
			c.reconsider()
		}
	}
}

func (c *core) oldestWaitingLoad() uint64 {
	number := c.head
	for ; number < c.tail; number++ {
		if s := c.slot(number); s.ready == never && s.op.Kind == uop.Load {
			break
		}
	}
	return number
}

// notice is how the L1 says that it has lost a line. A load that has read
// the line ahead of an older load may now be stale, so it starts again.
func (c *core) notice(e *entry) {
	if e.lastLoad < c.head {
		return
	}
	oldest := c.oldestWaitingLoad()
	for number := oldest + 1; number < min(c.tail, e.lastLoad+1); number++ {
		s := c.slot(number)
		if s.entry != e || s.ready == never || s.op.Kind != uop.Load {
			continue
		}
		if c.m.design.Flaws&protocol.IgnoresNotices == 0 || c.mayPassSameAddress(oldest, number) {
			s.stale = true
			return
		}
	}
}

// mayPassSameAddress reports whether a load has passed one that has its
// address, or none yet.
func (c *core) mayPassSameAddress(oldest, number uint64) bool {
	s := c.slot(number)
	for ; oldest < number; oldest++ {
		older := c.slot(oldest)
		if older.op.Kind == uop.Load && older.ready == never && (older.entry == nil || older.entry == s.entry && older.bytes()&s.bytes() != 0) {
			return true
		}
	}
	return false
}

func (c *core) retireLoad(s *slot) {
	c.loads, c.window = c.loads-1, min(c.window+1, 2*c.m.config.ROB)
	after := s.source
	if s.bypassed != 0 {
		after = c.store(s.bypassed).access
	}
	c.record(Read, s.op, s.in[0], uint64(s.result)).follow(after, 0)
}
