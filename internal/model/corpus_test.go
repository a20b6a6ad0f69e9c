package model_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/model"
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
		t.Skip("HERDLIB does not name the folder of herdtools7's models")
	}
	checkCorpus(t, "Time")
}
