package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/hunt/study"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// studySettings holds the flags of study.
type studySettings struct {
	study.Plan
	seed, cycles, mutantCycles int
	mutants                    string
	json                       bool
}

func (a *app) studyCommand() *cli.Command {
	s := &studySettings{seed: 1, cycles: 10_000_000, mutantCycles: 1_000_000, mutants: string(study.HeldOut)}
	s.Choices, s.Bugs, s.Seeds = hunt.Choices(), protocol.Bugs, 10
	sizes := slices.DeleteFunc(simulatorOptions(&s.Sim), func(o option) bool { return o.arg == "" })
	return a.sharded(&cli.Command{
		Name: "study", Usage: "compare hunt's generators on the simulator's bugs and on mutants of its protocols",
		Flags: slices.Concat(flags("Study", s.options()...), flags("Simulator", sizes...)),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return errors.New("study takes no file; try `concord study -help`")
			}
			s.FirstSeed, s.Cycles, s.MutantCycles, s.Mutants = uint64(s.seed), uint64(s.cycles), uint64(s.mutantCycles), study.Mutants(s.mutants)
			return a.study(ctx, s)
		},
	})
}

func (s *studySettings) options() []option {
	isChoice := func(c hunt.Choice, name string) bool { return name == c.Generator || name == c.String() }
	isBug := func(b protocol.Bug, name string) bool { return name == b.Name }
	return []option{
		{"generators", "A,B", "such as ring,mcversi,gp-1k,random-8k (default: all, at both ranges)", setSubset(&s.Choices, isChoice)},
		{"bugs", "A,B", "bugs that `concord targets` lists, or none (default: all)", setSubset(&s.Bugs, isBug)},
		{"seeds", "N", "hunt each bug so many times (default 10)", setCount(&s.Seeds, 1, 10_000)},
		{"seed", "N", "the first seed (default 1)", setCount(&s.seed, 0, math.MaxInt)},
		{"cycles", "N", "the budget of a hunt (default 10M)", setCount(&s.cycles, 1, math.MaxInt)},
		{"mutants", "SET", "held-out (default), tuning, all or none",
			setWord(&s.mutants, string(study.HeldOut), string(study.Tuning), string(study.AllMutants), string(study.NoMutants))},
		{"mutant-cycles", "N", "the budget for a mutant (default 1M)", setCount(&s.mutantCycles, 1, math.MaxInt)},
		{"json", "", "print a line of JSON for each hunt, and then the tables", setBool(&s.json)},
	}
}

// setSubset keeps those items of a list that some names, or all or none, ask for.
func setSubset[T any](list *[]T, isNamed func(T, string) bool) func(string) error {
	all := *list
	return func(text string) error {
		names := splitList(strings.ToLower(text))
		for _, name := range names {
			if name != "all" && name != "none" && !slices.ContainsFunc(all, func(item T) bool { return isNamed(item, name) }) {
				return fmt.Errorf("unknown name %q", name)
			}
		}
		*list = slices.DeleteFunc(slices.Clone(all), func(item T) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return name == "all" || isNamed(item, name) })
		})
		return nil
	}
}

func (a *app) study(ctx context.Context, s *studySettings) (err error) {
	if len(s.Choices) == 0 {
		return errors.New("a study needs a generator")
	}
	collectLess()
	var trials []study.Trial
	planned := s.Trials(a.shard)
	bar := a.showBar(int64(len(planned)))
	for trial, failure := range s.Run(ctx, planned) {
		if err = failure; err != nil {
			break
		}
		if trial.Found && trial.Class == study.Correct {
			a.raise(Violation)
			a.say("concord: %s finds a fault in the correct sim:%s, from seed %d", trial.Generator, trial.Protocol, trial.Seed)
		}
		if trials = append(trials, trial); s.json {
			a.printJSON(trial)
		}
		if a.keep(trial.Number, trial); a.stdout.Flush() != nil {
			break
		}
		bar.working(cmp.Or(trial.Name, trial.Protocol))
		bar.advance()
	}
	bar.end()
	if a.part == nil && err == nil {
		a.printStudy(trials, s.json)
	}
	return err
}
