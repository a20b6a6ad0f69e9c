package finding

import (
	"fmt"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/trace"
)

// Format is the version of a folder and of its record.
const Format = 1

// RecordFile is the file that makes a folder a finding.
const RecordFile = "finding.json"

// A Record is what a folder's RecordFile holds.
type Record struct {
	Format int `json:"format"`
	Setup
	// Found is the test as it first failed.
	Found *Account `json:"found"`
	// Shrunk is the smallest test so far, or nil.
	Shrunk *Account `json:"shrunk,omitempty"`
	// Finished is set once shrinking has run to its end.
	Finished bool `json:"finished"`
	// Elusive is set if nothing failed again in the latest attempt to shrink it.
	Elusive bool `json:"elusive,omitempty"`
}

// Best returns the account of the smallest test.
func (r *Record) Best() *Account {
	if r.Shrunk != nil {
		return r.Shrunk
	}
	return r.Found
}

// A Setup says where a test failed, and by which model.
type Setup struct {
	// Target is the value of -target.
	Target string `json:"target"`
	// Flags holds the words of the target's other flags.
	Flags []string `json:"flags,omitempty"`
	// Model is the name of a [trace.Model], in lower case.
	Model string `json:"model"`
}

// An Account tells of one failing run of one test.
type Account struct {
	Cause string `json:"cause"`
	// Rule says in a sentence what the run broke. It is empty if there is a Fault.
	Rule  string        `json:"rule,omitempty"`
	Fault *script.Fault `json:"fault,omitempty"`
	// Test and Trace are files in the folder. A fault has no trace.
	Test  string `json:"test"`
	Trace string `json:"trace,omitempty"`
	// Replay is a shell command that exits with 1 while the fault is there.
	Replay       string `json:"replay"`
	Arch         string `json:"arch"`
	Threads      int    `json:"threads"`
	Instructions int    `json:"instructions"`
	// Run counts from 1.
	Run int `json:"run"`
	// Addresses holds where each variable is.
	Addresses map[string]uint64 `json:"addresses"`
	// Events lists each thread's operations in turn, and then the final
	// values. The nth has the id n, and is line n of the trace.
	Events []Event `json:"events,omitempty"`
	// RF leads from each store to the events that read it, and CO to the store
	// that replaced it, if the device says. 0 stands for an initial value.
	RF [][2]int `json:"rf,omitempty"`
	CO [][2]int `json:"co,omitempty"`
	Proof
	// Messages holds the run's transitions on the lines of the proof or the fault.
	Messages []uarch.Transition `json:"messages,omitempty"`
	// Text is the explanation that a terminal shows.
	Text string `json:"text"`
}

// An Event is an operation of a run.
type Event struct {
	ID int `json:"id"`
	script.Event
}

// A Proof is a cycle, or else two cases that cover all that could have
// happened. For a value that nobody stored it is one step with no edge.
type Proof struct {
	Cycle []Step `json:"cycle,omitempty"`
	Cases []Case `json:"cases,omitempty"`
}

// A Step is an event that must precede the next of a cycle.
type Step struct {
	Event int            `json:"event"`
	Edge  trace.Relation `json:"edge,omitempty"`
	// Because lists the events that show the order of two stores.
	Because []int `json:"because,omitempty"`
}

// A Case supposes that one store to a variable came before another.
type Case struct {
	First  int `json:"first"`
	Second int `json:"second"`
	Proof
}

// Progress says in a few words how far the test has been shrunk.
func (r *Record) Progress() string {
	from, to := r.Found.Instructions, r.Best().Instructions
	switch {
	case to < from && r.Finished:
		return fmt.Sprintf("Shrunk from %d instructions to %d", from, to)
	case to < from:
		return fmt.Sprintf("Shrunk so far from %d instructions to %d", from, to)
	case r.Elusive:
		return fmt.Sprintf("Left at %d instructions, as it did not fail again", from)
	case r.Finished:
		return fmt.Sprintf("Left at %d instructions, as nothing smaller failed", from)
	}
	return fmt.Sprintf("Not yet shrunk from %d instructions", from)
}
