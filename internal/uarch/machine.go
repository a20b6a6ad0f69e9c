// Package uarch simulates a multicore chip: out-of-order x86-TSO cores with
// private L1s, a shared L2 in tiles, memory, and a mesh that reorders
// messages. The caches follow the tables of package protocol, and hold the
// data that loads return.
//
// The simulation is driven by events, and one seed fixes all of it.
package uarch

import (
	"math/bits"
	"math/rand/v2"
	"strconv"

	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
)

// A Machine is one chip. Its caches and timestamps carry over from run to run
// and from test to test. After any error it must be reset.
type Machine struct {
	// Observe, if it is set, is called before each transition.
	Observe func(Transition)

	mesh
	design   *protocol.Design
	config   Config
	random   rand.PCG
	cores    []core
	l1s, l2s []cache
	lines    map[uint64]*line
	// sets holds those of an index: one for each L1, or the one of the L2 whose tile the index names too.
	sets   [protocol.Levels]map[uint64][]set
	rows   [protocol.Levels][]row
	memory cache   // only as a sender
	blank  message // stands in for that of an event that has none
	lost   message

	program   *uop.Program
	variables []variable
	threads   []*core
	written   []*line
	execution Execution

	roused     uint64 // a bit for each core that steps in this cycle
	running    int    // cores
	transients int    // entries
	budget     int    // of operations
	wraps      int
	err        error
}

// Reset readies a machine, which may be the zero one, with empty caches in the
// memory that it has. It only reads the design, which machines may share.
func (m *Machine) Reset(design *protocol.Design, config Config, seed uint64) {
	*m = Machine{
		design: design, config: config, random: *rand.NewPCG(seed, 0), lines: map[uint64]*line{},
		mesh: newMesh(&config, m.wheel), rows: m.rows, execution: Execution{m.execution.Accesses[:0]},
		cores: room.Of(m.cores, config.Cores), l1s: room.Of(m.l1s, config.Cores), l2s: room.Of(m.l2s, config.Cores),
	}
	m.drawDelays()
	m.memory.name = "memory"
	for level, table := range design.Tables {
		m.rows[level], m.sets[level] = newRows(m.rows[level], table), map[uint64][]set{}
	}
	for i := range m.cores {
		m.l1s[i], m.l2s[i] = m.newCache(protocol.L1, i), m.newCache(protocol.L2, i)
		m.cores[i].init(m, &m.l1s[i])
	}
}

// CacheName returns the name of a core's L1, or of its tile of the L2.
func CacheName(level protocol.Level, core int) string {
	return level.String() + "." + strconv.Itoa(core)
}

func (m *Machine) newCache(level protocol.Level, id int) cache {
	c := cache{
		level: level, id: uint8(id), place: uint8(id), bit: 1 << id, name: CacheName(level, id),
		peers: make([]peer, m.config.Cores),
	}
	latency := 0
	if level == protocol.L2 {
		c.place, c.bit, latency = uint8(m.config.Cores), 0, m.config.L2Latency
	}
	for tile := range m.cores {
		c.cycles[tile] = uint16(latency + m.hops(id, tile)*m.config.HopLatency)
	}
	return c
}

// Cycles returns how long the machine has run, warm-ups included.
func (m *Machine) Cycles() uint64 { return m.now }

// Wraps returns how often a core's timestamp has started a new epoch.
func (m *Machine) Wraps() int { return m.wraps }

// Run runs the loaded test once, from its initial values, until the machine
// is quiet. Delays holds one for each thread, or is nil.
//
// The execution is valid until the next run. An error is a [*Failure] of the
// machine, or else a fault of the test. The execution then ends there.
func (m *Machine) Run(delays []Delay) (*Execution, error) {
	m.restore()
	m.execution.Accesses, m.running = m.execution.Accesses[:0], len(m.threads)
	for thread, c := range m.threads {
		var delay Delay
		if delays != nil {
			delay = delays[thread]
		}
		c.begin(thread, &m.program.Code[thread], delay)
	}
	return &m.execution, m.settle()
}

// watchPeriod is the cycles between two looks for a core that is stuck.
const watchPeriod = 1 << 14

// settle simulates until nothing is left to happen.
func (m *Machine) settle() error {
	m.budget = MaxOperations
	for start, watch := m.now, m.now+watchPeriod; m.err == nil; {
		agenda, ok := m.advance()
		if !ok {
			if m.running > 0 || m.transients > 0 {
				m.deadlock()
			}
			break
		}
		for msg := agenda.messages; msg != nil; {
			next := msg.next
			m.deliver(msg)
			msg = next
		}
		for m.roused |= agenda.cores; m.roused != 0; {
			core := bits.TrailingZeros64(m.roused)
			m.cores[core].step()
			m.roused &^= 1 << core
		}
		if m.now > watch {
			watch += watchPeriod
			if m.watch(start); m.budget < 0 {
				m.stop(ErrEndless)
			}
		}
	}
	return m.err
}
