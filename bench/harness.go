package main

import (
	"context"
	"fmt"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// harnessShare measures the share of a hunt's cycles in which no thread is in the test.
func (b *bench) harnessShare(name string, options target.Options, arch litmus.Arch, model trace.Model, cycles uint64) error {
	options.Config, options.Compile.Timed = harness.DefaultConfig(), true
	opened, err := target.Open(context.Background(), name, options)
	if err != nil {
		return err
	}
	defer opened.Close()
	device, err := opened.Recorder(arch)
	if err != nil {
		return err
	}
	for _, choice := range []hunt.Choice{{Generator: "ring"}, {Generator: "mcversi", Range: 8}} {
		counted := &busyCounter{Device: device}
		search, err := hunt.NewSearch(counted, arch, model, choice, 1)
		for err == nil && counted.cycles < cycles {
			err = search.Round(context.Background(), 4, func(*hunt.Attempt) bool { return true })
		}
		if err != nil {
			return err
		}
		b.atMost(fmt.Sprintf("harness's share of %d cycles with %s", counted.cycles, choice), 100-100*float64(counted.busy)/float64(counted.cycles), 30, "%")
	}
	return nil
}

// A busyCounter adds up the cycles of a device, and those that were the tests' own.
type busyCounter struct {
	script.Device
	cycles, busy uint64
}

func (c *busyCounter) Record(ctx context.Context, trials []script.Trial) ([]*script.Recording, error) {
	recordings, err := c.Device.Record(ctx, trials)
	for _, r := range recordings {
		c.cycles, c.busy = c.cycles+r.Cycles, c.busy+r.Busy
	}
	return recordings, err
}
