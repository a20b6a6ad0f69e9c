// Package ring is concord's own generator of tests.
//
// A few threads form a ring. Each repeats a short body on the same few lines,
// shifted by its place in the ring, so that what one thread reads early its
// neighbour is writing. Bodies take different times, so their races sweep
// through every phase. A test is several rings side by side. Bodies are drawn
// from motifs, and those that reach rare coverage fastest are bred.
package ring

import (
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/racy"
)

// A Ring is some threads that race on their own hot lines.
type Ring struct {
	Threads, Lines int
	// Stacked puts the hot lines in one set of every cache.
	Stacked bool
	// Bodies holds one for all threads, or two that they take in turn.
	Bodies []Body
	// Led gives the first body to one thread, and the last to all the rest.
	Led bool
}

// A Body is what a thread repeats.
type Body []Step

// A Step is an operation whose address depends on the thread and the turn.
type Step struct {
	racy.Op
	Place Place
	// Line counts hot lines from the thread's own, and Word is a variable in the line.
	Line, Word uint8
}

// A Place is a kind of line.
type Place uint8

// The places. From Cold on, each access takes the next of several lines.
const (
	Hot  Place = iota // one of the ring's
	Own               // one that only this thread uses
	Cold              // one that no cache is likely to hold
	Far               // one that competes with a hot line in every cache
	Near              // one that competes with it only in a small cache
)

// Memory is a grid of lines. Its rows lie a large power of two apart, so each
// column falls into one set of any cache. The first row has near rows after it.
const (
	lineSize   = 64
	columns    = racy.RegionSize / lineSize
	hotColumns = columns / 2
	rows       = 32
	hotRows    = 4
	walkedRows = 8 // by one thread
	nearRows   = racy.MaxRegions - hotRows - walkedRows
	nearPerRow = 16
)

// A seat is a thread's place in its ring and in the test.
type seat struct {
	*Ring
	ring, position, thread int
	rowSize                uint32
	walked                 [Near + 1]int
}

// address returns that of a step's next access.
func (s *seat) address(step Step) uint32 {
	hot := (s.position + int(step.Line)) % s.Lines
	row, column := hot/hotRows, hot%hotRows
	if s.Stacked {
		row, column = column, row
	}
	column = (s.ring*hotRows + column) % hotColumns
	turn := s.walked[step.Place]
	s.walked[step.Place]++
	start := uint32(row) * s.rowSize
	switch step.Place {
	case Own:
		start, column = 0, hotColumns+(2*s.thread+1)%hotColumns
	case Cold:
		column = hotColumns + 2*s.thread%hotColumns
		fallthrough
	case Far:
		start = uint32(hotRows+(s.position*walkedRows+turn%walkedRows)%(rows-hotRows)) * s.rowSize
	case Near:
		start = uint32(1+turn%nearRows) * max(s.rowSize/nearPerRow, racy.RegionSize)
	}
	return start + uint32(column*lineSize+4*int(step.Word))
}

// ops returns the seat's body, repeated for about so many cycles, from a random step on.
func (s *seat) ops(random *rand.Rand, cycles, most int) []racy.Op {
	body := s.Bodies[s.position%len(s.Bodies)]
	if s.Led && s.position > 0 {
		body = s.Bodies[len(s.Bodies)-1]
	}
	ops := make([]racy.Op, min(max(len(body)*cycles/body.cycles(), min(len(body), 8)), most))
	start := random.IntN(len(body))
	for i := range ops {
		step := body[(start+i)%len(body)]
		if ops[i] = step.Op; step.HasAddress() {
			ops[i].Address = s.address(step)
		}
	}
	return ops
}

// cycles guesses how long one turn takes, so that all threads end at about the same time.
func (b Body) cycles() int {
	loading, storing := 0, 0
	for _, step := range b {
		miss := [...]int{Hot: 50, Own: 1, Cold: 250, Far: 300, Near: 60}[step.Place]
		switch {
		case !step.HasAddress():
			loading += 1 + int(step.Cycles)/4
		case step.Kind == racy.Flush:
			storing += 20
		case step.Kind == racy.Store:
			storing += miss
		case step.Kind != racy.Load || step.Dependency != racy.Free:
			loading += miss
		default:
			loading += 1 + miss/3
		}
	}
	return max(loading, storing) + min(loading, storing)/2
}
