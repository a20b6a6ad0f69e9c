package uarch

import (
	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// A row is a state of a table, laid out for speed.
type row struct {
	traits protocol.Trait
	name   string
	cells  [protocol.Events]cell
}

// A cell is a protocol.Cell with its count of uses.
type cell struct {
	uses     uint64
	next     *row
	kind     protocol.CellKind
	takesWay bool
	length   uint8
	actions  [protocol.MaxActions]protocol.Action
}

func newRows(table protocol.Table) []row {
	rows := make([]row, len(table))
	for state := range table {
		from, r := &table[state], &rows[state]
		r.traits, r.name = from.Traits, from.Name
		for event, given := range from.Cells {
			c := &r.cells[event]
			c.next, c.kind, c.length = &rows[given.Next], given.Kind, uint8(copy(c.actions[:], given.Actions))
			c.takesWay = given.Kind == protocol.Move && table[given.Next].Traits&^from.Traits&protocol.Resident != 0
		}
	}
	return rows
}

// What a cache knows that can make a message another event.
const (
	endsCount  = 1 << iota // it leaves no ack to wait for
	fromOwner              // its sender owns the line
	fromSharer             // its sender shares it
	situations
)

// eventOf returns the event that a kind of message is in a situation.
func eventOf(kind protocol.Event, situation int) protocol.Event {
	switch {
	case kind == protocol.Ack && situation&endsCount != 0:
		return protocol.LastAck
	case kind == protocol.DataX && situation&endsCount == 0:
		return protocol.EarlyX
	case kind == protocol.Upgrade && situation&fromSharer == 0:
		return protocol.GetX
	case (kind == protocol.PutX || kind == protocol.PutE) && situation&fromOwner == 0:
		return protocol.OldPut
	}
	return kind
}

// An eventTable holds the results of eventOf, since no branch predictor can guess them.
type eventTable [protocol.Events][situations]protocol.Event

func (t *eventTable) init() {
	for kind := range protocol.Events {
		for situation := range situations {
			t[kind][situation] = eventOf(kind, situation)
		}
	}
}

// classify returns the event that a message is for its receiver.
func (m *Machine) classify(e *entry, msg *message) protocol.Event {
	if e.is(protocol.Decaying) && msg.kind == protocol.GetS && m.isAged(e) {
		return protocol.AgedGetS
	}
	situation := endsCount*arith.Bit[int](e.acks+msg.acks == 0) | fromOwner*arith.Bit[int](e.owner == msg.sender) | fromSharer*arith.Bit[int](e.sharers&msg.sender.bit != 0)
	return m.events[msg.kind][situation]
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

// Collect moves the counts of a machine of the design into the coverage, and
// leaves the machine's at zero.
func (c Coverage) Collect(m *Machine) {
	for level, rows := range m.rows {
		for state := range rows {
			for event := range protocol.Events {
				uses := &rows[state].cells[event].uses
				c[level][state][event], *uses = c[level][state][event]+*uses, 0
			}
		}
	}
}
