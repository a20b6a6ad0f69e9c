package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/uarch/protocol"
)

// instruction returns a form with random operands. Its memory is the 16 bytes
// at rsi, and its label is End.
func instruction(form *isa.Form, random *rand.Rand) string {
	width := max(form.Width, 1)
	candidates := []isa.Operand{
		isa.At(x86.SI, int64(random.IntN(16/width)*width)), {Kind: isa.Target, Name: "End"},
		isa.Imm(0), isa.Imm(1), isa.Imm(random.Int64N(128)),
	}
	for _, size := range []int{1, 2, 4, 8} {
		candidates = append(candidates, isa.R(x86.CX, size), isa.R(uint8(random.IntN(4)), size))
	}
	in := isa.Instr{Form: form}
	for _, slot := range form.Slots {
		fitting := slices.DeleteFunc(slices.Clone(candidates), func(o isa.Operand) bool { return !slot.Accepts(&o) })
		in.Args = append(in.Args, fitting[random.IntN(len(fitting))])
	}
	return x86.ATT{}.Format(in, isa.Litmus)
}

// testOf returns a test of some threads that shows their registers, their flags and memory.
func testOf(threads [][]string, random *rand.Rand) string {
	value := func() uint64 { return []uint64{0, 0, 1, 1 << 63, ^uint64(0), random.Uint64()}[random.IntN(6)] }
	initial, shown := fmt.Sprintf("uint64_t m[2]={%d,%d};", value(), value()), "m"
	var names []string
	for id := range threads {
		initial += fmt.Sprintf("%d:rsi=m;", id)
		for _, reg := range []string{"rax", "rbx", "rcx", "rdx"} {
			initial, shown = initial+fmt.Sprintf("uint64_t %d:%s=%d;", id, reg, value()), shown+fmt.Sprintf(";%d:%s", id, reg)
		}
		threads[id] = append(threads[id], "End:")
		for i, flag := range []string{"o", "b", "e", "s", "p"} {
			threads[id], shown = append(threads[id], fmt.Sprintf("set%s %%r%db", flag, 8+i)), shown+fmt.Sprintf(";%d:r%d", id, 8+i)
		}
		names = append(names, fmt.Sprint("P", id))
	}
	text := "X86_64 T\n{" + initial + "}\n" + strings.Join(names, "|") + ";\n"
	for row := range threads[0] {
		for id := range threads {
			names[id] = threads[id][row]
		}
		text += strings.Join(names, "|") + ";\n"
	}
	return text + "locations [" + shown + "]"
}

// testable returns the rows that a test may hold, but for lea, whose results the model cannot compute with.
func testable() []*isa.Form {
	return slices.DeleteFunc(slices.Clone(x86.ATT{}.Table().Forms()), func(f *isa.Form) bool {
		return f.Traits&isa.System != 0 || strings.HasPrefix(f.Mnemonic, "lea")
	})
}

func holdAgainstModel(t *testing.T, m *model.Model, d *Device, text string) {
	t.Helper()
	program := resolve(t, text)
	allowed, err := m.Allowed(t.Context(), program)
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	result, report, err := d.try(t, program)
	if err != nil || report.Failure != nil {
		t.Fatalf("%v, %+v from\n%s", err, report, text)
	}
	for _, o := range result.Outcomes {
		if allowed.Judge(o.State) != model.Allowed {
			t.Fatalf("%s\nends in\n%s\nbut the model allows\n%s", text, program.FormatState(o.State, true), program.AppendStates(nil, allowed.States, true))
		}
	}
}

func loadModel(t *testing.T) *model.Model {
	m, err := model.Load(model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryRowAgreesWithTheModel(t *testing.T) {
	m, d, random, forms := loadModel(t), open(t, "mesi", 4), rand.New(rand.NewPCG(1, 2)), testable()
	for range 4 {
		for _, form := range forms {
			other := func() string { return instruction(forms[random.IntN(len(forms))], random) }
			holdAgainstModel(t, m, d, testOf([][]string{{other(), instruction(form, random), other()}}, random))
		}
	}
}

func TestRacesOfMixedSizesAgreeWithTheModel(t *testing.T) {
	m, random := loadModel(t), rand.New(rand.NewPCG(3, 4))
	forms := slices.DeleteFunc(testable(), func(f *isa.Form) bool {
		return !slices.ContainsFunc([]string{"movb", "movw", "movl", "movq", "xchg", "xadd", "inc", "fence", "clflush", "je"},
			func(part string) bool { return strings.Contains(f.Mnemonic, part) })
	})
	for i := range 300 {
		threads := make([][]string, 2)
		for id := range threads {
			for len(threads[id]) < 3 {
				if in := instruction(forms[random.IntN(len(forms))], random); strings.Contains(in, "(") || random.IntN(4) == 0 {
					threads[id] = append(threads[id], in)
				}
			}
		}
		holdAgainstModel(t, m, open(t, protocol.Protocols[i%2].Name, 500), testOf(threads, random))
	}
}
