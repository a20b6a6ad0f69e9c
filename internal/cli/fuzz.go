package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/fuzz"
	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/shell"
)

// fuzzSettings holds the flags of fuzz.
type fuzzSettings struct {
	coreSettings
	machine   machineSettings
	options   fuzz.Options
	budget    fuzz.Budget
	programs  int
	shrinking time.Duration
	dir       string
	json      bool
	// The flags that were given, of those that diff also takes and of those that shape programs.
	shared, shaping []string
}

const defaultFuzzTime = 10 * time.Second

func (a *app) fuzzCommand() *cli.Command {
	s := fuzzSettings{budget: fuzz.Budget{Seed: rand.Uint64N(1e12)}, shrinking: 5 * time.Minute, dir: "concord-fuzz"}
	machine := slices.DeleteFunc(s.machine.options(), func(o option) bool { return !slices.Contains([]string{"isa", "board", "fault"}, o.names) })
	machine[0].usage = "the hart, such as rv32imac (default: RV64 with every extension that both cores have)"
	jit := option{"jit", "", "run the built-in device by its JIT, and compare at checkpoints", setBool(&s.options.JIT)}
	return a.sharded(&cli.Command{
		Name: "fuzz", Usage: "run random RISC-V programs on two cores, and shrink a mismatch",
		Flags: slices.Concat(
			flags("Cores", append(noted(&s.shared, s.coreOptions()...), jit)...),
			flags("Machine", noted(&s.shared, machine...)...),
			flags("Programs", noted(&s.shaping, s.programOptions()...)...),
			flags("Running", s.runOptions()...),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return fmt.Errorf("fuzz makes its own programs; to compare %s, use `concord diff`", cmd.Args().First())
			}
			if a.part != nil && !cmd.IsSet("seed") {
				return errors.New("-part needs -seed, so that all shards split one series of programs")
			}
			s.budget.Shard = a.shard
			return a.fuzz(ctx, &s)
		},
	})
}

func (s *fuzzSettings) programOptions() []option {
	appendList := func(list *[]string) func(string) error {
		return func(text string) error {
			*list = append(*list, splitList(text)...)
			return nil
		}
	}
	return []option{
		{"size", "N", "the random instructions in a program, less those around them (default 1000)", setCount(&s.options.Shape.Pieces, 1, 10_000)},
		{"turns", "N", "the most turns of a loop (default: to suit the cores)", setCount(&s.options.Shape.Turns, 1, gen.MostTurns)},
		{"avoid", "A,B", "draw none of these instructions or extensions, such as div*,F", appendList(&s.options.Avoid)},
		{"allow", "A,B", "run into these hazards, which programs keep clear of by default", appendList(&s.options.Allow)},
	}
}

func (s *fuzzSettings) runOptions() []option {
	return []option{
		{"seed", "N", "that of the first program; the next has N+1 (default: random)", func(text string) (err error) {
			if s.budget.Seed, err = strconv.ParseUint(text, 0, 64); err != nil {
				return errors.New("expected a number")
			}
			return nil
		}},
		{"time", "TIME", "begin no program after so long (default " + defaultFuzzTime.String() + ", unless -n is given)", setDuration(&s.budget.Time)},
		{"n count", "N", "run at most N programs", setCount(&s.programs, 1, math.MaxInt)},
		{"j", "N", "run N programs at once (default: one on each CPU)", setCount(&s.options.Workers, 1, 1024)},
		{"shrink-time", "TIME", "shrink a mismatch for at most so long (default 5m)", setDuration(&s.shrinking)},
		{"o", "DIR", "save a failing program here (default concord-fuzz)", setText(&s.dir)},
		{"json", "", "print the result as JSON", setBool(&s.json)},
	}
}

func (a *app) fuzz(ctx context.Context, s *fuzzSettings) (err error) {
	options, budget := s.options, s.budget
	if options.Setup, err = s.setup(); err != nil {
		return err
	}
	options.Hart, options.Board = s.machine.Hart, s.machine.Board
	if budget.Programs = uint64(s.programs); budget.Programs == 0 {
		budget.Time = cmp.Or(budget.Time, defaultFuzzTime)
	}
	campaign, err := fuzz.Open(ctx, options)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer campaign.Close()
	if s.machine.Hart.ISA.XLEN == 0 && (campaign.Target.ISA.XLEN == 32 || campaign.Hart.ISA.XLEN != 0) { // diff would choose another
		s.shared = append(s.shared, "-isa", campaign.Target.ISA.String())
	}

	report := &fuzzReport{app: a, settings: s, campaign: campaign}
	report.begin()
	start := time.Now()
	report.Result, err = campaign.Run(budget)
	report.seconds = time.Since(start).Seconds()
	if f := report.Finding; f != nil {
		err = errors.Join(err, report.settle(f))
	}
	report.end(err)
	return err
}

// settle shrinks a finding and saves it.
func (r *fuzzReport) settle(f *fuzz.Finding) (err error) {
	if r.lines = f.Program.Length(); f.Mismatch != nil {
		r.raise(Violation)
		r.say("concord: mismatch in the program of seed %d; shrinking its %d lines", f.Seed, r.lines)
		err = f.Shrink(r.settings.shrinking)
	} else {
		err = fmt.Errorf("the program of seed %d: %w", f.Seed, f.Trouble)
	}
	source, binary, unsaved := f.Save(r.settings.dir)
	if unsaved != nil {
		return errors.Join(err, fmt.Errorf("cannot save the program; -seed %d -n 1 makes it again: %w", f.Seed, unsaved))
	}
	r.source, r.image = source, binary
	r.replay = r.settings.replayCommand(f, binary)
	return errors.Join(err, r.resultJSON(err).Save(r.headJSON()))
}

// replayCommand returns one that fails for as long as the cores differ on a saved image.
func (s *fuzzSettings) replayCommand(f *fuzz.Finding, binary string) string {
	if s.options.JIT { // diff always steps, so the program is made again
		return shell.Join(slices.Concat([]string{shell.Program(), "fuzz"}, s.shared, []string{"-jit"}, s.shaping, []string{"-seed", fmt.Sprint(f.Seed), "-n", "1"})...)
	}
	return shell.Join(slices.Concat([]string{shell.Program(), "diff"}, s.shared, []string{"-I", fmt.Sprint(f.Rehearsal.Steps), asOperand(binary)})...)
}

// asOperand keeps a path from being taken for a flag.
func asOperand(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
