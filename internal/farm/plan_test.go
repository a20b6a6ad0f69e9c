package farm

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

const storedPlan = "testdata/format1/plan"

// What a release has stored must be found again, and give its shards the same seed.
func TestAStoredFarmResumes(t *testing.T) {
	f := &Farm{Folder: "testdata/format1", Options: Options{Version: "v1.0.0", Say: t.Logf}}
	if err := f.resume(); err != nil || f.Seed != 1234567 {
		t.Errorf("the seed is %d: %v", f.Seed, err)
	}
	f.Version = "v1.1.0"
	if err := f.resume(); err == nil || !strings.Contains(err.Error(), "-fresh") {
		t.Errorf("with another version: %v", err)
	}
	if got := stemOf([]string{"run", "suite"}, 16, "/home/user"); got != "run-23d77f858dba-" {
		t.Errorf("its folder is now sought as %s", got)
	}
}

// A plan that is accepted gives a seed that every command takes.
func FuzzPlan(f *testing.F) {
	stored, err := os.ReadFile(storedPlan)
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{string(stored), `{"concord_farm":2}`, `{"concord_farm":1,"seed":-1}`, `[1]`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if p, err := parsePlan(text); err == nil {
			if _, err := strconv.ParseUint(strconv.Itoa(p.Seed), 10, 32); err != nil || p.Format != format {
				t.Errorf("it gives %+v", p)
			}
		}
	})
}
