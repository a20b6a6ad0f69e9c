package judge

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

// A device runs store buffering, and shows the weak outcome in one run.
type device struct {
	weakRun, brokenRun int // counted from 1
	runs               int
	trials             []script.Trial
}

var errBroken = errors.New("broken")

func (*device) Traits() script.Traits {
	return script.Traits{Cores: 2, Slow: true, Exact: true, Pace: 1_000_000}
}
func (*device) Counters() []string { return nil }

func (d *device) Record(_ context.Context, trials []script.Trial) (all []*script.Recording, _ error) {
	for _, trial := range trials {
		r := &script.Recording{Runs: trial.Runs}
		for range trial.Runs {
			switch d.runs++; d.runs {
			case d.brokenRun:
				return all, errBroken
			case d.weakRun:
				r.Values = append(r.Values, 0, 0, 1, 2)
			default:
				r.Values = append(r.Values, 2, uint32(d.runs%2), 1, 2)
			}
		}
		all, d.trials = append(all, r), append(d.trials, trial)
	}
	return all, nil
}

func record(t *testing.T, d *device, meta, name string, config harness.Config, isSized bool) (*Audit, error) {
	test, err := litmus.Parse("SB.litmus", []byte("X86_64 SB\n"+meta+"\n{}\nP0|P1;\nmovl $1,(x)|movl $2,(y);\nmovl (y),%eax|movl (x),%eax;\nexists 1:rax=0"))
	if err != nil {
		t.Fatal(err)
	}
	program, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	j, err := New(model.Options{Name: name}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	dossier, err := Study(j, program)
	if err = errors.Join(err, dossier.Unfit, dossier.Unsupported); err != nil {
		t.Fatal(err)
	}
	return dossier.Record(t.Context(), d, config, isSized)
}

func TestOnlyTheFirstTrialHasTheTestsSeed(t *testing.T) {
	d := &device{weakRun: 1500}
	a, err := record(t, d, "Seed=7\nRuns=30", "", harness.Config{Size: 1000, Repeats: 3}, true)
	if err != nil || a.Runs != 3000 || a.Hits != 1500 || a.Result.Marked != 1500 || a.Forbidden != 0 {
		t.Fatalf("got %+v, %v", a, err)
	}
	var seeds []uint32
	for _, trial := range d.trials {
		seeds = append(seeds, trial.Scene.Seed)
	}
	if d.trials[0].Runs != 30 || seeds[0] != 7 || len(seeds) < 3 || len(slices.Compact(slices.Sorted(slices.Values(seeds)))) != len(seeds) {
		t.Errorf("the first of %v has %d runs", seeds, d.trials[0].Runs)
	}
}

func TestAViolationEndsTheTestAndOutweighsAnError(t *testing.T) {
	config := harness.Config{Size: 100_000, Repeats: 1}
	a, err := record(t, &device{weakRun: 1100, brokenRun: 3000}, "Seed=7", "sc", config, false)
	if err != nil || a.Forbidden != 1 || a.Violation.Run != 1100 || a.Runs > 2000 || a.Repeat != a.Runs || !slices.Equal(a.Tainted, []bool{true, false}) {
		t.Errorf("got %+v, %v", a, err)
	}
	if _, err := record(t, &device{brokenRun: 3000}, "Seed=7", "sc", config, false); !errors.Is(err, errBroken) {
		t.Errorf("got %v from a broken device", err)
	}
}

func TestRunsRaisesTheDefault(t *testing.T) {
	if a, err := record(t, new(device), "Runs=700", "", harness.Config{Size: 100, Repeats: 1}, false); err != nil || a.Runs != 700 {
		t.Errorf("got %+v, %v", a, err)
	}
}
