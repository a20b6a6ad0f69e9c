// Package gen says what a hunt asks of a generator of tests, and holds what
// generators share.
package gen

import (
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

// A Generator proposes tests, and learns from what comes of them. Its exported
// fields are all that it has learnt, and a hunt saves them.
type Generator interface {
	// Propose returns about n tests, and at least one. They may run side by
	// side, and all their lessons are learnt before it is asked again.
	Propose(random *rand.Rand, n int) []Proposal
}

// A Setting is all that a generator is told of its device.
type Setting struct {
	Arch litmus.Arch
	script.Traits
}

// A Proposal is a test to run.
type Proposal struct {
	Test *racy.Test
	Runs int
	// Review, unless it is nil, works out what an outcome teaches. Reviews run
	// side by side, and their lessons then run one by one, in order.
	Review func(Outcome) Lesson
}

// A Lesson changes its generator.
type Lesson func()

// An Outcome is what came of a proposal.
type Outcome struct {
	*script.Script
	*script.Recording
	// Counts is the device's coverage, or else its Races.
	Counts []uint64
}
