package shrink

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

func simulator(t *testing.T, design string) script.Device {
	t.Helper()
	device, err := sim.Open(design, sim.Options{}, harness.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// provoke returns a finding of a test, or nil.
func provoke(t *testing.T, device script.Device, test *racy.Test) *finding.Finding {
	t.Helper()
	c := candidate{test: *test}
	if !c.prepare() {
		t.Fatal("the test cannot be lowered")
	}
	f, _, err := Provoke(t.Context(), device, script.NewChecker(trace.TSO), test, c.script)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// noise returns random operations on some words from a base.
func noise(random *rand.Rand, n int, base uint32) []racy.Op {
	ops := make([]racy.Op, n)
	for i := range ops {
		kind := []racy.Kind{racy.Load, racy.Store}[random.IntN(2)]
		if random.IntN(20) == 0 {
			kind = []racy.Kind{racy.Swap, racy.Flush}[random.IntN(2)]
		}
		ops[i] = racy.Op{Kind: kind, Address: base + 16*random.Uint32N(64)}
	}
	return ops
}

// randomFinding returns a failing test of 1,000 operations.
func randomFinding(t *testing.T, device script.Device) *finding.Finding {
	t.Helper()
	random := rand.New(rand.NewPCG(7, 7))
	test := &racy.Test{Arch: litmus.X86_64, Scene: script.Scene{Warmup: script.Flushed}}
	for _, length := range []int{0, 200, 200, 200, 100, 100, 100, 100} {
		test.Threads = append(test.Threads, noise(random, length, 0))
	}
	f := provoke(t, device, test)
	if f == nil {
		t.Fatal("the random test does not fail")
	}
	return f
}

func mustShrink(t *testing.T, device script.Device, f *finding.Finding) *finding.Finding {
	t.Helper()
	shrunk, err := Shrink(t.Context(), device, script.NewChecker(trace.TSO), f)
	if err != nil {
		t.Fatal(err)
	}
	return shrunk
}

// replay runs the trial of a finding again.
func replay(t *testing.T, device script.Device, f *finding.Finding) *finding.Finding {
	t.Helper()
	recordings, err := device.Record(t.Context(), []script.Trial{{Script: f.Script, Runs: f.Runs}})
	if err != nil {
		t.Fatal(err)
	}
	again, err := finding.Examine(t.Context(), script.NewChecker(trace.TSO), f.Test, script.Trial{Script: f.Script, Runs: f.Runs}, recordings[0])
	if err != nil {
		t.Fatal(err)
	}
	return again
}

func size(f *finding.Finding) int { return finding.Instructions(f.Script.Program) }

func TestEachBugShrinksOutOfNoise(t *testing.T) {
	files, _ := filepath.Glob("../../examples/bugs/*.litmus")
	if len(files) != 11 {
		t.Fatalf("found %d bugs", len(files))
	}
	for _, file := range files {
		bug, protocol := strings.TrimSuffix(filepath.Base(file), ".litmus"), "mesi"
		if strings.HasPrefix(bug, "tsocc") {
			protocol = "tsocc"
		}
		t.Run(bug, func(t *testing.T) {
			test, _, err := finding.ReadTest(file)
			if err != nil {
				t.Fatal(err)
			}
			random := rand.New(rand.NewPCG(1, 1))
			for i, ops := range test.Threads {
				test.Threads[i] = slices.Concat(ops, []racy.Op{{Kind: racy.Fence, Orders: trace.Full}}, noise(random, 15, 0x400))
			}
			test.Threads = append(test.Threads, noise(random, 15, 0x400))
			device := simulator(t, protocol+"+"+bug)
			f := provoke(t, device, test)
			if f == nil {
				t.Fatal("the test does not fail")
			}
			shrunk := mustShrink(t, device, f)
			if size(shrunk) > goal || (shrunk.Fault == nil) != (f.Fault == nil) {
				t.Errorf("%s became\n%s", f.Cause(), shrunk.Text())
			}
			if replay(t, device, shrunk) == nil {
				t.Errorf("it passes with the bug:\n%s", shrunk.Text())
			}
			if wrong := replay(t, simulator(t, protocol), shrunk); wrong != nil {
				t.Errorf("it fails without the bug:\n%s", wrong.Text())
			}
		})
	}
}

func TestAnExactDeviceGivesOneResultOnAnyCores(t *testing.T) {
	device := simulator(t, "mesi+sq-no-fifo")
	f := randomFinding(t, device)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := mustShrink(t, device, f)
	runtime.GOMAXPROCS(5)
	if together := mustShrink(t, device, f); together.Text() != alone.Text() {
		t.Errorf("one core gives\n%s\nand five give\n%s", alone.Text(), together.Text())
	}
	if size(alone) != 4 || alone.Cause() != "global order: Fr PoWW Rf PoRR" {
		t.Errorf("it is not message passing:\n%s", alone.Text())
	}
}

// A wrapper changes what a device declares and records.
type wrapper struct {
	script.Device
	pace       int
	operations int
	after      func(script.Trial, *script.Recording) error
}

func (w *wrapper) Traits() script.Traits {
	traits := w.Device.Traits()
	traits.Pace = w.pace
	return traits
}

func (w *wrapper) Record(ctx context.Context, trials []script.Trial) ([]*script.Recording, error) {
	recordings, err := w.Device.Record(ctx, trials)
	for i, r := range recordings {
		w.operations += r.Runs * len(trials[i].Steps)
		if w.after != nil {
			if err := w.after(trials[i], r); err != nil {
				return recordings[:i], err
			}
		}
	}
	return recordings, err
}

func TestASlowDeviceRunsLittle(t *testing.T) {
	device := simulator(t, "mesi+lq-no-tso")
	slow := &wrapper{Device: device}
	shrunk := mustShrink(t, slow, randomFinding(t, device))
	if size(shrunk) > goal || slow.operations > 300_000 {
		t.Errorf("%d operations gave\n%s", slow.operations, shrunk.Text())
	}
}

func TestASlowDeviceHasFewFaults(t *testing.T) {
	// A store and a flush in one thread bring the device down, which says neither where nor when.
	faults := 0
	device := &wrapper{Device: simulator(t, "mesi"), after: func(trial script.Trial, r *script.Recording) error {
		if slices.ContainsFunc(trial.Flushes, func(f script.Flush) bool {
			return slices.ContainsFunc(trial.Trace.Ops, func(op trace.Op) bool { return op.Kind == trace.Store && int(op.Thread) == f.Thread })
		}) {
			*r, faults = script.Recording{Fault: &script.Fault{Kind: "hang"}}, faults+1
		}
		return nil
	}}
	if shrunk := mustShrink(t, device, randomFinding(t, device)); size(shrunk) != 2 || faults > 30 {
		t.Errorf("%d faults gave\n%s", faults, shrunk.Text())
	}
}

func TestAFaultIsNotTradedForAnother(t *testing.T) {
	// Three exchanges in one thread bring the device down, and so, in another way, does a lone thread.
	device := &wrapper{Device: simulator(t, "mesi"), pace: 2_000_000, after: func(trial script.Trial, r *script.Recording) error {
		swaps := map[uint32]int{}
		for _, op := range trial.Trace.Ops {
			if op.Kind == trace.Atomic {
				swaps[op.Thread]++
			}
			if swaps[op.Thread] == 3 {
				*r = script.Recording{Fault: &script.Fault{Kind: "panic", Cause: "cpu3 has too many locks at tick 1200"}}
			}
		}
		if len(trial.Program.Threads) == 1 {
			*r = script.Recording{Fault: &script.Fault{Kind: "panic", Cause: "cpu0 is lonely"}}
		}
		return nil
	}}
	shrunk := mustShrink(t, device, randomFinding(t, device))
	if threads := shrunk.Test.Threads; shrunk.Cause() != "panic: cpu has too many locks at tick" || len(threads) != 2 || len(threads[0])+len(threads[1]) != 4 {
		t.Errorf("it became\n%s", shrunk.Text())
	}
}

func TestAFolderKeepsTheBestSoFarAndIsFinishedLater(t *testing.T) {
	broken := errors.New("the device has gone")
	for _, want := range []error{context.Canceled, broken} {
		device := simulator(t, "mesi+lq-no-tso")
		path := filepath.Join(t.TempDir(), "finding")
		folder, err := finding.Create(path, finding.Setup{Target: "sim:mesi+lq-no-tso", Model: "tso"}, randomFinding(t, device))
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		trials := 0
		err = Folder(ctx, &wrapper{Device: device, pace: 2_000_000, after: func(script.Trial, *script.Recording) error {
			if trials++; trials < 30 {
				return nil
			} else if want == broken {
				return broken
			}
			cancel()
			return nil
		}}, folder)
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		if folder, err = finding.Open(path); err != nil || folder.Finished || folder.Best().Instructions >= folder.Found.Instructions {
			t.Fatalf("after %v: %s, %v", want, folder.Progress(), err)
		}
		if err := Folder(t.Context(), device, folder); err != nil {
			t.Fatal(err)
		}
		if folder, err = finding.Open(path); err != nil || !folder.Finished || folder.Shrunk.Instructions != 4 || len(folder.Shrunk.Messages) == 0 {
			t.Fatalf("at the end: %s, %v", folder.Progress(), err)
		}
	}
}

func TestAFailureThatNeverRecursIsLeftAsItIs(t *testing.T) {
	f := randomFinding(t, simulator(t, "mesi+lq-no-tso"))
	folder, err := finding.Create(filepath.Join(t.TempDir(), "finding"), finding.Setup{Target: "sim:mesi", Model: "tso"}, f)
	if err != nil {
		t.Fatal(err)
	}
	if err := Folder(t.Context(), &wrapper{Device: simulator(t, "mesi")}, folder); err != nil || !folder.Finished || !folder.Elusive || folder.Shrunk != nil {
		t.Errorf("%s, %v", folder.Progress(), err)
	}
}

func TestAnyEditOfAnyTestIsSafe(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		d := &draft{scene: script.Scene{Stores: []uint64{1, 2, 3}}}
		for range 3 {
			var steps []step
			for _, op := range noise(random, random.IntN(25), 0) {
				op.Kind, op.Dependency = racy.Kind(random.IntN(int(racy.Delay)+1)), racy.Dependency(random.IntN(int(racy.ByISB)+1))
				steps = append(steps, step{op, random.IntN(8) == 0})
			}
			d.threads = append(d.threads, steps)
		}
		e := editor{draft: d, random: random, known: d.addresses()}
		for range 30 {
			e.vary()
			threads, scene := d.finish()
			if len(scene.Stores) != 0 && len(scene.Stores) != len(threads) || slices.ContainsFunc(threads, func(ops []racy.Op) bool { return len(ops) == 0 }) {
				t.Fatalf("%v in the scene %v", threads, scene)
			}
		}
	}
}
