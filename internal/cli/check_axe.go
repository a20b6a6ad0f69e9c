package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/trace"
)

// Axe's exit statuses. It exits with 0 whatever the verdicts are.
const (
	axeError   Status = 1
	axeFailure Status = 255 // a wrong answer or a wrong command line
)

const axeUsage = `Usage: axe check MODEL TRACES [-g] [-i]
       axe test MODEL TRACES ANSWERS [-g] [-i]

MODEL is SC, TSO, PSO, WMO, POW, RVWMO or Armv8. TRACES may be - for standard input.
  -g  take all threads to share one clock
  -i  ignore the times of operations
`

// axeCommand is what a link named axe runs.
func (a *app) axeCommand() *cli.Command {
	return &cli.Command{
		Name: "axe", Hidden: true, SkipFlagParsing: true,
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := (&axe{app: a}).run(ctx, cmd.Args().Slice()); err != nil {
				a.say("axe: %v", err)
				a.status = axeError
			}
			return nil
		},
	}
}

// An axe is one invocation of that command. It stops at the first error.
type axe struct {
	*app
	checker trace.Checker
	file    traceFile
	count   int // of the traces read
}

func (a *axe) run(ctx context.Context, args []string) (err error) {
	operands := 0
	if len(args) > 0 {
		operands = map[string]int{"check": 3, "test": 4}[args[0]]
	}
	if operands == 0 || len(args) < operands {
		a.stdout.WriteString(axeUsage)
		a.status = axeFailure
		return nil
	}
	for _, flag := range args[operands:] {
		switch flag {
		case "-g":
			a.checker.GlobalClock = true
		case "-i":
			a.checker.IgnoreTimes = true
		default:
			return fmt.Errorf("unknown option %q", flag)
		}
	}
	if a.checker.Model, err = trace.ParseModel(args[1]); err != nil {
		return err
	}
	if a.file, err = openTraces(ctx, args[2]); err != nil {
		return err
	}
	defer a.file.Close()
	if args[0] == "test" {
		return a.test(ctx, args[3])
	}
	for {
		verdict, err := a.next(ctx)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, verdict)
		if err := a.stdout.Flush(); err != nil {
			return err
		}
	}
}

// next judges the next trace. To Axe, an empty file is one empty trace.
func (a *axe) next(ctx context.Context) (verdict trace.Verdict, err error) {
	a.count++
	switch err = a.checker.Read(a.file.Reader); {
	case err == io.EOF && a.count > 1:
		return verdict, err
	case err == io.EOF:
		verdict, err = trace.Allowed, nil
	case err == nil:
		verdict, err = a.checker.Judge(ctx)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return verdict, a.file.locate(err)
	}
	return verdict, nil
}

// test compares the verdicts with a file of answers.
func (a *axe) test(ctx context.Context, path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	answers, err := trace.ParseAnswers(text)
	if err != nil {
		return traceFile{name: path}.locate(err)
	}
	for i, answer := range answers {
		fmt.Fprintf(a.stdout, "%d\r", i)
		verdict, err := a.next(ctx)
		if err == io.EOF {
			return fmt.Errorf("%s has %d answers, but there are only %d traces", path, len(answers), i)
		}
		if err != nil {
			return err
		}
		if verdict != answer.Verdict {
			if fmt.Fprintf(a.stdout, "Test %d failed\n", i); answer.Name != "" {
				fmt.Fprintf(a.stdout, "Test name: %s\n", answer.Name)
			}
			a.status = axeFailure
			return nil
		}
	}
	if a.checker.Read(a.file.Reader) != io.EOF {
		a.say("axe: the traces after the first %d have no answers and were not checked", len(answers))
	}
	fmt.Fprintf(a.stdout, "Ok, passed %d tests.\n", len(answers))
	return nil
}
