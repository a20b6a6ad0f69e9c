package runlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	sampleBlock = `%%%%%%%%%%%%%%%%%%%%%%%%
% Results for a.litmus %
%%%%%%%%%%%%%%%%%%%%%%%%
X86_64 a

Test a Allowed
Histogram (1 states)
10    *>[x]=1;
Ok

Witnesses
Positive: 10, Negative: 0
Condition exists ([x]=1) is validated
Hash=055f9747fd517835a93f2f188e15e163
Observation a Always 10 0
Time a 0.00
Target a gem5 x86_64, 1 core, 0.000498 s
Model a SC, 0 of 1 allowed states seen, 1 forbidden
Violation a [x]=1; in 10 of 10 runs, which SC forbids

`
	sampleRecord = `{"name":"a","status":"ran","hash":"055f9747fd517835a93f2f188e15e163","target":"gem5 x86_64","model":"SC","verdict":"forbidden"}` + "\n"
)

func earlierOf(t *testing.T, folder, text string, isJSON bool) Earlier {
	path := filepath.Join(folder, "log")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	earlier, _ := ReadEarlier(path, isJSON)
	return earlier
}

func TestNoCutLosesAViolation(t *testing.T) {
	folder := t.TempDir()
	for text, isJSON := range map[string]bool{sampleBlock: false, sampleRecord: true} {
		if len(earlierOf(t, folder, text, isJSON)) != 1 {
			t.Errorf("there is no result in %q", text)
		}
		for end := range len(text) + 1 {
			for _, f := range earlierOf(t, folder, text[:end], isJSON) {
				if f.Stands("gem5 x86_64", "SC") && !f.IsViolation() {
					t.Errorf("%q passes", text[:end])
				}
			}
		}
	}
}

// FuzzEarlier checks that a resumed log can be resumed in its turn.
func FuzzEarlier(f *testing.F) {
	f.Add(sampleBlock+strings.ReplaceAll(sampleBlock, " a", " b")+"Machine:vm\n", false)
	f.Add(sampleRecord, true)
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		for test, first := range earlierOf(t, folder, text, isJSON) {
			if second := earlierOf(t, folder, first.Text, isJSON)[test]; second == nil || second.IsViolation() != first.IsViolation() {
				t.Errorf("%+v is read again as %+v", first, second)
			}
		}
	})
}
