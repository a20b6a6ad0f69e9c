package search

import "slices"

// A change gives a gene a value.
type change struct {
	gene  int
	value uint16
}

// addSeeds lists settings that are often good. The search starts from them.
func (s *Space) addSeeds() {
	const mostLoners = 4
	threads := len(s.program.Threads)
	s.addSeed()
	s.addSeed(change{BatchGene, MaxBatch})
	s.addSeed(change{BatchGene, 16}, change{StrideGene, 16})

	// A thread whose loads hit while its stores wait reorders the two.
	stalled := func(thread int, drag uint16) []change {
		return append(s.preloadAll(thread, Touch), change{s.ThreadGenes(thread) + DragGene, drag})
	}
	var all []change
	for thread := range threads {
		all = append(all, stalled(thread, 1)...)
	}
	s.addSeed(append(all, change{BatchGene, 48})...)

	// If the others have fences, they must pass while it still waits.
	drags := []uint16{2, 8}
	if threads > 2 {
		drags = []uint16{2, 12, 48}
	}
	for loner := range min(threads, mostLoners) {
		for _, drag := range drags {
			changes := append(stalled(loner, drag), change{BatchGene, 48})
			for thread := range threads {
				if thread != loner {
					changes = append(changes, s.preloadAll(thread, Touch)...)
					changes = append(changes, change{s.ThreadGenes(thread) + SkewGene, 128})
				}
			}
			s.addSeed(changes...)
		}
	}
}

func (s *Space) preloadAll(thread int, how Preload) (changes []change) {
	for v := range s.Variables {
		changes = append(changes, change{s.ThreadGenes(thread) + FirstPreloadGene + v, uint16(how)})
	}
	return changes
}

// addSeed adds the default setting with those changes that the hints allow.
func (s *Space) addSeed(changes ...change) {
	seed := make(Setting, len(s.Choices))
	for gene, choices := range s.Choices {
		seed[gene] = choices[0]
	}
	for _, c := range changes {
		if len(s.Choices[c.gene]) > 1 {
			seed[c.gene] = c.value
		}
	}
	if !slices.ContainsFunc(s.Seeds, func(other Setting) bool { return slices.Equal(seed, other) }) {
		s.Seeds = append(s.Seeds, seed)
	}
}
