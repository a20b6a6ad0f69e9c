package script_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/racy"
	. "github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

func TestPassesACorrectDeviceAndCatchesOneThatIgnoresFences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, arch := range archs {
		checker, caught := NewChecker(ModelFor(arch)), 0
		for i := range 40 {
			test := draw(rng, arch, 2+rng.IntN(3), 20+rng.IntN(300), 2+rng.IntN(30))
			for id, ops := range test.Threads {
				for range len(ops) / 2 {
					ops = slices.Insert(ops, rng.IntN(len(ops)), racy.Op{Kind: racy.Fence, Orders: trace.Full})
				}
				test.Threads[id] = ops
			}
			s, d := lower(t, test), device{Rand: rng, burst: 1 + rng.IntN(8), overwrites: i%2 == 0}
			if v, err := checker.Check(t.Context(), s, d.record(s, 20)); v != nil || err != nil {
				t.Fatalf("%v: a correct device is blamed: %v, %v", arch, v, err)
			}
			d.ignoresFence = true
			v, err := checker.Check(t.Context(), s, d.record(s, 20))
			if err != nil || v != nil && v.Rule != GlobalOrder {
				t.Fatalf("%v: got %v, %v", arch, v, err)
			} else if v != nil {
				caught++
			}
		}
		if caught < 10 {
			t.Errorf("%v: only %d tests caught the bug", arch, caught)
		}
	}
}

const (
	passing = `X86_64 MP
{}
 P0          | P1            ;
 movl $1,(x) | movl (y),%eax ;
 movl $2,(y) | movl (x),%ebx ;
exists true`
	exclusives = `AArch64 LXSX
{0:X1=x; 1:X1=x}
 P0              | P1              ;
 MOV W2,#1       | MOV W2,#2       ;
 LDXR W0,[X1]    | LDXR W0,[X1]    ;
 STXR W3,W2,[X1] | STXR W3,W2,[X1] ;
                 | LDR W4,[X1]     ;
exists true`
	interrupted = `RISCV LRSC
{0:x6=x; 1:x6=x; 0:x5=1; 1:x5=2}
 P0               | P1          ;
 lr.w x7,0(x6)    | sw x5,0(x6) ;
 sc.w x8,x5,0(x6) |             ;
exists true`
)

func TestNamesTheRuleAndTheInstructions(t *testing.T) {
	for _, c := range []struct {
		test   string
		values []uint32
		want   string
	}{
		{passing, []uint32{2, 0, 1, 2}, `global order: no order of all accesses keeps what TSO keeps in order
  P0 line 4  movl $1,(x)    writes x=1  -po-> P0 line 5
  P0 line 5  movl $2,(y)    writes y=2  -rf-> P1 line 4
  P1 line 4  movl (y),%eax  reads y=2   -po-> P1 line 5
  P1 line 5  movl (x),%ebx  reads x=0   -fr-> P0 line 4`},
		{passing, []uint32{1, 0, 1, 2}, "never stored: P1 line 4 reads y=1, which nobody stored there"},
		{passing, []uint32{0, 0, 1, 7}, "never stored: the end has y=7, which nobody"},
		{passing, []uint32{0, 0, 0, 2}, "coherence:"},
		{exclusives, []uint32{0, 0, 0, 0, 2, 2}, "atomicity:"},
		{exclusives, []uint32{0, 1, 0, 0, 1, 2}, "never stored: P1 line 7 reads x=1, which is the value of a store-exclusive that failed"},
		{exclusives, []uint32{0, 1, 0, 0, 0, 2}, "coherence: the accesses to one variable fit no single order of its values\n  P1 line "},
		{interrupted, []uint32{0, 0, 1}, "atomicity:"},
		{interrupted, []uint32{2, 0, 2}, "coherence:"},
	} {
		s := read(t, c.test)
		v, err := NewChecker(ModelFor(s.Program.Test.Arch)).Check(t.Context(), s, &Recording{Runs: 1, Values: c.values})
		if v == nil {
			t.Fatalf("%v passes: %v", c.values, err)
		}
		if got := strings.Join(v.Lines(), "\n"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got\n%s\nwant\n%s", c.values, got, c.want)
		}
		var again Account
		if text, err := json.Marshal(v.Account()); err != nil || json.Unmarshal(text, &again) != nil || !slices.Equal(again.Lines(), v.Lines()) {
			t.Errorf("%v: its JSON loses something: %s, %v", c.values, text, err)
		}
	}
}

func TestJudgesRunsThatDifferOnlyInCoherenceOrder(t *testing.T) {
	s := read(t, alone("X86_64", "", "movl $1,(x); movl $2,(x); movl $3,(x)"))
	good, bad := []uint32{0, 1, 2, 0}, []uint32{2, 0, 1, 0}
	r := &Recording{Runs: 4, Values: []uint32{3, 3, 3, 3}, Replaced: slices.Concat(good, good, bad, bad)}
	if runs, err := NewChecker(trace.TSO).Forbidden(t.Context(), s, r, 9); !slices.Equal(runs, []int{2, 3}) {
		t.Errorf("got %v, %v", runs, err)
	}
}

func TestNeverPassesWhatItDidNotCheck(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	s := lower(t, draw(rng, archs[0], 8, 1000, 8))
	r := device{Rand: rng, burst: 2}.record(s, 5)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewChecker(trace.TSO).Check(ctx, s, r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v from a search that was stopped", err)
	}
	r.Runs++
	if _, err := NewChecker(trace.TSO).Check(t.Context(), s, r); err == nil {
		t.Error("a run with no values passes")
	}
}
