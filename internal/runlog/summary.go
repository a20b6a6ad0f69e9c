package runlog

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/target/sim"
)

// An Ending is the last line of JSON.
type Ending struct {
	Summary Summary `json:"summary"`
}

// A Summary counts the tests of a run.
type Summary struct {
	Ran     int `json:"ran"`
	Skipped int `json:"skipped"`
	Failed  int `json:"failed"`
	// Of the tests that ran, these showed a forbidden state or broke the device,
	// showed a state that the model could not judge, or never showed an allowed one.
	Violations int `json:"violations"`
	Unjudged   int `json:"unjudged"`
	Unseen     int `json:"unseen"`
	// Resumed counts those that were copied from an earlier log.
	Resumed int `json:"resumed,omitempty"`
	// Coverage adds up that of all tests on a simulator.
	Coverage sim.Coverage `json:"coverage,omitempty"`
	// Stopped says why the run ended before its last test, if it did.
	Stopped string `json:"stopped,omitempty"`
}

// The words that begin the lines after a log's trailer.
const (
	AbsentWord  = "Absent"
	StoppedWord = "Stopped"
)

// Omissions returns the lines that follow a trailer, so that a log itself says
// what it lacks: each test with no result, and why the run was stopped.
func Omissions(failures []Failure, stopped string) string {
	var text strings.Builder
	for _, f := range failures {
		record, _ := json.Marshal(f) // it holds only strings and a number
		fmt.Fprintf(&text, "%s %s\n", AbsentWord, record)
	}
	if stopped != "" {
		fmt.Fprintf(&text, "%s %s\n", StoppedWord, oneLine(stopped))
	}
	return text.String()
}
