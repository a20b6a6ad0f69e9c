package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/examples"
	"github.com/concord-verify/concord/internal/outfile"
)

func (a *app) examplesCommand() *cli.Command {
	return &cli.Command{
		Name: "examples", Usage: "write the examples of the manual into a folder (default: examples)", ArgsUsage: "[FOLDER]",
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.NArg() > 1 {
				return errors.New("examples takes one folder")
			}
			dir := cmp.Or(cmd.Args().First(), "examples")
			if err := outfile.CopyTree(dir, examples.Files); err != nil {
				return err
			}
			a.say("The examples are in %s.", dir)
			return nil
		},
	}
}
