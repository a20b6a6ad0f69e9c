package uarch

// Limits of a machine.
const (
	MaxCores = 64
	LineSize = 64 // bytes
)

// A Config holds the sizes of a machine, and its latencies in cycles.
// [Parameters] describes each field and gives its range.
type Config struct {
	Cores, Width, ROB, LSQ          int
	L1Sets, L1Ways, L1Latency       int
	L2Sets, L2Ways, L2Latency       int
	MemoryLatency, HopLatency       int
	Jitter, Tail                    int
	SharedHits, Decay               int
	StampBits, GroupBits, EpochBits int
}

// A Parameter is a field of a Config.
type Parameter struct {
	Name, Usage        string
	Default, Low, High int
	Field              func(*Config) *int
}

// Parameters lists the fields of a Config.
var Parameters = []Parameter{
	{"cores", "cores, each with an L1 and a tile of the L2", 8, 1, MaxCores, func(c *Config) *int { return &c.Cores }},
	{"width", "micro-operations that a core starts in a cycle", 4, 1, 16, func(c *Config) *int { return &c.Width }},
	{"rob", "entries of the reorder buffer", 40, 1, 512, func(c *Config) *int { return &c.ROB }},
	{"lsq", "entries of the load queue, and of the store queue", 32, 1, 256, func(c *Config) *int { return &c.LSQ }},
	{"l1-sets", "sets of 64-byte lines in an L1", 128, 1, 1 << 16, func(c *Config) *int { return &c.L1Sets }},
	{"l1-ways", "lines in a set of an L1", 4, 1, 32, func(c *Config) *int { return &c.L1Ways }},
	{"l1-latency", "cycles of an L1 hit", 3, 1, 100, func(c *Config) *int { return &c.L1Latency }},
	{"l2-sets", "sets in a tile of the L2", 512, 1, 1 << 16, func(c *Config) *int { return &c.L2Sets }},
	{"l2-ways", "lines in a set of the L2", 4, 1, 32, func(c *Config) *int { return &c.L2Ways }},
	{"l2-latency", "cycles before the L2 answers", 20, 0, 1000, func(c *Config) *int { return &c.L2Latency }},
	{"memory-latency", "cycles of memory, which takes up to twice that", 120, 1, 4000, func(c *Config) *int { return &c.MemoryLatency }},
	{"hop-latency", "cycles of a hop in the mesh", 4, 1, 100, func(c *Config) *int { return &c.HopLatency }},
	{"jitter", "most cycles that chance adds to each message", 8, 0, 1000, func(c *Config) *int { return &c.Jitter }},
	{"tail", "most cycles more for one message in 16", 256, 0, 4000, func(c *Config) *int { return &c.Tail }},
	{"shared-hits", "TSO-CC: hits on a shared line before it is fetched again", 16, 1, 1 << 12, func(c *Config) *int { return &c.SharedHits }},
	{"decay", "TSO-CC: writes after which a shared line counts as read-only", 256, 1, 1 << 20, func(c *Config) *int { return &c.Decay }},
	{"stamp-bits", "TSO-CC: width of a timestamp", 12, 2, 20, func(c *Config) *int { return &c.StampBits }},
	{"group-bits", "TSO-CC: 2^N writes share a timestamp", 3, 0, 10, func(c *Config) *int { return &c.GroupBits }},
	{"epoch-bits", "TSO-CC: width of an epoch id", 3, 3, 8, func(c *Config) *int { return &c.EpochBits }},
}

// DefaultConfig returns the machine that each parameter's default gives.
func DefaultConfig() (c Config) {
	for _, p := range Parameters {
		*p.Field(&c) = p.Default
	}
	return c
}
