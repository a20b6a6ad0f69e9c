package isa_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

var archs = []litmus.Arch{litmus.X86_64, litmus.AArch64, litmus.RISCV}

func TestEveryRowHasAMeaning(t *testing.T) {
	for _, arch := range archs {
		for _, form := range arch.Set().Table().Forms() {
			if form.Meaning == nil && (form.Traits&isa.System == 0 || arch == litmus.RISCV) {
				t.Errorf("%s: %s has no meaning", arch, form)
			}
		}
	}
}

// TestMeaningsAgainstCPUs runs each row on random values, on this CPU or
// under QEMU. The model must allow the state that comes of it.
func TestMeaningsAgainstCPUs(t *testing.T) {
	m, err := model.Load(model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, arch := range archs {
		t.Run(arch.String(), func(t *testing.T) {
			t.Parallel()
			run, rng := runnerFor(t, arch), rand.New(rand.NewPCG(3, 4))
			checked := map[*isa.Form]bool{}
			for _, in := range examples(t, arch.Set()) {
				text, ok := testOf(arch, in.Clone(), rng)
				if !ok {
					continue
				}
				test, err := litmus.Parse("row", []byte(text))
				if err != nil {
					t.Fatal(err, text)
				}
				p, err := test.Resolve()
				if err != nil {
					t.Fatal(err, text)
				}
				state := run(p)
				if state == nil {
					continue
				}
				checked[in.Form] = true
				if allowed, err := m.Allowed(t.Context(), p); err != nil {
					t.Errorf("%v, in\n%s", err, text)
				} else if allowed.Judge(state) != model.Allowed || len(allowed.States) > 1 {
					t.Errorf("%sthe CPU gives\n%s\nand the model\n%s", text, p.FormatState(state, true), p.AppendStates(nil, allowed.States, true))
				}
			}
			if rows := len(arch.Set().Table().Forms()); len(checked) < rows/2 {
				t.Errorf("only %d of %d rows ran", len(checked), rows)
			} else {
				t.Logf("%d of %d rows ran", len(checked), rows)
			}
		})
	}
}

// runnerFor returns a function that gives the final state of one run, or nil
// if the device cannot run the test.
func runnerFor(t *testing.T, arch litmus.Arch) func(*litmus.Program) litmus.State {
	config := harness.DefaultConfig()
	config.Size, config.Repeats = 1, 1
	for _, name := range []string{"native", "qemu"} {
		device, err := target.Open(t.Context(), name, target.Options{Config: config})
		if err != nil {
			continue
		}
		t.Cleanup(device.Close)
		if !slices.ContainsFunc(target.List(), func(t target.Info) bool { return t.Name == name && slices.Contains(t.Archs, arch.String()) }) {
			continue
		}
		lacks := map[isa.Extension]bool{}
		return func(p *litmus.Program) litmus.State {
			test, err := device.Prepare(p)
			if err != nil || slices.ContainsFunc(p.Threads[0], func(s litmus.Step) bool { return !s.IsLabel() && lacks[s.Instr.Form.Needs] }) {
				return nil
			}
			result, err := test.Run(t.Context())
			switch {
			case err != nil:
				t.Fatal(err)
			case result.Status == harness.Done:
				return result.Outcomes[0].State
			case result.Status == harness.IllegalInstruction && result.Fault != nil && result.Fault.Instr.Form.Needs != "":
				lacks[result.Fault.Instr.Form.Needs] = true
			default:
				t.Errorf("%s: %s", p.Test, result.Status)
			}
			return nil
		}
	}
	t.Skipf("neither this CPU nor an installed QEMU runs %s", arch)
	return nil
}

// interesting returns a value that is likely to be equal to another, or at an edge.
func interesting(rng *rand.Rand) uint64 {
	edge := uint64(1) << (8<<rng.IntN(4) - 1)
	return []uint64{0, 0, 1, ^uint64(0), edge, edge - 1, -edge, rng.Uint64N(70), rng.Uint64(), rng.Uint64()}[rng.IntN(10)]
}

// testOf returns a test that shows all that an instruction does, or false if
// that depends on addresses or on a choice.
func testOf(arch litmus.Arch, in isa.Instr, rng *rand.Rand) (string, bool) {
	file := arch.Set().Registers()
	values := map[uint8]string{}
	used := slices.Clone(in.Form.Implicit)
	for reg := range in.Regs() {
		used = append(used, reg.Num)
	}
	for _, num := range used {
		values[num] = fmt.Sprint(interesting(rng))
	}
	mnemonic := in.Form.Mnemonic
	if in.Is(isa.System|isa.Links|isa.Returns) || slices.Contains([]string{"jr", "BR", "RET", "DC"}, mnemonic) || arch == litmus.AArch64 && values[arm64.SP] != "" {
		return "", false
	}
	if at := in.Find(isa.Memory); at != nil {
		for _, reg := range []isa.Reg{at.Reg, at.Index} {
			if i := slices.Index(used, reg.Num); reg.Valid() && (reg.Num == file.Zero || slices.Contains(used[i+1:], reg.Num)) {
				return "", false
			}
		}
		if at.Value %= 32; at.Value%16 != 0 {
			at.Value = 16
		}
		values[at.Reg.Num] = "t[4]"
		if at.Index.Valid() {
			values[at.Index.Num] = fmt.Sprint(16 / max(1, int(at.Amount)))
			if arch == litmus.AArch64 {
				values[at.Index.Num] = fmt.Sprint(16 >> at.Amount)
			}
			if at.Mod >= isa.SXTB {
				values[at.Index.Num] = "-" + values[at.Index.Num]
			}
		}
		if arch == litmus.X86_64 {
			at.Reg.Size, at.Index.Size = 8, min(2*at.Index.Size, 8)
		}
		if strings.HasPrefix(mnemonic, "lea") && in.Args[1].Reg.Size < 8 {
			return "", false
		}
	}

	// Two spare registers set the flags and show them, and a third marks a branch not taken.
	spare := slices.DeleteFunc(slices.Clone(file.Free), func(num uint8) bool { return values[num] != "" })[:3]
	for _, num := range spare {
		values[num] = fmt.Sprint(interesting(rng))
	}
	a, b, c := file.Names[spare[0]], file.Names[spare[1]], file.Names[spare[2]]
	if to := in.Find(isa.Target); to != nil {
		to.Name, to.Value = "L", 0
	}
	code := []string{arch.Set().Format(in, isa.Litmus)}
	switch arch {
	case litmus.AArch64:
		code = []string{"CMP " + a + "," + b, code[0], "MOV " + c + ",#7", "L: MRS " + a + ",NZCV"}
	case litmus.RISCV:
		code = append(code, "li "+c+",7", "L:")
	default:
		code = []string{"cmpq %" + a + ",%" + b, code[0], "movq $7,%" + c, "L:"}
		for i, flag := range definedFlags(mnemonic) {
			code = append(code, fmt.Sprintf("set%c %d(flags)", flag, i))
		}
	}

	var init, shown strings.Builder
	for num := range uint8(len(file.Names)) {
		if values[num] != "" && num != file.Zero {
			fmt.Fprintf(&init, "uint64_t 0:%s=%s; ", file.Names[num], values[num])
			fmt.Fprintf(&shown, "0:%s; ", file.Names[num])
		}
	}
	cells := make([]string, 10)
	for i := range cells {
		cells[i] = fmt.Sprint(interesting(rng))
	}
	return fmt.Sprintf("%s row\n{ %s uint64_t t[10]={%s}; uint64_t flags; }\nP0;\n%s;\nlocations [%s t; flags;]\n",
		arch, &init, strings.Join(cells, ","), strings.Join(code, ";\n"), &shown), true
}

// definedFlags returns the conditions whose flags an x86 instruction does not leave undefined.
func definedFlags(mnemonic string) string {
	switch operation := strings.TrimPrefix(mnemonic, "lock "); {
	case strings.HasPrefix(operation, "imul"):
		return "bo"
	case strings.HasPrefix(operation, "bt"):
		return "be"
	case strings.HasPrefix(operation, "sh") || strings.HasPrefix(operation, "sar"):
		return "esp"
	}
	return "boesp"
}
