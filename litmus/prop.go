package litmus

import "iter"

// An Op is the operator at the top of a proposition.
type Op uint8

// The operators.
const (
	And     Op = iota // of any number of Args; with none it is true
	Or                // of any number of Args; with none it is false
	Implies           // of two Args
	Not               // of one Arg
	Equals            // a location holds some values
	Same              // two locations hold the same value
)

// A Prop is a proposition about a final state.
type Prop struct {
	Op     Op
	Args   []*Prop
	Left   Ref       // of Equals and Same
	Right  Ref       // of Same
	Values []Literal // of Equals: one, or one for each cell if Array is set
	Array  bool
}

// Refs yields each mention of a location. A nil Prop has none.
func (p *Prop) Refs() iter.Seq[*Ref] {
	return func(yield func(*Ref) bool) {
		for atom := range p.atoms() {
			if !yield(&atom.Left) || atom.Op == Same && !yield(&atom.Right) {
				return
			}
		}
	}
}

func (p *Prop) atoms() iter.Seq[*Prop] {
	return func(yield func(*Prop) bool) { p.visitAtoms(yield) }
}

func (p *Prop) visitAtoms(yield func(*Prop) bool) bool {
	if p == nil {
		return true
	}
	for _, arg := range p.Args {
		if !arg.visitAtoms(yield) {
			return false
		}
	}
	return p.Op < Equals || yield(p)
}

func (p *Prop) clone() *Prop {
	if p == nil {
		return nil
	}
	c := *p
	c.Args = nil
	for _, arg := range p.Args {
		c.Args = append(c.Args, arg.clone())
	}
	return &c
}

// append adds p, as an operand of the operator above, with the fewest
// parentheses that logs use. Below Not it needs none.
func (p *Prop) append(text []byte, above Op, atom func([]byte, *Prop) []byte) []byte {
	switch {
	case p.Op >= Equals:
		return atom(text, p)
	case p.Op == Not:
		return append(p.Args[0].append(append(text, "not ("...), Not, atom), ')')
	case len(p.Args) == 0:
		return append(text, [...]string{And: "true", Or: "false"}[p.Op]...)
	case above != Not && above != p.Op && (above != Or || p.Op != And):
		return append(p.append(append(text, '('), Not, atom), ')')
	}
	for i, arg := range p.Args {
		if i > 0 {
			text = append(text, [...]string{And: ` /\ `, Or: ` \/ `, Implies: " => "}[p.Op]...)
		}
		if i == 0 && p.Op == Implies && arg.Op == Implies {
			text = arg.append(text, And, atom) // => groups to the right, so this needs parentheses
		} else {
			text = arg.append(text, p.Op, atom)
		}
	}
	return text
}

// appendList adds one value, or an array of them in braces.
func appendList(text []byte, values []Literal, array bool, add func(Literal, []byte) []byte) []byte {
	if !array {
		return add(values[0], text)
	}
	text = append(text, '{')
	for i, v := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = add(v, text)
	}
	return append(text, '}')
}
