package harness

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// No x86 host would show a missing fence in the harness, and on other
// machines it would make correct silicon look wrong. So the harness's own
// code is made into litmus tests here, and put to Armv8 and RVWMO.

// A thread is the harness's code for one thread, with its state in registers.
type thread struct {
	*runtime
	barrier
	variable, result expr
}

// A phase is what a thread does with the variable between two barriers.
type phase func(thread)

func idle(thread)    {}
func loads(t thread) { t.Set(t.result, t.variable.U32(0)) }

func stores(value int) phase { return func(t thread) { t.Set(t.variable.U32(0), k(value)) } }

// arrives raises the flag for a batch, which has no fence before it.
func arrives(t thread) { t.arrive(t.barrier) }

// whileWaiting does something between the halves of a barrier, as a recording does.
func whileWaiting(p phase) phase {
	return func(t thread) {
		t.enter(t.barrier)
		p(t)
		t.leave(t.barrier)
	}
}

var hazards = []struct {
	name   string
	phases [2][]phase
	wrong  string // the result of P0 is r0, and that of P1 is r1
}{
	{"a run misses its reset, or collection misses a result", [2][]phase{{stores(1), idle}, {idle, loads}}, "r1=0"},
	{"a reset lands after a run's store", [2][]phase{{stores(1), idle}, {idle, stores(2)}}, "x=1"},
	{"collection sees the next reset", [2][]phase{{loads, idle}, {idle, stores(1)}}, "r0=1"},
	{"a reset is missed once its thread has gone on to a batch", [2][]phase{{stores(1), arrives}, {idle, loads}}, "r1=0"},
	{"a run misses a reset made while waiting", [2][]phase{{whileWaiting(stores(1)), idle}, {whileWaiting(idle), loads}}, "r1=0"},
	{"a final value is read early while waiting", [2][]phase{{stores(1), whileWaiting(idle)}, {idle, whileWaiting(loads)}}, "r1=0"},
}

// threadCode returns the code for some phases with barriers between them, its
// initial state, and the register of its result.
func threadCode(m *port.Machine, id int, phases []phase) (lines []string, init, result string) {
	r := newRuntime(m, Config{})
	name := func(v expr) string { return fmt.Sprint(id, ":", m.Set.Registers().Names[v.Reg()]) }
	given := func(value string) expr {
		v := r.Var(k(0))
		init += name(v) + "=" + value + ";"
		return v
	}
	r.Func(r.Label(), "thread", func() {
		t := thread{runtime: r, variable: given("x"), result: given("0"), barrier: barrier{
			spacing: lineSize, flags: given("flags"), limit: given(fmt.Sprintf("flags[%d]", 2*line)), mine: given(fmt.Sprintf("flags[%d]", id*line)),
			epoch: given("0"), patience: given("100"),
		}}
		result = name(t.result)
		r.Comment("begin")
		for i, phase := range phases {
			if i > 0 {
				r.pass(t.barrier)
			}
			phase(t)
		}
		r.Mark(r.hooks.Yield) // never called, as patience does not run out
		r.Comment("end")
	})
	_, source, _ := strings.Cut(r.Source(), "/* begin */\n")
	source, _, _ = strings.Cut(source, "/* end */")
	skips := 0
	source = regexp.MustCompile(`\.\+8\n.*\n`).ReplaceAllStringFunc(source, func(skip string) string {
		skips++ // RISCV tests have only labels as targets
		return fmt.Sprintf("S%d%sS%[1]d:\n", skips, skip[len(".+8"):])
	})
	return strings.Split(strings.TrimSpace(source), "\n"), init, result
}

// hazardTest returns a litmus test whose condition is that the harness fails.
// Lines of code that match without are left out.
func hazardTest(arch litmus.Arch, threads [2][]phase, wrong, without string) string {
	text := fmt.Sprintf("%s harness\n{ uint64_t flags[%d];\n", arch, 2*line+1)
	var code [2][]string
	for id, phases := range threads {
		lines, init, result := threadCode(MachineFor(arch), id, phases)
		code[id] = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == without })
		text, wrong = text+init, strings.ReplaceAll(wrong, fmt.Sprint("r", id), result)
	}
	text += "}\nP0 | P1;\n"
	for _, line := range code[0] {
		text += line + " | ;\n"
	}
	for _, line := range code[1] {
		text += " | " + line + ";\n"
	}
	return text + "exists " + wrong
}

func TestBarrierKeepsPhasesApart(t *testing.T) {
	m, err := model.Load(model.Options{Unroll: model.DefaultUnroll})
	if err != nil {
		t.Fatal(err)
	}
	canFail := func(text string) bool {
		test, err := litmus.Parse("harness.litmus", []byte(text))
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		program, err := test.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		result, err := m.Allowed(context.Background(), program)
		if err != nil || result.Unsatisfied == 0 {
			t.Fatalf("no execution passes the barrier (%v) in\n%s", err, test)
		}
		return result.Satisfied > 0
	}
	for arch, fences := range map[litmus.Arch][]string{litmus.AArch64: {"DMB SY", "DMB LD"}, litmus.RISCV: {"fence rw,rw", "fence r,rw"}} {
		needed := map[string]bool{}
		for _, h := range hazards {
			if canFail(hazardTest(arch, h.phases, h.wrong, "")) {
				t.Errorf("%s: %s", arch, h.name)
			}
			for _, fence := range fences {
				needed[fence] = needed[fence] || canFail(hazardTest(arch, h.phases, h.wrong, fence))
			}
		}
		for _, fence := range fences {
			if !needed[fence] {
				t.Errorf("%s: nothing fails without %s, so this test could not find it missing", arch, fence)
			}
		}
	}
}
