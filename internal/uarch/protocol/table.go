// Package protocol holds the simulator's coherence protocols, as tables of
// state and event, and the named bugs, as edits to them.
//
// A table is plain data. Package uarch carries out its actions, and counts
// how often each cell is used.
package protocol

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Level is a kind of cache controller.
type Level uint8

// The levels.
const (
	L1 Level = iota // private to a core
	L2              // one tile of the shared cache, with the directory
	Levels
)

func (l Level) String() string { return [Levels]string{"L1", "L2"}[l] }

// A State is an index into the States of a Table. Every line starts in state 0.
type State uint8

// A Trait is what the hardware around a table must know of a state.
type Trait uint8

// The traits, which combine.
const (
	Resident  Trait = 1 << iota // the line takes up a way of its set
	Transient                   // the controller awaits a message
	Writable                    // at most one L1 may be in such a state
	Volatile                    // it gets SelfInv when its core self-invalidates
	Decaying                    // a GetS for data written long ago is an AgedGetS
)

// A Row is one state with its cell for each event.
type Row struct {
	Name   string
	Traits Trait
	Cells  [Events]Cell
}

// A Cell says what a controller does about an event in a state.
type Cell struct {
	Kind    CellKind
	Next    State
	Actions []Action
}

// MaxActions is how many actions a cell may have.
const MaxActions = 6

// A CellKind says whether a cell has a transition.
type CellKind uint8

// The kinds of cell.
const (
	Missing CellKind = iota // the event must never happen in the state
	Stall                   // the event waits until the state changes
	Move                    // the actions run in order, and then the state is Next
)

// A Table is the state machine of one level.
type Table []Row

// A Design is a protocol with the bugs that are switched on.
type Design struct {
	Tables [Levels]Table
	Flaws  Flaw
}

// A Position names a cell of a design.
type Position struct {
	Level Level
	State State
	Event Event
}

// Cell returns the cell at a position, which the caller may edit.
func (d *Design) Cell(p Position) *Cell { return &d.Tables[p.Level][p.State].Cells[p.Event] }

// Name returns the level, the state and the event of a position.
func (d *Design) Name(p Position) string {
	return fmt.Sprint(p.Level, " ", d.Tables[p.Level][p.State].Name, " ", p.Event)
}

// Positions yields the position of each cell that is not missing.
func (d *Design) Positions() iter.Seq[Position] {
	return func(yield func(Position) bool) {
		for level := range Levels {
			for state := range d.Tables[level] {
				for event := range Events {
					if p := (Position{level, State(state), event}); d.Cell(p).Kind != Missing && !yield(p) {
						return
					}
				}
			}
		}
	}
}

// A rule fills the cells of some events in some states, whose names spaces separate.
type rule struct {
	states  string
	events  []Event
	next    string // the name of a state, same or stall
	actions []Action
}

// The next states of a rule that are not names.
const (
	same  = "="
	stall = "stall"
)

func on(events ...Event) []Event    { return events }
func do(actions ...Action) []Action { return actions }

// with fills cells by some rules, in place of what they held.
func (t Table) with(rules ...rule) Table {
	for _, r := range rules {
		for name := range strings.FieldsSeq(r.states) {
			state := t.state(name)
			for _, event := range r.events {
				cell := Cell{Move, state, slices.Clone(r.actions)}
				if r.next == stall {
					cell.Kind = Stall
				} else if r.next != same {
					cell.Next = t.state(r.next)
				}
				t[state].Cells[event] = cell
			}
		}
	}
	return t
}

func (t Table) state(name string) State {
	for i := range t {
		if t[i].Name == name {
			return State(i)
		}
	}
	panic("protocol: no state is named " + name)
}
