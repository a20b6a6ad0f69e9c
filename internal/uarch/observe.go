package uarch

import (
	"fmt"

	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A Transition is one use of a cell of a table.
type Transition struct {
	Cycle uint64 `json:"cycle"`
	Line  uint64 `json:"line"` // its address
	Cache string `json:"cache"`
	State string `json:"state"`
	Event string `json:"event"`
	// Next is a state, or else stall or missing.
	Next string `json:"next"`
	// From and Sent say where and when the message started, if the event is one.
	From string `json:"from,omitempty"`
	Sent uint64 `json:"sent,omitempty"`
}

func (t Transition) String() string {
	text := fmt.Sprintf("%d %#x %s %s: %s -> %s", t.Cycle, t.Line, t.Cache, t.Event, t.State, t.Next)
	if t.From != "" {
		text += fmt.Sprintf(", sent by %s in %d", t.From, t.Sent)
	}
	return text
}

func (m *Machine) observe(e *entry, event protocol.Event, msg *message) {
	cell := &e.row.Cells[event]
	next := [...]string{protocol.Missing: "missing", protocol.Stall: "stall", protocol.Move: e.cache.table[cell.Next].Name}
	t := Transition{Cycle: m.now, Line: e.line.address, Cache: e.cache.name(), State: e.row.Name, Event: event.String(), Next: next[cell.Kind]}
	if msg != nil {
		t.From, t.Sent = msg.sender.name(), msg.sent
	}
	m.Observe(t)
}

func (c *cache) name() string {
	if c == nil {
		return "memory"
	}
	return fmt.Sprintf("%s.%d", c.level, c.id)
}

// Coverage counts the uses of each cell of a design, by level, state and event.
type Coverage [protocol.Levels][][protocol.Events]uint64

// NewCoverage returns counts of zero.
func NewCoverage(design *protocol.Design) (c Coverage) {
	for level, table := range design.Tables {
		c[level] = make([][protocol.Events]uint64, len(table))
	}
	return c
}

// At returns the count of a cell.
func (c Coverage) At(p protocol.Position) uint64 { return c[p.Level][p.State][p.Event] }

// Add adds the counts of another machine of the same design.
func (c Coverage) Add(other Coverage) {
	for level := range c {
		for state := range c[level] {
			for event, n := range other[level][state] {
				c[level][state][event] += n
			}
		}
	}
}
