package difflog

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/fuzz"
	"github.com/concord-verify/concord/internal/fuzz/vet"
)

// A FuzzHead is the first line of fuzz.
type FuzzHead struct {
	Head
	Seed uint64 `json:"seed"`
}

// A FuzzResult is the last line of fuzz.
type FuzzResult struct {
	Result   Outcome           `json:"result"`
	Why      string            `json:"why,omitempty"`
	Programs uint64            `json:"programs"`
	Compared uint64            `json:"compared"`
	Seconds  float64           `json:"seconds"`
	Coverage []vet.Group       `json:"coverage"`
	Avoided  map[string]uint64 `json:"avoided"`
	Mismatch *Mismatch         `json:"mismatch,omitempty"`
	Program  *Program          `json:"program,omitempty"`
}

// A Program is the one that failed.
type Program struct {
	Seed     uint64   `json:"seed"`
	Lines    int      `json:"lines"`
	Assembly string   `json:"assembly"`
	Hazards  []string `json:"hazards,omitempty"`
	// Source and Image are the paths of its files, if it was saved.
	Source string `json:"source,omitempty"`
	Image  string `json:"image,omitempty"`
	Replay string `json:"replay,omitempty"`
}

// FuzzResultOf returns the record of a campaign, and of any error that ended it.
func FuzzResultOf(r *fuzz.Result, seconds float64, err error) FuzzResult {
	j := FuzzResult{Result: Matched, Programs: r.Programs, Compared: r.Compared, Seconds: seconds, Coverage: r.Coverage.Groups(), Avoided: r.Avoided}
	if err != nil {
		j.Result, j.Why = Failed, err.Error()
	}
	if f := r.Finding; f != nil {
		j.Program = &Program{Seed: f.Seed, Lines: f.Program.Length(), Assembly: f.Program.Listing()}
		for _, h := range f.Hazards {
			j.Program.Hazards = append(j.Program.Hazards, h.Name)
		}
		if f.Mismatch != nil {
			j.Result, j.Mismatch = Mismatched, MismatchOf(f.Mismatch)
		}
	}
	return j
}

// Save writes a head and the result beside the source of its program, so that
// the folder of findings can be reported.
func (r FuzzResult) Save(head FuzzHead) error {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	if err := errors.Join(lines.Encode(head), lines.Encode(r)); err != nil {
		return err
	}
	return os.WriteFile(RecordPath(r.Program.Source), text.Bytes(), 0o666)
}

// RecordPath returns where the records of a saved program are.
func RecordPath(source string) string {
	return strings.TrimSuffix(source, filepath.Ext(source)) + ".jsonl"
}
