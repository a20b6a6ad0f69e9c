// Package study compares generators on the simulator: how many cycles each
// takes to find each bug, how many mutants it kills, and what it covers.
package study

import (
	"cmp"
	"context"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/shard"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Plan says what a study compares.
type Plan struct {
	Choices []hunt.Choice
	Bugs    []protocol.Bug
	Mutants Mutants
	// Each bug is hunted from so many seeds, and each mutant from the first.
	FirstSeed uint64
	Seeds     int
	// Cycles is the budget for a bug or a correct design, and MutantCycles that for a mutant.
	Cycles, MutantCycles uint64
	Sim                  sim.Options
}

// Mutants names a set of them. A hash of its name puts each in one half.
type Mutants string

// The sets. Our generator's weights were fitted with the tuning half alone.
const (
	HeldOut    Mutants = "held-out"
	Tuning     Mutants = "tuning"
	AllMutants Mutants = "all"
	NoMutants  Mutants = "none"
)

func (set Mutants) has(m protocol.Mutant) bool {
	return set == AllMutants || set == [...]Mutants{Tuning, HeldOut}[crc32.ChecksumIEEE([]byte(m.Name))%2]
}

// A Class is a kind of design.
type Class string

// The classes.
const (
	Bug     Class = "bug"
	Correct Class = "correct"
	Mutant  Class = "mutant"
)

// correctSeeds limits the hunts on a correct design, which all use up their budget.
const correctSeeds = 3

// A Trial is one hunt, up to its first finding.
type Trial struct {
	Kind string `json:"kind"` // trial
	// Number is its place in the study.
	Number    uint64 `json:"number"`
	Generator string `json:"generator"`
	Class     Class  `json:"class"`
	Protocol  string `json:"protocol"`
	// Name is that of the bug or the mutant.
	Name   string `json:"name,omitempty"`
	Seed   uint64 `json:"seed"`
	Budget uint64 `json:"budget"`
	// Found is set if a run failed within the budget.
	Found bool `json:"found"`
	hunt.Spent
	// Only a correct design has these.
	Coverage map[string]uint64 `json:"coverage,omitempty"`
	Timeline []hunt.Spent      `json:"timeline,omitempty"`

	choice hunt.Choice
	design *protocol.Design
}

// Trials returns those of the plan that belong to a shard, none of which has run.
func (p *Plan) Trials(share shard.Shard) (trials []Trial) {
	number := 0
	add := func(t Trial, seeds int) {
		for _, t.choice = range p.Choices {
			for seed := range seeds {
				if share.Has(number) {
					t.Kind, t.Number, t.Generator, t.Seed = "trial", uint64(number), t.choice.String(), p.FirstSeed+uint64(seed)
					trials = append(trials, t)
				}
				number++
			}
		}
	}
	for _, bug := range p.Bugs {
		name := cmp.Or(bug.Protocol, protocol.Protocols[0].Name)
		add(Trial{Class: Bug, Protocol: name, Name: bug.Name, Budget: p.Cycles, design: mustOpen(name + "+" + bug.Name)}, p.Seeds)
	}
	for _, proto := range protocol.Protocols {
		design := mustOpen(proto.Name)
		add(Trial{Class: Correct, Protocol: proto.Name, Budget: p.Cycles, design: design}, min(p.Seeds, correctSeeds))
		for _, m := range design.Mutants() {
			if p.Mutants.has(m) {
				add(Trial{Class: Mutant, Protocol: proto.Name, Name: m.Name, Budget: p.MutantCycles, design: design.With(m)}, 1)
			}
		}
	}
	return trials
}

func mustOpen(name string) *protocol.Design {
	design, err := protocol.Open(name)
	if err != nil {
		panic(err)
	}
	return design
}

// Run runs trials on all cores, and yields them in order.
func (p *Plan) Run(ctx context.Context, trials []Trial) iter.Seq2[Trial, error] {
	type result struct {
		Trial
		err error
	}
	return func(yield func(Trial, error) bool) {
		for r := range parallel.Map(slices.Values(trials), func(t Trial) result {
			err := t.run(ctx, sim.New(t.design, p.Sim, harness.Config{}))
			return result{t, err}
		}) {
			if !yield(r.Trial, r.err) {
				return
			}
		}
	}
}

// run makes the tests that `concord hunt` makes from the same seed.
func (t *Trial) run(ctx context.Context, device *sim.Device) error {
	search, err := hunt.NewSearch(device, litmus.X86_64, trace.TSO, t.choice, t.Seed)
	if err != nil {
		return err
	}
	failed := false
	goesOn := func() bool { return !failed && search.Cycles < t.Budget }
	for goesOn() {
		if err := search.Round(ctx, search.ExactRound(), func(a *hunt.Attempt) bool { failed = a.Failed; return goesOn() }); err != nil {
			return err
		}
	}
	// On a correct design, any failure counts.
	t.Found, t.Spent = failed && (search.Cycles <= t.Budget || t.Class == Correct), search.Spent
	if t.Class == Correct {
		t.Coverage, t.Timeline = search.Coverage(), search.Timeline
	}
	return nil
}
