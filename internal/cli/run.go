package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/suite"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

func (a *app) runCommand() *cli.Command {
	options := newRunOptions()
	return a.sharded(&cli.Command{
		Name: "run", Usage: "run litmus tests on real cores, an emulator, a simulator or a board, as litmus7 does",
		ArgsUsage: "FILE|FOLDER|@INDEX...", Flags: options.flags(),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("run needs litmus files; try `concord run -help`")
			}
			r := &runner{app: a, runOptions: options, files: cmd.Args().Slice()}
			if options.output != "" && a.part != nil {
				return errExportedPart
			} else if options.output != "" {
				return r.export(ctx)
			}
			return r.run(ctx)
		},
	})
}

// A runner is one invocation of the run command.
type runner struct {
	*app
	*runOptions
	files   []string
	device  target.Target
	earlier runlog.Earlier
	tally   tally
}

// A job is a test on its way to a target.
type job struct {
	suite.Test
	block   runlog.Block
	dossier *judge.Dossier
	ready   *target.Test     // nil if its runs are only recorded
	module  *harness.Module  // of an export
	trial   *judge.Case      // nil if no model is asked
	kept    *runlog.Finished // its result in the earlier log, if that stands
	err     error            // why it has no result
}

// jobs yields the tests, each after prepare. They are prepared in bursts on
// all cores, so that concord is idle while a test runs.
func (r *runner) jobs(ctx context.Context, prepare func(*job)) iter.Seq[*job] {
	const burst = 64
	work := func(j *job) *job {
		if j.err == nil {
			prepare(j)
		}
		return j
	}
	return func(yield func(*job) bool) {
		var waiting []*job
		release := func() bool {
			for _, j := range slices.Collect(parallel.Map(slices.Values(waiting), work)) {
				if ctx.Err() != nil || !yield(j) {
					return false
				}
			}
			waiting = nil
			return true
		}
		for test, err := range r.tests() {
			if waiting = append(waiting, &job{Test: test, err: err}); len(waiting) == burst && !release() {
				return
			}
		}
		release()
	}
}

func (r *runner) run(ctx context.Context) error {
	if err := r.readEarlier(); err != nil {
		return err
	}
	device, err := target.Open(ctx, r.target, r.Options)
	if err != nil {
		return err
	}
	defer device.Close()
	r.device = device
	var referee *judge.Judge
	if r.model.Hex = r.Compile.Hex; r.isJudging() {
		if referee, err = judge.New(r.model, r.timeout); err != nil {
			return err
		}
	}

	progress := r.showProgress(r.files)
	for j := range r.jobs(ctx, func(j *job) { r.prepare(ctx, j, referee) }) {
		if j.kept != nil {
			r.repeat(j)
		} else if j.err == nil {
			progress.working(j.Test.Test.Name)
			j.err = r.perform(ctx, j)
		}
		if errors.Is(j.err, context.Canceled) {
			err = j.err
			break
		}
		if r.count(j); r.stdout.Flush() != nil {
			break
		}
		r.keepTest()
		progress.advance()
	}
	if progress.end(); r.part != nil {
		return r.keepTrailer(r.trailer(r.target).Text(device.Config()), errors.Join(err, ctx.Err()))
	}
	if !r.json && r.tally.Ran > 0 {
		r.stdout.WriteString(r.trailer(r.target).Text(device.Config()))
	}
	return r.summarise("ran", errors.Join(err, ctx.Err()))
}

// perform runs a job and prints its result.
func (r *runner) perform(ctx context.Context, j *job) error {
	run := r.runUsually
	if j.ready == nil {
		run = r.recordOnly
	}
	result, err := run(ctx, j)
	if _, located := errors.AsType[*litmus.Error](err); located {
		return err
	} else if err != nil {
		return j.errorAt(0, err)
	}
	if r.json {
		r.printJSON(j.block.Record(result))
	} else {
		r.stdout.WriteString(j.block.Text(result))
	}
	r.note(j.block, result)
	if r.Config.Exit && !j.block.Holds(result) {
		r.raise(Violation)
	}
	return nil
}

// runUsually runs a job in the usual harness, and judges its states.
func (r *runner) runUsually(ctx context.Context, j *job) (*target.Result, error) {
	result, err := j.ready.Run(ctx)
	switch {
	case err != nil:
		return nil, err
	case result.DeviceFault != nil:
		j.block.Setting = nil // the search did not finish
	case result.Status != harness.Done:
		return nil, j.explain(result.Result)
	case j.trial != nil:
		j.block.Ruling = j.trial.Rule(ctx, result.Outcomes)
	}
	j.block.Examine(ctx, result)
	return result, r.recordToo(ctx, j, result)
}

func (j *job) errorAt(line int, cause error) error {
	return &litmus.Error{File: j.Test.Test.File, Line: line, Err: cause}
}

// explain says why a test has no histogram.
func (j *job) explain(result *harness.Result) error {
	line, cause := 0, result.Status.String()
	if step := result.Fault; step != nil {
		form := step.Instr.Form
		line = step.Line
		switch {
		case result.Status != harness.IllegalInstruction || form.Needs == "":
			cause += ", at " + form.Mnemonic
		case form.Needs == riscv.Zalasr:
			cause = "this CPU lacks Zalasr, which load-acquire and store-release need; -amo runs them as AMOs"
		default:
			cause = fmt.Sprintf("this CPU lacks %s, which %s needs", form.Needs, form.Mnemonic)
		}
	}
	err := j.errorAt(line, errors.New(cause))
	if result.Status == harness.TooManyThreads || result.Status == harness.IllegalInstruction {
		return skip{err}
	}
	return err
}

func (r *runner) trailer(where string) runlog.Trailer {
	return runlog.Trailer{Version: version(), Command: strings.Join(r.args, " "), Target: where}
}
