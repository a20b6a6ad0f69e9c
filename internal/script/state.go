package script

import (
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// location returns where the final state holds a slot's value, if it lasts.
func (s *Script) location(slot Slot) litmus.Location {
	op := s.Trace.Ops[slot.Op]
	if op.Kind != trace.Final {
		return litmus.Location{Kind: litmus.Register, Thread: int(op.Thread), Reg: slot.Reg}
	}
	cell := s.Cells[op.Addr]
	if v := s.Program.Memory[cell.Variable]; v.IsArray {
		return litmus.Location{Kind: litmus.Element, Name: v.Name, Index: cell.Index}
	}
	return litmus.Location{Kind: litmus.Memory, Name: s.Program.Memory[cell.Variable].Name}
}

// Exists returns a copy of the test whose condition is that a run ends as one
// with these values did. It names each slot that lasts.
func (s *Script) Exists(values []uint32) *litmus.Test {
	t := *s.Program.Test
	t.Quantifier, t.Cond, t.Filter, t.Locations = litmus.Exists, &litmus.Prop{Op: litmus.And}, nil, nil
	for i, slot := range s.Slots {
		if slot.Lasts {
			value := litmus.Literal{Value: litmus.Value{Int: int64(int32(values[i]))}}
			t.Cond.Args = append(t.Cond.Args, &litmus.Prop{Op: litmus.Equals, Left: litmus.Ref{Location: s.location(slot)}, Values: []litmus.Literal{value}})
		}
	}
	if len(t.Cond.Args) == 1 {
		t.Cond = t.Cond.Args[0]
	}
	return &t
}

// A View gives the final states of a script's runs.
type View struct {
	cells []litmus.Cell
	slots []int // by cell: the slot that it ends as, or -1
	fixed litmus.State
}

// View returns false if the test's state has something that no slot decides.
func (s *Script) View() (*View, bool) {
	slots := map[litmus.Location]int{}
	for i, slot := range s.Slots {
		if slot.Lasts {
			slots[s.location(slot)] = i
		}
	}
	p := s.Program
	v := &View{p.Cells, make([]int, len(p.Cells)), make(litmus.State, len(p.Cells))}
	for i, cell := range p.Cells {
		slot, isSlot := slots[cell.Location]
		switch v.slots[i] = -1; {
		case isSlot:
			v.slots[i] = slot
		case cell.Kind != litmus.Register:
			v.fixed[i] = p.Memory[p.Variable(cell.Name)].Init[cell.Index] // it is never written
		default:
			return nil, false
		}
	}
	return v, true
}

// State returns all cells of the state that a run with these values ends in.
func (v *View) State(values []uint32) litmus.State {
	state := make(litmus.State, len(v.cells))
	for i, slot := range v.slots {
		if state[i] = v.fixed[i]; slot >= 0 {
			state[i].Int = v.cells[i].Type.Cut(int64(values[slot]))
		}
	}
	return state
}
