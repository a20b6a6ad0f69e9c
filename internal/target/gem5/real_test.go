package gem5_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// openReal starts the gem5 on PATH with two cores.
func openReal(t *testing.T, options gem5.Options) (target.Target, error) {
	if _, err := gem5.Find(""); err != nil {
		t.Skip(err)
	}
	options.Arguments = []string{"--cores=2"}
	device, err := target.Open(t.Context(), "gem5", target.Options{Config: harness.DefaultConfig(), Gem5: options})
	if err == nil {
		t.Cleanup(device.Close)
	}
	return device, err
}

// record runs a test, and returns its recording, its counts by name, and how many runs TSO forbids.
func record(t *testing.T, device target.Target, runs int, threads ...[]racy.Op) (*script.Recording, map[string]uint64, int) {
	recorder, err := device.Recorder(litmus.X86_64)
	check(t, err)
	program, err := (&racy.Test{Arch: litmus.X86_64, Threads: threads, Scene: script.Scene{Seed: 1}}).Program()
	check(t, err)
	s, err := script.Of(program)
	check(t, err)
	recordings, err := recorder.Record(t.Context(), []script.Trial{{Script: s, Runs: runs}})
	check(t, err)
	counts := map[string]uint64{}
	for i, count := range recordings[0].Coverage {
		if count > 0 {
			counts[recorder.Counters()[i]] = count
		}
	}
	forbidden, err := script.NewChecker(trace.TSO).Forbidden(t.Context(), s, recordings[0], runs)
	check(t, err)
	return recordings[0], counts, len(forbidden)
}

// twoStores is 2+2W, in which each thread's first store must not come last.
var twoStores = [][]racy.Op{
	{{Kind: racy.Store, Address: 0}, {Kind: racy.Store, Address: 64}},
	{{Kind: racy.Store, Address: 64}, {Kind: racy.Store, Address: 0}},
}

func TestRealGem5(t *testing.T) {
	device, err := openReal(t, gem5.Options{})
	check(t, err)
	first, firstCounts, forbidden := record(t, device, 100, twoStores...)
	if first.Runs != 100 || first.Cycles == 0 || forbidden > 0 || firstCounts["L1Cache_Controller.M.Fwd_GETX"] == 0 {
		t.Errorf("%d of %d runs are forbidden, in %d cycles, with %v", forbidden, first.Runs, first.Cycles, firstCounts)
	}

	t.Run("store buffering shows", func(t *testing.T) {
		result, err := run(t, device, "X86_64 SB\n{}\nP0 | P1;\nmovl $1,(x) | movl $1,(y);\nmovl (y),%eax | movl (x),%eax;\nexists (0:rax=0 /\\ 1:rax=0)\n")
		if check(t, err); result.Marked == 0 || result.Unmarked == 0 {
			t.Errorf("got %+v", result.Result)
		}
	})
	t.Run("a bad address is the test's fault", func(t *testing.T) {
		result, err := run(t, device, "X86_64 wild\n{}\nP0;\nmovl (%rbx),%eax;\nexists (0:rax=0)\n")
		if check(t, err); result.Status != harness.BadAccess {
			t.Errorf("got %+v", result)
		}
	})
	t.Run("addresses choose sets", func(t *testing.T) {
		var loads []racy.Op // more than an L2 set has ways
		for line := range uint32(6) {
			loads = append(loads, racy.Op{Kind: racy.Load, Address: line << 18})
		}
		_, counts, _ := record(t, device, 10, loads)
		if evictions := counts["L2Cache_Controller.M_I.Mem_Ack"]; evictions < 20 {
			t.Errorf("got %d evictions from L2", evictions)
		}
	})
	t.Run("a test replays exactly", func(t *testing.T) {
		device.Close() // the next test starts gem5 again, from a longer path
		t.Setenv("TMPDIR", t.TempDir())
		again, counts, _ := record(t, device, 100, twoStores...)
		if again.Cycles != first.Cycles || !slices.Equal(again.Values, first.Values) || !reflect.DeepEqual(counts, firstCounts) {
			t.Errorf("got %d cycles and then %d", first.Cycles, again.Cycles)
		}
	})
}

func TestOwnScriptWithoutTSO(t *testing.T) {
	folder := t.TempDir()
	device, err := openReal(t, gem5.Options{Script: "system.py", Settings: []string{"needsTSO=False", "system.cpu[1].LQEntries=17"}, Folder: folder})
	check(t, err)
	if _, _, forbidden := record(t, device, 100, twoStores...); forbidden == 0 {
		t.Error("stores stayed in order")
	}
	config, err := os.ReadFile(filepath.Join(folder, "config.ini"))
	if check(t, err); strings.Count(string(config), "LQEntries=17") != 1 {
		t.Error("the parameter was not set on one core")
	}
}

func TestUnknownParameter(t *testing.T) {
	_, err := openReal(t, gem5.Options{Settings: []string{"needsTOS=False"}})
	if err == nil || !strings.Contains(err.Error(), "needsTOS=False: nothing has that parameter") {
		t.Errorf("got error %v", err)
	}
}
