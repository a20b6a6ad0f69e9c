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
	fixed litmus.State // what is the same in every run
	ends  []ending
}

// An ending is a cell of a state that holds the value of a slot.
type ending struct {
	cell, slot int
	isSigned   bool
}

// View fails if the test's state has a register whose value is computed from
// one that was read. Any error is a [*litmus.Error] for an [*UnfitError].
func (s *Script) View() (*View, error) {
	p := s.Program
	slots, finals := map[int32]int{}, map[litmus.Location]int{}
	for i, slot := range s.Slots {
		if slots[int32(slot.Op)] = i; s.Trace.Ops[slot.Op].Kind == trace.Final {
			finals[s.location(slot)] = i
		}
	}
	v := &View{cells: p.Cells, fixed: make(litmus.State, len(p.Cells))}
	for i, cell := range p.Cells {
		slot, isWritten := finals[cell.Location]
		switch end := s.shown[i]; {
		case isWritten:
			v.ends = append(v.ends, ending{i, slot, false})
		case cell.Kind != litmus.Register:
			v.fixed[i] = p.Memory[p.Variable(cell.Name)].Init[cell.Index]
		case end.isRead() || end.kind == status:
			v.ends = append(v.ends, ending{i, slots[end.of], end.kind == signedRead})
		case end.kind == number:
			v.fixed[i].Int = cell.Type.Cut(end.n)
		case end.kind == address:
			v.fixed[i] = litmus.Value{Kind: litmus.Address, Name: p.Memory[end.of].Name, Int: end.n}
		default:
			why := "its final state has " + cell.Format(p.Test.Arch) + ", which is neither fixed nor a value that was read"
			return nil, &litmus.Error{File: p.Test.File, Err: &UnfitError{why}}
		}
	}
	return v, nil
}

// AppendState adds all cells of the state that a run with these values ends in.
func (v *View) AppendState(cells litmus.State, values []uint32) litmus.State {
	cells = append(cells, v.fixed...)
	state := cells[len(cells)-len(v.fixed):]
	for _, end := range v.ends {
		n := int64(values[end.slot])
		if end.isSigned {
			n = int64(int32(n))
		}
		state[end.cell].Int = v.cells[end.cell].Type.Cut(n)
	}
	return cells
}
