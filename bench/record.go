package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// randomTrials returns tests of loads and stores, at McVerSi's addresses.
func randomTrials(arch litmus.Arch, count, threads, ops, cells, runs int) (trials []script.Trial, err error) {
	rng := rand.New(rand.NewPCG(1, uint64(ops)))
	for range count {
		test := racy.Test{Arch: arch, Threads: make([][]racy.Op, threads)}
		for range ops {
			thread, offset := rng.IntN(threads), 16*uint32(rng.IntN(cells))
			test.Threads[thread] = append(test.Threads[thread], racy.Op{Kind: racy.Kind(rng.IntN(2)), Address: offset/512<<20 + offset%512})
		}
		program, err := test.Program()
		if err != nil {
			return nil, err
		}
		s, err := script.Of(program)
		if err != nil {
			return nil, err
		}
		trials = append(trials, script.Trial{Script: s, Runs: runs})
	}
	return trials, nil
}

// recordRate measures what it costs to compile, send, run and read back tests of two threads on this machine.
func (b *bench) recordRate() error {
	arch := map[string]litmus.Arch{"amd64": litmus.X86_64, "arm64": litmus.AArch64, "riscv64": litmus.RISCV}[runtime.GOARCH]
	native, err := target.Open(context.Background(), "native", target.Options{Config: harness.DefaultConfig()})
	if err != nil {
		return err
	}
	defer native.Close()
	device, err := native.Recorder(arch)
	if err != nil {
		return err
	}
	for _, c := range []struct{ ops, cells, runs int }{{20, 8, 10}, {20, 8, 2000}, {200, 16, 10}, {200, 16, 200}, {1000, 512, 10}, {1000, 64, 2000}} {
		const total = 2_000_000
		trials, err := randomTrials(arch, total/c.ops/c.runs, 2, c.ops, c.cells, c.runs)
		if err != nil {
			return err
		}
		best := time.Hour
		for range 3 {
			start := time.Now()
			if _, err := device.Record(context.Background(), trials); err != nil {
				return err
			}
			best = min(best, time.Since(start))
		}
		b.atMost(fmt.Sprintf("%d operations, %d runs", c.ops, c.runs), float64(best)/total, 60, " ns an operation")
	}
	return nil
}

// recordShare measures the part of gem5's cycles in which no run of a test is under way.
func (b *bench) recordShare() error {
	gem5, err := target.Open(context.Background(), "gem5", target.Options{Config: harness.DefaultConfig(), Compile: harness.Options{Timed: true}})
	if err != nil {
		return err
	}
	defer gem5.Close()
	device, err := gem5.Recorder(litmus.X86_64)
	if err != nil {
		return err
	}
	for _, c := range []struct{ ops, cells, runs int }{{200, 16, 10}, {200, 64, 30}, {1000, 64, 10}, {1000, 512, 4}} {
		trials, err := randomTrials(litmus.X86_64, 1, device.Traits().Cores, c.ops, c.cells, c.runs)
		if err != nil {
			return err
		}
		recordings, err := device.Record(context.Background(), trials)
		if err != nil {
			return err
		}
		r := recordings[0]
		what := fmt.Sprintf("%d operations on %d cells, %d runs, %d cycles", c.ops, c.cells, c.runs, r.Cycles)
		b.atMost(what, 100-100*float64(r.Busy)/float64(r.Cycles), 30, "% harness")
	}
	return nil
}
