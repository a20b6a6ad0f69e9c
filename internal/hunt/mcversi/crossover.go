package mcversi

import (
	"math/rand/v2"
	"slices"
)

// The paper's probabilities.
const (
	selectAny  = 0.2   // P_USEL: an access that did not race is selected
	biasToFit  = 0.05  // P_BFA: a fresh operation takes an address that raced
	mutateRate = 0.005 // P_MUT: the least share of a child that is fresh
)

func (g *Genetic) crossAtOnePoint(random *rand.Rand, a, b *Individual) Genome {
	point := random.IntN(length + 1)
	child := slices.Concat(a.Genome[:point], b.Genome[point:])
	g.mutate(random, child)
	return child
}

// crossSelectively takes each slot from a parent whose operation there is
// selected, and otherwise draws it anew.
func (g *Genetic) crossSelectively(random *rand.Rand, a, b *Individual) Genome {
	if random.IntN(2) == 0 { // a wins ties
		a, b = b, a
	}
	selectsA, selectsB := a.selector(random), b.selector(random)
	fit := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Fit, b.Fit))))
	child, fresh := make(Genome, length), 0
	for i := range child {
		switch {
		case selectsA(a.Genome[i]):
			child[i] = a.Genome[i]
		case selectsB(b.Genome[i]):
			child[i] = b.Genome[i]
		default:
			child[i], fresh = g.gene(random), fresh+1
			if child[i].HasAddress() && len(fit) > 0 && random.Float64() < biasToFit {
				child[i].Address = fit[random.IntN(len(fit))]
			}
		}
	}
	if fresh < mutateRate*length {
		g.mutate(random, child)
	}
	return child
}

// selector returns the function that decides whether a gene of the individual is selected.
func (p *Individual) selector(random *rand.Rand) func(Gene) bool {
	isFit := func(g Gene) bool {
		_, found := slices.BinarySearch(p.Fit, g.Address)
		return found
	}
	accesses, fit := 0, 0
	for _, g := range p.Genome {
		if g.HasAddress() {
			if accesses++; isFit(g) {
				fit++
			}
		}
	}
	share := float64(fit) / float64(max(accesses, 1))
	return func(g Gene) bool {
		if g.HasAddress() {
			return isFit(g) || random.Float64() < selectAny
		}
		return random.Float64() < share+selectAny-share*selectAny
	}
}

func (g *Genetic) mutate(random *rand.Rand, genome Genome) {
	for _, i := range random.Perm(length)[:mutateRate*length] {
		genome[i] = g.gene(random)
	}
}
