package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// huntSettings holds the flags of hunt.
type huntSettings struct {
	hunt.Options
	target       target.Options
	arch         litmus.Arch
	seed, cycles int
	json         bool
}

// noSeed stands for a seed that is not given.
const noSeed = -1

func (a *app) huntCommand() *cli.Command {
	s := &huntSettings{seed: noSeed, target: target.Options{Config: harness.DefaultConfig()}}
	s.Target, s.Generator, s.Shrink = "native", hunt.Generators[0], true
	return a.sharded(&cli.Command{
		Name: "hunt", Usage: "generate racy tests until one breaks the memory model, and shrink it, as McVerSi would",
		Flags: slices.Concat(
			setupFlags(&s.Setup, &s.target),
			flags("Tests", s.testOptions()...),
			flags("Running", s.runOptions()...),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return fmt.Errorf("hunt makes its own tests; to run %s, use `concord run`", cmd.Args().First())
			}
			return a.hunt(ctx, s)
		},
	})
}

func (s *huntSettings) testOptions() []option {
	return []option{
		{"arch", "ARCH", "X86_64, AArch64 or RISCV (default: the target's own)", func(text string) error {
			var known bool
			if s.arch, known = litmus.ParseArch(text); !known || s.arch == litmus.X86 {
				return errors.New("expected X86_64, AArch64 or RISCV")
			}
			return nil
		}},
		{"generator", "NAME", "ring (default), or one of McVerSi's: mcversi, gp or random", setWord(&s.Generator, hunt.Generators...)},
		{"range", "SIZE", "the memory of McVerSi's tests: 1k or 8k (default)", setRange(&s.Range)},
		{"seed", "N", "start the random choices from N (default: random)", setCount(&s.seed, 0, math.MaxInt)},
	}
}

func setRange(kibibytes *int) func(string) error {
	return func(text string) (err error) {
		if *kibibytes, err = strconv.Atoi(strings.TrimRight(text, "kKiBb")); err != nil || !slices.Contains(hunt.Ranges, *kibibytes) {
			return errors.New("expected 1k or 8k")
		}
		return nil
	}
}

func (s *huntSettings) runOptions() []option {
	return []option{
		{"time", "TIME", "stop after so long (default: when coverage has stopped growing)", setDuration(&s.Time)},
		{"cycles", "N", "stop after so many simulated cycles", setCount(&s.cycles, 1, math.MaxInt)},
		{"keep-going", "", "go on after a finding, and group findings by cause", setBool(&s.KeepGoing)},
		{"shrink", "", "shrink each finding (default; -shrink=false does not)", setBool(&s.Shrink)},
		{"o", "DIR", "keep the state and the findings here, and resume from it (default: a new hunt-N)", setText(&s.Dir)},
		{"json", "", "print JSON Lines, of which the last is the summary", setBool(&s.json)},
	}
}

// complete fills in what the flags have left open.
func (s *huntSettings) complete(a *app) error {
	if isOurs := s.Generator == hunt.Generators[0]; !isOurs {
		s.Range = cmp.Or(s.Range, slices.Max(hunt.Ranges))
	} else if s.Range != 0 {
		return errors.New("-range is for the generators mcversi, gp and random")
	}
	s.Arch, s.Model = s.arch.String(), cmp.Or(s.Model, strings.ToLower(script.ModelFor(s.arch).String()))
	if s.Cycles = uint64(s.cycles); s.Cycles > 0 {
		s.Cycles = max(1, a.shard.Share(s.Cycles))
	}
	if a.shard.Count() > 1 {
		s.Dir = filepath.Join(cmp.Or(s.Dir, "hunt"), fmt.Sprint("shard-", a.shard.Number()))
	}
	var resumed bool
	if s.seed != noSeed {
		s.Seed = uint64(s.seed) + uint64(a.shard.Index())<<32
	} else if s.Seed, resumed = hunt.SeedIn(s.Dir); !resumed {
		s.Seed = uint64(rand.Uint32())
	}
	return nil
}

// collectLess suits commands that make each test anew and keep few, where
// collections would take a third of the time. Their heap grows with the cores, so it has no cap.
func collectLess() { debug.SetGCPercent(300) }

func (a *app) hunt(ctx context.Context, s *huntSettings) error {
	collectLess()
	opened, err := target.Open(ctx, s.Target, s.target)
	if err != nil {
		return err
	}
	defer opened.Close()
	if s.arch == 0 {
		if s.arch, err = target.OwnArch(s.Target, opened); err != nil {
			return err
		}
	}
	device, err := opened.Recorder(s.arch)
	if err = cmp.Or(err, s.complete(a)); err != nil {
		return err
	}
	watcher := &huntWatcher{app: a, json: s.json}
	s.Watcher = watcher
	campaign, err := hunt.Open(device, s.Options)
	if err != nil {
		return err
	}
	defer campaign.Close()

	watcher.begin(campaign)
	summary, err := campaign.Run(ctx)
	watcher.end(summary, err)
	if a.part == nil {
		a.printHunt(summary, s.json)
	}
	a.keep(uint64(a.shard.Index()), summary)
	return err
}
