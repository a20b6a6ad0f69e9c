package finding

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

const x, y, z = 0x40, 0x80, 0x1000

func load(address uint32) racy.Op  { return racy.Op{Kind: racy.Load, Address: address} }
func store(address uint32) racy.Op { return racy.Op{Kind: racy.Store, Address: address} }

var fence = racy.Op{Kind: racy.Fence, Orders: trace.Full}

// examine returns the finding of a test that has one run with some values, or else a fault.
func examine(t *testing.T, arch litmus.Arch, r script.Recording, threads ...[]racy.Op) *Finding {
	t.Helper()
	test := &racy.Test{Arch: arch, Threads: threads, Scene: script.Scene{Seed: 5, Skew: 9, Warmup: script.Kept}}
	s, err := test.Script()
	if err != nil {
		t.Fatal(err)
	}
	if r.Values != nil {
		r.Runs = 1
	}
	f, err := Examine(t.Context(), script.NewChecker(script.ModelFor(arch)), test, script.Trial{Script: s, Runs: 3}, &r)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func values(v ...uint32) script.Recording { return script.Recording{Values: v} }

// passing is message passing, with a load and a delay that do not matter.
func passing(t *testing.T) *Finding {
	return examine(t, litmus.X86_64, values(0, 2, 0, 1, 2),
		[]racy.Op{store(x), store(y)}, []racy.Op{load(z), {Kind: racy.Delay, Cycles: 2}, load(y), load(x)})
}

// buffering has a store-exclusive that fails before the fences that do.
func buffering(t *testing.T) *Finding {
	return examine(t, litmus.RISCV, values(0, 1, 0, 0, 0, 2, 3),
		[]racy.Op{{Kind: racy.Exclusive, Address: z}, store(x), fence, load(y)}, []racy.Op{store(y), fence, load(x)})
}

func crash(t *testing.T) *Finding {
	fault := &script.Fault{Kind: "missing-cell", Cause: "on line 0x80: L1.4 has no transition for PutAck in M"}
	return examine(t, litmus.X86_64, script.Recording{Fault: fault}, []racy.Op{store(x), store(y + 4)})
}

func garbage(t *testing.T) *Finding {
	return examine(t, litmus.AArch64, values(0, 77, 1), []racy.Op{store(x)}, []racy.Op{load(y), load(x)})
}

func TestAnAllowedRunIsNoFinding(t *testing.T) {
	if f := examine(t, litmus.X86_64, values(0, 0, 1, 2), []racy.Op{store(x), load(y)}, []racy.Op{store(y), load(x)}); f != nil {
		t.Error(f.Text())
	}
}

func TestAFindingKnowsWhatToBlame(t *testing.T) {
	for _, c := range []struct {
		f                *Finding
		cause, condition string
		culprits         []Place
		addresses        []uint32
	}{
		{passing(t), "global order: Fr PoWW Rf PoRR", `exists (1:rbx=2 /\ 1:rcx=0)`, []Place{{0, 0}, {0, 1}, {1, 2}, {1, 3}}, []uint32{x, y}},
		{buffering(t), "global order: FenceWR Fr FenceWR Fr", "exists (0:x7=0 /\\ 1:x5=0)", []Place{{0, 1}, {0, 2}, {0, 3}, {1, 0}, {1, 1}, {1, 2}}, []uint32{x, y}},
		{garbage(t), "never stored", "exists (1:X1=77)", []Place{{1, 1}}, []uint32{x}},
		{crash(t), "missing-cell: L1 has no transition for PutAck in M", "exists (false)", nil, []uint32{y + 4}},
	} {
		culprits := c.f.Culprits()
		slices.SortFunc(culprits, func(a, b Place) int { return 100*(a.Thread-b.Thread) + a.Index - b.Index })
		if c.f.Cause() != c.cause || !strings.Contains(c.f.Text(), c.condition+"\n") || !slices.Equal(slices.Compact(culprits), c.culprits) || !slices.Equal(c.f.Addresses(), c.addresses) {
			t.Errorf("want %s, got %s with the culprits %v at %#x:\n%s", c.cause, c.f.Cause(), culprits, c.f.Addresses(), c.f.Text())
		}
	}
}

// gem5 reports a fault with no run, though it may come in the last of the trial.
func TestAFaultIsReplayedWithItsWholeTrial(t *testing.T) {
	if text := crash(t).Text(); !strings.Contains(text, "\nRuns=3\n") || !strings.Contains(text, "A run ends in a fault") {
		t.Error(text)
	}
}

func TestALostStoreIsNotBlamedOnAnAtomic(t *testing.T) {
	lost := examine(t, litmus.X86_64, script.Recording{Values: []uint32{2}, Replaced: []uint32{0, 0, 0}}, []racy.Op{store(x)}, []racy.Op{store(x)})
	if text := lost.Text(); !strings.Contains(text, "coherence: two stores both replaced x=0,") || strings.Contains(text, "tomic") {
		t.Error(text)
	}
}

func TestACauseIsTheSameWhereverItsCycleStarts(t *testing.T) {
	swapped := examine(t, litmus.X86_64, values(2, 0, 2, 1), []racy.Op{load(x), load(z)}, []racy.Op{store(z), store(x)})
	if got, want := swapped.Cause(), passing(t).Cause(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheCauseOfAFaultHasNoNumbers(t *testing.T) {
	for want, fault := range map[string]script.Fault{
		"deadlock": {Kind: "deadlock", Cause: "on line 0x40: L1.3 waits in IS"},
		"hang":     {Kind: "hang"},
		"panic: Invalid transition l1_cntrl time addr event Inv state IS_I": {
			Kind: "panic", Cause: "Invalid transition l1_cntrl3 time: 51200 addr: 0x4c0 event: Inv state: IS_I\nMemory Usage",
		},
	} {
		if got := CauseOf(&fault); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFolderGivesItsFindingBack(t *testing.T) {
	lost := examine(t, litmus.X86_64, script.Recording{Values: []uint32{2}, Replaced: []uint32{0, 0, 0}}, []racy.Op{store(x)}, []racy.Op{store(x)})
	for _, f := range []*Finding{passing(t), buffering(t), garbage(t), crash(t), lost} {
		path := filepath.Join(t.TempDir(), "new", "finding")
		made, err := Create(path, Setup{Target: "native", Model: script.ModelFor(f.Test.Arch).String()}, f)
		if err != nil {
			t.Fatal(err)
		}
		folder, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(made, folder); diff != "" {
			t.Error(diff)
		}
		back, err := folder.Load(t.Context(), folder.Found)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(f.Test, back.Test); diff != "" || back.Cause() != f.Cause() || back.Run != f.Run || back.Runs != f.Runs {
			t.Errorf("%s came back as %s: %s", f.Cause(), back.Cause(), diff)
		}
		text, _ := os.ReadFile(folder.File(folder.Found.Test))
		lines := strings.Split(string(text), "\n")
		for _, e := range folder.Found.Events {
			if e.Thread >= 0 && !strings.Contains(lines[e.Line-1], e.Instruction) {
				t.Errorf("line %d does not hold %s:\n%s", e.Line, e.Instruction, text)
			}
		}
	}
}

func TestTheRecordHasTheGraph(t *testing.T) {
	_, a, err := describe(passing(t), "found")
	if err != nil {
		t.Fatal(err)
	}
	cycle := []Step{{Event: 1, Edge: trace.ProgramOrder}, {Event: 2, Edge: trace.ReadsFrom}, {Event: 4, Edge: trace.ProgramOrder}, {Event: 5, Edge: trace.FromRead}}
	if diff := cmp.Diff(cycle, a.Cycle) + cmp.Diff([][2]int{{0, 3}, {2, 4}, {0, 5}, {1, 6}, {2, 7}}, a.RF); diff != "" || a.CO != nil {
		t.Error(diff, a.CO)
	}
}

func TestAReplayWorksFromAnyFolder(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	if err := os.WriteFile("se.py", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	folder, err := Create("it's here", Setup{Target: "exec:python3 ./se.py se.py", Flags: []string{"-script", "./se.py", "-cores", "2"}, Model: "SC"}, passing(t))
	if err != nil {
		t.Fatal(err)
	}
	words, err := shell.Split(folder.Found.Replay)
	script := filepath.Join(home, "se.py")
	want := []string{"run", "-target", "exec:python3 " + shell.Quote(script) + " se.py", "-script", script, "-cores", "2", "-model", "sc", filepath.Join(home, "it's here", "found.litmus")}
	if err != nil || !filepath.IsAbs(words[0]) || !slices.Equal(words[1:], want) {
		t.Errorf("got %s, %v", folder.Found.Replay, err)
	}
}

func TestNothingIsOverwrittenOrLeftBehind(t *testing.T) {
	home, setup := t.TempDir(), Setup{Target: "native", Model: "tso"}
	path := filepath.Join(home, "finding")
	if err := os.MkdirAll(filepath.Join(home, ".finding.draft", "rest"), 0o777); err != nil {
		t.Fatal(err)
	}
	folder, err := Create(path, setup, passing(t))
	if err == nil {
		err = folder.SaveShrunk(crash(t), true)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Create(path, setup, garbage(t)); err == nil {
		t.Error("a finding took the place of another")
	}
	var files []string
	for _, pattern := range []string{"*", "*/*"} {
		paths, _ := filepath.Glob(filepath.Join(home, pattern))
		for _, path := range paths {
			files = append(files, filepath.Base(path))
		}
	}
	if got, want := strings.Join(files, " "), "finding finding.json finding.txt found.litmus found.trace replay.sh shrunk.litmus"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := FreePath(home, "elsewhere/finding.litmus"), filepath.Join(home, "finding.finding"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADamagedFolderSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{RecordFile, `"format": 1`, `"format": 2`, "it has format 2"},
		{RecordFile, `"found"`, `"lost"`, "not the record of a finding"},
		{RecordFile, `{`, `[`, "finding.json: invalid character"},
		{RecordFile, `"tso"`, `"power"`, "power"},
		{"found.litmus", "movl $1,(x)", "mfence", "it is not a run of"},
		{"found.trace", "== 2", "== 0", "the model allows it"},
	} {
		folder, err := Create(filepath.Join(t.TempDir(), "finding"), Setup{Target: "native", Model: "tso"}, passing(t))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(folder.File(c.file))
		if err := os.WriteFile(folder.File(c.file), []byte(strings.Replace(string(text), c.old, c.new, 1)), 0o644); err != nil {
			t.Fatal(err)
		}
		if folder, err = Open(folder.Path); err == nil {
			_, err = folder.Load(t.Context(), folder.Found)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s in %s: got %v, want %s", c.new, c.file, err, c.want)
		}
	}
}
