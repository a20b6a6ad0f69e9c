package uarch

import (
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A block is the data of a line, with what travels beside it.
type block struct {
	// version is the last store to this copy, or to those that it came from.
	version AccessID
	stamp   stamp
	dirty   bool
	bytes   [LineSize]byte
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
	entries []entry // of each L1, and last of the L2
	l2      *entry
	memory  block
	writer  *entry // the one in a writable state, if any

	initial block // what each run starts with
	written bool  // some copy may differ from that
}

// An entry is the state of a line in one cache.
type entry struct {
	row     *row           // its state
	traits  protocol.Trait // of that
	awaited bool           // the core has a request that is stalled on it
	listed  bool           // it is among its cache's volatile entries
	acks    int32          // awaited; negative if some came ahead of their count
	cache   *cache
	line    *line
	set     *set
	stalled *message

	// In the L2: the directory.
	sharers          uint64
	owner, requester *cache

	// In an L1: the load and the store that await it, and the youngest of each that has used it.
	reader, writer      uint64
	lastLoad, lastStore uint64
	hits                uint16

	block
}

// A set is the lines that compete for some ways.
type set struct {
	ways    []*entry   // the least recently used first
	waiting []*message // for a way, the oldest first
	awaited bool       // by the core
}

// A cache is an L1, or a tile of the L2.
type cache struct {
	level  protocol.Level
	id     uint8            // of its tile
	place  uint8            // among the entries of a line
	bit    uint64           // in a list of sharers
	cycles [MaxCores]uint16 // that its messages take to each tile, at least
	name   string
	peers  []peer // what it knows of each core's timestamps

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
	l = &line{address: number * LineSize, entries: make([]entry, c.Cores+1)}
	l.l2 = &l.entries[c.Cores]
	sets := m.setsAt(protocol.L1, number%uint64(c.L1Sets), c.Cores, c.L1Ways)
	for i := range m.l1s {
		m.adopt(&m.l1s[i], l, &sets[i])
	}
	sets = m.setsAt(protocol.L2, number%uint64(c.Cores*c.L2Sets), 1, c.L2Ways)
	m.adopt(&m.l2s[number%uint64(c.Cores)], l, &sets[0])
	m.lines[number] = l
	return l
}

// setsAt returns the sets that have one index at a level, which are made when first needed.
func (m *Machine) setsAt(level protocol.Level, index uint64, count, ways int) []set {
	sets := m.sets[level][index]
	if sets == nil {
		sets = make([]set, count)
		entries := make([]*entry, count*ways)
		for i := range sets {
			sets[i].ways = entries[i*ways:][:0:ways]
		}
		m.sets[level][index] = sets
	}
	return sets
}

func (m *Machine) adopt(c *cache, l *line, s *set) {
	e, first := &l.entries[c.place], &m.rows[c.level][0]
	e.cache, e.line, e.set, e.row, e.traits = c, l, s, first, first.traits
}

func (e *entry) is(trait protocol.Trait) bool { return e.traits&trait != 0 }

// touch makes an entry the most recently used of its set, if it is in it.
func (e *entry) touch() {
	ways := e.set.ways
	for i := 1; i < len(ways); i++ {
		older, newer := ways[i-1], ways[i]
		if older == e { // with no store in here, this needs no branch
			older, newer = newer, older
		}
		ways[i-1], ways[i] = older, newer
	}
}

// makeRoom frees a way, unless the Replace of every line in the set stalls.
func (m *Machine) makeRoom(s *set) bool {
	if len(s.ways) < cap(s.ways) {
		return true
	}
	if i := slices.IndexFunc(s.ways, (*entry).isStable); i >= 0 {
		m.replace(s.ways[i])
	}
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
func (m *Machine) enter(e *entry, next *row) {
	s, changed := e.set, e.traits^next.traits
	m.transients += arith.Bit[int](next.traits&protocol.Transient != 0) - arith.Bit[int](e.is(protocol.Transient))
	e.row, e.traits, e.hits = next, next.traits, 0

	if changed&protocol.Resident != 0 {
		if e.is(protocol.Resident) {
			s.ways = append(s.ways, e)
		} else {
			e.touch()
			s.ways = s.ways[:len(s.ways)-1]
		}
	}
	e.dirty = next.traits != 0 && e.dirty
	if changed&protocol.Writable != 0 {
		m.changeWriter(e)
	}
	if e.is(protocol.Volatile) && !e.listed {
		e.listed, e.cache.volatile = true, append(e.cache.volatile, e)
	}

	m.repost(&e.stalled)
	if len(s.waiting) > 0 {
		m.offerWay(s)
	}
	if e.awaited || s.awaited {
		e.awaited, s.awaited = false, false
		e.cache.core.reconsider()
	}
}

// offerWay delivers again the oldest message that waits for a way, if it may get one.
func (m *Machine) offerWay(s *set) {
	if len(s.waiting) == 0 || s.waiting[0].offered || len(s.ways) == cap(s.ways) && !slices.ContainsFunc(s.ways, (*entry).isStable) {
		return
	}
	s.waiting[0].offered = true
	m.post(s.waiting[0], 1)
}

func (e *entry) isStable() bool { return !e.is(protocol.Transient) }

func (m *Machine) changeWriter(e *entry) {
	switch other := e.line.writer; {
	case !e.is(protocol.Writable):
		e.line.writer = nil
	case other != nil:
		m.fail(SecondWriter, e.line, "%s has it in %s while %s has it in %s", e.cache.name, e.row.name, other.cache.name, other.row.name)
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
