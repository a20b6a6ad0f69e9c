package litmus

import (
	"iter"
	"strings"
)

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

// format prints p with the fewest parentheses that logs use.
func (p *Prop) format(atom func(*Prop) string) string {
	var b strings.Builder
	p.write(&b, Not, atom)
	return b.String()
}

func (p *Prop) write(b *strings.Builder, above Op, atom func(*Prop) string) {
	switch {
	case p.Op >= Equals:
		b.WriteString(atom(p))
	case p.Op == Not:
		b.WriteString("not (")
		p.Args[0].write(b, Not, atom)
		b.WriteByte(')')
	case len(p.Args) == 0:
		b.WriteString([...]string{And: "true", Or: "false"}[p.Op])
	default:
		if bare := above == Not || above == p.Op || above == Or && p.Op == And; !bare {
			b.WriteByte('(')
			defer b.WriteByte(')')
		}
		for i, arg := range p.Args {
			if i > 0 {
				b.WriteString([...]string{And: ` /\ `, Or: ` \/ `, Implies: " => "}[p.Op])
			}
			if i == 0 && p.Op == Implies && arg.Op == Implies {
				arg.write(b, And, atom) // => groups to the right, so this needs parentheses
			} else {
				arg.write(b, p.Op, atom)
			}
		}
	}
}

// formatList prints one value, or an array of them in braces.
func formatList[T any](values []T, array bool, format func(T) string) string {
	if !array {
		return format(values[0])
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = format(v)
	}
	return "{" + strings.Join(texts, ",") + "}"
}
