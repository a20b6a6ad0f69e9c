package hunt

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/trace"
)

// A watcher calls a function, which may be nil, after each round.
type watcher func(Spent)

func (w watcher) Progressed(s Summary) {
	if w != nil {
		w(s.Spent)
	}
}
func (watcher) Shrinking(*finding.Folder) {}
func (watcher) Found(*finding.Folder)     {}

func simulator(t *testing.T, design string) script.Device {
	device, err := sim.Open(design, sim.Options{}, harness.Config{})
	if err != nil {
		t.Fatal(err)
	}
	return device
}

func options(t *testing.T, design string, cycles uint64) Options {
	settings := Settings{finding.Setup{Target: "sim:" + design, Model: "tso"}, "X86_64", Choices()[0], 1}
	return Options{Settings: settings, Dir: t.TempDir(), Cycles: cycles, Watcher: watcher(nil)}
}

func run(ctx context.Context, device script.Device, o Options) (Summary, error) {
	c, err := Open(device, o)
	if err != nil {
		return Summary{}, err
	}
	defer c.Close()
	return c.Run(ctx)
}

func mustRun(t *testing.T, o Options) Summary {
	t.Helper()
	summary, err := run(t.Context(), simulator(t, strings.TrimPrefix(o.Target, "sim:")), o)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

var ignoreTimes = cmpopts.IgnoreFields(Spent{}, "Seconds")

func TestFindsEachBug(t *testing.T) {
	for _, bug := range protocol.Bugs {
		if s := mustRun(t, options(t, cmp.Or(bug.Protocol, "mesi")+"+"+bug.Name, 50e6)); s.Stopped != Found || len(s.Findings) != 1 {
			t.Errorf("%s: stopped by %s with %d findings", bug.Name, s.Stopped, len(s.Findings))
		}
	}
}

func TestCorrectDesignsPassAndAreCoveredWhole(t *testing.T) {
	for _, p := range protocol.Protocols {
		if s := mustRun(t, options(t, p.Name, 10e6)); s.Stopped != OutOfBudget || len(s.Findings) > 0 || s.Covered != len(s.Coverage) {
			t.Errorf("%s: stopped by %s with %v, and covered %d of %d", p.Name, s.Stopped, s.Findings, s.Covered, len(s.Coverage))
		}
	}
}

func TestOneSeedGivesOneResultOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := mustRun(t, options(t, "tsocc", 1e6))
	runtime.GOMAXPROCS(7)
	if diff := gocmp.Diff(alone, mustRun(t, options(t, "tsocc", 1e6)), ignoreTimes); diff != "" {
		t.Error(diff)
	}
}

