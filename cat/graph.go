package cat

import (
	"context"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/rel"
)

// A Graph is an execution that is written out: events numbered from 0, with
// the sets and relations that a model needs, by name.
type Graph struct {
	Events    int
	Sets      map[string][]int
	Relations map[string][][2]int
}

// Check returns the check of the model that a graph fails, or nil if the
// model allows it. If the model lists coherence orders, any of them will do.
func (m *Model) Check(ctx context.Context, g Graph, options Options) (*Violation, error) {
	if g.Events < 0 || g.Events > rel.MaxEvents {
		return nil, fmt.Errorf("a graph has from 0 to %d events", rel.MaxEvents)
	}
	x := &writtenOut{Space: rel.NewSpace(g.Events)}
	for name, members := range g.Sets {
		pairs := make([][2]int, len(members))
		for i, member := range members {
			pairs[i][1] = member
		}
		if err := x.add(Primitive{Name: name}, pairs); err != nil {
			return nil, err
		}
	}
	for name, pairs := range g.Relations {
		if err := x.add(Primitive{Name: name, Relation: true}, pairs); err != nil {
			return nil, err
		}
	}
	p := Program{body: m.body, vocabulary: x.vocabulary, options: options}
	return p.Violation(ctx, x)
}

// writtenOut is the Execution of a Graph.
type writtenOut struct {
	rel.Space
	vocabulary Vocabulary
	values     []rel.Bits
}

// add adds a primitive. A set is given as the first row of a relation.
func (x *writtenOut) add(p Primitive, pairs [][2]int) error {
	bits := make(rel.Bits, x.Size())
	for _, pair := range pairs {
		if slices.Min(pair[:]) < 0 || slices.Max(pair[:]) >= x.Space.Events {
			return fmt.Errorf("%s has an event that the graph does not", p.Name)
		}
		x.Row(bits, pair[0]).Add(pair[1])
	}
	x.vocabulary.Primitives, x.values = append(x.vocabulary.Primitives, p), append(x.values, x.Trim(bits))
	return nil
}

func (x *writtenOut) Events() int { return x.Space.Events }

func (x *writtenOut) Primitive(index int, _ bool, _ rel.Bits) rel.Bits { return x.values[index] }
