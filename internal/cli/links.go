package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/outfile"
)

// links maps the names of other tools to the command that a link of that name runs.
var links = map[string][]string{
	"herd7":     {"model"},
	"litmus7":   {"run"},
	"diy7":      {"gen", "all"},
	"diyone7":   {"gen", "one"},
	"diycross7": {"gen", "cross"},
	"mcompare7": {"compare"},
	"msum7":     {"merge"},
	"axe":       {"axe"},
}

func (a *app) linksCommand() *cli.Command {
	known := slices.Sorted(maps.Keys(links))
	return &cli.Command{
		Name: "links", Usage: "make links named herd7, litmus7, axe and so on, through which concord acts as those", ArgsUsage: "FOLDER [NAME...]",
		Action: func(_ context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("links needs the folder to put them in, as in `concord links ~/bin`")
			}
			program, err := os.Executable()
			if err != nil {
				return err
			}
			names := cmd.Args().Tail()
			if len(names) == 0 {
				names = known
			}
			for _, name := range names {
				path := filepath.Join(cmd.Args().First(), name)
				if runtime.GOOS == "windows" {
					path += ".exe"
				}
				if links[name] == nil {
					a.fail(fmt.Errorf("unknown name %q; there are %s", name, strings.Join(known, ", ")))
				} else if err := outfile.Link(program, path); err != nil {
					a.fail(err)
				} else {
					fmt.Fprintf(a.stdout, "%s is concord %s\n", path, strings.Join(links[name], " "))
				}
			}
			return nil
		},
	}
}
