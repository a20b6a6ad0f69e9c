package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// prepare readies a job for the usual harness and the cat engine. If it is
// beyond them and can be recorded, it is left with neither an error nor a test.
func (r *runner) prepare(ctx context.Context, j *job, referee *judge.Judge) {
	if j.kept = r.standing(j, referee); j.kept != nil {
		return
	}
	if j.dossier, j.err = judge.Study(referee, j.Program); j.err != nil {
		return
	}
	d := j.dossier
	j.block = runlog.Block{Hash: j.Hash, Hex: r.Compile.Hex, Flags: r.verdictFlags}
	if d.IsLong && d.Unsupported == nil {
		return
	}
	var err error
	if j.ready, err = r.device.Prepare(j.Program); err != nil {
		j.err = skip{err}
	} else if j.block.Description = j.ready.Description; referee != nil {
		j.trial = referee.Open(ctx, j.Program, j.ready.CanShow)
	}
	switch hasFailed := j.trial != nil && j.trial.HasFailed(); {
	case d.Unfit != nil || err == nil && !hasFailed:
	case d.IsLong:
		j.err = d.Unsupported
	case d.Unsupported == nil && (hasFailed || d.HasScene):
		j.ready, j.trial, j.err = nil, nil, nil
	}
}

// record records the runs of a job, and judges each.
func (r *runner) record(ctx context.Context, j *job) error {
	if c := r.Config; c.Limit && c.Avail > 0 && len(j.Program.Threads) > c.Avail && j.ready == nil {
		return skip{j.errorAt(0, errors.New(harness.TooManyThreads.String()))}
	}
	recorder, err := r.device.Recorder(j.Test.Test.Arch)
	if err != nil {
		return skip{j.errorAt(1, err)}
	}
	config := r.device.Config()
	j.block.Audit, err = j.dossier.Record(ctx, recorder, config, r.isCounted)
	j.block.Command = slices.Concat(r.targetWords, []string{"-seed", fmt.Sprint(config.Seed)})
	return err
}

// recordOnly returns the result of a job that has no other runs.
func (r *runner) recordOnly(ctx context.Context, j *job) (*target.Result, error) {
	if err := r.record(ctx, j); err != nil {
		return nil, err
	}
	setting := search.Phrase{Text: fmt.Sprint("-seed ", r.Config.Seed), Gene: -1}
	j.block.Description = target.Description{Program: j.Program, Setting: []search.Phrase{setting}}
	j.block.Where, j.block.Caveats = r.device.Where(j.Test.Test.Arch)
	if r.Hinted || r.Sim.Executions || r.Sim.Messages {
		j.block.Caveats = append(slices.Clip(j.block.Caveats), "its runs were recorded, which ignores -executions, -messages and the flags of the search")
	}
	return &target.Result{Result: j.block.Audit.Result, Cycles: j.block.Audit.Cycles}, nil
}

// recordToo adds recorded runs to those of a test that says where or how to
// run. They have its scene, and all of their loads are judged.
func (r *runner) recordToo(ctx context.Context, j *job, result *target.Result) error {
	d, wasHeeded := j.dossier, result.Inside != nil
	if !d.IsPlaced || wasHeeded && !d.HasScene || j.block.Finding(result) != nil {
		return nil
	}
	obstacle := d.Unfit
	if obstacle == nil && d.Unsupported != nil {
		obstacle = errors.New("the trace checker lacks the model")
	} else if obstacle == nil {
		// Addresses alone may be meant for the simulator, which has room for more.
		err := r.record(ctx, j)
		refusal, isRefused := errors.AsType[*litmus.Error](err)
		if !isRefused || d.HasScene {
			return err
		}
		obstacle = refusal.Err
	}
	if !wasHeeded {
		j.block.Caveats = append(slices.Clip(j.block.Caveats), "it ran without its addresses and scene, since "+obstacle.Error())
	}
	return nil
}
