package litmus

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Cell is one value of a final state: a register, a variable that is not
// an array, or an element of an array.
type Cell struct {
	Location
	Type Type
}

// A State holds a value for each of a program's cells, or for each shown
// one. Numbers are cut to their cell's type.
type State []Value

// An item is a shown location, with the number of cells of a whole array.
type item struct {
	Location
	length int
}

// A Check is a proposition over the cells of a State.
type Check struct {
	Op    Op
	Args  []*Check
	Cell  int   // of Equals and Same
	Other int   // of Same
	Value Value // of Equals
}

// Holds reports whether the state satisfies the check.
func (c *Check) Holds(state State) bool {
	holds := func(arg *Check) bool { return arg.Holds(state) }
	switch c.Op {
	case And:
		return !slices.ContainsFunc(c.Args, func(arg *Check) bool { return !holds(arg) })
	case Or:
		return slices.ContainsFunc(c.Args, holds)
	case Implies:
		return !holds(c.Args[0]) || holds(c.Args[1])
	case Not:
		return !holds(c.Args[0])
	case Equals:
		return state[c.Cell] == c.Value
	}
	return state[c.Cell] == state[c.Other]
}

// StateText yields the text of a state piece by piece: what comes before
// each shown cell, with that cell's index, and last the ending, with -1.
func (p *Program) StateText() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		text, cell := "", 0
		for i, it := range p.items {
			if i > 0 {
				text += " "
			}
			opening, closing := it.Format(p.Test.Arch)+"=", ";"
			if it.length > 0 {
				opening, closing = it.Name+"={", "};"
			}
			text += opening
			for range max(it.length, 1) {
				if !yield(text, cell) {
					return
				}
				text, cell = ",", cell+1
			}
			text = closing
		}
		yield(text, -1)
	}
}

// FormatState prints a state as logs do.
func (p *Program) FormatState(state State, hex bool) string {
	line := p.AppendStates(nil, []State{state}, hex)
	return string(line[:len(line)-1])
}

// AppendStates adds a line for each state, as FormatState prints it.
func (p *Program) AppendStates(lines []byte, states []State, hex bool) []byte {
	texts := make([]string, 0, p.Shown+1)
	for text := range p.StateText() {
		texts = append(texts, text)
	}
	for _, state := range states {
		for cell, text := range texts[:p.Shown] {
			lines = state[cell].append(append(lines, text...), p.Cells[cell].Type, hex)
		}
		lines = append(append(lines, texts[p.Shown]...), '\n')
	}
	return lines
}

// CompareValues orders values as logs list states: numbers, then addresses.
func CompareValues(a, b Value) int {
	if a.Kind == Number && b.Kind == Number {
		return cmp.Compare(a.Int, b.Int)
	}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Thread, b.Thread),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Int, b.Int))
}

// FormatCondition prints the quantified condition as logs do.
func (p *Program) FormatCondition(hex bool) string {
	value := func(l Literal, text []byte) []byte {
		if l.Kind == Address {
			l.Int *= int64(p.Memory[p.Variable(l.Name)].Type.Size)
		}
		return l.Value.append(text, asWritten, hex)
	}
	text := appendAll(make([]byte, 0, 128), p.Test.Quantifier.String(), " (")
	return string(append(cmp.Or(p.cond, p.Test.Cond).append(text, Not, func(text []byte, atom *Prop) []byte {
		if atom.Array {
			text = append(text, atom.Left.Name...)
		} else {
			text = atom.Left.Location.append(text, p.Test.Arch)
		}
		if text = append(text, '='); atom.Op == Same {
			return atom.Right.Location.append(text, p.Test.Arch)
		}
		return appendList(text, atom.Values, atom.Array, value)
	}), ')'))
}

