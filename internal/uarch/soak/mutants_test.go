package soak

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// TestMutantsNeverBreakTheSimulator edits each cell of each table. A run must
// then end, well or with a failure, and all three kinds of failure must come up.
func TestMutantsNeverBreakTheSimulator(t *testing.T) {
	config := uarch.DefaultConfig()
	config.Cores, config.LSQ, config.L1Sets, config.L1Ways, config.L2Sets, config.L2Ways = 4, 8, 1, 2, 1, 2
	config.MemoryLatency, config.Tail, config.StampBits = 10, 40, 3
	shape := Shape{4, 400, 6, 2, 2, 1 << 20, Mix{read: 50, write: 20, exchange: 3, flush: 3, fence: 1, branch: 3}}
	random, kinds := rand.New(rand.NewPCG(5, 6)), map[uarch.FailureKind]int{}
	for _, p := range protocol.Protocols {
		design := open(t, p.Name)
		for at := range design.Positions() {
			cell := design.Cell(at)
			sound := *cell
			mutants := []protocol.Cell{{Kind: protocol.Move, Next: protocol.State(random.IntN(len(design.Tables[at.Level]))), Actions: sound.Actions}}
			for i := range sound.Actions {
				mutants = append(mutants, protocol.Cell{Kind: protocol.Move, Next: sound.Next, Actions: slices.Delete(slices.Clone(sound.Actions), i, i+1)})
			}
			for _, *cell = range append(mutants, protocol.Cell{Kind: protocol.Stall}) {
				m := uarch.New(design, config, random.Uint64())
				program, err := shape.Load(m, random)
				if err != nil {
					t.Fatal(err)
				}
				s := New(design)
				for run := 0; run < 3 && err == nil; run++ {
					err = s.run(t.Context(), m, program, nil)
				}
				if failure, ok := errors.AsType[*uarch.Failure](err); ok {
					kinds[failure.Kind]++
				} else if errors.Is(err, uarch.ErrEndless) {
					t.Errorf("%s, %s as %+v: the test is blamed", p.Name, design.Name(at), *cell)
				}
			}
			*cell = sound
		}
	}
	if len(kinds) != 3 {
		t.Errorf("failures: %v", kinds)
	}
	t.Log(kinds)
}
