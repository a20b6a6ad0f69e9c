package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/tracegen"
	"github.com/concord-verify/concord/trace"
)

// A recording is a kind of trace. Its share of fences and atomics is fixed.
type recording struct {
	model              trace.Model
	threads, addresses int
	times              bool
	failAt             float64
}

// The recordings cover the sizes that Axe's manual measures. Axe's time and
// memory grow with threads times addresses, so the smallest is our worst case.
var (
	recordings = []recording{
		{trace.TSO, 8, 32, false, 0}, {trace.TSO, 8, 32, false, 0.01}, {trace.TSO, 8, 32, true, 0.5}, {trace.TSO, 8, 32, false, 0.99},
		{trace.TSO, 4, 4, false, 0}, {trace.TSO, 4, 4, false, 0.01}, {trace.TSO, 32, 32, false, 0},
		{trace.SC, 16, 16, false, 0}, {trace.PSO, 16, 16, false, 0.5},
		{trace.WMO, 16, 16, false, 0}, {trace.WMO, 16, 16, true, 0}, {trace.WMO, 8, 32, true, 0.99},
		{trace.POW, 8, 32, false, 0}, {trace.POW, 16, 16, true, 0}, {trace.POW, 8, 32, true, 0.5},
	}
	// Axe takes ten seconds or more for each of these.
	longRecordings = []recording{{trace.TSO, 8, 32, false, 0}, {trace.WMO, 8, 32, true, 0.5}, {trace.POW, 8, 32, true, 0.99}}
)

func (r recording) config(ops int) tracegen.Config {
	return tracegen.Config{
		Model: r.model, Ops: ops, Threads: r.threads, Addresses: r.addresses, Times: r.times, FailAt: r.failAt,
		Fences: 3, Atomics: 3, Seed: uint64(ops),
	}
}

func (r recording) String() string {
	text := fmt.Sprintf("%v, %d threads, %d addresses", r.model, r.threads, r.addresses)
	if r.times {
		text += ", times"
	}
	if r.failAt > 0 {
		text += fmt.Sprintf(", fails at %.0f%%", 100*r.failAt)
	}
	return text
}

func (b *bench) checkShort() error  { return b.check(10_000, recordings) }
func (b *bench) checkMedium() error { return b.check(100_000, recordings) }
func (b *bench) checkLong() error   { return b.check(1_000_000, longRecordings) }

// check compares time, and from 100,000 operations memory. concord's figures
// include its explanation.
func (b *bench) check(ops int, list []recording) error {
	var speeds, sizes []float64
	weigh := ops >= 100_000
	for _, r := range list {
		args, err := b.record(r.config(ops))
		if err != nil {
			return err
		}
		want := map[bool]string{true: "OK", false: "NO"}[r.failAt == 0]
		ours, ourSize, err := b.verdict(want, 5, weigh, append([]string{b.concord}, args...)...)
		if err != nil {
			return err
		}
		theirs, theirSize, err := b.verdict(want, max(1, 30_000/ops), weigh, append([]string{"axe"}, args...)...)
		if err != nil {
			return err
		}
		b.faster(r.String(), "axe", [2]time.Duration{ours, theirs}, 10)
		if speeds = append(speeds, float64(theirs)/float64(ours)); weigh {
			sizes = append(sizes, theirSize/ourSize)
			b.atLeast(fmt.Sprintf("  memory, axe %.0f MB, concord %.0f MB", theirSize, ourSize), theirSize/ourSize, 10, "x")
		}
	}
	fmt.Printf("geometric mean in time: %.1fx\n", geometricMean(speeds))
	if weigh {
		fmt.Printf("geometric mean in memory: %.1fx\n", geometricMean(sizes))
	}
	return nil
}

