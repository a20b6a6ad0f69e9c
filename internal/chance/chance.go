// Package chance makes the random choices that package rand has no function for.
package chance

import "math/rand/v2"

// OneOf returns one of some choices.
func OneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Pick returns an index, with a chance in proportion to its weight.
func Pick[W int | float64](random *rand.Rand, weights ...W) int {
	var total W
	for _, weight := range weights {
		total += weight
	}
	rest := random.Float64() * float64(total)
	for i, weight := range weights {
		if rest -= float64(weight); rest < 0 {
			return i
		}
	}
	return len(weights) - 1
}
