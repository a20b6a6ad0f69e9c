package model_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// checkCorpus compares the log of each test with herd7's, less some lines.
func checkCorpus(t *testing.T, ignored string) {
	m, drop := load(t, model.Options{}), regexp.MustCompile(`(?m)^(`+ignored+`) .*\n`)
	for _, suite := range corpus.Suites {
		for _, file := range corpus.Litmus(t, suite) {
			if file.Expected == "" {
				continue
			}
			result, err := m.Allowed(t.Context(), resolve(t, file.Path, string(file.Text)))
			if err != nil {
				t.Error(err)
				continue
			}
			got := drop.ReplaceAllString(string(model.Report{Result: result, Hash: result.Program.Test.Hash()}.Log()), "")
			want := drop.ReplaceAllString(strings.TrimSpace(file.Expected)+"\n\n", "")
			if got != want {
				t.Errorf("%s (-herd7 +ours):\n%s", file.Path, cmp.Diff(want, got))
			}
		}
	}
}

func TestBuiltInModelsAgreeWithHerd(t *testing.T) {
	t.Setenv("HERDLIB", "")
	checkCorpus(t, "Time|Flag")
}

func TestHerdsModelsAgreeWithHerd(t *testing.T) {
	if os.Getenv("HERDLIB") == "" {
		library, err := exec.Command("herd7", "-libdir").Output()
		if err != nil {
			t.Skip("herdtools7's models are needed: put herd7 on PATH, or name their folder in HERDLIB")
		}
		t.Setenv("HERDLIB", strings.TrimSpace(string(library)))
	}
	checkCorpus(t, "Time")
}

// Each of these conditions lists the states that RVWMO allows, and negates the list.
func TestHardTestsHaveNoOtherStates(t *testing.T) {
	m, count := load(t, model.Options{}), 0
	for _, file := range corpus.Litmus(t, "riscv") {
		if strings.HasPrefix(file.Path, "riscv/hard/") {
			if r := allowed(t, m, string(file.Text)); r.Satisfied > 0 || r.Unsatisfied == 0 || !r.Complete() {
				t.Errorf("%s: %d and %d executions", file.Path, r.Satisfied, r.Unsatisfied)
			}
			count++
		}
	}
	if count == 0 {
		t.Error("the data has no riscv/hard")
	}
}

// TestExplanationsFitVerdicts checks that each explanation has the verdict of
// the full search, and that the steps of a forbidden one join up.
func TestExplanationsFitVerdicts(t *testing.T) {
	m := load(t, model.Options{})
	for _, suite := range corpus.Suites {
		for _, file := range corpus.Litmus(t, suite) {
			r := allowed(t, m, string(file.Text))
			e, err := m.ExplainCondition(t.Context(), r.Program)
			if err != nil {
				t.Fatal(err)
			}
			want := model.Unknown
			if r.Ok() == (r.Program.Test.Quantifier == litmus.Exists) {
				want = model.Allowed
			} else if r.Complete() {
				want = model.Forbidden
			}
			joined := want != model.Forbidden || e.Impossible || len(e.Steps) > 0
			for i := 1; i < len(e.Steps); i++ {
				joined = joined && e.Steps[i-1].To == e.Steps[i].From
			}
			if text := e.String(); e.Verdict != want || !joined || e.Verdict == model.Forbidden && strings.Contains(text, "is related to") {
				t.Errorf("%s is %v, but\n%s", file.Path, want, text)
			}
		}
	}
}
