package model_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
)

func load(t testing.TB, options model.Options) *model.Model {
	t.Helper()
	options.Unroll = max(options.Unroll, model.DefaultUnroll)
	m, err := model.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func resolve(t testing.TB, path, text string) *litmus.Program {
	t.Helper()
	test, err := litmus.Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := test.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func allowed(t testing.TB, m *model.Model, text string) *model.Result {
	t.Helper()
	result, err := m.Allowed(t.Context(), resolve(t, "t.litmus", text))
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	return result
}

func states(r *model.Result) (lines []string) {
	for _, state := range r.States {
		lines = append(lines, r.Program.FormatState(state, false))
	}
	return lines
}

// litmusText returns a test. Each thread gets init, with its number for $.
func litmusText(arch, init string, columns [][]string, condition string) string {
	inits, rows := "", make([][]string, 1)
	for i, column := range columns {
		inits, rows[0] = inits+strings.ReplaceAll(init, "$", fmt.Sprint(i))+" ", append(rows[0], fmt.Sprint("P", i))
		for j, cell := range column {
			if len(rows) == j+1 {
				rows = append(rows, make([]string, len(columns)))
			}
			rows[j+1][i] = cell
		}
	}
	text := fmt.Sprintf("%s t\n{ %s}\n", arch, inits)
	for _, row := range rows {
		text += strings.Join(row, " | ") + " ;\n"
	}
	return text + condition + "\n"
}

// code splits threads at | and their instructions at ;.
func code(text string) (columns [][]string) {
	for thread := range strings.SplitSeq(text, "|") {
		columns = append(columns, strings.Split(thread, ";"))
	}
	return columns
}

const (
	armInit   = "$:X1=x; $:X3=y; $:X5=1;"
	riscvInit = "$:x6=x; $:x7=y; $:x5=1;"
)

// TestVerdicts holds what herd7 gets wrong or lacks, by the manuals.
func TestVerdicts(t *testing.T) {
	t.Setenv("HERDLIB", "")
	const sb, mp = `exists (0:rax=0 /\ 1:rax=0)`, `exists (1:rax=1 /\ 1:rbx=0)`
	for _, c := range []struct{ name, model, arch, init, code, condition, want string }{
		{"each half of a word stays", "", "RISCV", riscvInit, "sh x5,0(x6); sh x5,2(x6); lw x8,0(x6)", "exists (0:x8=0x10001)", "Always"},
		{"an aligned store does not tear", "", "RISCV", riscvInit, "li x8,0x101; sh x8,0(x6) | lh x8,0(x6)", "exists (1:x8=1)", "Never"},
		{"a misaligned one may", "", "RISCV", riscvInit, "li x8,0x101; sh x8,1(x6) | lh x8,1(x6)", "exists (1:x8=1)", "Sometimes"},
		{"a reservation covers its load", "", "RISCV", riscvInit,
			"lr.w x8,(x6); sc.w x9,x5,(x6) | lr.w x8,(x6); sc.w x9,x5,(x6)", `exists (0:x8=0 /\ 0:x9=0 /\ 1:x8=0 /\ 1:x9=0)`, "Never"},
		{"one amocas wins", "", "RISCV", riscvInit, "amocas.w x8,x5,(x6) | amocas.w x8,x5,(x6)", `exists (0:x8=1:x8)`, "Never"},
		{"amocas that fails stores nothing", "", "RISCV", riscvInit, "li x8,2; amocas.w x8,x5,(x6)", `exists (x=0 /\ 0:x8=0)`, "Always"},
		{"lr.w extends the sign", "", "RISCV", riscvInit + "x=-1; int64_t 0:x8;", "lr.w x8,(x6)", "exists (0:x8=-1)", "Always"},
		{"sfence does not drain", "", "X86_64", "", "movl $1,(x); sfence; movl (y),%eax | movl $1,(y); lfence; movl (x),%eax", sb, "Sometimes"},
		{"movnti may be passed", "", "X86_64", "", "movl $1,%eax; movnti %eax,(x); movl $1,(y) | movl (y),%eax; movl (x),%ebx", mp, "Sometimes"},
		{"but not after sfence", "", "X86_64", "", "movl $1,%eax; movnti %eax,(x); sfence; movl $1,(y) | movl (y),%eax; movl (x),%ebx", mp, "Never"},
		{"a failed lock cmpxchg drains", "", "X86_64", "$:rax=5;",
			"movl $1,(x); lock cmpxchgl %ebx,(y) | movl $1,(y); lock cmpxchgl %ebx,(x)", sb, "Never"},
		{"cmpxchg16b does not tear", "", "X86_64", "", "movq $1,%rbx; movq $1,%rcx; lock cmpxchg16b (t) | movq $7,%rax; lock cmpxchg16b (t)",
			`exists (not 1:rax=1:rdx)`, "Never"},
		{"exchanges are atomic under SC", "sc", "X86_64", "$:rax=1;", "xchgl %eax,(x) | xchgl %eax,(x)", `exists (0:rax=1 /\ 1:rax=1)`, "Never"},
		{"PSO lets stores pass", "pso", "X86_64", "", "movl $1,(x); movl $1,(y) | movl (y),%eax; movl (x),%ebx", mp, "Sometimes"},
		{"data holds back STXR", "", "AArch64", armInit,
			"LDR W0,[X1]; LDXR W4,[X3]; STXR W6,W0,[X3] | LDR W0,[X3]; DMB SY; STR W5,[X1]", `exists (0:X0=1 /\ 1:X0=1)`, "Never"},
		{"CAS cannot read its own write", "testdata/lax.cat", "AArch64", armInit, "MOV W0,#1; CAS W0,W5,[X1]", "exists (0:X0=1)", "Never"},
		{"CLREX fails STXR", "", "AArch64", armInit, "LDXR W0,[X1]; CLREX; STXR W6,W5,[X1]", "exists (0:X6=1)", "Always"},
		{"an index comes from memory", "", "AArch64", armInit + "$:X7=t;", "STR W5,[X1] | LDR W0,[X1]; STR W5,[X7,W0,UXTW #2]",
			`exists (1:X0=1 /\ t[1]=1 /\ t[0]=0 \/ 1:X0=0 /\ t[0]=1)`, "Always"},
		{"two labels name one place", "", "AArch64", "", "A:; B:; ADR X0,A", `exists (0:X0=label:"P0:B")`, "Always"},
	} {
		text := litmusText(c.arch, c.init, code(c.code), c.condition)
		if strings.Contains(text, "t[1]") {
			text = strings.Replace(text, "{", "{ int t[2];", 1)
		} else if strings.Contains(text, "(t)") {
			text = strings.Replace(text, "{", "{ int64_t t[2];", 1)
		}
		if r := allowed(t, load(t, model.Options{Name: c.model}), text); r.Observation() != c.want || len(r.States) == 0 {
			t.Errorf("%s: %s, want %s\n%s%s", c.name, r.Observation(), c.want, text, strings.Join(states(r), "\n"))
		}
	}
}

func TestFaultsOfTestsAreNamed(t *testing.T) {
	m := load(t, model.Options{})
	for program, want := range map[string]string{
		"lw x8,4(x6)":                        `t.litmus:4: "lw x8,4(x6)": it accesses 4 bytes at x+4, outside x, which has 4`,
		"sw x5,-4(x6)":                       "at x-4, outside x",
		"lw x8,0(x0)":                        "the address 0, which is outside",
		"ld x8,0(x6); lw x9,0(x8)":           `t.litmus:5: "lw x9,0(x8)": its address can be outside`,
		"jr x5":                              "not an instruction",
		"la x8,L; sw x5,0(x8); L:; nop":      "unsupported feature: code changes",
		"srli x8,x6,12":                      "the final value of 0:x8 depends on where a variable",
		"blt x6,x7,L; li x8,1; L:":           "a branch or an address depends on where a variable",
		strings.Repeat("sw x5,0(x6);", 3000): "more than the limit of 2048",
		strings.Repeat("lr.w x8,(x6); sc.w x8,x5,(x6);", 40): "too many ways through its code",
	} {
		_, err := m.Allowed(t.Context(), resolve(t, "t.litmus", litmusText("RISCV", riscvInit, code(program), "exists (0:x8=0)")))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", program, err, want)
		}
	}
}

// Each place in the array is a path, and each path once listed all places again.
func TestAnIndexIntoAHugeArrayIsRefused(t *testing.T) {
	text := litmusText("RISCV", "int t[65536]; 0:x6=i; 0:x7=t;", code("lw x5,0(x6); add x7,x7,x5; lw x8,0(x7)"), "exists (0:x8=0)")
	_, err := load(t, model.Options{Name: "riscv.cat"}).Allowed(t.Context(), resolve(t, "t.litmus", text))
	if err == nil || !strings.Contains(err.Error(), "too many ways through its code") {
		t.Error(err)
	}
}

func TestALongThreadOnOneLocation(t *testing.T) {
	text := litmusText("X86_64", "", code(strings.Repeat("incl (x);", 1000)), "forall (x=1000)")
	if r := allowed(t, load(t, model.Options{Name: "sc"}), text); r.Satisfied != 1 || r.Unsatisfied != 0 {
		t.Errorf("%d and %d executions", r.Satisfied, r.Unsatisfied)
	}
}

func TestAFaultThatTheModelForbidsIsNone(t *testing.T) {
	// Only a stale read would give a null pointer.
	publish := "sd x7,0(x6); fence w,w; sw x5,0(x7) | lw x8,0(x7); beq x8,x0,L; %s; ld x9,0(x6); lw x9,0(x9); L:"
	for fence, faults := range map[string]bool{"fence r,r": false, "nop": true} {
		p := resolve(t, "t.litmus", litmusText("RISCV", riscvInit, code(fmt.Sprintf(publish, fence)), "exists (1:x8=1)"))
		if _, err := load(t, model.Options{}).Allowed(t.Context(), p); (err != nil) != faults {
			t.Errorf("with %s the error is %v", fence, err)
		}
	}
}

func TestRetryLoopsLeaveOtherStatesUnknown(t *testing.T) {
	const retry = "L: LDR W0,[X1]; ADD W2,W0,#1; MOV W4,W0; CAS W4,W2,[X1]; CMP W4,W0; B.NE L"
	r := allowed(t, load(t, model.Options{}), litmusText("AArch64", armInit, code(retry+"|"+retry+"| LDADD W5,W0,[X1]"), "forall (x=3)"))
	if got := states(r); !slices.Equal(got, []string{"[x]=3;"}) {
		t.Errorf("the states are %q", got)
	}
	if err := r.CutShort(); err == nil || !strings.Contains(err.Error(), "-unroll 2") {
		t.Errorf("the reason is %v", err)
	}
	if found, other := r.Judge(litmus.State{{Int: 3}}), r.Judge(litmus.State{{Int: 2}}); found != model.Allowed || other != model.Unknown {
		t.Errorf("the verdicts are %v and %v", found, other)
	}
}

func TestATimeOutLeavesStatesUnknown(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	r, err := load(t, model.Options{}).Allowed(ctx, resolve(t, "t.litmus", litmusText("RISCV", riscvInit, code("sw x5,0(x6)"), "exists (x=1)")))
	if err != nil || !r.TimedOut || r.CutShort() == nil || r.Judge(litmus.State{{Int: 1}}) != model.Unknown {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestExchangesHaveOneExecutionForEachOrder(t *testing.T) {
	for arch, exchange := range map[string][2]string{
		"X86_64": {"$:rax=1$;", "xchgl %eax,(x)"}, "AArch64": {armInit, "SWP W5,W0,[X1]"}, "RISCV": {riscvInit, "amoswap.w x8,x5,(x6)"},
	} {
		r := allowed(t, load(t, model.Options{}), litmusText(arch, exchange[0], slices.Repeat([][]string{{exchange[1]}}, 7), "forall (not x=0)"))
		if r.Satisfied != 5040 || r.Unsatisfied != 0 {
			t.Errorf("%s: %d and %d executions", arch, r.Satisfied, r.Unsatisfied)
		}
	}
}

func TestExplanationsOfStates(t *testing.T) {
	t.Setenv("HERDLIB", "")
	m := load(t, model.Options{})
	p := resolve(t, "t.litmus", litmusText("AArch64", armInit,
		code("STR W5,[X1]; DMB ST; STR W5,[X3] | LDR W0,[X3]; EOR W2,W0,W0; LDR W4,[X1,W2,SXTW]"), `exists (1:X0=1 /\ 1:X4=0)`))
	for state, want := range map[[2]int64]string{
		{1, 0}: `(?s)^Armv8 forbids 1:X0=1; 1:X4=0: .*cycle.*"external".*-fence-> .*DMB.ST.*-rf->.*-addr->.*-fr->`,
		{1, 1}: `(?s)^Armv8 allows .*P1: R y=1 .*LDR W0,\[X3\], line 4; reads P0's W y=1`,
		{2, 0}: `^Armv8 forbids 1:X0=2; 1:X4=0: no execution produces these values\n$`,
	} {
		e, err := m.ExplainState(t.Context(), p, litmus.State{{Int: state[0]}, {Int: state[1]}})
		if err != nil || !regexp.MustCompile(want).MatchString(e.String()) {
			t.Errorf("%v: got %v, %v; want %s", state, e, err, want)
		}
	}
}
