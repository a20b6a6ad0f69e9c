package mcversi

import (
	"math/rand/v2"
	"slices"

	"github.com/concord-verify/concord/internal/hunt/gen"
)

const (
	populationSize = 100
	// mostSteps limits the steps under way at once. A child waits some 25
	// steps to be drawn anyway, so these few hardly slow the evolution.
	mostSteps = 16
)

// Genetic is a steady-state genetic algorithm. Each step draws four tests and
// runs those that have no score. They meet in two tournaments, and the child
// of the winners replaces the oldest test.
type Genetic struct {
	Population []Individual
	Oldest     int
	// Drawn holds the steps that wait for scores, as indexes into the population.
	Drawn    [][4]int
	Coverage Coverage
	// MostNDT is the highest non-determinism so far, which scales the rest.
	MostNDT float64

	space
	isSelective bool
}

// An Individual is a test of the population.
type Individual struct {
	Genome  Genome
	Scored  bool
	Fitness float64
	// Fit holds, in order, the addresses whose accesses raced more than the test's mean.
	Fit []uint32
}

// NewStandard returns the algorithm with one-point crossover. Its fitness
// weighs coverage and non-determinism alike.
func NewStandard(setting gen.Setting, kibibytes int) *Genetic {
	return &Genetic{space: space{setting, kibibytes}}
}

// NewSelective returns McVerSi proper. Its crossover keeps what races, and its fitness is coverage.
func NewSelective(setting gen.Setting, kibibytes int) *Genetic {
	return &Genetic{space: space{setting, kibibytes}, isSelective: true}
}

// Propose ends the steps that have their scores, and begins about n more.
func (g *Genetic) Propose(random *rand.Rand, n int) (proposals []gen.Proposal) {
	for len(g.Population) < populationSize {
		g.Population = append(g.Population, Individual{Genome: g.genome(random)})
	}
	for len(proposals) == 0 {
		g.breed(random)
		var running []int
		for len(g.Drawn) < mostSteps && len(running) < n {
			drawn := [4]int(random.Perm(populationSize))
			g.Drawn = append(g.Drawn, drawn)
			for _, i := range drawn {
				if !g.Population[i].Scored && !slices.Contains(running, i) {
					running, proposals = append(running, i), append(proposals, g.score(&g.Population[i]))
				}
			}
		}
	}
	return proposals
}

func (g *Genetic) breed(random *rand.Rand) {
	winner := func(a, b int) *Individual {
		if g.Population[b].Fitness > g.Population[a].Fitness {
			a = b
		}
		return &g.Population[a]
	}
	cross := g.crossAtOnePoint
	if g.isSelective {
		cross = g.crossSelectively
	}
	var children []Genome
	for _, drawn := range g.Drawn {
		children = append(children, cross(random, winner(drawn[0], drawn[1]), winner(drawn[2], drawn[3])))
	}
	for _, child := range children {
		g.Population[g.Oldest], g.Oldest = Individual{Genome: child}, (g.Oldest+1)%populationSize
	}
	g.Drawn = nil
}

// score returns the proposal whose lesson gives an individual its score.
func (g *Genetic) score(individual *Individual) gen.Proposal {
	proposal := g.propose(individual.Genome)
	proposal.Review = func(outcome gen.Outcome) gen.Lesson {
		ndt, fit := nondeterminism(outcome)
		return func() {
			g.MostNDT = max(g.MostNDT, ndt)
			fitness := ndt / max(g.MostNDT, 1)
			if len(outcome.Coverage) > 0 {
				if coverage := g.Coverage.fitness(outcome.Coverage); g.isSelective {
					fitness = coverage
				} else {
					fitness = (fitness + coverage) / 2
				}
			}
			individual.Scored, individual.Fitness, individual.Fit = true, fitness, fit
		}
	}
	return proposal
}
