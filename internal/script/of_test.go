package script_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	. "github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/script/scripttest"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

func resolve(t testing.TB, text string) *litmus.Program {
	t.Helper()
	test, err := litmus.Parse("t.litmus", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func read(t testing.TB, text string) *Script {
	t.Helper()
	s, err := Of(resolve(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// alone returns a test of one thread, whose instructions are on line 4 and on.
func alone(arch, init, code string) string {
	return fmt.Sprintf("%s t\n{%s}\nP0;\n%s;\nexists true", arch, init, strings.ReplaceAll(code, "; ", ";\n"))
}

func TestSaysWhyATestIsUnfit(t *testing.T) {
	const arm, riscv = "0:X1=x; 0:X3=y", "0:x6=x; 0:x8=y"
	for _, c := range [][4]string{
		{"X86_64", "", "nop; movq (x),%rax", "t.litmus:5: the trace checker cannot judge this test: P0's movq (x),%rax is an access of 8 bytes"},
		{"X86_64", "", "movl $0,(x)", "stores 0"},
		{"X86_64", "", "movl $2,(x); movl $1,(x); movl $2,(x)", ":6: the trace checker cannot judge this test: P0's movl $2,(x) stores 2 to x, as does another"},
		{"X86_64", "x=1", "movl (x),%eax", "x, which does not start at 0"},
		{"X86_64", "uint64_t x", "movl (x),%eax", "a whole cell of x"},
		{"X86_64", "int x[2]", "movl 8(x),%eax", "a whole cell of x"},
		{"X86_64", "int x[2]", "movl 2(x),%eax", "a whole cell of x"},
		{"X86_64", "", "movl (x),%eax; movl %eax,(y)", "not the same number in every run"},
		{"X86_64", "", "lock incl (x)", "not the same number in every run"},
		{"X86_64", "", "cmpl $1,(x)", "result in no register"},
		{"X86_64", "0:rbx=1", "lock cmpxchgl %ebx,(x)", "a value that was read decides"},
		{"X86_64", "0:rax=1", "movntil %eax,(x)", "non-temporal"},
		{"X86_64", "0:rsi=x", "movl (y),%eax; movl (%rsi,%rax),%ebx; movl $4,(y)", ":5: the trace checker cannot judge this test: P0's movl (%rsi,%rax,1),%ebx has an address"},
		{"X86_64", "", "movl (%rsi),%eax", "has an address"},
		{"X86_64", "", "ret; movl $1,(x)", "may go elsewhere"},
		{"AArch64", arm, "L: LDR W0,[X1]; CBZ W0,L", "may go elsewhere"},
		{"AArch64", arm, "LDR W0,[X1]; CBZ W0,L; LDR W2,[X3]; L:", "may go elsewhere"},
		{"AArch64", arm, "LDR W0,[X1]; CMP W0,W0; CSEL W2,W4,W5,EQ", "a value that was read decides"},
		{"AArch64", arm, "MOV W0,#1; SWP W0,WZR,[X1]", "result in no register"},
		{"AArch64", arm, "MOV W0,#1; LDXR W2,[X3]; STXR W4,W0,[X1]", "no load-exclusive of its address"},
		{"AArch64", "int x[2]; 0:X1=x", "LDP W0,W2,[X1]", "more than one access"},
		{"RISCV", riscv, "li x5,1; lr.w x7,0(x6); sc.w x9,x5,0(x6); li x5,2; sc.w x9,x5,0(x6)", "no load-exclusive of its address"},
		{"RISCV", riscv, "lw x5,0(x6); lw x7,0(x8); xor x9,x5,x7; addi x9,x9,1; sw x9,0(x6)", "not the same number"},
		{"RISCV", riscv, strings.Repeat("lw x5,0(x6); add x7,x7,x5; ", 300) + "nop", "more than 256 loads"},
	} {
		_, err := Of(resolve(t, alone(c[0], c[1], c[2])))
		if _, isUnfit := errors.AsType[*UnfitError](err); !isUnfit || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%.80s: got %v, want %q", c[2], err, c[3])
		}
	}
}

func TestFollowsDependenciesThroughRegisters(t *testing.T) {
	s := read(t, alone("RISCV", "0:x6=x; 0:x8=y", "lw x5,0(x6); lw x7,0(x6); andi x9,x5,0; xor x10,x7,x7; or x9,x9,x10; add x11,x8,x9; "+
		"li x5,1; sw x5,0(x11); lr.w x5,0(x6); addi x10,x10,2; sc.w x12,x10,0(x6); bne x12,x0,L; L:; fence r,w; lw x7,0(x8)"))
	want := []trace.Dep{{From: 0, To: 2}, {From: 1, To: 2}, {From: 1, To: 4, Kind: trace.Data}, {From: 4, To: 5, Kind: trace.Ctrl}}
	if !slices.Equal(s.Trace.Deps, want) {
		t.Errorf("got %v, want %v", s.Trace.Deps, want)
	}
	slots := []Slot{{0, 5, false, 6}, {1, 7, false, 14}, {3, 5, true, 15}, {4, 12, true, 15}, {6, 7, true, 15}, {Op: 7, Lasts: true}, {Op: 8, Lasts: true}}
	if !slices.Equal(s.Slots, slots) {
		t.Errorf("got %v, want %v", s.Slots, slots)
	}
}

func TestRefusesBadMetadata(t *testing.T) {
	for line, want := range map[string]string{
		"Seed=-1":                  "in Seed=, expected a number from 0 to 4294967295",
		"skew = lots":              "in Skew=, expected a number",
		"Warmup=hot":               "expected drawn, kept or flushed",
		"Stores=1,2":               "a number for each of the 1 threads",
		"Addresses=x":              "expected a variable, = and an address",
		"Addresses=y=0,w=4":        `no variable "w"`,
		"Addresses=x=0,x=4":        "x has two addresses",
		"Addresses=x=2":            "must be a multiple of 4",
		"Addresses=y=0x44, x=0x40": "x overlaps y",
	} {
		_, err := Of(resolve(t, "X86_64 t\n"+line+"\n{int x[2]; y=0}\nP0;\nnop;\nexists true"))
		if _, isUnfit := errors.AsType[*UnfitError](err); err == nil || isUnfit || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

// Each reference test that has a script must get herd7's states from the trace checker.
func TestGivesTheStatesOfReferenceTests(t *testing.T) {
	for _, suite := range []string{"x86", "x86_64", "aarch64", "riscv"} {
		compared := 0
		for _, c := range corpus.Litmus(t, suite) {
			p := resolve(t, string(c.Text))
			s, err := Of(p)
			if _, isUnfit := errors.AsType[*UnfitError](err); isUnfit || c.Line("States ") == "" {
				continue
			} else if err != nil {
				t.Fatalf("%s: %v", c.Path, err)
			}
			view, err := s.View()
			r := scripttest.Candidates(s)
			if err != nil || r == nil {
				continue
			}
			forbidden, err := NewChecker(ModelFor(p.Test.Arch)).Forbidden(t.Context(), s, r, r.Runs)
			if err != nil {
				t.Fatalf("%s: %v", c.Path, err)
			}
			got := map[string]bool{}
			for run := range r.Runs {
				state := view.AppendState(nil, s.Values(r, run))
				if _, is := slices.BinarySearch(forbidden, run); !is && (p.Filter == nil || p.Filter.Holds(state)) {
					got[p.FormatState(state, false)] = true
				}
			}
			want := c.States()
			if compared++; len(got) != len(want) || slices.ContainsFunc(want, func(state string) bool { return !got[state] }) {
				t.Errorf("%s: got %v, want %q", c.Path, got, want)
			}
		}
		if t.Log(suite, compared); compared < 10 {
			t.Errorf("only %d tests of %s were compared", compared, suite)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add(alone("X86_64", "0:rsi=x", "movl (y),%eax; clflush 4(%rsi,%rax); movl $1,%ebx; xchgl (x),%ebx"))
	f.Add(alone("AArch64", "0:X1=x", "MOV W0,#1; LDXR W2,[X1]; STXR W4,W0,[X1]; CBZ W2,L; L:; DC CIVAC,X1"))
	f.Add("RISCV t\nSeed=1\nStores=4\nAddresses=x=64\n{0:x6=x; 0:x5=1}\nP0;\namoswap.w x7,x5,(x6);\nexists 0:x7=1")
	f.Fuzz(func(t *testing.T, text string) {
		test, err := litmus.Parse("t", []byte(text))
		if err != nil {
			return
		}
		p, err := test.Resolve()
		if err != nil {
			return
		}
		if s, err := Of(p); err == nil {
			r := &Recording{Runs: 1, Values: make([]uint32, len(s.Slots))}
			if _, err := NewChecker(ModelFor(test.Arch)).Check(t.Context(), s, r); err != nil {
				t.Error(err)
			}
			if view, err := s.View(); err == nil {
				view.AppendState(nil, r.Values)
			}
		}
	})
}
