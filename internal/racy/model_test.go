package racy_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
	. "github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/script/scripttest"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

var effort = flag.Int("effort", 1, "multiplies the number of random tests")

// ring returns a small test whose threads each go from one variable to the
// next, as those with forbidden outcomes do.
func ring(rng *rand.Rand, arch litmus.Arch) *Test {
	threads := 2 + rng.IntN(5)/4
	t := draw(rng, arch, threads, 2*threads+rng.IntN(4), 1, 1)
	for id, ops := range t.Threads {
		for i := range ops {
			variable := id + i/(len(ops)-1)
			if 0 < i && i < len(ops)-1 {
				variable = rng.IntN(threads)
			}
			if ops[i].HasAddress() {
				ops[i].Address = uint32(variable % threads * 64)
			}
		}
		if rng.IntN(3) == 0 {
			t.Threads[id] = slices.Insert(ops, 1, Op{Kind: Fence, Orders: trace.Orders(1 + rng.IntN(15))})
		}
	}
	return t
}

// allowedByChecker returns the states of the runs that the trace checker allows,
// and a program that shows them.
func allowedByChecker(t *testing.T, m trace.Model, s *script.Script, r *script.Recording) (*litmus.Program, []string) {
	checker := script.NewChecker(m)
	forbidden, err := checker.Forbidden(t.Context(), s, r, r.Runs)
	if err != nil {
		t.Fatal(err)
	}
	if len(forbidden) > 0 {
		if v, err := checker.Explain(t.Context(), s, r, forbidden[len(forbidden)/2]); err != nil || len(v.Lines()) < 2 {
			t.Fatalf("%v, in\n%s", err, s.Program.Test)
		}
	}
	p := reread(t, s.Exists(s.Values(r, 0)))
	shown, err := script.Of(p)
	if err != nil {
		t.Fatal(err)
	}
	view, err := shown.View()
	if err != nil {
		t.Fatalf("%v, in\n%s", err, p.Test)
	}
	var states []string
	for run := range r.Runs {
		if _, is := slices.BinarySearch(forbidden, run); !is {
			states = append(states, p.FormatState(view.AppendState(nil, s.Values(r, run)), false))
		}
	}
	slices.Sort(states)
	return p, slices.Compact(states)
}

func TestAgreesWithTheCatEngine(t *testing.T) {
	for _, arch := range archs {
		for name, checked := range map[string]trace.Model{"": script.ModelFor(arch), "sc": trace.SC, "tso": trace.TSO, "pso": trace.PSO} {
			t.Run(fmt.Sprint(arch, "/", name), func(t *testing.T) {
				m, err := model.Load(model.Options{Name: name}.ForDevices())
				if err != nil {
					t.Fatal(err)
				}
				rng, tests, allowed, all := rand.New(rand.NewPCG(3, uint64(arch))), 100**effort, 0, 0
				if name == "" {
					tests *= 5
				}
				for range tests {
					s := scriptOf(t, ring(rng, arch))
					r := scripttest.Candidates(s)
					if r == nil {
						continue
					}
					p, got := allowedByChecker(t, checked, s, r)
					result, err := m.Allowed(t.Context(), p)
					if err != nil {
						t.Fatalf("%v, in\n%s", err, p.Test)
					}
					var want []string
					for _, state := range result.States {
						want = append(want, p.FormatState(state, false))
					}
					// Axe's PSO is weaker than pso.cat, where an atomic is a full fence.
					if slices.Sort(want); checked == trace.PSO {
						got = slices.DeleteFunc(got, func(state string) bool { return !slices.Contains(want, state) })
					}
					if !slices.Equal(got, want) {
						t.Fatalf("the checker allows\n%s\nand the model\n%s\nin\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"), p.Test)
					}
					allowed, all = allowed+len(got), all+r.Runs
				}
				if allowed < 2*tests || all-allowed < 2*tests {
					t.Errorf("only %d of %d outcomes were allowed", allowed, all)
				}
			})
		}
	}
}

func TestHerdReadsSmallTestsAndAgrees(t *testing.T) {
	if _, err := exec.LookPath("herd7"); err != nil {
		t.Skip(err)
	}
	rng, file := rand.New(rand.NewPCG(4, 4)), filepath.Join(t.TempDir(), "t.litmus")
	for _, arch := range archs {
		for range 15 * *effort {
			s := scriptOf(t, ring(rng, arch))
			r := scripttest.Candidates(s)
			// herd7's x86 model takes every fence for an mfence.
			isWeak := func(op trace.Op) bool { return op.Kind == trace.Fence && op.Orders != trace.Full }
			if r == nil || arch == litmus.X86_64 && slices.ContainsFunc(s.Trace.Ops, isWeak) {
				continue
			}
			p, want := allowedByChecker(t, script.ModelFor(arch), s, r)
			if err := os.WriteFile(file, p.Test.Append(nil), 0o666); err != nil {
				t.Fatal(err)
			}
			text, err := exec.CommandContext(t.Context(), "herd7", file).CombinedOutput()
			lines := strings.Split(string(text), "\n")
			if err != nil || len(lines) < 2+len(want) || lines[1] != fmt.Sprint("States ", len(want)) ||
				!slices.Equal(slices.Sorted(slices.Values(lines[2:2+len(want)])), want) {
				t.Errorf("the checker allows\n%s\nin\n%s\nbut herd7 says (%v)\n%s", strings.Join(want, "\n"), p.Test, err, text)
			}
		}
	}
}
