// Package tracegen makes traces for tests and benchmarks, by running random
// operations on a small machine with buffers. It shares no logic with the checker.
package tracegen

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/trace"
)

// A Config describes a machine and a run of it.
type Config struct {
	Model                   trace.Model
	Ops, Threads, Addresses int
	Seed                    uint64
	// Window is how many operations a thread may have under way; 0 means 8.
	Window int
	// Fences and Atomics are their shares of the operations, in percent.
	Fences, Atomics int
	// Annotated adds partial fences, acquires, releases and dependencies.
	Annotated bool
	// Times and Coherence say whether the trace records those.
	Times, Coherence bool
	// ByThread lists one thread after another, and not the order of issue.
	ByThread bool
	// Uneven makes the threads run at different and changing speeds.
	Uneven bool
	// FailAt, if above 0, is the share of the run after which a load misses a
	// store that it must see under every model. That takes two threads and addresses.
	FailAt float64
}

type machine struct {
	Config
	*rand.Rand
	trace   *trace.Trace
	now     int64
	threads []thread
	history [][]uint64 // by address: its values in order
	counts  []uint64   // by address: the last value given to a store
	known   []int      // by address: how much of its history fences have brought to all
}

type thread struct {
	window []int       // the operations under way, oldest first
	seen   map[int]int // by address: the latest of its history that it has met
	fresh  []int       // the addresses that it has met since its last fence
	load   int         // its last
}

// New returns the trace of a run.
func New(config Config) *trace.Trace {
	config.Window = cmp.Or(config.Window, 8)
	m := &machine{
		Config: config, Rand: rand.New(rand.NewPCG(config.Seed, 0)), trace: &trace.Trace{},
		threads: make([]thread, config.Threads), history: make([][]uint64, config.Addresses),
		counts: make([]uint64, config.Addresses), known: make([]int, config.Addresses),
	}
	for i := range m.threads {
		m.threads[i] = thread{seen: map[int]int{}, load: -1}
	}
	for a := range m.history {
		m.history[a] = []uint64{0}
	}
	for failed, fastest := m.FailAt == 0, 0; len(m.trace.Ops) < m.Ops || !failed; {
		id := m.IntN(m.Threads)
		if m.Uneven {
			if m.IntN(2000) == 0 {
				fastest = id
			}
			id = (fastest + m.IntN(1+m.IntN(1+id))) % m.Threads
		}
		switch n := len(m.threads[id].window); {
		case !failed && float64(len(m.trace.Ops)) >= m.FailAt*float64(m.Ops):
			failed = true
			m.fail()
		case n == 0 || n < m.Window && m.IntN(2) == 0:
			m.issue(m.randomOp(id))
		default:
			m.advance(id, m.IntN(n))
		}
	}
	m.drainAll()
	if !m.Times {
		m.trace.Times = nil
	}
	if m.ByThread {
		return byThread(m.trace)
	}
	return m.trace
}

func (m *machine) randomOp(thread int) trace.Op {
	op := trace.Op{Thread: uint32(thread), Addr: uint64(m.IntN(m.Addresses))}
	switch n := m.IntN(100); {
	case n < m.Fences:
		op.Kind, op.Addr, op.Orders = trace.Fence, 0, trace.Full
		if m.Annotated {
			op.Orders = trace.Orders(1 + m.IntN(int(trace.Full)))
		}
	case n < m.Fences+m.Atomics:
		op.Kind = trace.Atomic
	case m.IntN(2) == 0:
		op.Kind = trace.Store
	}
	if m.Annotated && op.Kind != trace.Fence && m.IntN(8) == 0 {
		op.Flags = [...]trace.Flags{trace.Load: trace.Acquire, trace.Store: trace.Release, trace.Atomic: trace.Acquire | trace.Release}[op.Kind]
	}
	return op
}

// issue starts an operation and returns its index.
func (m *machine) issue(op trace.Op) int {
	t, i := &m.threads[op.Thread], len(m.trace.Ops)
	if op.Kind == trace.Store || op.Kind == trace.Atomic {
		m.counts[op.Addr]++
		op.Value = m.counts[op.Addr]
	}
	if m.Annotated && op.Kind != trace.Fence && t.load >= 0 && !slices.Contains(t.window, t.load) && m.IntN(4) == 0 {
		m.trace.Deps = append(m.trace.Deps, trace.Dep{From: int32(t.load), To: int32(i), Kind: [...]trace.DepKind{trace.Addr, trace.Ctrl}[m.IntN(2)]})
	}
	if op.Kind == trace.Load {
		t.load = i
	}
	m.now++
	m.trace.Ops, m.trace.Times = append(m.trace.Ops, op), append(m.trace.Times, trace.Time{Begin: m.now, End: trace.NoTime})
	t.window = append(t.window, i)
	return i
}

