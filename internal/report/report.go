// Package report writes results as one HTML page, and as JUnit XML.
//
// A report is a list of entries, each with a status and some sections. It
// knows no command: package gather makes entries of what the commands print.
package report

import "slices"

// A Status says what is known of an entry. They go from the best to the worst.
type Status uint8

// The statuses. The zero value is that of an entry that claims nothing.
const (
	Informative Status = iota
	Passed
	Skipped  // it is sound, but the device cannot run it
	Unjudged // it ran, but no model has allowed all that it did
	Broken   // it has no result, or is an input that cannot be read
	Failed   // a violation or a mismatch
	statuses
)

func (s Status) String() string {
	return [...]string{"", "passed", "skipped", "not judged", "with an error", "failed"}[s]
}

// A Kind says what an entry is of.
type Kind uint8

// The kinds.
const (
	Test     Kind = iota // one litmus test on one device
	Finding              // a failure that a hunt has saved
	Campaign             // a hunt, a study, or a run of diff or fuzz
	Coverage             // what all tests together reached of a device
	Problem              // a fault in an input
)

// An Entry is one thing that was checked, or should have been.
type Entry struct {
	Kind   Kind
	Status Status
	Name   string
	// Device may be empty for a test, which then takes that of its input.
	Device string
	// Message says in a line what is wrong, or else what was done. Evidence
	// is the rest of what a terminal would show of a failure.
	Message, Evidence string
	Seconds           float64
	Tally

	input    int
	sections []byte
}

// A Tally holds the figures of a test.
type Tally struct {
	Runs, Hits uint64
	// Seen counts the allowed states that some run ended in. Both are 0 if no model was asked.
	Seen, Allowed int
}

// An Input is a file of results.
type Input struct {
	Path string `json:"path"`
	// Holds names the kinds of result in it.
	Holds []string `json:"holds"`
}

// A Report collects entries. It keeps their sections compressed, so that
// memory grows slowly.
type Report struct {
	Title   string
	Version string // of concord

	inputs   []Input
	entries  []Entry
	counts   [statuses]int
	sections packer
}

// Begin starts an input, which the entries that follow come from.
func (r *Report) Begin(path string) { r.inputs = append(r.inputs, Input{path, []string{}}) }

// Holds records a kind of result that the present input has.
func (r *Report) Holds(what string) {
	if in := &r.inputs[len(r.inputs)-1]; !slices.Contains(in.Holds, what) {
		in.Holds = append(in.Holds, what)
	}
}

// Add adds an entry of the present input. Coverage belongs to none.
func (r *Report) Add(e Entry) {
	r.sections.add(e.sections)
	e.input, e.sections = len(r.inputs)-1, nil
	r.entries = append(r.entries, e)
	r.counts[e.Status]++
}

// Len returns the number of entries.
func (r *Report) Len() int { return len(r.entries) }
