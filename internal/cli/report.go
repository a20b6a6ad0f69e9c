package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/report/gather"
)

// reportSettings holds the flags of report.
type reportSettings struct {
	gather.Options
	title, page, junit string
}

func (a *app) reportCommand() *cli.Command {
	s := reportSettings{title: "concord report", Options: gather.Options{Model: model.Options{Unroll: model.DefaultUnroll}, Timeout: time.Minute, Complain: a.fail}}
	return &cli.Command{
		Name: "report", Usage: "make one HTML page, or JUnit XML, of results and logs", ArgsUsage: "RESULTS|FOLDER... [TESTS...]",
		Flags: slices.Concat(
			flags("1. Output", []option{
				{"o", "FILE", "write the page here (default report.html, unless there is -junit)", setText(&s.page)},
				{"junit", "FILE", "write JUnit XML here", setText(&s.junit)},
				{"title", "TEXT", "the heading of the page", setText(&s.title)},
			}...),
			flags("2. Judging the results that have no verdict, or all with -model", append(modelChoice(&s.Model),
				option{"timeout", "TIME", "how long the model may take for each test (default 1m)", setDuration(&s.Timeout)})...),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("report needs results; try `concord report -help`")
			}
			return a.report(ctx, &s, cmd.Args().Slice())
		},
	}
}

func (a *app) report(ctx context.Context, s *reportSettings, args []string) error {
	inputs, err := gather.Find(args)
	if err != nil {
		return err
	}
	if s.junit == "" {
		s.page = cmp.Or(s.page, "report.html")
	} else if s.junit == s.page {
		return errors.New("-o and -junit name the same file")
	}
	for _, path := range []string{s.page, s.junit} {
		if err := outfile.Spare(path, inputs.Paths()); err != nil {
			return err
		}
	}

	r := &report.Report{Title: s.title, Version: version()}
	if err := s.Read(ctx, r, inputs); err != nil {
		return err
	}
	if r.Failures() > 0 {
		a.raise(Violation)
	} else if r.Unchecked() > 0 {
		a.raise(Unchecked)
	}
	a.say("%s", strings.Join(append([]string{r.Summary()}, r.Reasons()...), "\n  "))
	return errors.Join(a.writeReport(s.page, r.WriteHTML), a.writeReport(s.junit, r.WriteJUnit))
}

// writeReport writes a file whole, or standard output for a dash, or nothing for no path.
func (a *app) writeReport(path string, write func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case "-":
		return write(a.stdout)
	}
	err := outfile.Write(path, write)
	if err == nil {
		a.say("Wrote %s", path)
	}
	return err
}
