package hunt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/shell"
)

// Settings holds all that decides which tests a campaign makes, and how it judges them.
type Settings struct {
	finding.Setup
	Arch string `json:"arch"`
	Choice
	Seed uint64 `json:"seed"`
}

// String returns the settings as the flags of hunt.
func (s Settings) String() string {
	words := append(s.Words(), "-arch", s.Arch, "-model", s.Model, "-generator", s.Generator)
	if s.Range != 0 {
		words = append(words, "-range", fmt.Sprint(s.Range, "k"))
	}
	return shell.Join(append(words, "-seed", fmt.Sprint(s.Seed))...)
}

// A Stop is why a campaign ended.
type Stop string

// The stops. After the last two, part of the budget is unchecked.
const (
	Found       Stop = "finding"
	OutOfBudget Stop = "budget"
	Levelled    Stop = "coverage"
	Interrupted Stop = "interrupted"
	Broken      Stop = "error"
)

// A Finding is a test that failed, with how many more failed for the same cause.
// If it could not be saved, or its folder has gone, it has no Folder, Replay or Instructions.
type Finding struct {
	Cause  string `json:"cause"`
	Folder string `json:"folder"`
	Replay string `json:"replay"`
	// Instructions is the length of the test, after any shrinking.
	Instructions int `json:"instructions"`
	// Count includes the first, at which so much had been spent.
	Count int   `json:"count"`
	After Spent `json:"after"`
}

// A Summary is the result of a campaign.
type Summary struct {
	Kind string `json:"kind"` // hunt
	Settings
	// Spent has the cycles up to the first finding, and TotalCycles has all.
	Spent
	TotalCycles uint64 `json:"total_cycles"`
	Stopped     Stop   `json:"stopped"`
	Error       string `json:"error,omitempty"`
	// Coverage holds the device's counters by name. If it has none, Covered counts kinds of race.
	Coverage map[string]uint64 `json:"coverage,omitempty"`
	Timeline []Spent           `json:"timeline"`
	// Findings holds one for each cause, in the order of their discovery.
	Findings []Finding `json:"findings"`
	// Replay is that of the first finding that has one.
	Replay string `json:"replay,omitempty"`
}

// Total returns what was spent, with the cycles after the first finding too.
func (s *Summary) Total() Spent {
	total := s.Spent
	total.Cycles = s.TotalCycles
	return total
}

// note adds a finding. Of those with one cause, the shortest test stands for all.
func (s *Summary) note(f Finding) {
	if i := slices.IndexFunc(s.Findings, func(known Finding) bool { return known.Cause == f.Cause }); i < 0 {
		s.Findings = append(s.Findings, f)
	} else if known := &s.Findings[i]; f.Folder != "" && (known.Folder == "" || f.Instructions < known.Instructions) {
		f.Count, f.After = f.Count+known.Count, known.After
		*known = f
	} else {
		known.Count += f.Count
	}
	s.Replay = ""
	for _, f := range s.Findings {
		s.Replay = cmp.Or(s.Replay, f.Replay)
	}
}

// Add joins the summary of a campaign that ran beside this one, as shards do.
func (s *Summary) Add(other Summary) {
	s.Tests, s.Runs, s.Operations = s.Tests+other.Tests, s.Runs+other.Runs, s.Operations+other.Operations
	s.Cycles, s.TotalCycles = s.Cycles+other.Cycles, s.TotalCycles+other.TotalCycles
	s.Seconds, s.Covered, s.Error = max(s.Seconds, other.Seconds), max(s.Covered, other.Covered), cmp.Or(s.Error, other.Error)
	worst := []Stop{Levelled, OutOfBudget, Found, Interrupted, Broken}
	s.Stopped = worst[max(0, slices.Index(worst, s.Stopped), slices.Index(worst, other.Stopped))]
	s.Coverage = arith.AddCounts(s.Coverage, other.Coverage)
	s.Covered = max(s.Covered, arith.Reached(s.Coverage))
	for _, f := range other.Findings {
		s.note(f)
	}
}

// A Start is the first line of a campaign's JSON.
type Start struct {
	Kind string `json:"kind"` // hunt-start
	Settings
}

// A Sighting is the line that tells of a finding.
type Sighting struct {
	Kind   string `json:"kind"` // hunt-finding
	Folder string `json:"folder"`
	*finding.Account
}
