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
	cell := &e.row.cells[event]
	next := [...]string{protocol.Missing: "missing", protocol.Stall: "stall", protocol.Move: cell.next.name}
	t := Transition{Cycle: m.now, Line: e.line.address, Cache: e.cache.name, State: e.row.name, Event: event.String(), Next: next[cell.kind]}
	if msg.sender != nil {
		t.From, t.Sent = msg.sender.name, msg.sent
	}
	m.Observe(t)
}
