package target

import (
	"context"
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// replays is how often a module gets the chance to cause a failure again. Its
// timing depends on what ran before it, so one chance would often be too few.
const replays = 4

// blame decides whose fault an error of the platform is. It is the device's if
// it is a failure that the module causes again, while a trivial test passes.
// Any other is returned as an error. The recording of a fault has no runs.
func (c *compiled) blame(ctx context.Context, arch litmus.Arch, m *port.Machine, module harness.Parcel, err error) (*script.Recording, error) {
	first, failed := errors.AsType[*platform.Failure](err)
	if !failed {
		return nil, err
	}
	for range replays {
		err := c.send(ctx, m, module)[0].err
		if err == nil {
			continue
		}
		again, failed := errors.AsType[*platform.Failure](err)
		if !failed {
			return nil, err
		}
		if err := c.runTrivial(ctx, arch, m, module.Threads); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, fmt.Errorf("the device fails even a trivial test: %v", err)
		}
		return &script.Recording{Fault: &script.Fault{Kind: again.Kind, Cause: again.Cause}, Cycles: again.Cycles}, nil
	}
	return nil, notAgain(first)
}

func notAgain(failure error) error {
	return fmt.Errorf("the device failed once, and not when the test ran again: %v", failure)
}

// runTrivial runs a test whose threads do nothing.
func (c *compiled) runTrivial(ctx context.Context, arch litmus.Arch, m *port.Machine, threads int) error {
	test := &litmus.Test{Arch: arch, Name: "trivial", Threads: make([]litmus.Thread, threads), Cond: &litmus.Prop{Op: litmus.And}}
	program, err := test.Resolve()
	if err != nil {
		return err
	}
	module, err := harness.Compile(program, m, &c.options)
	if err != nil {
		return err
	}
	o := c.send(ctx, m, module.Parcel(c.config))[0]
	if o.err != nil {
		return o.err
	}
	result, err := module.ReadResult(o.Report, c.config)
	if err == nil && result.Status != harness.Done {
		return errors.New(result.Status.String())
	}
	return err
}
