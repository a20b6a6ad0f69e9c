package sim

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
)

func resolve(t *testing.T, text string) *litmus.Program {
	t.Helper()
	test, err := litmus.Parse("t.litmus", []byte(text))
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	program, err := test.Resolve()
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	return program
}

func open(t testing.TB, design string, runs int) *Device {
	t.Helper()
	d, err := Open(design, Options{}, harness.Config{Size: runs, Repeats: 1, Seed: 7})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *Device) try(t *testing.T, program *litmus.Program) (*harness.Result, *Report, error) {
	test, err := d.Prepare(program)
	if err != nil {
		return nil, nil, err
	}
	return test.Run(t.Context())
}

// states runs a test that must give a result, with no failure.
func (d *Device) states(t *testing.T, text string) (states []string) {
	t.Helper()
	program := resolve(t, text)
	result, report, err := d.try(t, program)
	if err != nil || report.Failure != nil {
		t.Fatalf("%v, %+v from\n%s", err, report, text)
	}
	for _, o := range result.Outcomes {
		states = append(states, program.FormatState(o.State, false))
	}
	return states
}

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../../../examples/" + name + ".litmus")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSuitesShowExactlyTheStatesThatHerdLists(t *testing.T) {
	tests := slices.Concat(corpus.Litmus(t, "x86"), corpus.Litmus(t, "x86_64"))
	for _, p := range protocol.Protocols {
		for _, test := range tests {
			want := slices.Sorted(slices.Values(test.States()))
			var got []string
			for runs := 2000; len(got) < len(want) && runs < 200_000; runs *= 3 {
				got = slices.Sorted(slices.Values(open(t, p.Name, runs).states(t, string(test.Text))))
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s on %s: got %q, want %q", test.Path, p.Name, got, want)
			}
		}
	}
}

func TestEachBugFailsItsDirectedTest(t *testing.T) {
	for _, bug := range protocol.Bugs {
		program := resolve(t, example(t, "bugs/"+bug.Name))
		for _, p := range protocol.Protocols {
			if !bug.Fits(p.Name) {
				continue
			}
			for design, isBroken := range map[string]bool{p.Name: false, p.Name + "+" + bug.Name: true} {
				d := open(t, design, 30_000)
				d.config.Until = 1
				result, report, err := d.try(t, program)
				if err != nil {
					t.Fatal(err)
				}
				fails := bug.Name == "mesi-putx-race" && isBroken
				if (result.Marked > 0) != (isBroken && !fails) || (report.Failure != nil) != fails {
					t.Errorf("%s on %s: %d hits, and failure %v", bug.Name, design, result.Marked, report.Failure)
				}
			}
		}
	}
}

func TestOneSeedGivesOneResultOnAnyHost(t *testing.T) {
	program := resolve(t, example(t, "bugs/mesi-sm-inv"))
	run := func(procs int, seed uint32) (*harness.Result, *Report) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
		d := open(t, "mesi+mesi-sm-inv", 5500)
		d.config.Seed, d.options = seed, Options{Executions: true, Messages: true}
		result, report, err := d.try(t, program)
		if err != nil {
			t.Fatal(err)
		}
		report.Examine(t.Context(), nil)
		result.Elapsed, report.test = 0, nil
		return result, report
	}
	result, report := run(1, 3)
	if again, reportAgain := run(5, 3); !reflect.DeepEqual(result, again) || !reflect.DeepEqual(report, reportAgain) {
		t.Errorf("one core gives %+v, and five give %+v", result, again)
	}
	if other, _ := run(1, 4); reflect.DeepEqual(result, other) || result.Runs() != 5500 {
		t.Errorf("two seeds give %+v", result)
	}
}

// Both stores write 1, so only the path of the data can tell rf and co.
func TestWitnessesFollowTheData(t *testing.T) {
	program := resolve(t, `X86_64 T
{}
P0            | P1            ;
movl $1,(x)   | movl (y),%eax ;
movl $1,(y)   | movl $1,(x)   ;
              | mfence        ;
              | movl (x),%ebx ;
filter 1:rax=1
exists 1:rbx=1`)
	for _, p := range protocol.Protocols {
		_, report, err := open(t, p.Name, 500).try(t, program)
		if err != nil {
			t.Fatal(err)
		}
		report.Examine(t.Context(), nil)
		w := report.Witnesses[0]
		if !slices.Equal(w.RF, [][2]int{{2, 3}, {4, 6}}) || !slices.Equal(w.CO, [][2]int{{0, 1}, {0, 2}, {1, 4}}) || w.Events[4].Kind != "F" {
			t.Errorf("%s: %+v", p.Name, w)
		}
	}
}

