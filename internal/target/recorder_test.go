package target

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var machines = []*port.Machine{port.X86_64, port.AArch64, port.RV64, port.RV32}

func archOf(m *port.Machine) litmus.Arch {
	return map[*port.Machine]litmus.Arch{port.X86_64: litmus.X86_64, port.AArch64: litmus.AArch64, port.RV64: litmus.RISCV, port.RV32: litmus.RISCV}[m]
}

// An altered platform is a real one with one machine and other traits.
type altered struct {
	platform.Platform
	machine *port.Machine
	traits  platform.Traits
}

func (a *altered) Traits() platform.Traits                    { return a.traits }
func (a *altered) Machine(litmus.Arch) (*port.Machine, error) { return a.machine, nil }

// alter returns the platform that runs a machine here, after a change to its traits.
func alter(t *testing.T, m *port.Machine, change func(*platform.Traits)) *altered {
	a := &altered{Platform: newRig(t, m, runs(1)).Platform, machine: m}
	if a.traits = a.Platform.Traits(); change != nil {
		change(&a.traits)
	}
	return a
}

func slow(t *platform.Traits) { t.Slow = true }

func recorderOn(t testing.TB, p platform.Platform, m *port.Machine) script.Device {
	config := runs(10)
	config.Hang = time.Minute
	device, err := onPlatform(p, Options{Config: config, Sized: true}).Recorder(archOf(m))
	if err != nil {
		t.Fatal(err)
	}
	return device
}

