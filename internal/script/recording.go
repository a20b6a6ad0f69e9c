package script

import "context"

// A Device runs scripts and records each of their runs.
type Device interface {
	// Traits returns what the device declares of itself.
	Traits() Traits
	// Record runs each trial. After an error it returns the recordings of
	// those that had finished, in order. An error is a broken back end, a
	// test that it cannot run or the end of the context, and never a finding.
	Record(ctx context.Context, trials []Trial) ([]*Recording, error)
	// Counters names the coverage counters that the device has reported. The
	// list only grows, and is empty if it reports none.
	Counters() []string
}

// Traits holds what a hunt must know of a device.
type Traits struct {
	// Cores is how many threads can run at once.
	Cores int
	// Span is above every address that a test may fix.
	Span uint32
	// Slow is set if cycles are the cost, as on any simulator. It then counts them.
	Slow bool
	// Pace is about how many operations a Slow one runs in a second. 0 stands for 10,000.
	Pace int
	// Overhead is about how many cycles a Slow one's harness adds to each run.
	// A hunt makes its tests long enough to pay for that.
	Overhead int
	// Exact is set if the same trial always gives the same recording.
	Exact bool
}

// A Trial is a script with the number of times to run it.
type Trial struct {
	*Script
	Runs int
}

// A Recording is what came of a trial.
type Recording struct {
	// Runs counts those that finished: all, unless there is a Fault.
	Runs int
	// Values holds, for each run in turn, a value for each slot.
	Values []uint32
	// Replaced is nil unless the device reports coherence order. It then holds,
	// for each run in turn and each operation of the trace, the value that it overwrote.
	Replaced []uint32
	// Cycles is all that the trial took, with the harness. Ends holds the
	// count at the end of each run, or is nil.
	Cycles uint64
	Ends   []uint64
	// Busy is the part of Cycles in which some thread was in the test, if the
	// device was asked to time that.
	Busy uint64
	// Coverage holds the trial's count for each of the first counters.
	Coverage []uint64
	// Stale is for the scene of a trial that is to go on from this one, on an
	// exact device. It is nearly always empty.
	Stale []Stamp
	// Fault, unless it is nil, has ended the run after those that finished.
	Fault *Fault
}

// A Fault is a failure of the device itself that a test provokes, such as a
// protocol's panic or a deadlock.
type Fault struct {
	// Kind is a word or two, such as deadlock.
	Kind string `json:"kind"`
	// Cause holds the device's own words.
	Cause string `json:"cause"`
}
