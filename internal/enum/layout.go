package enum

import (
	"slices"

	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/sem"
)

// A layout numbers the events of one path of each thread. Accesses come
// first, then the initial writes, so that rf and co have few rows.
//
// Memory is cut wherever an access starts or ends. Each part is a location,
// and an access has an event for each location that it covers.
type layout struct {
	test      *test
	threads   []thread
	space     rel.Space
	nodes     []node
	accesses  int // the nodes that are accesses of threads
	locations []location
	fences    []int
	mixed     bool // some access has several pieces

	cuts       []cut
	locationAt []int // for each cut: the location that starts there, plus one
}

type thread struct {
	*path
	spans []span // for each event
	memos []memo // for each term
}

// A span is the nodes of one event, which may be none.
type span struct{ start, end int }

func (s span) addTo(set rel.Bits) {
	for id := s.start; id < s.end; id++ {
		set.Add(id)
	}
}

// A node is an event as a model sees it.
type node struct {
	*event
	thread   int // or noThread
	index    int // of the event in its path
	location int
}

const noThread = -1

var initialWrite = &event{kind: Write}

// leadsTo reports whether a read is a write, or is one that its own
// instruction does first. It then cannot read from the write.
func (l *layout) leadsTo(r, w *node) bool {
	if r.thread != w.thread || r.first != w.first {
		return false
	}
	in := l.threads[w.thread].throughPicks(w.event)
	return r.event == w.event || w.mode&sem.Ordered != 0 || in>>(r.index-int(r.first))&1 != 0
}

// throughPicks returns what the data of an event comes from, directly or by a pick.
func (t *thread) throughPicks(e *event) inputs {
	in := e.data
	for j := range e.data.of(e) {
		if t.events[j].kind == Pick {
			in |= t.events[j].data
		}
	}
	return in
}

type location struct {
	cut
	size          int
	initial       fragment
	initialWrite  int
	reads, writes []int // of threads
	observed      bool
	placed        int // the writes, from the first, whose place in co is chosen
}

// A cut is an offset in a variable.
type cut int64

func cutAt(variable, offset int) cut { return cut(variable)<<32 | cut(offset) }
func (c cut) variable() int          { return int(c >> 32) }
func (c cut) offset() int            { return int(int32(c)) }

func (e *event) start() cut { return cutAt(int(e.variable), int(e.offset)) }
func (e *event) end() cut   { return e.start() + cut(e.size) }

// isAligned reports whether an access is single-copy atomic. Each byte of any
// other is an access of its own.
func (e *event) isAligned() bool { return e.offset&(e.size-1) == 0 }

// arrange lays out the events of the threads' paths.
func (l *layout) arrange(registers bool) {
	l.cutMemory()
	l.nodes, l.locations, l.fences, l.mixed = l.nodes[:0], l.locations[:0], l.fences[:0], false
	for id := range l.threads {
		t := &l.threads[id]
		t.spans, t.memos = room.Zeroed(t.spans, len(t.events)), room.Zeroed(t.memos, len(t.terms))
		for i := range t.events {
			if e := &t.events[i]; e.kind&Memory != 0 {
				t.spans[i] = l.addAccess(node{event: e, thread: id, index: i})
			}
		}
	}
	l.accesses = len(l.nodes)
	l.addUntouched()
	for i := range l.locations {
		l.locations[i].initialWrite = len(l.nodes)
		l.nodes = append(l.nodes, node{event: initialWrite, thread: noThread, location: i})
	}
	for id, t := range l.threads {
		for i := range t.events {
			if e := &t.events[i]; e.kind&Memory == 0 && (registers || e.kind&register == 0) {
				if e.kind == Fence {
					l.fences = append(l.fences, len(l.nodes))
				}
				t.spans[i] = span{len(l.nodes), len(l.nodes) + 1}
				l.nodes = append(l.nodes, node{event: e, thread: id, index: i})
			}
		}
	}
	l.space = rel.NewSpace(len(l.nodes))
}

// memory returns the number of nodes that are accesses or initial writes.
func (l *layout) memory() int { return l.accesses + len(l.locations) }

func (l *layout) cutMemory() {
	l.cuts = l.cuts[:0]
	for _, t := range l.threads {
		for i := range t.events {
			if e := &t.events[i]; e.kind&Memory != 0 {
				l.cuts = append(l.cuts, e.start(), e.end())
				for c := e.start() + 1; !e.isAligned() && c < e.end(); c++ {
					l.cuts = append(l.cuts, c)
				}
			}
		}
	}
	slices.Sort(l.cuts)
	l.cuts = slices.Compact(l.cuts)
	l.locationAt = room.Zeroed(l.locationAt, len(l.cuts))
}

func (l *layout) addAccess(n node) span {
	start := len(l.nodes)
	for i, _ := slices.BinarySearch(l.cuts, n.start()); l.cuts[i] < n.end(); i++ {
		if l.locationAt[i] == 0 {
			l.addLocation(l.cuts[i], int(l.cuts[i+1]-l.cuts[i]))
			l.locationAt[i] = len(l.locations)
		}
		n.location = l.locationAt[i] - 1
		at := &l.locations[n.location]
		if n.kind&Read != 0 {
			at.reads = append(at.reads, len(l.nodes))
		}
		if n.kind&Write != 0 {
			at.writes = append(at.writes, len(l.nodes))
		}
		l.nodes = append(l.nodes, n)
	}
	l.mixed = l.mixed || len(l.nodes) > start+1 || n.mode&sem.Joined != 0
	return span{start, len(l.nodes)}
}

// addUntouched gives a location to variables that no thread accesses, as long
// as that costs nothing. Models that count orders of all accesses notice them.
func (l *layout) addUntouched() {
	for i := 0; i < len(l.test.Memory) && l.memory() < 32; i++ {
		v := &l.test.Memory[i]
		if at, _ := slices.BinarySearch(l.cuts, cutAt(i, 0)); !v.IsArray && (at == len(l.cuts) || l.cuts[at].variable() != i) {
			l.addLocation(cutAt(i, 0), v.Type.Size)
		}
	}
}

func (l *layout) addLocation(c cut, size int) {
	l.locations = slices.Grow(l.locations, 1)[:len(l.locations)+1]
	at := &l.locations[len(l.locations)-1]
	*at = location{cut: c, size: size, initial: l.test.initial(c.variable(), c.offset(), size), reads: at.reads[:0], writes: at.writes[:0]}
}
