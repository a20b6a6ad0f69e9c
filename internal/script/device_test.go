package script_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/concord-verify/concord/internal/racy"
	. "github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// draw returns a test with about the mix of McVerSi.
func draw(rng *rand.Rand, arch litmus.Arch, threads, ops, variables int) *racy.Test {
	t := &racy.Test{Arch: arch, Threads: make([][]racy.Op, threads)}
	for range ops {
		op := racy.Op{Address: uint32(16 * rng.IntN(variables))}
		switch n := rng.IntN(100); {
		case n < 5:
			op.Dependency = racy.ByAddress
		case n < 47:
			op.Kind = racy.Store
		case n < 48:
			op.Kind = racy.Swap
		case n < 49:
			op.Kind = racy.Exclusive
		case n < 50:
			op = racy.Op{Kind: racy.Fence, Orders: trace.Full}
		}
		id := rng.IntN(threads)
		t.Threads[id] = append(t.Threads[id], op)
	}
	return t
}

func lower(t testing.TB, test *racy.Test) *Script {
	p, err := test.Program()
	if err != nil {
		t.Fatal(err)
	}
	s, err := Of(p)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A device has a store buffer for each thread, and is otherwise in order.
type device struct {
	*rand.Rand
	burst        int  // the most steps that a thread takes in one turn
	ignoresFence bool // its bug
	overwrites   bool // it reports coherence order
}

func (d device) record(s *Script, runs int) *Recording {
	r := &Recording{Runs: runs}
	for range runs {
		seen, replaced := d.run(s)
		for _, slot := range s.Slots {
			r.Values = append(r.Values, seen[slot.Op])
		}
		if d.overwrites {
			r.Replaced = append(r.Replaced, replaced...)
		}
	}
	return r
}

// run returns, by operation, its result and what it overwrote.
func (d device) run(s *Script) (seen, replaced []uint32) {
	type thread struct {
		code, buffer []int
		reserved     uint32 // the value that its load-exclusive saw
	}
	ops, threads, memory := s.Trace.Ops, make([]thread, len(s.Program.Threads)), make([]uint32, len(s.Cells))
	seen, replaced = make([]uint32, len(ops)), make([]uint32, len(ops))
	for i := range s.Steps {
		threads[ops[i].Thread].code = append(threads[ops[i].Thread].code, i)
	}
	write := func(i int) { replaced[i], memory[ops[i].Addr] = memory[ops[i].Addr], uint32(ops[i].Value) }
	step := func(t *thread) {
		i := t.code[0]
		switch op := ops[i]; {
		case op.Kind == trace.Load:
			seen[i] = memory[op.Addr]
			for _, store := range t.buffer {
				if ops[store].Addr == op.Addr {
					seen[i] = uint32(ops[store].Value)
				}
			}
			t.reserved = seen[i]
		case op.Kind == trace.Atomic:
			seen[i] = memory[op.Addr]
			write(i)
		case op.Kind != trace.Store:
		case op.Flags&trace.Exclusive == 0:
			t.buffer = append(t.buffer, i)
		case memory[op.Addr] == t.reserved && d.IntN(4) > 0:
			write(i)
		default:
			seen[i] = 1
		}
		t.code = t.code[1:]
	}
	drains := func(op trace.Op) bool {
		return op.Kind == trace.Atomic || op.Flags != 0 || op.Kind == trace.Fence && !d.ignoresFence
	}
	for busy := true; busy; {
		t := &threads[d.IntN(len(threads))]
		for range 1 + d.IntN(d.burst) {
			if len(t.buffer) > 0 && (len(t.code) == 0 || drains(ops[t.code[0]]) || d.IntN(3) == 0) {
				write(t.buffer[0])
				t.buffer = t.buffer[1:]
			} else if len(t.code) > 0 {
				step(t)
			}
		}
		busy = false
		for _, t := range threads {
			busy = busy || len(t.code)+len(t.buffer) > 0
		}
	}
	for i := len(s.Steps); i < len(ops); i++ {
		seen[i] = memory[ops[i].Addr]
	}
	return seen, replaced
}

var archs = []litmus.Arch{litmus.X86_64, litmus.AArch64, litmus.RISCV}

// shapes holds the threads, operations and variables of the tests that are timed.
var shapes = [][3]int{{2, 20, 4}, {2, 200, 8}, {2, 1000, 64}, {4, 200, 16}, {8, 1000, 4}, {8, 1000, 64}, {8, 1000, 512}}

func perOperation(b *testing.B, ops int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*ops), "ns/access")
}

func BenchmarkLowerAndRead(b *testing.B) {
	for _, arch := range archs {
		for _, shape := range shapes {
			b.Run(fmt.Sprint(arch, shape), func(b *testing.B) {
				test := draw(rand.New(rand.NewPCG(1, 1)), arch, shape[0], shape[1], shape[2])
				for b.Loop() {
					lower(b, test)
				}
				perOperation(b, shape[1])
			})
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	const tests, runs = 16, 16
	for _, arch := range archs[:2] {
		for _, shape := range shapes {
			b.Run(fmt.Sprint(arch, shape), func(b *testing.B) {
				rng, checker := rand.New(rand.NewPCG(1, 1)), NewChecker(ModelFor(arch))
				recordings := map[*Script]*Recording{}
				for range tests {
					s := lower(b, draw(rng, arch, shape[0], shape[1], shape[2]))
					recordings[s] = device{Rand: rng, burst: 16}.record(s, runs)
				}
				for b.Loop() {
					for s, r := range recordings {
						if v, err := checker.Check(b.Context(), s, r); v != nil || err != nil {
							b.Fatal(v, err)
						}
					}
				}
				perOperation(b, tests*runs*shape[1])
			})
		}
	}
}
