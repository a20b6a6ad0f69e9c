package uarch

import (
	"github.com/concord-verify/concord/internal/room"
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
	// direct is set if a message of its kind is always this event, and goes ahead at once.
	direct  bool
	length  uint8
	actions [protocol.MaxActions]protocol.Action
}

// newRows lays out a table, in the memory of old rows if that will do.
func newRows(old []row, table protocol.Table) []row {
	rows := room.Zeroed(old, len(table))
	for state := range table {
		from, r := &table[state], &rows[state]
		r.traits, r.name = from.Traits, from.Name
		for event, given := range from.Cells {
			c := &r.cells[event]
			c.next, c.kind, c.length = &rows[given.Next], given.Kind, uint8(copy(c.actions[:], given.Actions))
			c.takesWay = given.Kind == protocol.Move && table[given.Next].Traits&^from.Traits&protocol.Resident != 0
			c.direct = given.Kind == protocol.Move && !c.takesWay && ambiguous>>event&1 == 0
		}
	}
	return rows
}

// ambiguous has a bit for each kind of message that classify may take for another event.
const ambiguous uint64 = 1<<protocol.GetS | 1<<protocol.DataX | 1<<protocol.Ack | 1<<protocol.Upgrade | 1<<protocol.PutX | 1<<protocol.PutE

// classify returns the event that a message is for its receiver.
func (m *Machine) classify(e *entry, msg *message) protocol.Event {
	switch kind, endsCount := msg.kind, e.acks+msg.acks == 0; {
	case kind == protocol.GetS && e.is(protocol.Decaying) && m.isAged(e):
		return protocol.AgedGetS
	case kind == protocol.DataX && !endsCount:
		return protocol.EarlyX
	case kind == protocol.Ack && endsCount:
		return protocol.LastAck
	case kind == protocol.Upgrade && e.sharers&msg.sender.bit == 0:
		return protocol.GetX
	case (kind == protocol.PutX || kind == protocol.PutE) && e.owner != msg.sender:
		return protocol.OldPut
	}
	return msg.kind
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
