package search

import "slices"

// addSeeds lists settings that are often good.
func (s *Space) addSeeds() {
	base := make(Setting, len(s.Choices))
	for gene, choices := range s.Choices {
		base[gene] = choices[0]
	}
	type change struct {
		gene  int
		value uint16
	}
	add := func(changes ...change) {
		seed := slices.Clone(base)
		for _, c := range changes {
			if len(s.Choices[c.gene]) > 1 {
				seed[c.gene] = c.value
			}
		}
		if !slices.ContainsFunc(s.Seeds, func(other Setting) bool { return slices.Equal(seed, other) }) {
			s.Seeds = append(s.Seeds, seed)
		}
	}
	add()
	add(change{BatchGene, MaxBatch})
	add(change{BatchGene, 16}, change{StrideGene, 16})
}
