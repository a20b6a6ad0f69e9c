package protocol

import (
	"fmt"
	"slices"
)

// A Mutant is a design with one cell changed. It may be harmless.
type Mutant struct {
	// Name says which cell, and how.
	Name string
	at   Position
	cell Cell
}

// Mutants returns the changes to a design's cells: each action dropped, each
// change of state left out or sent to the first state, and each stall made to
// drop its event.
func (d *Design) Mutants() (mutants []Mutant) {
	for at := range d.Positions() {
		cell, table := *d.Cell(at), d.Tables[at.Level]
		add := func(change string, next State, actions []Action) {
			mutants = append(mutants, Mutant{d.Name(at) + ": " + change, at, Cell{Move, next, actions}})
		}
		if cell.Kind == Stall {
			if at.Event != Replace && at.Event != ReplaceClean { // to drop those is to stall them, as the cache asks again
				add("no stall", at.State, nil)
			}
			continue
		}
		for i, action := range cell.Actions {
			add("no "+action.String(), cell.Next, slices.Delete(slices.Clone(cell.Actions), i, i+1))
		}
		for _, next := range slices.Compact([]State{at.State, 0}) {
			if next != cell.Next {
				add("goes to "+table[next].Name, next, cell.Actions)
			}
		}
	}
	return mutants
}

// With returns a copy of the design with a mutant's change.
func (d *Design) With(m Mutant) *Design {
	changed := *d
	changed.Tables[m.at.Level] = slices.Clone(d.Tables[m.at.Level])
	*changed.Cell(m.at) = m.cell
	return &changed
}

var verbNames = [...]string{
	Reply: "Reply", ReplyData: "ReplyData", TakeData: "TakeData", CountAcks: "CountAcks",
	Acknowledge: "Acknowledge", Tell: "Tell", TellData: "TellData", Read: "Read", ReadIfOldest: "ReadIfOldest",
	Write: "Write", Notify: "Notify", CountHit: "CountHit", Stamp: "Stamp", Acquire: "Acquire",
	Remember: "Remember", Forward: "Forward", Recall: "Recall", Invalidate: "Invalidate", Collect: "Collect",
	SetOwner: "SetOwner", ClearOwner: "ClearOwner", AddSharer: "AddSharer", KeepOwner: "KeepOwner",
	ClearSharers: "ClearSharers", ReadMemory: "ReadMemory", WriteMemory: "WriteMemory", DropStamp: "DropStamp",
}

func (a Action) String() string {
	if a.Message == Load { // which no action sends
		return verbNames[a.Verb]
	}
	return fmt.Sprintf("%s(%s)", verbNames[a.Verb], a.Message)
}
