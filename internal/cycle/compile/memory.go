package compile

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/litmus"
)

// memory holds the small parts of a test and of its plan. Searches make so
// many that the collector would take longer than all other work.
type memory struct {
	lists     arena[*access]
	variables arena[location]
	steps     arena[litmus.Step]
	operands  arena[isa.Operand]
	literals  arena[litmus.Literal]
	props     arena[litmus.Prop]
}

// release lets the next test overwrite all that was handed out.
func (m *memory) release() {
	*m = memory{m.lists[:0], m.variables[:0], m.steps[:0], m.operands[:0], m.literals[:0], m.props[:0]}
}

// An arena hands out the unused part of its capacity.
type arena[T any] []T

// room returns an empty slice that can grow to n items in place.
func (a *arena[T]) room(n int) []T {
	if cap(*a)-len(*a) < n {
		*a = make([]T, 0, 2*cap(*a)+n)
	}
	start := len(*a)
	*a = (*a)[:start+n]
	return (*a)[start:start:len(*a)]
}

// keep returns a copy of some items.
func (a *arena[T]) keep(items ...T) []T { return append(a.room(len(items)), items...) }

// add returns the place of a copy of one item.
func (a *arena[T]) add(item T) *T { return &a.keep(item)[0] }
