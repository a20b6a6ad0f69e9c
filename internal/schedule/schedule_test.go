package schedule

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
)

var effort = flag.Int("effort", 1, "multiplies the number of random cases")

// A problem has sections from node 2i to node 2i+1. Sections 2k and 2k+1, and
// sometimes more, share a lock.
type problem struct {
	locks []int32
	edges [][2]Node
}

// randomProblem leads edges from starts to ends. They make no cycle alone, and
// at the right density they leave much to the search.
func randomProblem(rng *rand.Rand) (p problem) {
	locks := 3 + rng.IntN(8)
	for i := range 2*locks + rng.IntN(2) {
		p.locks = append(p.locks, int32(i/2%locks))
		p.edges = append(p.edges, [2]Node{Node(2 * i), Node(2*i + 1)})
	}
	for range len(p.locks) * (2 + rng.IntN(3)) {
		if from, to := rng.IntN(len(p.locks)), rng.IntN(len(p.locks)); p.locks[from] != p.locks[to] {
			p.edges = append(p.edges, [2]Node{Node(2 * from), Node(2*to + 1)})
		}
	}
	return p
}

func (p problem) load(s *Solver) {
	s.Reset(2*len(p.locks), len(p.locks), 0)
	for i, e := range p.edges {
		s.Edge(e[0], e[1], Label(i%16))
	}
	for i, lock := range p.locks {
		s.Section(lock, Node(2*i), Node(2*i+1))
	}
}

// rivals returns the pairs of sections with one lock.
func (p problem) rivals() (pairs [][2]Node) {
	for j := range p.locks {
		for i := range j {
			if p.locks[i] == p.locks[j] {
				pairs = append(pairs, [2]Node{Node(i), Node(j)})
			}
		}
	}
	return pairs
}

// solvable tries both orders of each pair of rivals.
func (p problem) solvable(edges, rivals [][2]Node) bool {
	var after [64]uint64
	for _, e := range edges {
		after[e[0]] |= 1 << e[1]
	}
	for k := range 2 * len(p.locks) {
		for i := range 2 * len(p.locks) {
			if after[i]>>k&1 != 0 {
				if after[i] |= after[k]; i == k {
					return false
				}
			}
		}
	}
	if len(rivals) == 0 {
		return true
	}
	a, b := 2*rivals[0][0], 2*rivals[0][1]
	return p.solvable(append(edges, [2]Node{a + 1, b}), rivals[1:]) || p.solvable(append(edges, [2]Node{b + 1, a}), rivals[1:])
}

// fits reports whether an order of all nodes solves the problem.
func (p problem) fits(order []Node) bool {
	before := func(a, b Node) bool { return slices.Index(order, a) < slices.Index(order, b) }
	return len(order) == 2*len(p.locks) &&
		!slices.ContainsFunc(p.edges, func(e [2]Node) bool { return !before(e[0], e[1]) }) &&
		!slices.ContainsFunc(p.rivals(), func(r [2]Node) bool { return !before(2*r[0]+1, 2*r[1]) && !before(2*r[1]+1, 2*r[0]) })
}

// proves reports whether a proof holds, given some edges between sections.
func (p problem) proves(proof *Proof, supposed [][2]Node) bool {
	if proof.Cycle == nil {
		a, b := proof.Starts[0], proof.Starts[1]
		return a != b && p.locks[a/2] == p.locks[b/2] &&
			p.proves(proof.Cases[0], append(supposed, [2]Node{a + 1, b})) && p.proves(proof.Cases[1], append(supposed, [2]Node{b + 1, a}))
	}
	for i, e := range proof.Cycle {
		ends := [2]Node{e.From, e.To}
		if e.To != proof.Cycle[(i+1)%len(proof.Cycle)].From || e.Supposed && !slices.Contains(supposed, ends) || !e.Supposed && (p.edges[e.Index] != ends || e.Label != Label(e.Index%16)) {
			return false
		}
	}
	return true
}

func TestSolvesOrRefutesRandomProblems(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(1, 2)), &Solver{}
	learning := map[bool]int{}
	for range 20_000 * *effort {
		p := randomProblem(rng)
		p.load(s)
		solved, err := s.Solve(t.Context())
		if err != nil || solved != p.solvable(slices.Clip(p.edges), p.rivals()) || solved && !p.fits(s.order) {
			t.Fatalf("got %v, %v for %v", solved, err, p)
		}
		if slices.ContainsFunc(s.choices, func(c choice) bool { return c.basis == learnt }) {
			learning[solved]++
		}
		if solved {
			continue
		}
		if proof, err := s.Prove(t.Context()); err != nil || !p.proves(proof, nil) {
			t.Fatalf("the proof for %v is wrong: %v", p, err)
		}
	}
	if min(learning[true], learning[false]) < 100 {
		t.Errorf("too few problems needed a search: %v", learning)
	}
}

func TestFindsACycleOfEdges(t *testing.T) {
	p, s := problem{locks: []int32{0, 0}, edges: [][2]Node{{0, 1}, {2, 3}, {1, 2}, {3, 1}}}, &Solver{}
	p.load(s)
	if solved, err := s.Solve(t.Context()); solved || err != nil {
		t.Fatalf("got %v, %v", solved, err)
	}
	if proof, err := s.Prove(t.Context()); err != nil || len(proof.Cycle) != 3 || !p.proves(proof, nil) {
		t.Errorf("got %+v, %v", proof, err)
	}
}
