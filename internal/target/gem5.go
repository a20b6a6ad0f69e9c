package target

import (
	"context"
	"errors"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/litmus"
)

func openGem5(ctx context.Context, program string, options Options) (Target, error) {
	g, err := gem5.New(program, options.Gem5)
	if err != nil {
		return nil, err
	}
	t := onPlatform(g, options)
	if err := g.Start(ctx, t.Config(), func() error { return warmUp(ctx, t, g.Arch()) }); err != nil {
		return nil, err
	}
	return t, nil
}

// warmUp records a trivial test on all cores, which brings the harness into
// their caches. It does not depend on any flag, so neither does a replay.
func warmUp(ctx context.Context, t Target, arch litmus.Arch) error {
	device, err := t.Recorder(arch)
	if err != nil {
		return err
	}
	test := racy.Test{Arch: arch, Scene: script.Scene{Seed: 1}}
	for thread := range uint32(device.Traits().Cores) {
		test.Threads = append(test.Threads, []racy.Op{{Kind: racy.Load, Address: 64 * thread}, {Kind: racy.Store, Address: 64 * thread}})
	}
	trivial, err := test.Script()
	if err != nil {
		return err
	}
	recordings, err := device.Record(ctx, []script.Trial{{Script: trivial, Runs: 3}})
	if err == nil && recordings[0].Fault != nil {
		return errors.New(recordings[0].Fault.Cause)
	}
	return err
}

func listGem5() []Info {
	info := Info{Name: "gem5", Summary: "gem5.opt from PATH; gem5:PATH names another", Archs: []string{}, Cores: gem5.DefaultCores, Coverage: true}
	if _, err := gem5.Find(""); err != nil {
		info.Lacks = err.Error()
	} else {
		info.Archs = []string{litmus.X86.String(), litmus.X86_64.String()}
	}
	return []Info{info}
}