// TestASavedHuntGoesOnAsIfNeverStopped saves each generator in mid-hunt, and resumes from a copy.
func TestASavedHuntGoesOnAsIfNeverStopped(t *testing.T) {
	for _, name := range Generators {
		o, copied := options(t, "mesi", 2e6), t.TempDir()
		if o.Generator = name; name != Generators[0] {
			o.Range = 1
		}
		var c *Campaign
		o.Watcher = watcher(func(spent Spent) {
			if spent.Cycles < o.Cycles/2 {
				snapshot := *c
				if snapshot.Dir = copied; snapshot.save() != nil {
					t.Errorf("%s: %v", name, snapshot.save())
				}
			}
		})
		c, err := Open(simulator(t, "mesi"), o)
		if err != nil {
			t.Fatal(err)
		}
		whole, err := c.Run(t.Context())
		c.Close()
		if _, saved := SeedIn(copied); err != nil || !saved {
			t.Fatalf("%s: %v, and saved is %v", name, err, saved)
		}
		o.Dir, o.Watcher = copied, watcher(nil)
		if diff := gocmp.Diff(whole, mustRun(t, o), ignoreTimes); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// flaky is a device that is not exact, and that breaks after some trials.
type flaky struct {
	script.Device
	left int
}

func (f *flaky) Traits() script.Traits {
	traits := f.Device.Traits()
	traits.Exact = false
	return traits
}

var errBroken = errors.New("the device has gone")

func (f *flaky) Record(ctx context.Context, trials []script.Trial) ([]*script.Recording, error) {
	done := min(len(trials), f.left)
	recordings, err := f.Device.Record(ctx, trials[:done])
	if f.left -= done; done < len(trials) {
		err = errBroken
	}
	return recordings, err
}

func TestABrokenDeviceIsNoPassAndLosesNothing(t *testing.T) {
	o := options(t, "mesi", 1e9)
	for _, want := range []uint64{5, 10} {
		s, err := run(t.Context(), &flaky{simulator(t, "mesi"), 5}, o)
		if !errors.Is(err, errBroken) || s.Stopped != Broken || s.Tests != want {
			t.Errorf("%v: stopped by %s after %d tests, want %d", err, s.Stopped, s.Tests, want)
		}
	}
}

func TestAFindingOutlastsALostState(t *testing.T) {
	o := options(t, "mesi+sq-no-fifo", 1e6)
	first := mustRun(t, o)
	for _, device := range []script.Device{simulator(t, "mesi+sq-no-fifo"), &flaky{simulator(t, "mesi"), 0}} {
		if err := os.Remove(filepath.Join(o.Dir, StateFile)); err != nil {
			t.Fatal(err)
		}
		again, err := run(t.Context(), device, o)
		if err != nil || len(again.Findings) != 1 || again.Replay != first.Replay {
			t.Errorf("%v: found %v, want %v", err, again.Findings, first.Findings)
		}
	}
}

func TestTheFindingOfAnotherHuntDoesNotStandInForANewOne(t *testing.T) {
	o := options(t, "mesi+sq-no-fifo", 1e6)
	first := mustRun(t, o)
	os.Remove(filepath.Join(o.Dir, StateFile))
	o.Target = "sim:tsocc+sq-no-fifo"
	second, err := run(t.Context(), simulator(t, "mesi+sq-no-fifo"), o)
	if err != nil || len(second.Findings) != 1 || second.Findings[0].Folder != first.Findings[0].Folder+"+" {
		t.Errorf("%v: found %+v after %+v", err, second.Findings, first.Findings)
	}
}

// A folder holds the absolute paths of a setup, and a hunt has them as they were typed.
func TestAFindingOfARelativeTargetIsAdopted(t *testing.T) {
	o := options(t, "mesi", 1e6)
	t.Chdir(o.Dir)
	o.Target = "exec:./" + StateFile
	for _, device := range []script.Device{simulator(t, "mesi+sq-no-fifo"), &flaky{simulator(t, "mesi"), 0}} {
		if s, err := run(t.Context(), device, o); err != nil || len(s.Findings) != 1 {
			t.Errorf("%v: found %v", err, s.Findings)
		}
		os.Remove(StateFile)
	}
}

func TestAHuntWithNoSummaryIsSummedUp(t *testing.T) {
	o := options(t, "mesi+mesi-putx-race", 1e6)
	want := mustRun(t, o)
	got, err := SoFar(o.Dir)
	if got.Stopped = Found; err != nil || !gocmp.Equal(got, want) {
		t.Error(err, gocmp.Diff(want, got))
	}
}

func TestACauseIsShrunkOnce(t *testing.T) {
	o := options(t, "mesi+sq-no-fifo", 1e6)
	o.Shrink = true
	first, err := finding.Open(mustRun(t, o).Findings[0].Folder)
	if err != nil {
		t.Fatal(err)
	}
	small, err := first.Load(t.Context(), first.Shrunk)
	if err != nil {
		t.Fatal(err)
	}
	second, err := finding.Create(filepath.Join(o.Dir, folderPrefix+"99"), o.Setup, small)
	if err != nil {
		t.Fatal(err)
	}
	s := mustRun(t, o)
	if second, err = finding.Open(second.Path); err != nil || second.Finished || len(s.Findings) != 1 || s.Findings[0].Count != 2 {
		t.Errorf("%v: it has %+v, and the second is %s", err, s.Findings, second.Progress())
	}
}

func TestKeepGoingGroupsFindings(t *testing.T) {
	o := options(t, "mesi+mesi-putx-race", 1e6)
	o.KeepGoing = true
	s := mustRun(t, o)
	if s.Stopped != OutOfBudget || s.Cycles >= s.TotalCycles || !slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Count > 1 }) {
		t.Errorf("stopped by %s with %+v", s.Stopped, s.Findings)
	}
}

func TestAFolderHoldsOneHunt(t *testing.T) {
	o := options(t, "mesi", 1e4)
	c, err := Open(simulator(t, "mesi"), o)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(simulator(t, "mesi"), o); err == nil || !strings.Contains(err.Error(), "another hunt is running") {
		t.Errorf("a second hunt at once: %v", err)
	}
	c.Close()
	o.Seed++
	if _, err := Open(simulator(t, "mesi"), o); err == nil || !strings.Contains(err.Error(), "-seed 1") {
		t.Errorf("a hunt from another seed: %v", err)
	}
}

func FuzzState(f *testing.F) {
	stored, err := os.ReadFile(filepath.Join("testdata", "format1", StateFile))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stored)
	f.Fuzz(func(t *testing.T, data []byte) {
		o := options(t, "mesi", 1e5)
		if err := os.WriteFile(filepath.Join(o.Dir, StateFile), data, 0o666); err != nil {
			t.Fatal(err)
		}
		s, err := run(t.Context(), simulator(t, "mesi"), o)
		// What a release has stored must open, and go on from where it was.
		if slices.Equal(data, stored) && (err != nil || s.Timeline[0].Seconds != 1234) {
			t.Errorf("%v: the timeline is %v", err, s.Timeline)
		}
	})
}

// McVerSi's tests seldom show this bug in the test that wraps a timestamp. It
// takes what that test leaves behind, as on a machine that is never reset.
func TestStaleTimestampsCarryOver(t *testing.T) {
	o := options(t, "tsocc+tsocc-no-epoch-ids", 20e6)
	o.Choice = Choice{"mcversi", 1}
	s := mustRun(t, o)
	if len(s.Findings) == 0 {
		t.Fatal("nothing was found")
	}
	test, plan, err := finding.ReadTest(filepath.Join(s.Findings[0].Folder, "found.litmus"))
	if err != nil || len(test.Scene.Stale) == 0 {
		t.Fatalf("%v: the finding needs nothing stale", err)
	}
	for design, fails := range map[string]bool{"tsocc": false, "tsocc+tsocc-no-epoch-ids": true} {
		recordings, err := simulator(t, design).Record(t.Context(), []script.Trial{{Script: plan, Runs: 10}})
		if err != nil {
			t.Fatal(err)
		}
		if violation, err := script.NewChecker(trace.TSO).Check(t.Context(), plan, recordings[0]); err != nil || (violation != nil) != fails {
			t.Errorf("on %s: %v, %v", design, violation, err)
		}
	}
}
