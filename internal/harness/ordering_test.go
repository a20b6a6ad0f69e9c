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

// A phase is what one thread does with a variable between two barriers.
type phase func(r *runtime, variable, result expr)

func idle(*runtime, expr, expr)               { /* another thread has the variable */ }
func loads(r *runtime, variable, result expr) { r.Set(result, variable) }

func stores(value int) phase {
	return func(r *runtime, variable, _ expr) { r.Set(variable, k(value)) }
}

// arrives raises the flag for a batch, which has no fence before it.
func arrives(r *runtime, _, _ expr) { r.arrive(blockTeamBarrier) }

var hazards = []struct {
	name  string
	p0    []phase
	p1    []phase
	wrong string // P1's result is r1, and P0's is r0
}{
	{"a run misses its reset, or collection misses a result", []phase{stores(1), idle}, []phase{idle, loads}, "r1=0"},
	{"a reset lands after a run's store", []phase{stores(1), idle}, []phase{idle, stores(2)}, "x=1"},
	{"collection sees the next reset", []phase{loads, idle}, []phase{idle, stores(1)}, "r0=1"},
	{"a reset is missed once its thread has gone on to a batch", []phase{stores(1), arrives}, []phase{idle, loads}, "r1=0"},
}

// threadCode returns the harness's code for some phases with barriers between them.
func threadCode(m *port.Machine, phases []phase) (lines []string, self, result string) {
	r := newRuntime(m, Config{})
	names := m.Set.Registers().Names
	r.Func(r.Label(), "thread", func() {
		value := r.Var(k(0))
		self, result = names[r.Self.Reg()], names[value.Reg()]
		r.Comment("begin")
		for i, p := range phases {
			if i > 0 {
				r.meetInline(blockTeamBarrier)
			}
			p(r, r.Self.At(blockTeam).U32(0), value)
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
	return strings.Split(strings.TrimSpace(source), "\n"), self, result
}

// hazardTest returns a litmus test whose condition is that the harness fails.
// Lines of code that match without are left out.
func hazardTest(arch litmus.Arch, threads [2][]phase, wrong, without string) string {
	text := fmt.Sprintf("%s harness\n{ uint64_t flags[%d];\n", arch, 2*line+1)
	var code [2][]string
	for id, phases := range threads {
		var self, result string
		code[id], self, result = threadCode(MachineFor(arch), phases)
		code[id] = slices.DeleteFunc(code[id], func(line string) bool { return strings.TrimSpace(line) == without })
		wrong = strings.ReplaceAll(wrong, fmt.Sprint("r", id), fmt.Sprint(id, ":", result))

		block := slices.Repeat([]string{"0"}, int(blockAllBarrier))
		block[blockTeam] = "x"
		copy(block[blockTeamBarrier:], []string{
			barrierFlags: "flags", barrierLimit: fmt.Sprintf("flags[%d]", 2*line), barrierMine: fmt.Sprintf("flags[%d]", id*line),
			barrierEpoch: "0", barrierPatience: "100",
		})
		text += fmt.Sprintf("uint64_t block%d[%d]={%s}; %[1]d:%[4]s=block%[1]d;\n", id, len(block), strings.Join(block, ","), self)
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
	m, err := model.Load(model.Options{Unroll: 1})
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
			threads := [2][]phase{h.p0, h.p1}
			if canFail(hazardTest(arch, threads, h.wrong, "")) {
				t.Errorf("%s: %s", arch, h.name)
			}
			for _, fence := range fences {
				needed[fence] = needed[fence] || canFail(hazardTest(arch, threads, h.wrong, fence))
			}
		}
		for _, fence := range fences {
			if !needed[fence] {
				t.Errorf("%s: nothing fails without %s, so this test could not find it missing", arch, fence)
			}
		}
	}
}
