package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/doctor"
	"github.com/concord-verify/concord/internal/target"
)

func (a *app) doctorCommand() *cli.Command {
	var (
		name    string
		options target.Options
		json    bool
	)
	return &cli.Command{
		Name: "doctor", Usage: "run a test on each target, or on that of -target, and say what to install for the rest",
		Flags: append(flags("", option{"json", "", "print JSON Lines", setBool(&json)}), targetFlags(&name, &options)...),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return errors.New("doctor takes no arguments; -target names one target")
			}
			var diagnoses []doctor.Diagnosis
			if name == "" {
				diagnoses = doctor.All(ctx)
			} else if diagnoses = append(diagnoses, doctor.Examine(ctx, name, options)); diagnoses[0].Health != doctor.Works {
				a.raise(Unchecked)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if !json {
				return a.printDiagnoses(diagnoses)
			}
			for _, d := range diagnoses {
				a.printJSON(d)
			}
			return nil
		},
	}
}

func (a *app) printDiagnoses(diagnoses []doctor.Diagnosis) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TARGET\tHEALTH\tRAN")
	var advice strings.Builder
	for _, d := range diagnoses {
		fmt.Fprintf(table, "%s\t%s\t%s\n", d.Target, d.Health, cmp.Or(strings.Join(d.Archs, " "), "-"))
		for _, line := range d.Advice {
			fmt.Fprintf(&advice, "%s: %s\n", d.Target, line)
		}
	}
	err := table.Flush()
	if advice.Len() > 0 {
		a.stdout.WriteString("\n" + advice.String())
	}
	return err
}
