package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/target"
)

func (a *app) targetsCommand() *cli.Command {
	var json bool
	return &cli.Command{
		Name: "targets", Usage: "list the devices that -target takes, and the simulator's bugs",
		Flags: flags("", option{"json", "", "print JSON Lines", setBool(&json)}),
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return errors.New("targets takes no arguments")
			}
			if !json {
				return a.printTargets()
			}
			for _, info := range target.List() {
				a.printJSON(info)
			}
			return nil
		},
	}
}

func (a *app) printTargets() error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TARGET\tRUNS HERE\tCORES\tREPORTS\tWHAT IT IS")
	bugs := "\nTARGET WITH A BUG\tWHAT IS WRONG\n"
	for _, info := range target.List() {
		reports := "states"
		if info.Inside {
			reports += ", rf, co, coverage"
		} else if info.Coverage {
			reports += ", coverage"
		}
		cores := "any"
		if info.Cores > 0 {
			cores = strconv.Itoa(info.Cores)
		}
		if info.Bug {
			bugs += info.Name + "\t" + info.Summary + "\n"
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", info.Name, cmp.Or(strings.Join(info.Archs, " "), "nothing"), cores, reports, info.Summary)
		}
	}
	fmt.Fprint(table, bugs)
	return table.Flush()
}