// observe lists the cells of a state and binds the propositions to them.
func (r *resolver) observe() (err error) {
	first := map[Location]int{} // the first cell of each observed location
	if r.out.items, err = r.addCells(r.shownRefs(), first); err != nil {
		return err
	}
	r.out.Shown = len(r.out.Cells)
	if r.Filter != nil {
		if _, err = r.addCells(r.Filter.Refs(), first); err != nil {
			return err
		}
	}
	if r.out.Cond, err = r.bind(r.Cond, first); err != nil || r.Filter == nil {
		return err
	}
	r.out.Filter, err = r.bind(r.Filter, first)
	return err
}

// addCells appends the cells of the locations that have none yet.
func (r *resolver) addCells(refs iter.Seq[*Ref], first map[Location]int) ([]item, error) {
	fresh := make([]*Ref, 0, 8)
	for ref := range refs {
		if _, known := first[ref.Location]; !known {
			first[ref.Location], fresh = 0, append(fresh, ref)
		}
	}
	slices.SortFunc(fresh, func(a, b *Ref) int { return compareLocations(r.Arch, a.Location, b.Location) })
	items := make([]item, len(fresh))
	r.out.Cells = slices.Grow(r.out.Cells, len(fresh))
	for i, ref := range fresh {
		start := len(r.out.Cells)
		first[ref.Location], items[i].Location = start, ref.Location
		err := r.addCellsOf(ref.Location)
		if _, located := err.(*Error); err != nil && !located {
			err = &Error{File: r.File, Line: ref.Line, Err: err}
		}
		if err != nil {
			return nil, err
		}
		if r.out.Cells[start].Kind != ref.Kind {
			items[i].length = len(r.out.Cells) - start
		}
	}
	return items, nil
}

func (r *resolver) addCellsOf(l Location) error {
	add := func(l Location, t Type) { r.out.Cells = append(r.out.Cells, Cell{l, t}) }
	if l.Kind == Register {
		t, err := r.typeOf(l)
		add(l, t)
		return err
	}
	switch v := r.out.Memory[r.out.Variable(l.Name)]; {
	case l.Kind == Element && (!v.IsArray || l.Index >= len(v.Init)):
		return fmt.Errorf("%s is not a cell of a declared array", l.Format(r.Arch))
	case l.Kind == Element || !v.IsArray:
		add(l, v.Type)
	default:
		for i := range v.Init {
			add(Location{Kind: Element, Name: l.Name, Index: i}, v.Type)
		}
	}
	return nil
}

// arrayLength returns the length of a whole array, and 0 for anything else.
func (r *resolver) arrayLength(l Location) int { return r.declaration(l).Length }

func (r *resolver) bind(p *Prop, first map[Location]int) (*Check, error) {
	if p.Op >= Equals {
		return r.bindAtom(p, first)
	}
	check := &Check{Op: p.Op, Args: make([]*Check, 0, len(p.Args))}
	for _, arg := range p.Args {
		bound, err := r.bind(arg, first)
		if err != nil {
			return nil, err
		}
		check.Args = append(check.Args, bound)
	}
	return check, nil
}

func (r *resolver) bindAtom(p *Prop, first map[Location]int) (*Check, error) {
	length, given := r.arrayLength(p.Left.Location), 0
	switch {
	case p.Op == Same:
		given = r.arrayLength(p.Right.Location)
	case p.Array:
		given = len(p.Values)
	}
	if length != given {
		return nil, r.errorf(p.Left.Line, "%s is compared with something of another length", p.Left.written(r.Arch))
	}
	if r.compared += length; r.compared > MaxCells {
		return nil, r.errorf(p.Left.Line, "comparisons of whole arrays come to more than the limit of %d cells", MaxCells)
	}
	var all []*Check
	for i := range max(length, 1) {
		check := &Check{Op: p.Op, Cell: first[p.Left.Location] + i}
		if p.Op == Same {
			check.Other = first[p.Right.Location] + i
		} else {
			check.Value = r.value(p.Values[i], r.out.Cells[check.Cell].Type)
		}
		if length == 0 {
			return check, nil
		}
		all = append(all, check)
	}
	return &Check{Op: And, Args: all}, nil
}
