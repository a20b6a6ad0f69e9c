package target

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// A rig runs tests on one machine: natively if it can, and else under QEMU.
type rig struct {
	*compiled
	machine *port.Machine
}

// A failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newRig(t *testing.T, m *port.Machine, config harness.Config) *rig {
	t.Helper()
	name := "native"
	if m != host {
		name = "qemu"
		if _, err := new(qemu).find(m); err != nil {
			t.Skip(err)
		}
	}
	device, err := Open(t.Context(), name, Options{Config: config})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(device.Close)
	return &rig{compiled: device.(*compiled), machine: m}
}

func runs(n int) harness.Config {
	config := harness.DefaultConfig()
	config.Size, config.Repeats = n, 1
	return config
}

func (r *rig) try(file, text string) (*harness.Module, *harness.Result, error) {
	test, err := litmus.Parse(file, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	program, err := test.Resolve()
	if err != nil {
		return nil, nil, err
	}
	module, err := harness.Compile(program, r.machine, &r.options)
	if err != nil {
		return nil, nil, err
	}
	result, err := r.run(context.Background(), &task{Module: module})
	if err != nil {
		return nil, nil, err
	}
	return module, result.Result, nil
}

// histogram runs a test that must give a result.
func (r *rig) histogram(t failer, text string) (map[string]uint64, *harness.Result) {
	t.Helper()
	module, result, err := r.try("t.litmus", text)
	if err != nil || result.Status != harness.Done {
		t.Fatalf("%v, %+v from\n%.2000s", err, result, text)
	}
	counts := map[string]uint64{}
	for _, o := range result.Outcomes {
		counts[module.Program.FormatState(o.State, false)] += o.Count
	}
	return counts, result
}

// always checks that every run of a test ends in one state.
func (r *rig) always(t failer, text, state string) {
	t.Helper()
	if counts, result := r.histogram(t, text); !maps.Equal(counts, map[string]uint64{state: result.Runs()}) {
		t.Fatalf("got %.500s, want only %.500s from\n%.2000s", fmt.Sprint(counts), state, text)
	}
}

func example(t *testing.T, path string) string {
	text, err := os.ReadFile("../../examples/" + path + ".litmus")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var storeBuffering = []struct {
	machine       *port.Machine
	plain, fenced string
}{
	{port.X86_64, "x86_64/SB", "x86_64/SB+mfences"},
	{port.AArch64, "aarch64/SB", "aarch64/SB+dmb.sys"},
	{port.RV64, "riscv64/SB", "riscv64/SB+fence.rw.rws"},
	{port.RV32, "riscv64/SB", "riscv64/SB+fence.rw.rws"},
}

func TestHarnessNeitherInventsNorHidesOutcomes(t *testing.T) {
	for _, c := range storeBuffering {
		t.Run(c.machine.Name, func(t *testing.T) {
			const asked = 300_007
			counts, _ := newRig(t, c.machine, runs(asked)).histogram(t, example(t, c.fenced))
			var sum uint64
			for state, count := range counts {
				if sum += count; strings.Count(state, "=0;") == 2 {
					t.Errorf("the fenced test showed %s", state)
				}
			}
			if sum != asked {
				t.Errorf("the counts add up to %d, not %d", sum, asked)
			}

			if runtime.NumCPU() < 2 || host != port.X86_64 {
				t.Skip("only two x86 cores are sure to buffer stores")
			}
			config := runs(1)
			config.Budget, config.Until = time.Minute, 1000
			if _, result := newRig(t, c.machine, config).histogram(t, example(t, c.plain)); result.Marked < 1000 {
				t.Errorf("without fences, the weak state came only %d times", result.Marked)
			}
		})
	}
}

// Each thread adds to every variable, so a run that met another's variables,
// a stale value or an unfinished thread would end in a different state.
func TestEveryRunHasFreshVariablesUnderAnySetting(t *testing.T) {
	const text = `X86_64 Fresh
{ x=5; uint64_t y=0x100000000; uint8_t t[3]={1,2,3}; }
 P0                | P1                 | P2                 ;
 lock; incl (x)    | lock; addl $2,(x)  | lock; addl $4,(x)  ;
 lock; addq $1,(y) | lock; incb 2(t)    | addl $9,%r15d      ;
locations [x; y; t; 2:r15]`
	word := func(t *rapid.T, words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
	rapid.Check(t, func(rt *rapid.T) {
		config := runs(rapid.IntRange(1, 3000).Draw(rt, "runs"))
		config.Seed, config.Repeats = rapid.Uint32().Draw(rt, "seed"), rapid.IntRange(1, 3).Draw(rt, "repeats")
		config.Avail = rapid.SampledFrom([]int{harness.NoAvail, 3, 7}).Draw(rt, "avail")
		r := newRig(t, port.X86_64, config)
		defer r.Close()
		if rapid.Bool().Draw(rt, "lean") {
			r.config.Lean, r.options.Lean = true, true
		}
		hints := &r.options.Hints
		for _, hint := range []struct {
			set   func(string) error
			value string
		}{
			{hints.SetBatch, word(rt, "1", "3", "100", "2048")},
			{hints.SetStride, word(rt, "1", "31", "133", "65535")},
			{hints.SetOrder, word(rt, "direct", "indirect")},
			{hints.SetBarrier, word(rt, "user", "userfence", "timebase", "pthread", "none")},
			{hints.SetPlace, word(rt, "apart", "together", "pairs")},
			{hints.SetPreload, word(rt, "no", "random", "0:x=F,1:y=W,2:t=T")},
			{hints.SetReset, word(rt, "x=2,y=1", "t=7")},
		} {
			if rapid.Bool().Draw(rt, "fixed") {
				if err := hint.set(hint.value); err != nil {
					rt.Fatal(err)
				}
			}
		}
		counts, _ := r.histogram(rt, text)
		want := uint64(config.Size * config.Repeats * max(1, config.Avail/3))
		if !maps.Equal(counts, map[string]uint64{"2:r15=9; t={1,2,4}; [x]=12; [y]=4294967297;": want}) {
			rt.Fatalf("got %v, want one state %d times", counts, want)
		}
	})
}

func TestLeanHarness(t *testing.T) {
	for _, c := range storeBuffering {
		t.Run(c.machine.Name, func(t *testing.T) {
			open := func(config harness.Config) *rig {
				return &rig{onPlatform(alter(t, c.machine, slow), Options{Config: config, Sized: true}).(*compiled), c.machine}
			}
			if _, result := open(runs(3001)).histogram(t, example(t, c.fenced)); result.Marked != 0 || result.Unmarked != 3001 {
				t.Errorf("the fenced test gave %+v", result)
			}
			config := runs(1_000_000)
			config.Until = 500
			if _, result := open(config).histogram(t, fmt.Sprint(archOf(c.machine), " T\n{}\nP0 | P1;\n | ;\nexists x=0")); result.Marked < 500 || result.Marked > 700 {
				t.Errorf("it stopped after %d hits", result.Marked)
			}
		})
	}
}

func TestTeamsShareTheRuns(t *testing.T) {
	config := runs(100_001)
	config.Avail = 5
	counts, result := newRig(t, port.X86_64, config).histogram(t, "X86_64 T\n{}\nP0;\nincl (x);\nforall x=1")
	if counts["[x]=1;"] != 500_005 || result.Teams != min(5, runtime.NumCPU()) {
		t.Errorf("got %v from %d teams", counts, result.Teams)
	}
}

// The condition is compiled to machine code, and Run compares each verdict
// with that of the litmus package.
func TestCompiledConditions(t *testing.T) {
	atoms := []string{"x=-1", "x=0xffffffff", "x=1", "y=-1", "y=255", "z=0xffffffff", "z=-1", "x=[y]", "x=[z]", "z=[z]",
		"t={1,2}", "t[1]=1", "p=x", "p=y", "p=0", "0:x6=x", "0:x6=[p]", "0:x0=0", "x=y", "true", "false"}
	var prop func(t *rapid.T, depth int) string
	prop = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return rapid.SampledFrom(atoms).Draw(t, "atom")
		}
		shape := rapid.SampledFrom([]string{`(%s /\ %s)`, `(%s \/ %s)`, `(%s => %s)`, `~(%s /\ %s)`}).Draw(t, "shape")
		return fmt.Sprintf(shape, prop(t, rapid.IntRange(0, depth-1).Draw(t, "left")), prop(t, depth-1))
	}
	r := newRig(t, port.RV64, runs(3))
	rapid.Check(t, func(t *rapid.T) {
		const start = "RISCV T\n{ x=-1; uint8_t y=255; uint64_t z=0xffffffff; int16_t t[2]={1,2}; int *p=&x; 0:x6=x; }\nP0;\nnop;\n"
		condition := prop(t, 3)
		_, plain := r.histogram(t, start+"exists "+condition)
		_, filtered := r.histogram(t, start+"filter "+condition+"\nforall 0:x5=0")
		if filtered.Unmarked != plain.Marked || filtered.Filtered != plain.Unmarked {
			t.Fatalf("%s holds %d times as a condition and %d times as a filter", condition, plain.Marked, filtered.Unmarked)
		}
	})
}

func TestConstants(t *testing.T) {
	for machine, format := range map[*port.Machine]string{
		port.RV64:    "RISCV T\n{ int64_t 0:x5; int64_t 0:x6=%[1]d; }\nP0;\nli x5,%[1]d;\nlocations [0:x5; 0:x6]",
		port.AArch64: "AArch64 T\n{ int64_t 0:X5; int64_t 0:X6=%d; }\nP0;\nMOV X5,X6;\nlocations [0:X5; 0:X6]",
		port.X86_64:  "X86_64 T\n{ int64_t 0:r8; int64_t 0:r9=%[1]d; }\nP0;\nmovq $%[1]d,%%r8;\nlocations [0:r8; 0:r9]",
	} {
		t.Run(machine.Name, func(t *testing.T) {
			r, rng := newRig(t, machine, runs(1)), rand.New(rand.NewPCG(3, 4))
			for i := range 256 {
				value := []int64{int64(rng.Uint64()) >> (i % 64), 1<<(i%64) - 1, -1 << (i % 64), 1<<(i%64) - 0x800}[i/64]
				_, result := r.histogram(t, fmt.Sprintf(format, value))
				if state := result.Outcomes[0].State; state[0].Int != value || state[1].Int != value {
					t.Errorf("%#x came out as %v", value, state)
				}
			}
		})
	}
}

func TestUnusualTests(t *testing.T) {
	for _, c := range []struct {
		name        string
		machine     *port.Machine
		text, state string
	}{
		{"untyped minus one", port.AArch64, "AArch64 T\n{}\nP0;\nMOV X0,#-1;\nforall (0:X0=-1)", "0:X0=-1;"},
		{"no state", port.X86_64, "X86_64 T\n{}\nP0 | P1;\n | ;", ""},
		{"flags start clear", port.X86_64, "X86_64 T\n{}\nP0;\nsete %al;\nsetb %bl;\ncmpl %ecx,%ecx;\nlocations [0:rax; 0:rbx]", "0:rax=0; 0:rbx=0;"},
		{"32-bit pointers", port.X86_64, "X86 T\n{ int *p=&x; x=3; }\nP0;\nMOV EBX,[p];\nMOV EAX,[EBX];\nlocations [0:EAX; 0:EBX; p]", "0:EAX=3; 0:EBX=x; [p]=x;"},
		{"address by lea", port.X86_64, "X86_64 T\n{ int t[2] }\nP0;\nleaq 4(t),%rax;\nmovq %rax,(y);\nlocations [y; 0:rax]", "0:rax=t+4; [y]=t+4;"},
		{"access wider than its variable", port.X86_64, "X86_64 T\n{ uint64_t 0:rax }\nP0;\nmovq (x),%rax;\nmovq $-1,(x);\nlocations [0:rax]", "0:rax=0;"},
		{"the stack pointer as data", port.X86_64, "X86_64 T\n{ 0:rsp=4 }\nP0;\nincq %rsp;\nlocations [0:rsp]", "0:rsp=5;"},
		{"no reservation is left over", port.RV64, "RISCV T\n{ 0:x5=x }\nP0;\nsc.w x6,x5,(x5);\nlr.w x7,(x5);\nlocations [0:x6; x]", "0:x6=1; [x]=0;"},
		{"return ends a thread", port.RV64, "RISCV T\n{}\nP0;\nli x5,1;\nret;\nli x5,2;\nlocations [0:x5]", "0:x5=1;"},
		{"a thread ends in another's code", port.AArch64, "AArch64 T\n{ 0:X1=P1:L }\nP0 | P1;\nBR X1 | MOV W2,#5;\n | L: ADD W2,W2,#1;\nlocations [0:X2; 1:X2]", "0:X2=1; 1:X2=6;"},
		{"32-bit harness", port.RV32, "RISCV T\n{ int *p=&x; x=-2; 0:x5=p }\nP0;\nlw x6,0(x5);\nlw x7,0(x6);\nlocations [0:x6; 0:x7]", "0:x6=x; 0:x7=-2;"},
	} {
		t.Run(c.name, func(t *testing.T) { newRig(t, c.machine, runs(5000)).always(t, c.text, c.state) })
	}
}

func TestAddressMayDependOnStoreConditional(t *testing.T) {
	counts, _ := newRig(t, port.RV64, runs(20_000)).histogram(t, `RISCV T
{ 0:x5=x; 0:x6=1; 0:x10=y; 1:x5=x; 1:x6=2; y=7; }
 P0               | P1          ;
 lr.w x7,0(x5)    | sw x6,0(x5) ;
 sc.w x8,x6,0(x5) |             ;
 xor x9,x8,x8     |             ;
 add x11,x10,x9   |             ;
 lw x12,0(x11)    |             ;
locations [0:x8; 0:x12]`)
	if counts["0:x8=0; 0:x12=7;"]+counts["0:x8=1; 0:x12=7;"] != 20_000 {
		t.Error(counts)
	}
}

// Each thread logs a thousand loads, as the tests of a hunt do.
func TestLongTests(t *testing.T) {
	const loads = 1000
	var want []string
	for i := range loads {
		want = append(want, fmt.Sprint(i))
	}
	for _, machine := range []*port.Machine{port.RV64, port.RV32} {
		text := fmt.Sprintf("RISCV Long\n{ int a[%d]; int b[%[1]d]; 0:x5=x; 0:x6=a; 1:x5=y; 1:x6=b; }\nP0 | P1;\n", loads)
		for range loads {
			for _, step := range []string{"lw x7,0(x5)", "sw x7,0(x6)", "addi x7,x7,1", "sw x7,0(x5)", "addi x6,x6,4"} {
				text += step + "|" + step + ";\n"
			}
		}
		log := strings.Join(want, ",")
		newRig(t, machine, runs(100)).always(t, text+"locations [a; b]", "a={"+log+"}; b={"+log+"};")
	}
}

func TestFaultsEndOnlyTheirTest(t *testing.T) {
	for _, c := range []struct {
		machine *port.Machine
		code    string
		status  harness.Status
		line    int
	}{
		{port.X86_64, "nop;\nmovq $8,%rsp;\nmovl (%rax),%ebx", harness.BadAccess, 6},
		{port.X86_64, "L: jmp L", harness.Endless, 0},
		{port.AArch64, "NOP;\nLDR W0,[X1]", harness.BadAccess, 5},
		{port.AArch64, "L: B L", harness.Endless, 0},
		{port.RV64, "nop;\nsw x0,0(x0)", harness.BadAccess, 5},
		{port.RV32, "nop;\nlw.aq x5,(x0)", harness.IllegalInstruction, 5},
	} {
		config := runs(10)
		config.Hang = 200 * time.Millisecond
		r := newRig(t, c.machine, config)
		arch := map[*port.Machine]string{port.X86_64: "X86_64", port.AArch64: "AArch64", port.RV64: "RISCV", port.RV32: "RISCV"}[c.machine]
		_, result, err := r.try("t.litmus", arch+" T\n{}\nP0;\n"+c.code+";")
		if err != nil || result.Status != c.status || c.line > 0 && (result.Fault == nil || result.Fault.Line != c.line) {
			t.Errorf("%s: got %+v, %v; want %q at line %d", c.code, result, err, c.status, c.line)
		}
		r.always(t, arch+" T\n{ x=1 }\nP0;\n;\nforall x=1", "[x]=1;")
	}
}

func TestRV32RefusesWhatNeedsRV64(t *testing.T) {
	r := newRig(t, port.RV32, runs(1))
	r.always(t, "RISCV T\n{}\nP0;\nli x5,0x12345678;\nlocations [0:x5]", "0:x5=305419896;")
	for _, code := range []string{"ld x5,0(x6)", "addw x5,x5,x5", "li x5,0x80000000", "srli x5,x5,1", "amoswap.d x5,x5,(x6)"} {
		if _, _, err := r.try("t.litmus", "RISCV T\n{ 0:x6=x }\nP0;\n"+code+";"); err == nil || !strings.Contains(err.Error(), "t.litmus:4: ") || !strings.Contains(err.Error(), "RV32") {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestTooManyStatesIsSaid(t *testing.T) {
	// The test counts its runs, in memory beside its variable that nothing resets.
	r := newRig(t, port.X86_64, runs(2*harness.MaxStates))
	if err := r.options.Hints.SetStride("65535"); err != nil {
		t.Fatal(err)
	}
	_, result, err := r.try("t.litmus", "X86_64 T\n{}\nP0;\nincl -64(x);\nmovl -64(x),%eax;\nlocations [0:rax]")
	if err != nil || result.Status != harness.TooManyStates {
		t.Errorf("got %+v, %v", result, err)
	}
}

// Each run takes time slices here, which scores next to nothing.
func TestThreadsThatWaitForEachOtherOnOneCore(t *testing.T) {
	config := runs(100)
	config.CPUs, config.Hang = []int{0}, time.Minute
	if checkCPUs(config.CPUs) != nil {
		t.Skip("CPU 0 is not available")
	}
	r := newRig(t, port.X86_64, config)
	if err := r.options.Hints.SetBatch("1"); err != nil {
		t.Fatal(err)
	}
	r.always(t, `X86_64 T
{}
 P0             | P1             ;
 movl $1,(x)    | L: cmpl $1,(x) ;
 M: cmpl $1,(y) | jne L          ;
 jne M          | movl $1,(y)    ;
locations [x; y]`, "[x]=1; [y]=1;")
}
