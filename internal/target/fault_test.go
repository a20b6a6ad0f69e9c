package target

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
)

// The test that upsets a brittle platform stores this number.
const (
	poisoned = "X86_64 T\n{}\nP0;\nmovl $0x44414221,(x);"
	harmless = "X86_64 T\n{}\nP0;\nmovl $1,(x);"
)

// A brittle platform runs whole batches on a real one, and lets upset spoil each answer.
type brittle struct {
	*altered
	upset   func(isPoisoned bool, answer *platform.Answer) error
	batches int
}

func (b *brittle) Run(ctx context.Context, batch platform.Batch) (answers []platform.Answer, err error) {
	b.batches++
	for _, module := range batch.Modules {
		one, err := b.altered.Run(ctx, platform.Batch{Machine: batch.Machine, Config: batch.Config, Modules: []harness.Parcel{module}})
		if err == nil {
			err = b.upset(bytes.Contains(module.Bytes, []byte("!BAD")), &one[0])
		}
		if err != nil {
			return answers, err
		}
		answers = append(answers, one[0])
	}
	return answers, nil
}

func TestOnlyWhatATestCausesAgainIsAFault(t *testing.T) {
	failure := &platform.Failure{Kind: platform.Panic, Cause: "invalid transition"}
	var calls int
	when := func(holds bool, err error) error {
		if holds {
			return err
		}
		return nil
	}
	for _, c := range []struct {
		name  string
		upset func(bool, *platform.Answer) error
		err   string // or else a fault
	}{
		{"each time", func(bad bool, _ *platform.Answer) error { return when(bad, failure) }, ""},
		{"once", func(bad bool, _ *platform.Answer) error {
			if bad {
				calls++
			}
			return when(bad && calls == 1, failure)
		}, "failed once"},
		{"any test from then on", func(bad bool, _ *platform.Answer) error {
			if bad {
				calls++
			}
			return when(calls > 0, failure)
		}, "trivial test"},
		{"a lost connection", func(bad bool, _ *platform.Answer) error { return when(bad, errors.New("connection lost")) }, "connection lost"},
		{"a cut report", func(bad bool, a *platform.Answer) error {
			if bad {
				a.Report = a.Report[:len(a.Report)-4]
			}
			return nil
		}, "garbled"},
	} {
		for name, change := range map[string]func(*platform.Traits){"fast": nil, "slow": slow} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				device := onPlatform(&brittle{altered: alter(t, port.X86_64, change), upset: c.upset}, Options{Config: runs(5), Sized: true})
				good, bad := parseScript(t, harmless), parseScript(t, poisoned)
				verify := func(fault *script.Fault, err error) {
					t.Helper()
					if c.err == "" && (err != nil || fault == nil || *fault != (script.Fault{Kind: failure.Kind, Cause: failure.Cause})) || c.err != "" && (err == nil || fault != nil || !strings.Contains(err.Error(), c.err)) {
						t.Fatalf("got the fault %v and the error %v", fault, err)
					}
				}

				calls = 0
				test, err := device.Prepare(bad.Program)
				if err != nil {
					t.Fatal(err)
				}
				if result, err := test.Run(context.Background()); err != nil {
					verify(nil, err)
				} else if verify(result.DeviceFault, nil); result.Status == harness.Done {
					t.Error("a fault has a histogram")
				}

				calls = 0
				recorder, _ := device.Recorder(bad.Program.Test.Arch)
				recordings, err := recorder.Record(context.Background(), []script.Trial{{Script: good, Runs: 3}, {Script: bad, Runs: 3}, {Script: good, Runs: 3}})
				if err != nil {
					if verify(nil, err); change != nil && len(recordings) != 1 {
						t.Errorf("%d recordings were kept", len(recordings))
					}
				} else if verify(recordings[1].Fault, nil); recordings[0].Runs != 3 || recordings[1].Runs != 0 || recordings[2].Runs != 3 {
					t.Errorf("got %+v, %+v and %+v", recordings[0], recordings[1], recordings[2])
				}
			})
		}
	}
}

func TestALoopThatHangsIsNoFault(t *testing.T) {
	hangs := func(bad bool, _ *platform.Answer) error {
		if bad {
			return &platform.Failure{Kind: platform.Hang}
		}
		return nil
	}
	device := onPlatform(&brittle{altered: alter(t, port.X86_64, slow), upset: hangs}, Options{Config: runs(5)})
	test, err := device.Prepare(parseProgram(t, poisoned+"\nL: cmpl $0,(x);\nje L;"))
	if err != nil {
		t.Fatal(err)
	}
	if result, err := test.Run(context.Background()); err != nil || result.Status != harness.Endless || result.DeviceFault != nil {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestPreparedTestsRunTogether(t *testing.T) {
	gathers := func(t *platform.Traits) { t.Slow, t.Gathers = true, true }
	p := &brittle{altered: alter(t, port.X86_64, gathers), upset: func(bool, *platform.Answer) error { return nil }}
	device := onPlatform(p, Options{Config: runs(5)})
	var tests []*Test
	for _, value := range []string{"3", "1", "2"} {
		test, err := device.Prepare(parseProgram(t, strings.Replace(harmless, "$1", "$"+value, 1)+"\nlocations [x]"))
		if err != nil {
			t.Fatal(err)
		}
		tests = append(tests, test)
	}
	for i, want := range []int64{3, 1, 2} {
		if result, err := tests[i].Run(context.Background()); err != nil || result.Runs() != slowSize || result.Outcomes[0].State[0].Int != want {
			t.Fatalf("test %d: got %+v, %v", i, result, err)
		}
	}
	if p.batches != 1 {
		t.Errorf("they took %d batches", p.batches)
	}
}

func TestWhatADeviceTellsIsRecorded(t *testing.T) {
	// The two stores to x take turns on three copies, after stale values are cleared.
	stores := []harness.Store{{Offset: 0}, {Offset: 2048}}
	for run := range uint32(4) {
		for _, value := range []uint32{1, 2, 0} {
			stores = append(stores, harness.Store{Offset: run % 3 * 2048, Value: value})
		}
	}
	s := parseScript(t, harmless+"\nmovl $2,(x);")
	p := &brittle{altered: alter(t, port.X86_64, slow), upset: func(_ bool, a *platform.Answer) error {
		a.Cycles, a.Coverage, a.Stores = 1<<40, []uint64{7}, stores
		return nil
	}}
	device, _ := onPlatform(p, Options{Config: runs(1), Compile: harness.Options{Timed: true}}).Recorder(s.Program.Test.Arch)
	r := record(t, device, script.Trial{Script: s, Runs: 4})[0]
	if !slices.Equal(r.Replaced, slices.Repeat([]uint32{0, 1, 0}, 4)) || r.Cycles != 1<<40 || !slices.Equal(r.Coverage, []uint64{7}) {
		t.Errorf("got %+v", r)
	}
	if len(r.Ends) != 4 || !slices.IsSorted(r.Ends) || r.Ends[0] == 0 || r.Ends[3] != r.Cycles || r.Busy == 0 {
		t.Errorf("the runs end at %v, and were busy for %d", r.Ends, r.Busy)
	}
	stores = slices.Delete(stores, 5, 6)
	if r := record(t, device, script.Trial{Script: s, Runs: 4})[0]; r.Replaced != nil {
		t.Errorf("an order that lacks a store gave %v", r.Replaced)
	}
}