func TestASpinningThreadDoesNotHideADeadlock(t *testing.T) {
	d := open(t, "mesi", 1000)
	for at := range d.design.Positions() {
		if d.design.Name(at) == "L1 SM LastAck" { // the store never completes
			d.design.Cell(at).Actions = d.design.Cell(at).Actions[:1]
		}
	}
	for _, code := range []string{
		"movl $1,(x)|L:;\nmovl $1,(y)|cmpl $0,(y);\n|je L;",
		"movl $1,(x)|movl $1,(y);\nL:|L:;\ncmpl $0,(y)|cmpl $0,(x);\nje L|je L;", // both spin
	} {
		_, report, err := d.try(t, resolve(t, "X86_64 T\n{}\nP0|P1;\n"+code+"\nexists x=1"))
		if err != nil || report.Failure == nil || report.Failure.Kind != uarch.Deadlock {
			t.Errorf("%v, %+v from\n%s", err, report, code)
		}
	}
}

func TestProgramsWithOneOutcome(t *testing.T) {
	for name, c := range map[string]struct{ text, state string }{
		"spin lock": {`X86_64 T
{}
P0              | P1                    ;
A:              | B:                    ;
movl $1,%eax    | xorl %eax,%eax        ;
xchgl %eax,(l)  | movl $1,%ebx          ;
testl %eax,%eax | lock cmpxchgl %ebx,(l);
jne A           | jne B                 ;
incl (x)        | addl $2,(x)           ;
movl $0,(l)     | movl $0,(l)           ;
locations [l; x]`, "[l]=0; [x]=3;"},
		"counting loops": {`X86 T
{ 0:ECX=30; 1:ECX=20 }
P0           | P1             ;
A:           | B:             ;
LOCK INC [x] | LOCK ADD [x],$2;
DEC ECX      | DEC ECX        ;
JNE A        | JNE B          ;
locations [x]`, "[x]=70;"},
		"pointers": {`X86_64 T
{ int *p=&y; y=5; uint8_t t[100]; 0:rdi=t }
P0;
movq (p),%rax;
movl (%rax),%ebx;
movb %bl,99(%rdi);
leaq 4(%rdi,%rbx,2),%rcx;
clflush 4096(%rdi);
ret;
movl $9,(y);
locations [0:rax; 0:rbx; 0:rcx; y; t[99]]`, "0:rax=y; 0:rbx=5; 0:rcx=t+14; [y]=5; t[99]=5;"},
		"a guessed path that faults":   {"X86_64 T\n{}\nP0;\ncmpl $0,(x);\nje L;\nmovl $1,(%rax);\nmovl (%rax),%ebx;\nL:;\nlocations [x]", "[x]=0;"},
		"no memory and an idle thread": {"X86_64 T\n{}\nP0|P1;\nmovl $3,%eax|;\nlocations [0:rax]", "0:rax=3;"},
		"more threads than cores":      {"X86_64 T\n{}\nP0|P1|P2|P3|P4|P5|P6|P7|P8|P9;\n" + strings.Repeat("lock incl (x)|", 9) + "lock incl (x);\nlocations [x]", "[x]=10;"},
	} {
		for _, p := range protocol.Protocols {
			if got := open(t, p.Name, 500).states(t, c.text); !slices.Equal(got, []string{c.state}) {
				t.Errorf("%s on %s: got %q, want %q", name, p.Name, got, c.state)
			}
		}
	}
}

func TestFaultsOfATestAreNamed(t *testing.T) {
	const code = "{ uint8_t t[100]; 0:rdi=t }\nP0;\nmovl (x),%eax;\n"
	for text, cause := range map[string]string{
		code + "movl $1,(%rax);":         "t.litmus:5: it accesses memory outside its variables",
		code + "lock incl 98(%rdi);":     "t.litmus:5: it accesses memory outside its variables",
		code + "movl 62(%rdi),%eax;":     "t.litmus:5: it makes an access that spans two cache lines",
		code + "L:;\njmp L;":             "loops forever",
		"Addresses=x=2\n" + code:         "that of x must be a multiple of 4",
		"Addresses=x=8, t=0\n" + code:    "t overlaps x",
		"Addresses=x=8,x=16\n" + code:    "x has two addresses",
		"Addresses=z=8\n" + code:         `no variable "z"`,
		"Addresses=x:8\n" + code:         `found "x:8"`,
		"MemoryType=x:WC\n" + code:       "unsupported feature: memory types",
		"{ 0:rax=P0:L }\nP0;\nL:;\nnop;": "unsupported feature: code changes",
	} {
		_, _, err := open(t, "mesi", 10).try(t, resolve(t, "X86_64 T\n"+text+"\nexists 0:rax=0"))
		if _, isFailure := errors.AsType[*uarch.Failure](err); err == nil || isFailure || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q, from\n%s", err, cause, text)
		}
	}
}

// Stored findings replay by their seeds, so no change may move a single cycle.
// Each design runs twice, the second time on machines that others have used.
func TestASeedKeepsItsMeaning(t *testing.T) {
	program := resolve(t, example(t, "bugs/mesi-replace-race"))
	for range 2 {
		for design, want := range map[string]uint64{"mesi": 2758643, "tsocc": 2712635, "mesi+sq-no-fifo": 2758643} {
			if _, report, err := open(t, design, 1500).try(t, program); err != nil || report.Cycles != want {
				t.Errorf("%s takes %d cycles and not %d (%v)", design, report.Cycles, want, err)
			}
		}
	}
}