func scriptOf(t testing.TB, test *racy.Test) *script.Script {
	s, err := test.Script()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseProgram(t *testing.T, text string) *litmus.Program {
	test, err := litmus.Parse("t.litmus", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	program, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func parseScript(t *testing.T, text string) *script.Script {
	s, err := script.Of(parseProgram(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func record(t testing.TB, device script.Device, trials ...script.Trial) []*script.Recording {
	t.Helper()
	recordings, err := device.Record(context.Background(), trials)
	if err != nil || len(recordings) != len(trials) {
		t.Fatalf("got %d recordings of %d: %v", len(recordings), len(trials), err)
	}
	for i, r := range recordings {
		if r.Runs != trials[i].Runs || r.Fault != nil || len(r.Values) != r.Runs*len(trials[i].Slots) {
			t.Fatalf("trial %d has %d values of %d runs, and the fault %v", i, len(r.Values), r.Runs, r.Fault)
		}
	}
	return recordings
}

// randomTest draws from all that an architecture has.
func randomTest(rng *rand.Rand, arch litmus.Arch, threads, ops int, span uint32) *racy.Test {
	test := &racy.Test{Arch: arch, Threads: make([][]racy.Op, threads), Scene: script.Scene{Warmup: script.Warmup(rng.IntN(3)), Skew: rng.IntN(300)}}
	features, regions := racy.FeaturesOf(arch, false), []uint32{0, racy.RegionSize, span / 2, span - racy.RegionSize}[:1+rng.IntN(4)]
	cells := 1 + rng.Uint32N(40)
	for range ops {
		op := racy.Op{Kind: racy.Kind(rng.IntN(2)), Address: regions[rng.IntN(len(regions))] + 16*rng.Uint32N(cells)}
		if rng.IntN(4) == 0 {
			op.Kind, op.Orders = features.Kinds[rng.IntN(len(features.Kinds))], features.Fences[rng.IntN(len(features.Fences))]
			op.Dependency, op.Cycles = features.Dependencies[rng.IntN(len(features.Dependencies))], 3
			if op.Kind < racy.Flush && len(features.Flags[op.Kind]) > 0 {
				op.Flags = features.Flags[op.Kind][rng.IntN(len(features.Flags[op.Kind]))]
			}
		}
		if arch == litmus.AArch64 && op.Kind == racy.Load && op.Flags != 0 {
			op.Flags = trace.AcquirePC // QEMU 7.2 lets LDAR pass STLR
		} else if arch == litmus.AArch64 || arch == litmus.RISCV && op.Kind == racy.Exclusive {
			op.Flags &^= trace.Acquire
		}
		id := rng.IntN(threads)
		test.Threads[id] = append(test.Threads[id], op)
	}
	return test
}

// A lone thread has one possible run, so any value in a wrong place is forbidden.
// With more, a missed reset or an early reading is.
func TestRecordedRunsAreAllowed(t *testing.T) {
	small := func(t *platform.Traits) { t.Slow, t.Heap = true, 768<<10 }
	for _, m := range machines {
		for name, change := range map[string]func(*platform.Traits){"fast": nil, "lean": small} {
			t.Run(m.Name+"/"+name, func(t *testing.T) {
				device, rng := recorderOn(t, alter(t, m, change), m), rand.New(rand.NewPCG(1, 2))
				var trials []script.Trial
				for i := range 36 {
					test := randomTest(rng, archOf(m), []int{1, 1, 3, 4, 1, 2}[i%6], []int{1, 6, 40, 300, 1500}[i%5], device.Traits().Span)
					trials = append(trials, script.Trial{Script: scriptOf(t, test), Runs: []int{1, 2, 3, 0, 8, 21, 30}[i%7]})
				}
				trials[4].Runs = 200 // more than a small heap holds
				checker := script.NewChecker(script.ModelFor(archOf(m)))
				for i, r := range record(t, device, trials...) {
					if v, err := checker.Check(context.Background(), trials[i].Script, r); v != nil || err != nil {
						t.Fatalf("trial %d: %v, %v\n%.3000s", i, v, err, trials[i].Program.Test)
					}
				}
			})
		}
	}
}

func TestValuesBetweenExclusives(t *testing.T) {
	s := parseScript(t, `RISCV T
{ 0:x5=x; 0:x6=y; }
P0;
li x7,3; sw x7,0(x5); li x7,4; sw x7,0(x6);
lw x8,0(x6); lr.w x9,0(x5); li x8,0; li x9,5; sc.w x9,x9,0(x5);`)
	for _, m := range []*port.Machine{port.RV64, port.RV32} {
		r := record(t, recorderOn(t, alter(t, m, nil), m), script.Trial{Script: s, Runs: 2})[0]
		if want := []uint32{4, 3, 0, 5, 4}; !slices.Equal(r.Values, slices.Repeat(want, 2)) {
			t.Errorf("%s: got %v, want %v in each run", m.Name, r.Values, want)
		}
	}
}

func TestTrialsBeforeAnUnfitOneAreKept(t *testing.T) {
	device := recorderOn(t, alter(t, port.X86_64, func(t *platform.Traits) { t.Span = 4096 }), port.X86_64)
	at := func(address uint32) script.Trial {
		return script.Trial{Script: scriptOf(t, &racy.Test{Arch: litmus.X86_64, Threads: [][]racy.Op{{{Kind: racy.Store, Address: address}}}}), Runs: 1}
	}
	recordings, err := device.Record(context.Background(), []script.Trial{at(4092), at(4096), at(0)})
	if len(recordings) != 1 || recordings[0].Values[0] != 1 || err == nil || !strings.Contains(err.Error(), "beyond the 4 KiB") {
		t.Errorf("got %v, %v", recordings, err)
	}
}

// buffering returns store buffering, with flags on its accesses and perhaps a fence between them.
func buffering(arch litmus.Arch, store, load trace.Flags, fence trace.Orders) *racy.Test {
	thread := func(own, other uint32) []racy.Op {
		return []racy.Op{{Kind: racy.Store, Address: own, Flags: store}, {Kind: racy.Fence, Orders: fence}, {Kind: racy.Load, Address: other, Flags: load}}
	}
	return &racy.Test{Arch: arch, Threads: [][]racy.Op{thread(0, 256), thread(256, 0)}}
}

// A faulty device changes each test before it compiles it.
type faulty struct {
	script.Device
	t      *testing.T
	change func(*racy.Op)
}

func (f faulty) Record(ctx context.Context, trials []script.Trial) ([]*script.Recording, error) {
	trials = slices.Clone(trials)
	for i, trial := range trials {
		test, err := racy.Lift(trial.Script)
		if err != nil {
			return nil, err
		}
		for _, ops := range test.Threads {
			for j := range ops {
				f.change(&ops[j])
			}
		}
		trials[i].Script = scriptOf(f.t, test)
	}
	return f.Device.Record(ctx, trials)
}

// violations counts the forbidden runs in some rounds, and stops at the first round that has any.
func violations(t *testing.T, device script.Device, test *racy.Test, rounds int) int {
	s, checker := scriptOf(t, test), script.NewChecker(script.ModelFor(test.Arch))
	for range rounds {
		const runs = 5000
		forbidden, err := checker.Forbidden(context.Background(), s, record(t, device, script.Trial{Script: s, Runs: runs})[0], runs)
		if err != nil {
			t.Fatal(err)
		} else if len(forbidden) > 0 {
			return len(forbidden)
		}
	}
	return 0
}

func TestIgnoredOrderingIsCaught(t *testing.T) {
	if runtime.NumCPU() < 2 || host != port.X86_64 {
		t.Skip("only two x86 cores are sure to buffer stores")
	}
	dropFences := func(op *racy.Op) { op.Orders = 0 }
	weakenFences := func(op *racy.Op) { op.Orders &= trace.ReadRead }
	for _, c := range []struct {
		name    string
		machine *port.Machine
		change  func(*racy.Op)
	}{
		{"no MFENCE", port.X86_64, dropFences},
		{"no DMB", port.AArch64, dropFences},
		{"DMB LD for DMB SY", port.AArch64, weakenFences},
		{"no fence", port.RV64, dropFences},
		{"no fence on RV32", port.RV32, dropFences},
	} {
		t.Run(c.name, func(t *testing.T) {
			device, test := recorderOn(t, alter(t, c.machine, nil), c.machine), buffering(archOf(c.machine), 0, 0, trace.Full)
			if n := violations(t, device, test, 2); n > 0 {
				t.Errorf("a correct device has %d violations", n)
			}
			n := violations(t, faulty{device, t, c.change}, test, 200)
			if t.Log(n, "violations"); n == 0 {
				t.Error("the fault does not show")
			}
		})
	}
}
