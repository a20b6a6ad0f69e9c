package batch

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// collect returns a set, and the list to which it adds its tests.
func collect(t *testing.T, arch litmus.Arch) (*Set, *[]*litmus.Test) {
	t.Helper()
	m, tests := &Maker{Naming: Naming{Digits: 3}}, new([]*litmus.Test)
	var err error
	if m.Vocabulary, err = cycle.NewVocabulary(arch, 4, cycle.Unmixed); err != nil {
		t.Fatal(err)
	}
	return NewSet(m, func(r Result) error {
		kept, err := litmus.Parse(FileName(r.Test), r.Append(nil))
		*tests = append(*tests, kept)
		return err
	}), tests
}

func suiteOf(t *testing.T, arch litmus.Arch, extensions ...string) []*litmus.Test {
	t.Helper()
	set, tests := collect(t, arch)
	suite, err := NewSuite(arch, 4, extensions)
	if err == nil {
		err = set.Suite(t.Context(), suite)
	}
	if err != nil {
		t.Fatal(err)
	}
	return *tests
}

// needs returns the extensions that some tests use, and fails if an
// instruction has no encoding.
func needs(t *testing.T, tests []*litmus.Test) []isa.Extension {
	var extensions []isa.Extension
	for _, test := range tests {
		for step := range slices.Concat(test.Threads...).Instructions() {
			if _, err := step.Instr.Append(nil); err != nil && step.Instr.Find(isa.Target) == nil && test.Arch >= litmus.AArch64 {
				t.Fatalf("%s: %v", test.Name, err)
			}
			if e := step.Instr.Form.Needs; e != "" && !slices.Contains(extensions, e) {
				extensions = append(extensions, e)
			}
		}
	}
	slices.Sort(extensions)
	return extensions
}

func TestSuites(t *testing.T) {
	usual, err := model.Load(model.Options{})
	sc, laterErr := model.Load(model.Options{Name: "sc"})
	if err := errors.Join(err, laterErr); err != nil {
		t.Fatal(err)
	}
	for arch := litmus.X86; arch <= litmus.RISCV; arch++ {
		t.Run(arch.String(), func(t *testing.T) {
			tests := suiteOf(t, arch)
			if used := needs(t, tests); used != nil {
				t.Errorf("the suite needs %v", used)
			}
			names, small, allowed := map[string]bool{}, 0, 0
			for _, test := range tests {
				program, err := test.Resolve()
				if err != nil {
					t.Fatal(err)
				}
				weak, err := usual.Allowed(t.Context(), program)
				strong, laterErr := sc.Allowed(t.Context(), program)
				if err := errors.Join(err, laterErr); err != nil || !weak.Complete() || strong.Satisfied > 0 || names[test.Name] {
					t.Fatalf("the test is a repeat, loops or is allowed under SC: %v\n%s", err, test)
				}
				if names[test.Name] = true; len(test.Threads) <= 2 {
					small++
				}
				if weak.Satisfied > 0 {
					allowed++
				}
			}
			if small <= 1000 || allowed < len(tests)/10 || allowed > len(tests)*3/4 {
				t.Errorf("of %d tests, %d need at most two cores and %d are allowed", len(tests), small, allowed)
			}
			t.Logf("%d tests, %d on at most two cores, %d allowed", len(tests), small, allowed)
			for _, name := range strings.Fields("SB MP LB R S 2+2W WRC IRIW ISA2 CoRR CoWW CoRW1 CoRW2 CoWR") {
				if !slices.ContainsFunc(tests, func(test *litmus.Test) bool {
					return test.Name == name || strings.HasPrefix(test.Name, name+"+") && name[0] == 'C'
				}) {
					t.Errorf("the suite lacks %s", name)
				}
			}
		})
	}
}

func TestSuiteExtensions(t *testing.T) {
	if got := needs(t, suiteOf(t, litmus.RISCV, "zalasr")); !slices.Equal(got, []isa.Extension{"Zalasr"}) {
		t.Errorf("RISCV: got %v", got)
	}
	if got := needs(t, suiteOf(t, litmus.AArch64, "LSE", "FEAT_LRCPC")); !slices.Equal(got, []isa.Extension{"FEAT_LRCPC", "FEAT_LSE"}) {
		t.Errorf("AArch64: got %v", got)
	}
	if _, err := NewSuite(litmus.X86_64, 4, []string{"LSE"}); err == nil {
		t.Error("an extension of another architecture is accepted")
	}
}

func TestListedCycles(t *testing.T) {
	set, tests := collect(t, litmus.X86)
	var errs []string
	const text = "# comment\r\nMine: PodWR Fre PodWR Fre\r\nPodWW Rfe PodRR Fre\nAgain: Fre PodWR Fre PodWR\nMine: PodRW Rfe PodRW Rfe\nBad: Nope\nbad name: PodWW Coe PodWW Coe\n"
	if err := set.AddListed("in", text, false, func(err error) { errs = append(errs, err.Error()[:5]) }); err != nil {
		t.Fatal(err)
	}
	if len(*tests) != 2 || (*tests)[0].Name != "Mine" || (*tests)[1].Name != "MP" || !slices.Equal(errs, []string{"in:5:", "in:6:", "in:7:"}) {
		t.Errorf("got %v and %q", *tests, errs)
	}
}

func TestSearchStopsWhenCancelled(t *testing.T) {
	set, _ := collect(t, litmus.X86)
	safe, _ := set.ParseList("Pod** Rfe Fre Coe")
	ctx, cancel := context.WithCancel(t.Context())
	set.Emit = func(Result) error { cancel(); return nil }
	if err := set.Search(ctx, cycle.Search{Safe: safe, Size: 100, Threads: 100, Accesses: 4}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func writeAll(path string, tests []*litmus.Test) error {
	out, err := Create(path)
	if err != nil {
		return err
	}
	for _, test := range tests {
		if err := out.Write(test); err != nil {
			return errors.Join(err, out.Close())
		}
	}
	out.Index("made\nhere")
	return out.Close()
}

func TestOutputs(t *testing.T) {
	tests, dir := suiteOf(t, litmus.X86)[:100], t.TempDir()
	tests[0].Name = "../up"
	folder, archive := filepath.Join(dir, "new/folder"), filepath.Join(dir, "tests.tgz")
	if err := errors.Join(writeAll(folder, tests), writeAll(archive, tests)); err != nil {
		t.Fatal(err)
	}
	var names []string
	for path, err := range litmus.Files(filepath.Join(folder, IndexName)) {
		if err != nil || filepath.Dir(path) != folder {
			t.Fatal(path, err)
		}
		names = append(names, filepath.Base(path))
	}

	f, err := os.Open(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil || len(names) != len(tests) {
		t.Fatal(len(names), err)
	}
	members := tar.NewReader(unzipped)
	for i, name := range names {
		header, err := members.Next()
		packed, _ := io.ReadAll(members)
		loose, _ := os.ReadFile(filepath.Join(folder, name))
		if want := tests[i].String(); err != nil || header.Name != name || string(packed) != want || string(loose) != want {
			t.Fatalf("%s: %v", name, err)
		}
	}
}

func TestFailedWriteLeavesNoIndex(t *testing.T) {
	tests, dir := suiteOf(t, litmus.X86), t.TempDir()
	blocked := filepath.Join(dir, FileName(tests[3]))
	if err := os.Mkdir(blocked, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := writeAll(dir, tests); err == nil || !strings.Contains(err.Error(), blocked) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, IndexName)); err == nil {
		t.Error("there is an index")
	}
}
