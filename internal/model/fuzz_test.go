package model_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

// FuzzAllowed checks that the model of an architecture allows all that SC does,
// and that SC allows the same whether or not the search takes it to be coherent.
func FuzzAllowed(f *testing.F) {
	f.Setenv("HERDLIB", "")
	f.Add(litmusText("RISCV", riscvInit, code("lr.w x8,(x6); sc.w x9,x5,(x6); sh x5,2(x7) | L: lw x8,0(x7); beq x8,x0,L; amoadd.w x9,x5,(x6)"), "exists (1:x9=0 /\\ x=1)"))
	f.Add(litmusText("AArch64", armInit, code("CAS W0,W5,[X1]; STLR W0,[X3] | LDAR W0,[X3]; CSEL W2,W0,W5,EQ; STRB W2,[X1,W0,SXTW]"), "locations [x; y; 1:X0]"))
	f.Add(litmusText("X86_64", "$:rbx=y;", code("incl (x); lock cmpxchgl %ecx,(%rbx) | xchgl %eax,(y); movw (x),%cx"), "filter x=1 forall 1:rcx=0 => y=0"))
	sc, uninformed, usual := load(f, model.Options{Name: "sc"}), load(f, model.Options{Name: "sc.cat"}), load(f, model.Options{})
	f.Fuzz(func(t *testing.T, text string) {
		test, err := litmus.Parse("t.litmus", []byte(text))
		if err != nil {
			return
		}
		p, err := test.Resolve()
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		var results []*model.Result
		for _, m := range []*model.Model{sc, uninformed, usual} {
			r, err := m.Allowed(ctx, p)
			if err != nil || r.TimedOut {
				return
			}
			results = append(results, r)
		}
		strong, again, weak := results[0], results[1], states(results[2])
		if strong.Satisfied != again.Satisfied || strong.Unsatisfied != again.Unsatisfied {
			t.Errorf("SC allows %+v, and under another name %+v", strong.Outcomes, again.Outcomes)
		}
		for _, state := range states(strong) {
			if !slices.Contains(weak, state) {
				t.Errorf("only SC allows %s", state)
			}
		}
	})
}
