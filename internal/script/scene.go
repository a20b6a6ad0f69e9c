package script

// A Scene says how the runs of a test are set up. A test's file holds it as
// metadata. The zero value leaves all to the device.
type Scene struct {
	// Seed, unless it is 0, fixes all that is left to chance.
	Seed uint32
	// Skew, unless it is 0, is the most cycles by which a thread starts late.
	Skew int
	// Warmup says what the caches hold when a run starts.
	Warmup Warmup
	// Stores holds, for each thread, how many stores its core has made
	// before the first run. It may be empty.
	Stores []uint64
}

// A Warmup is a way to ready the caches for a run.
type Warmup uint8

// The warm-ups.
const (
	Drawn   Warmup = iota // the device moves lines about as it sees fit
	Kept                  // the caches stay as the last run left them
	Flushed               // each core drops the lines that it used
)