// checkMany times a file of short traces, like Axe's own tests. They come from
// a weaker machine than the model, so concord has many to explain.
func (b *bench) checkMany() error {
	var text strings.Builder
	for seed := range uint64(20_000) {
		fmt.Fprintf(&text, "%scheck\n", tracegen.New(tracegen.Config{Model: trace.WMO, Ops: 50, Threads: 3, Addresses: 3, Seed: seed}))
	}
	file := filepath.Join(b.dir, "many.axe")
	if err := os.WriteFile(file, []byte(text.String()), 0o666); err != nil {
		return err
	}
	theirs, err := median(3, "axe", "check", "SC", file)
	if err != nil {
		return err
	}
	want := strings.TrimSpace(theirs.output)
	for _, explain := range []string{"-explain=false", "-explain"} {
		ours, _, err := b.verdict(want, 3, false, b.concord, "check", explain, "SC", file)
		if err != nil {
			return err
		}
		b.faster(fmt.Sprintf("20,000 traces of 50 operations, %d forbidden, %s", strings.Count(want, "NO"), explain), "axe", [2]time.Duration{ours, theirs.wall}, 2)
	}
	return nil
}

// record writes the trace of a run, and returns the arguments that check it.
func (b *bench) record(config tracegen.Config) ([]string, error) {
	args := []string{"check", config.Model.String(), filepath.Join(b.dir, "trace.axe")}
	if config.Times {
		args = append(args, "-g")
	}
	return args, os.WriteFile(args[2], []byte(tracegen.New(config).String()), 0o666)
}

// verdict returns the shortest time in which a command gives a verdict. If it is
// to weigh, it returns the memory too, and that adds a millisecond.
func (b *bench) verdict(want string, rounds int, weigh bool, command ...string) (best time.Duration, megabytes float64, err error) {
	report := filepath.Join(b.dir, "peak")
	if weigh {
		command = append([]string{"time", "-q", "-f%M", "-o", report}, command...)
	}
	for round := range rounds {
		start := time.Now()
		output, err := exec.Command(command[0], command[1:]...).Output()
		if wall := time.Since(start); round == 0 || wall < best {
			best = wall
		}
		if got := strings.TrimSpace(string(output)); got != want {
			return 0, 0, fmt.Errorf("%s says %.20q and not %.20q (%v)", strings.Join(command, " "), got, want, err)
		}
	}
	if !weigh {
		return best, 0, nil
	}
	text, err := os.ReadFile(report)
	if err == nil {
		_, err = fmt.Sscan(string(text), &megabytes)
	}
	return best, megabytes / 1024, err
}

// checkCoherence times traces that record what each store overwrote: in memory,
// as a test bench has them, and from text on one core.
func (b *bench) checkCoherence() error {
	for _, model := range []trace.Model{trace.TSO, trace.RVWMO, trace.Armv8} {
		config := recording{model: model, threads: 8, addresses: 32}.config(1_000_000)
		config.Coherence, config.Annotated = true, model != trace.TSO
		args, err := b.record(config)
		if err != nil {
			return err
		}
		wall, _, err := b.verdict("OK", 5, false, append([]string{"taskset", "-c", "0", b.concord}, args...)...)
		if err != nil {
			return err
		}
		b.atLeast(fmt.Sprintf("%v, a file of a million operations", model), 1/wall.Seconds(), 10, " million a second")
		for _, config.Ops = range []int{1_000_000, 1000, 50} {
			rate, err := checkInMemory(config)
			if err != nil {
				return err
			}
			b.atLeast(fmt.Sprintf("%v, %d operations at a time in memory", model, config.Ops), rate/1e6, 10, " million a second")
		}
	}
	return nil
}

// checkInMemory returns how many operations a second one checker gets through.
func checkInMemory(config tracegen.Config) (rate float64, err error) {
	traces := make([]*trace.Trace, 1_000_000/config.Ops)
	for i := range traces {
		config.Seed++
		traces[i] = tracegen.New(config)
	}
	checker := trace.NewChecker(trace.Options{Model: config.Model})
	for range 5 {
		start := time.Now()
		for _, t := range traces {
			if verdict, err := checker.Check(context.Background(), t); verdict != trace.Allowed {
				return 0, fmt.Errorf("a correct run is %v (%v)", verdict, err)
			}
		}
		rate = max(rate, 1e6/time.Since(start).Seconds())
	}
	return rate, nil
}
