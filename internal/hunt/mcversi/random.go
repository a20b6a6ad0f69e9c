// Package mcversi holds the three generators of Elver and Nagarajan's McVerSi
// (HPCA 2016): random tests, a standard genetic algorithm, and one with
// selective crossover.
package mcversi

import (
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/hunt/gen"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
)

// The shape of a test.
const (
	length     = 1000 // operations, in all threads
	iterations = 10
	stride     = 16 // bytes between variables
	// Memory is cut into partitions, whose bases lie far apart.
	partitionSize, partitionSpacing = 512, 1 << 20
	longestDelay                    = 50
	// barrierSkew is how far apart, in cycles, a tight barrier lets threads go.
	barrierSkew = 8
)

// The kinds of operation, with the share of each in a hundred.
var (
	kinds = []racy.Op{
		{Kind: racy.Load}, {Kind: racy.Load, Dependency: racy.ByAddress}, {Kind: racy.Store},
		{Kind: racy.Swap}, {Kind: racy.Flush}, {Kind: racy.Delay},
	}
	shares = []int{50, 5, 42, 1, 1, 1}
)

// A Gene is an operation with its thread.
type Gene struct {
	racy.Op
	Thread uint8
}

// A Genome is a test as one flat list, whose order is program order.
type Genome []Gene

// A space is all the tests that a generator may make.
type space struct {
	setting   gen.Setting
	kibibytes int // of test memory
}

// Random draws each test anew.
type Random struct{ space }

// NewRandom returns a generator whose tests range over so many KiB, at most 8.
func NewRandom(setting gen.Setting, kibibytes int) *Random { return &Random{space{setting, kibibytes}} }

// GobEncode and GobDecode say that it learns nothing, since gob refuses a type with no exported field.
func (*Random) GobEncode() ([]byte, error) { return nil, nil }
func (*Random) GobDecode([]byte) error     { return nil }

// Propose returns n tests.
func (r *Random) Propose(random *rand.Rand, n int) []gen.Proposal {
	proposals := make([]gen.Proposal, n)
	for i := range proposals {
		proposals[i] = r.propose(r.genome(random))
	}
	return proposals
}

func (s space) genome(random *rand.Rand) Genome {
	genome := make(Genome, length)
	for i := range genome {
		genome[i] = s.gene(random)
	}
	return genome
}

func (s space) gene(random *rand.Rand) Gene {
	g := Gene{kinds[chance.Pick(random, shares...)], uint8(random.IntN(s.setting.Cores))}
	if g.Kind == racy.Delay {
		g.Cycles = uint8(1 + random.IntN(longestDelay))
		return g
	}
	offset := uint32(random.IntN(s.kibibytes<<10/stride) * stride)
	g.Address = offset/partitionSize*min(partitionSpacing, s.setting.Span/racy.MaxRegions) + offset%partitionSize
	return g
}

func (s space) propose(genome Genome) gen.Proposal {
	test := &racy.Test{
		Arch: s.setting.Arch, Threads: make([][]racy.Op, s.setting.Cores),
		Scene: script.Scene{Skew: barrierSkew, Warmup: script.Flushed},
	}
	for _, g := range genome {
		test.Threads[g.Thread] = append(test.Threads[g.Thread], g.Op)
	}
	return gen.Proposal{Test: test, Runs: iterations}
}
