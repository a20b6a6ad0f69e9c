package uarch

import (
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A block is the data of a line, with what travels beside it.
type block struct {
	bytes [LineSize]byte
	// version is the last store to this copy, or to those that it came from.
	version AccessID
	stamp   stamp
	dirty   bool
}

func (b *block) read(offset, size uint8) uint64 {
	at := min(offset, LineSize-8)
	return binary.LittleEndian.Uint64(b.bytes[at:]) >> (8 * (offset - at)) & lowBytes(size)
}

func (b *block) write(offset, size uint8, value uint64) {
	at := min(offset, LineSize-8)
	word, shift := b.bytes[at:], 8*(offset-at)
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^(lowBytes(size)<<shift)|value&lowBytes(size)<<shift)
}

func lowBytes(n uint8) uint64 { return ^uint64(0) >> ((64 - 8*n) & 63) }

// A line is all that the machine holds of one line of memory. Each cache has
// an entry for it from the start, so no access has to search for a tag.
type line struct {
	address uint64
	l1      []entry // by core
	l2      entry
	memory  block
	writer  *entry // the one in a writable state, if any

	initial block // what each run starts with
	written bool  // some copy may differ from that
}

// An entry is the state of a line in one cache.
type entry struct {
	state   protocol.State
	awaited bool // the core has a request that is stalled on it
	listed  bool // it is among its cache's volatile entries
	hits    uint16
	acks    int32 // awaited; negative if some came ahead of their count
	row     *protocol.Row
	cache   *cache
	line    *line
	set     *set
	stalled *message

	// In an L1: the load and the store that await it, and the youngest of each that has used it.
	reader, writer      uint64
	lastLoad, lastStore uint64

	// In the L2: the directory.
	owner, requester *cache
	sharers          uint64

	block
}

// A set is the lines that compete for some ways.
type set struct {
	ways    []*entry // the least recently used first
	stalled *message // for want of a way
	awaited bool     // by the core
}

// A cache is an L1, or a tile of the L2.
type cache struct {
	level   protocol.Level
	id      uint8
	table   protocol.Table
	counts  [][protocol.Events]uint64
	latency uint64 // before a message leaves
	sets    map[uint64]*set
	peers   []peer // what it knows of each core's timestamps

	// In an L1:
	core     *core
	clock    clock
	volatile []*entry // holds all that are, and some that were
}

// line returns the line at an address. Its low bits pick the tile.
func (m *Machine) line(address uint64) *line {
	number := address / LineSize
	l := m.lines[number]
	if l != nil {
		return l
	}
	c := &m.config
	l = &line{address: number * LineSize, l1: make([]entry, c.Cores)}
	for i := range l.l1 {
		m.l1s[i].adopt(&l.l1[i], l, number%uint64(c.L1Sets), c.L1Ways)
	}
	m.l2s[number%uint64(c.Cores)].adopt(&l.l2, l, number/uint64(c.Cores)%uint64(c.L2Sets), c.L2Ways)
	m.lines[number] = l
	return l
}

func (c *cache) adopt(e *entry, l *line, index uint64, ways int) {
	if c.sets[index] == nil {
		c.sets[index] = &set{ways: make([]*entry, 0, ways)}
	}
	e.cache, e.line, e.set, e.row = c, l, c.sets[index], &c.table[0]
}

func (e *entry) is(trait protocol.Trait) bool { return e.row.Traits&trait != 0 }

// touch makes an entry the most recently used of its set, if it is in it.
func (e *entry) touch() {
	ways := e.set.ways
	for i := 1; i < len(ways); i++ {
		if ways[i-1] == e {
			ways[i-1], ways[i] = ways[i], e
		}
	}
}

// makeRoom frees a way, unless the Replace of every line in the set stalls.
func (m *Machine) makeRoom(s *set) bool {
	for i := 0; len(s.ways) == cap(s.ways) && i < len(s.ways); i++ {
		m.replace(s.ways[i])
	}
	return len(s.ways) < cap(s.ways)
}

func (m *Machine) replace(e *entry) {
	if e.cache.level == protocol.L2 && !e.dirty {
		m.fire(e, protocol.ReplaceClean)
	} else {
		m.fire(e, protocol.Replace)
	}
}

// enter changes the state of an entry, and wakes whatever has waited for that.
func (m *Machine) enter(e *entry, state protocol.State) {
	c, s, row := e.cache, e.set, &e.cache.table[state]
	changed := e.row.Traits ^ row.Traits
	e.state, e.row, e.hits, e.dirty = state, row, 0, e.dirty && state != 0

	if changed&protocol.Resident != 0 {
		if e.is(protocol.Resident) {
			s.ways = append(s.ways, e)
		} else {
			e.touch()
			s.ways = s.ways[:len(s.ways)-1]
		}
	}
	if changed&protocol.Transient != 0 {
		if m.transients--; e.is(protocol.Transient) {
			m.transients += 2
		}
	}
	if changed&protocol.Writable != 0 {
		m.changeWriter(e)
	}
	if e.is(protocol.Volatile) && !e.listed {
		e.listed, c.volatile = true, append(c.volatile, e)
	}

	m.repost(&e.stalled)
	m.repost(&s.stalled)
	if e.awaited || s.awaited {
		e.awaited, s.awaited = false, false
		c.core.reconsider()
	}
}

func (m *Machine) changeWriter(e *entry) {
	switch other := e.line.writer; {
	case !e.is(protocol.Writable):
		e.line.writer = nil
	case other != nil:
		m.fail(SecondWriter, e.line, "%s has it in %s while %s has it in %s", e.cache.name(), e.row.Name, other.cache.name(), other.row.Name)
	default:
		e.line.writer = e
	}
}

// selfInvalidate gives SelfInv to each volatile entry of an L1 but one.
func (m *Machine) selfInvalidate(c *cache, spared *entry) {
	for _, e := range c.volatile {
		if e != spared && e.is(protocol.Volatile) {
			m.fire(e, protocol.SelfInv)
		}
	}
	c.volatile = slices.DeleteFunc(c.volatile, func(e *entry) bool {
		e.listed = e.is(protocol.Volatile)
		return !e.listed
	})
}
