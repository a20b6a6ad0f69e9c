package soak

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Soak tries one design in many sizes.
type Soak struct {
	Operations, Cycles uint64
	Wraps              int
	Coverage           uarch.Coverage

	design  *protocol.Design
	checker *trace.Checker
	trace   trace.Trace
}

// New returns a soak that has run nothing.
func New(design *protocol.Design) *Soak {
	return &Soak{Coverage: uarch.NewCoverage(design), design: design, checker: trace.NewChecker(trace.Options{Model: trace.TSO})}
}

// Session runs a few tests on one machine, all of which the seed decides.
func (s *Soak) Session(ctx context.Context, seed uint64) error {
	const tests, runs = 4, 60
	random := rand.New(rand.NewPCG(seed, 0))
	config, shape := uarch.DefaultConfig(), McVerSi(1+7*random.IntN(2))
	if random.IntN(8) != 0 {
		config = randomConfig(random)
		shape = randomShape(random, config.Cores)
	}
	m := uarch.New(s.design, config, random.Uint64())
	defer func() {
		s.Coverage.Collect(m)
		s.Cycles, s.Wraps = s.Cycles+m.Cycles(), s.Wraps+m.Wraps()
	}()
	for range tests {
		program, err := shape.Load(m, random)
		delays := make([]uarch.Delay, shape.Threads)
		for run := 0; run < runs && err == nil; run++ {
			for i := range delays {
				delays[i] = uarch.Delay{Start: random.IntN(200), Drag: random.IntN(200), Pause: random.IntN(500), At: random.IntN(200)}
			}
			err = s.run(ctx, m, program, delays)
		}
		if err != nil {
			return fmt.Errorf("seed %d, with %+v and %+v: %w", seed, config, shape, err)
		}
	}
	return nil
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomConfig favours small caches and narrow timestamps, so that evictions and wraps are common.
func randomConfig(r *rand.Rand) uarch.Config {
	return uarch.Config{
		Cores: oneOf(r, 2, 3, 4, 8, 8, 8, 16), Width: oneOf(r, 1, 4, 4, 8), ROB: oneOf(r, 1, 8, 40, 40, 128), LSQ: oneOf(r, 1, 4, 32, 32),
		L1Sets: oneOf(r, 1, 2, 8, 128), L1Ways: oneOf(r, 1, 2, 4, 4), L1Latency: oneOf(r, 1, 3, 10),
		L2Sets: oneOf(r, 1, 2, 512), L2Ways: oneOf(r, 1, 2, 4, 4), L2Latency: oneOf(r, 0, 5, 20),
		MemoryLatency: oneOf(r, 1, 20, 120), HopLatency: oneOf(r, 1, 4), Jitter: oneOf(r, 0, 8, 8, 100), Tail: oneOf(r, 0, 64, 256, 2000),
		SharedHits: oneOf(r, 1, 16, 16, 256), Decay: oneOf(r, 4, 256, 1<<20),
		StampBits: oneOf(r, 2, 4, 6, 12), GroupBits: oneOf(r, 0, 1, 3), EpochBits: 3,
	}
}

func randomShape(r *rand.Rand, cores int) Shape {
	s := Shape{
		Threads: oneOf(r, 2, min(3, cores), cores, cores), Operations: 1000,
		Partitions: oneOf(r, 1, 2, 6, 16), Lines: oneOf(r, 1, 2, 8), Variables: oneOf(r, 1, 2, 4), Spacing: oneOf[uint64](r, 512, 8<<10, 1<<20),
		Mix: Mix{read: 50, write: oneOf(r, 3, 15, 42)},
	}
	for _, kind := range []int{dependentRead, exchange, flush, delay, fence, dependentWrite, branch} {
		s.Mix[kind] = oneOf(r, 0, 1, 1, 5)
	}
	return s
}

// Load puts a new test of the shape on a machine's first cores.
func (s Shape) Load(m *uarch.Machine, random *rand.Rand) (*uop.Program, error) {
	text, named := s.Test(random)
	test, err := litmus.Parse("random", []byte(text))
	if err != nil {
		return nil, err
	}
	resolved, err := test.Resolve()
	if err != nil {
		return nil, err
	}
	program, err := uop.Compile(resolved)
	if err != nil {
		return nil, err
	}
	addresses := make([]uint64, len(program.Memory))
	for i, v := range program.Memory {
		addresses[i] = named[v.Name]
	}
	m.Load(program, addresses, random.Perm(s.Threads))
	return program, nil
}

// run makes one run, and checks it by the values that moved through the
// caches. The rf and co that the simulator reports must agree with those.
func (s *Soak) run(ctx context.Context, m *uarch.Machine, program *uop.Program, delays []uarch.Delay) error {
	x, err := m.Run(delays)
	if err != nil {
		return err
	}
	s.Operations += uint64(len(x.Accesses))
	s.convert(x, program)
	for v := range program.Memory {
		s.trace.Ops = append(s.trace.Ops, trace.Op{Kind: trace.Final, Addr: uint64(v), Value: m.Memory(v, 0)})
	}
	verdict, err := s.checker.Check(ctx, &s.trace)
	if verdict == trace.Forbidden {
		var why *trace.Explanation
		if why, err = s.checker.Explain(ctx); err == nil {
			err = fmt.Errorf("x86-TSO forbids an execution:\n%s", why.Text(&s.trace))
		}
	}
	if err != nil {
		return err
	}

	for i := range x.Accesses {
		a := &x.Accesses[i]
		seen, stored := a.Value, uint64(0)
		if a.Writes() {
			seen = a.Overwritten
		}
		if source := x.Source(a); source != uarch.Initial {
			stored = x.Access(source).Value
		}
		if seen != stored {
			return fmt.Errorf("line %d met the value %d, but its source wrote %d", a.Step.Line, seen, stored)
		}
	}
	return nil
}

func (s *Soak) convert(x *uarch.Execution, program *uop.Program) {
	s.trace.Reset()
	for i := range x.Accesses {
		a := &x.Accesses[i]
		variable, _, _ := program.Locate(a.Address, int(a.Size))
		op := trace.Op{Addr: uint64(variable), Value: a.Value, Thread: uint32(a.Thread)}
		switch a.Kind {
		case uarch.Write:
			op.Kind, op.Old, op.Flags = trace.Store, a.Overwritten, trace.Overwrites
		case uarch.LockedRead:
			continue
		case uarch.LockedWrite:
			op.Kind, op.Old = trace.Atomic, x.Accesses[i-1].Value
		case uarch.Fence:
			op = trace.Op{Kind: trace.Fence, Orders: trace.Full, Thread: op.Thread}
		}
		s.trace.Ops = append(s.trace.Ops, op)
	}
}
