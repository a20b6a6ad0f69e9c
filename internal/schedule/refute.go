package schedule

import (
	"context"
	"maps"
	"slices"
)

// An Edge is a step of a cycle.
type Edge struct {
	From, To Node
	Index    int32 // how many were added before it
	Label    Label
	// Supposed marks the step from the end of a section to the start of one that
	// is supposed to come later. It has no index or label.
	Supposed bool
}

// A Proof shows that there is no order. It is a cycle, or else a proof for
// each order of two sections.
type Proof struct {
	Cycle []Edge
	// Cases[i] supposes that the section which Starts[i] opens comes first.
	Starts [2]Node
	Cases  [2]*Proof
}

// A lemma is pairs that cannot all hold, backward along the cycle that they close.
type lemma []pair

// Cycles returns, after Solve has found no order, the cycles that rule out all.
func (s *Solver) Cycles() (cycles [][]Edge) {
	f := s.newFinder()
	if s.cyclic {
		for n := range s.nodes {
			s.nodes[n].place = idle
		}
		n := s.onCycle()
		return [][]Edge{f.path(n, n)}
	}
	for _, l := range s.lemmas() {
		cycles = append(cycles, f.cycle(l))
	}
	return cycles
}

// lemmas returns those that the last conflict rests on.
func (s *Solver) lemmas() (lemmas []lemma) {
	used, work := map[int32]bool{}, []int32(nil)
	add := func(l lemma, cycle span) {
		for _, id := range s.list(cycle) {
			if l = append(l, s.choices[id].pair); !used[id] {
				used[id], work = true, append(work, id)
			}
		}
		lemmas = append(lemmas, l)
	}
	add(nil, s.conflict)
	for i := 0; i < len(work); i++ {
		switch c := s.choices[work[i]]; c.basis {
		case forced:
			add(lemma{c.reversed()}, c.cycle)
		case learnt:
			add(nil, c.cycle)
		}
	}
	return lemmas
}

// maxCases is how many cases Prove may try.
const maxCases = 20_000

// Prove returns, after Solve has found no order, the reason.
func (s *Solver) Prove(ctx context.Context) (*Proof, error) {
	if s.cyclic {
		return &Proof{Cycle: s.Cycles()[0]}, nil
	}
	p := prover{finder: s.newFinder(), ctx: ctx, known: s.lemmas(), supposed: map[pair]bool{}}
	proof, _, err := p.prove()
	return proof, err
}

// A prover splits cases until each falls to a lemma.
type prover struct {
	finder
	ctx      context.Context
	known    []lemma
	supposed map[pair]bool
	cases    int
}

// prove returns a proof under what is supposed, and the pairs that it needs.
func (p *prover) prove() (*Proof, map[pair]bool, error) {
	if p.cases++; p.cases > maxCases {
		return nil, nil, ErrTooHard
	}
	if err := p.ctx.Err(); err != nil {
		return nil, nil, err
	}
	nearest, open := p.nearest()
	needs := map[pair]bool{}
	if len(open) == 0 {
		for _, pair := range nearest {
			needs[pair] = true
		}
		return &Proof{Cycle: p.cycle(nearest)}, needs, nil
	}
	split := &Proof{}
	for i, side := range [...]pair{open[0], open[0].reversed()} {
		p.supposed[side] = true
		proof, needed, err := p.prove()
		delete(p.supposed, side)
		if err != nil || !needed[side] {
			return proof, needed, err
		}
		delete(needed, side)
		maps.Copy(needs, needed)
		split.Starts[i], split.Cases[i] = p.sections[side.before].first, proof
	}
	return split, needs, nil
}

// nearest returns the lemma that lacks the fewest pairs, and those pairs.
func (p *prover) nearest() (best lemma, lacks []pair) {
	for _, l := range p.known {
		if slices.ContainsFunc(l, func(q pair) bool { return p.supposed[q.reversed()] }) {
			continue
		}
		open := slices.DeleteFunc(slices.Clone(l), func(q pair) bool { return p.supposed[q] })
		if best == nil || len(open) < len(lacks) {
			best, lacks = l, open
		}
	}
	return best, lacks
}