// passes reports whether an operation may take effect before an earlier one.
func (m *machine) passes(later, earlier trace.Op) bool {
	switch {
	case m.Model == trace.SC, later.Kind == trace.Fence, earlier.Kind == trace.Fence, (later.Flags|earlier.Flags)&^trace.Overwrites != 0:
		return false
	case later.Kind == trace.Load && earlier.Kind == trace.Store:
		return m.Model != trace.POW || later.Addr != earlier.Addr
	case m.Model == trace.TSO, later.Addr == earlier.Addr:
		return false
	}
	return m.Model != trace.PSO || earlier.Kind == trace.Store
}

// advance performs the operation at a place in a thread's window, or else the oldest.
func (m *machine) advance(id, place int) {
	t, ops := &m.threads[id], m.trace.Ops
	op, buffered := &ops[t.window[place]], uint64(0)
	for _, i := range t.window[:place] {
		if !m.passes(*op, ops[i]) {
			m.advance(id, 0)
			return
		}
		if ops[i].Kind == trace.Store && ops[i].Addr == op.Addr {
			buffered = ops[i].Value
		}
	}
	if m.now++; op.Kind != trace.Store {
		m.trace.Times[t.window[place]].End = m.now
	}
	t.window = slices.Delete(t.window, place, place+1)
	if buffered != 0 {
		op.Value = buffered
	} else {
		m.perform(t, op)
	}
}

func (m *machine) perform(t *thread, op *trace.Op) {
	a := int(op.Addr)
	latest := len(m.history[a]) - 1
	switch op.Kind {
	case trace.Fence:
		for _, a := range t.fresh {
			m.known[a] = max(m.known[a], t.seen[a])
		}
		t.fresh = t.fresh[:0]
		return
	case trace.Load:
		if m.Model == trace.POW {
			latest = max(latest-m.IntN(3), t.seen[a], m.known[a])
		}
		op.Value = m.history[a][latest]
	default:
		if op.Kind == trace.Atomic || m.Coherence {
			op.Old = m.history[a][latest]
		}
		if op.Kind == trace.Store && m.Coherence {
			op.Flags |= trace.Overwrites
		}
		m.history[a] = append(m.history[a], op.Value)
		latest++
	}
	if m.Model == trace.POW {
		t.seen[a], t.fresh = latest, append(t.fresh, a)
	}
}

func (m *machine) drain(id int) {
	for len(m.threads[id].window) > 0 {
		m.advance(id, 0)
	}
}

func (m *machine) drainAll() {
	for id := range m.threads {
		m.drain(id)
	}
}

// fail hands a flag round three threads. The first two store to one address in
// turn, and the third then loads the older value. No thread sees both values,
// so a checker must infer their order.
func (m *machine) fail() {
	data := uint64(m.IntN(m.Addresses))
	flag, id := (data+1)%uint64(m.Addresses), m.IntN(m.Threads)
	do := func(kind trace.Kind, addr uint64) int {
		m.issue(trace.Op{Thread: uint32(id), Kind: trace.Fence, Orders: trace.Full})
		i := m.issue(trace.Op{Thread: uint32(id), Kind: kind, Addr: addr})
		m.issue(trace.Op{Thread: uint32(id), Kind: trace.Fence, Orders: trace.Full})
		m.drain(id)
		return i
	}
	handOver := func() {
		do(trace.Store, flag)
		id = (id + 1) % m.Threads
		do(trace.Load, flag)
	}
	m.drainAll()
	stale := do(trace.Store, data)
	handOver()
	do(trace.Store, data)
	handOver()
	load := do(trace.Load, data)
	m.trace.Ops[load].Value = m.trace.Ops[stale].Value
}

// byThread returns a trace with its operations sorted by thread.
func byThread(t *trace.Trace) *trace.Trace {
	order, places := make([]int, len(t.Ops)), make([]int32, len(t.Ops))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Ops[a].Thread, t.Ops[b].Thread) })
	sorted := &trace.Trace{}
	for place, i := range order {
		places[i], sorted.Ops = int32(place), append(sorted.Ops, t.Ops[i])
		if t.Times != nil {
			sorted.Times = append(sorted.Times, t.Times[i])
		}
	}
	for _, d := range t.Deps {
		sorted.Deps = append(sorted.Deps, trace.Dep{From: places[d.From], To: places[d.To], Kind: d.Kind})
	}
	slices.SortStableFunc(sorted.Deps, func(a, b trace.Dep) int { return cmp.Compare(a.To, b.To) })
	return sorted
}
