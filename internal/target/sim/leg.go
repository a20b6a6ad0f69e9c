package sim

import (
	"cmp"
	"math/rand/v2"
	"sync"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
)

const (
	// legRuns is how many runs one machine makes. Legs share nothing, so they
	// can run side by side, and a replay needs only the leg of its run.
	legRuns = 1000
	// placementRuns is how many runs share one placement of variables and threads.
	placementRuns = 25
	// mostTouches limits the warm-up of a test with many variables.
	mostTouches = 24
)

// A leg is a new machine, and the series of scenes that it runs a test in.
type leg struct {
	*Test
	machine   *uarch.Machine
	random    *rand.Rand
	runs      int // so far
	addresses []uint64
	cores     []int // those of the threads come first
	delays    []uarch.Delay
}

func (t *Test) newLeg(index int) *leg {
	seed := t.config.Seed
	if index == 0 {
		seed = cmp.Or(t.scene.Seed, seed)
	}
	random := rand.New(rand.NewPCG(uint64(seed), uint64(index)))
	machine := machines.Get().(*uarch.Machine)
	machine.Reset(t.design, t.Machine, random.Uint64())
	return &leg{Test: t, machine: machine, random: random, delays: make([]uarch.Delay, len(t.Code))}
}

// machines holds those of past legs. To make one would take a good part of a hunt's short test.
var machines = sync.Pool{New: func() any { return new(uarch.Machine) }}

// run sets a scene and runs the test in it. A failure in the warm-up gives
// an empty execution.
func (l *leg) run() (*uarch.Execution, error) {
	if l.runs == 0 || l.scene.Warmup == script.Drawn && l.runs%placementRuns == 0 {
		l.addresses, l.cores = l.place(l.random), l.random.Perm(l.Machine.Cores)
		l.machine.Load(l.Program, l.addresses, l.cores)
	}
	if l.runs == 0 {
		l.inherit()
	}
	l.runs++
	if err := l.warmUp(); err != nil {
		return new(uarch.Execution), err
	}
	l.drawDelays()
	return l.machine.Run(l.delays)
}

// inherit gives the new machine the timestamps of the scene.
func (l *leg) inherit() {
	for thread, stores := range l.scene.Stores[:min(len(l.scene.Stores), len(l.Code))] {
		l.machine.Count(l.cores[thread], stores)
	}
	for _, s := range l.scene.Stale {
		l.machine.SetStale(l.cores[s.Reader], l.cores[s.Writer], s.Time)
	}
}

// stale returns the stale timestamps that the runs so far have left.
func (l *leg) stale() (stamps []script.Stamp) {
	for reader := range l.Code {
		for writer := range l.Code {
			if time := l.machine.Stale(l.cores[reader], l.cores[writer]); time > 0 {
				stamps = append(stamps, script.Stamp{Reader: reader, Writer: writer, Time: time})
			}
		}
	}
	return stamps
}

// drawDelays starts the threads together in some runs, and many misses apart
// in others, unless the test gives its skew. In a drawn scene it also
// interrupts some threads, and holds up the stores of some.
func (l *leg) drawDelays() {
	miss := l.Machine.MemoryLatency + l.Machine.L2Latency + 8*l.Machine.HopLatency
	spread := 1 + cmp.Or(l.scene.Skew, miss<<l.random.IntN(9)/16)
	isDrawn := l.scene.Warmup == script.Drawn
	for thread := range l.Code {
		d := uarch.Delay{Start: l.random.IntN(spread)}
		if isDrawn && l.random.IntN(4) == 0 {
			d.Drag = l.random.IntN(2 * spread)
		}
		if ops := len(l.Code[thread].Ops); isDrawn && ops > 1 && l.random.IntN(4) == 0 {
			d.Pause, d.At = l.random.IntN(spread), 1+l.random.IntN(ops-1)
		}
		l.delays[thread] = d
	}
}

// touches holds each kind as often as it should be picked.
var touches = [...]uarch.Touch{
	uarch.Fetch, uarch.Fetch, uarch.Fetch, uarch.Fetch, uarch.FetchToWrite, uarch.FetchToWrite, uarch.Flush, uarch.Evict,
}

func (l *leg) warmUp() error {
	switch l.scene.Warmup {
	case script.Drawn:
		return l.stir()
	case script.Flushed:
		return l.machine.FlushAll()
	}
	return nil
}

// stir moves lines between the caches, mostly of the test's own cores. Now
// and then it takes a timestamp to just before its wrap, which a test would
// otherwise have to run for a long time to see.
func (l *leg) stir() error {
	if l.random.IntN(16) == 0 {
		l.machine.Age(l.cores[l.random.IntN(len(l.Code))], l.random.IntN(16))
	}
	for range l.random.IntN(1 + min(3*len(l.Memory), mostTouches)) {
		core := l.cores[l.random.IntN(min(len(l.Code)+1, len(l.cores)))]
		if err := l.machine.Touch(touches[l.random.IntN(len(touches))], core, l.random.IntN(len(l.Memory))); err != nil {
			return err
		}
	}
	return nil
}
