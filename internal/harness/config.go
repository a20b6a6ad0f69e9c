package harness

import (
	"time"

	"github.com/concord-verify/concord/internal/arith"
)

// A Config says how often and where a runtime runs each test.
type Config struct {
	// A test runs Size × Repeats times, for each copy of it that Avail cores can hold.
	Size, Repeats int
	// Avail is a number of cores, AllCores or NoAvail.
	Avail int
	// Limit skips tests that have more threads than Avail.
	Limit bool
	// Budget, unless it is 0, is spent on each test in place of a count.
	Budget time.Duration
	// Until, unless it is 0, ends a test early once its condition has this many hits.
	Until int
	// CPUs lists the CPUs to use. None means all that the program may use.
	CPUs []int
	// Affinity places threads on those CPUs.
	Affinity Affinity
	// Hang is how long the threads may run without finishing a run.
	Hang time.Duration
	// Seed starts the random choices.
	Seed uint32
	// Exit makes a standalone runtime exit with 1 if a condition does not hold.
	Exit bool
	// Lean makes the runtime for modules that were compiled with Options.Lean.
	// It has no Budget, and does not place its threads.
	Lean bool
}

// Special values of Config.Avail.
const (
	AllCores = 0
	NoAvail  = -1 // one copy of the test, however many cores there are
)

// An Affinity is a way to place threads. A positive one takes every nth CPU.
type Affinity int

// The other affinities.
const (
	Unpinned Affinity = 0
	Shuffled Affinity = -1 // drawn anew for each leg
)

// DefaultConfig returns litmus7's million runs, with shuffled threads.
func DefaultConfig() Config {
	return Config{Size: 100_000, Repeats: 10, Avail: NoAvail, Limit: true, Affinity: Shuffled, Hang: 3 * time.Second}
}

// words returns the fields of the root from rootSize to rootConfigEnd.
func (c Config) words() []int {
	if c.Lean {
		c.Budget = 0
	}
	words := [rootConfigEnd]int{
		rootSize: c.Size, rootRepeats: c.Repeats, rootAvail: c.Avail + 1, rootLimit: arith.Bit[int](c.Limit),
		rootBudget: int((c.Budget + time.Microsecond - 1) / time.Microsecond), rootUntil: c.Until,
		rootAffinity: int(c.Affinity), rootHang: int(c.Hang.Milliseconds()), rootExit: arith.Bit[int](c.Exit),
		rootSeed: int(c.Seed), rootListed: arith.Bit[int](len(c.CPUs) > 0), rootCores: len(c.CPUs),
	}
	return words[rootSize:]
}
