package model_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
)

func TestLoopsThatKeepTheirStateInMemory(t *testing.T) {
	t.Setenv("HERDLIB", "")
	// Each thread keeps a pointer and a counter on a stack of its own.
	const loop = "sd x6,8(x2); sd x0,0(x2); L#: ld x8,8(x2); ld x5,0(x2); addi x5,x5,1; %s; sd x5,0(x2); ld x5,0(x2); li x9,%d; blt x5,x9,L#"
	threads := strings.ReplaceAll(fmt.Sprintf(loop, "sw x5,0(x8)", 8), "#", "0") + "|" + strings.ReplaceAll(fmt.Sprintf(loop, "lw x7,0(x8)", 2), "#", "1")
	text := litmusText("RISCV", "int64_t s$[2]; $:x2=s$; $:x6=x;", code(threads), "forall (x=8 /\\ not 1:x7=9)")
	r := allowed(t, load(t, model.Options{Unroll: 20}), text)
	// Two reads in order see any two of nine values that are in order.
	if !r.Complete() || len(r.States) != 9 || r.Satisfied != 9*10/2 || r.Unsatisfied != 0 {
		t.Errorf("%d and %d executions, cut short by %v, with states %q", r.Satisfied, r.Unsatisfied, r.CutShort(), states(r))
	}
}

// TestForwardingChangesNothing compares a model with itself under a name
// that says nothing of it. The branches make enough paths to turn forwarding on.
func TestForwardingChangesNothing(t *testing.T) {
	t.Setenv("HERDLIB", "")
	known, unknown, rng := load(t, model.Options{Name: "rvwmo"}), load(t, model.Options{Name: "riscv.cat"}), rand.New(rand.NewPCG(9, 10))
	for range 40 {
		columns := make([][]string, 2)
		for i := range columns {
			for j := range 3 {
				at := pick(rng, "0(x5)", "0(x6)", "0(x11)")
				step := pick(rng, "lw x8,"+at, "lb x8,"+at, "sw x7,"+at, "sw x8,"+at, "sb x7,"+at, "amoadd.w x8,x7,"+at)
				if label := fmt.Sprint("L", 3*i+j); rng.IntN(2) == 0 {
					columns[i] = append(columns[i], "beq x8,x0,"+label, step, label+":")
				} else {
					columns[i] = append(columns[i], step)
				}
			}
		}
		var forks []string
		for i := range 8 {
			forks = append(forks, "lw x8,0(x11)", fmt.Sprint("beq x8,x0,F", i), "addi x9,x9,1", fmt.Sprint("F", i, ":"))
		}
		text := litmusText("RISCV", "$:x5=x; $:x6=y; $:x7=25$; $:x11=z$;", append(columns, forks), "locations [0:x8; 1:x8; x; y; z0; z1;]")
		if got, want := allowed(t, known, text), allowed(t, unknown, text); got.Satisfied != want.Satisfied || !slices.Equal(states(got), states(want)) {
			t.Fatalf("%s\nhas %d executions with %q, and not %d with %q", text, got.Satisfied, states(got), want.Satisfied, states(want))
		}
	}
}
