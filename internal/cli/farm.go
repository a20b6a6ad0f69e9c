package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/farm"
	"github.com/concord-verify/concord/internal/shard"
)

// A farmed command is one whose shards can be merged.
type farmed struct {
	name     string
	build    func(*app) *cli.Command
	merge    func(*app, *shard.Whole) error
	defaults func(seed string) []string
}

var farmedCommands = []farmed{
	{"run", (*app).runCommand, (*app).mergeRun, commonSeed},
	{"hunt", (*app).huntCommand, (*app).mergeHunt, func(seed string) []string { return append(commonSeed(seed), "-o", "hunt-"+seed) }},
	{"study", (*app).studyCommand, (*app).mergeStudy, func(string) []string { return nil }},
	{"fuzz", (*app).fuzzCommand, (*app).mergeFuzz, commonSeed},
}

func commonSeed(seed string) []string { return []string{"-seed", seed} }

func (a *app) farmCommand() *cli.Command {
	o := farm.Options{Shards: 16, Tries: 3, Parent: "concord-farm"}
	cmd := &cli.Command{
		Name: "farm", Usage: "spread a run, hunt, study or fuzz over a Slurm cluster, and merge the results", Action: needsCommand,
		UsageText: "concord farm [options] COMMAND [its options and arguments]",
		Flags: flags("",
			option{"shards", "N", "split the work into N jobs (default 16)", setCount(&o.Shards, 1, shard.Most)},
			option{"j", "N", "run at most N at once (default: as many as Slurm will)", setCount(&o.AtOnce, 1, shard.Most)},
			option{"tries", "N", "give up on a shard that has failed N times (default 3)", setCount(&o.Tries, 1, 1000)},
			option{"sbatch", "OPTIONS", "pass these to sbatch, as in -sbatch '-p long --time=30'", appendText(&o.Sbatch)},
			option{"dir", "DIR", "keep the state here, where all nodes can write (default concord-farm)", setText(&o.Parent)},
			option{"program", "PATH", "concord on the nodes (default: this one)", setText(&o.Program)},
			option{"fresh", "", "start again, where the same command would resume", setBool(&o.Fresh)},
		),
	}
	for _, c := range farmedCommands {
		cmd.Commands = append(cmd.Commands, &cli.Command{
			Name: c.name, Usage: "spread concord " + c.name, SkipFlagParsing: true, HideHelp: true,
			Action: func(ctx context.Context, cmd *cli.Command) error {
				o.Command, o.Defaults = slices.Concat([]string{c.name}, cmd.Args().Slice()), c.defaults
				return a.rehearse(c, o.Command, func() error { return a.farm(ctx, o) })
			},
		})
	}
	cmd.Commands = append(cmd.Commands, &cli.Command{
		Name: "merge", Usage: "print the results of shards that were run with -part", ArgsUsage: "FILE|FOLDER...",
		Action: func(_ context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("farm merge needs the files that -part wrote, or their folder")
			}
			_, err := a.mergeParts(cmd.Args().Slice()...)
			return err
		},
	})
	return cmd
}

// rehearse parses a command's flags, so that a mistake waits in no queue, and then goes on unless they ask for help.
func (a *app) rehearse(c farmed, line []string, goOn func() error) error {
	cmd := c.build(a)
	cmd.Action = func(_ context.Context, cmd *cli.Command) error {
		switch {
		case cmd.IsSet("shard") || cmd.IsSet("part"):
			return errors.New("farm gives each job its -shard and -part; say how many with farm's -shards")
		case c.name == "run" && cmd.IsSet("o"):
			return errExportedPart
		case c.name == "run" && !cmd.Args().Present():
			return errors.New("run needs litmus files; try `concord run -help`")
		}
		return goOn()
	}
	// With farm's context, the command would take farm for its parent.
	return a.root(cmd).Run(context.Background(), slices.Concat([]string{"concord"}, line))
}

func (a *app) farm(ctx context.Context, o farm.Options) (err error) {
	o.Version, o.Say = version(), func(format string, args ...any) { a.say("farm: "+format, args...) }
	if o.Program == "" {
		if o.Program, err = os.Executable(); err != nil {
			return err
		}
	}
	f, err := farm.Open(ctx, o)
	if err != nil {
		return err
	}
	defer f.Close()
	err = f.Run(ctx)
	isFinished, shortfall := a.mergeParts(f.Folder)
	switch {
	case err != nil:
		return err
	case !isFinished:
		return fmt.Errorf("%w\nthe same command tries any unfinished shards again; -fresh starts from nothing", shortfall)
	case a.stdout.Flush() != nil: // the same command prints the results again
		return shortfall
	}
	return errors.Join(shortfall, f.Finish())
}

// mergeParts prints what one command would have, and tells whether all shards have finished.
func (a *app) mergeParts(paths ...string) (isFinished bool, _ error) {
	parts, unread := shard.ReadAll(paths...)
	if len(parts) == 0 {
		return false, cmp.Or(unread, errors.New("no shard has left a result"))
	}
	whole, err := shard.Join(parts)
	if err != nil {
		return false, errors.Join(unread, err)
	}
	i := slices.IndexFunc(farmedCommands, func(c farmed) bool { return c.name == whole.Command[0] })
	if i < 0 {
		return false, fmt.Errorf("%s: this concord cannot merge the results of %q", parts[0].Path, whole.Command[0])
	}
	whole.Err = errors.Join(unread, whole.Err)
	return whole.Finished, farmedCommands[i].merge(a, whole)
}
