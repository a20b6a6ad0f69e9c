package protocol

import (
	"reflect"
	"strings"
	"testing"
)

func TestTablesAreWellFormed(t *testing.T) {
	for _, p := range Protocols {
		d := p.build()
		entered := map[Position]bool{{Level: L1}: true, {Level: L2}: true}
		for at := range d.Positions() {
			cell := d.Cell(at)
			entered[Position{Level: at.Level, State: cell.Next}] = entered[Position{Level: at.Level, State: cell.Next}] || cell.Next != at.State
			if len(cell.Actions) > MaxActions {
				t.Errorf("%s, %s: too many actions", p.Name, d.Name(at))
			}
			if cell.Kind == Stall && d.Tables[at.Level][at.State].Traits&Transient == 0 {
				t.Errorf("%s, %s: a stall in a state that nothing will end", p.Name, d.Name(at))
			}
			for _, a := range cell.Actions {
				if isOfL2 := a.Verb >= Remember; a.Verb > CountAcks && isOfL2 != (at.Level == L2) {
					t.Errorf("%s, %s: verb %d is of the other level", p.Name, d.Name(at), a.Verb)
				}
			}
		}
		for level, table := range d.Tables {
			for state, row := range table {
				if !entered[Position{Level: Level(level), State: State(state)}] {
					t.Errorf("%s: nothing leads to %s", p.Name, row.Name)
				}
			}
		}
	}
}

func TestEachBugIsASmallEditOfItsOwnDesign(t *testing.T) {
	for _, p := range Protocols {
		for _, bug := range Bugs {
			broken, err := Open(p.Name + "+" + strings.ToUpper(bug.Name))
			if (err == nil) != bug.Fits(p.Name) {
				t.Errorf("%s+%s: %v", p.Name, bug.Name, err)
			}
			if err != nil {
				continue
			}
			sound, _ := Open(p.Name)
			edits := 0
			if broken.Flaws != sound.Flaws {
				edits++
			}
			for at := range broken.Positions() {
				if !reflect.DeepEqual(broken.Cell(at), sound.Cell(at)) {
					edits++
				}
			}
			if edits == 0 || edits > 12 {
				t.Errorf("%s+%s makes %d edits", p.Name, bug.Name, edits)
			}
		}
	}
}
