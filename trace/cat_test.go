package trace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/litmus"
	. "github.com/concord-verify/concord/trace"
)

// This file writes random programs as litmus tests, and holds the checker's
// verdict on each of their outcomes against the cat engine.

// An assembler writes the instructions of one architecture. Register 1+a holds
// address a, and the operation at place i of a thread sets register 10+i.
type assembler struct {
	arch, register string
	fences         map[Orders]string
	flags          map[Kind][]Flags
	// Formats for: zero in register 5 from a register; that added to a register
	// into another; a constant in register 6; a branch on a register.
	zero, add, constant, branch string
	access                      func(op Op, result, address int) string
}

var arm = assembler{
	arch: "AArch64", register: "X",
	fences: map[Orders]string{Full: "DMB SY", DMBLD: "DMB LD", DMBST: "DMB ST", WriteRead | WriteWrite: "DSB ST"},
	flags: map[Kind][]Flags{
		Load: {Acquire, AcquirePC, Exclusive, Exclusive | Acquire}, Store: {Release},
		Atomic: {Acquire, Release, Acquire | Release, NoReturn, NoReturn | Release},
	},
	zero: "EOR X5,X%d,X%[1]d", add: "ADD X%d,X%d,X5", constant: "MOV X6,#%d", branch: "CBNZ X%d,%s",
	access: func(op Op, result, address int) string {
		acquire, release := flagged(op, Acquire, "A"), flagged(op, Release, "L")
		exclusive := flagged(op, Exclusive, "X")
		switch {
		case op.Kind == Load:
			return fmt.Sprintf("LD%s%s%sR X%d,[X%d]", acquire, flagged(op, AcquirePC, "AP"), exclusive, result, address)
		case op.Kind == Store:
			return fmt.Sprintf("ST%s%sR %sX6,[X%d]", release, exclusive, flagged(op, Exclusive, fmt.Sprintf("W%d,", result)), address)
		case op.Flags&NoReturn != 0:
			return fmt.Sprintf("SWP%s X6,XZR,[X%d]", release, address)
		}
		return fmt.Sprintf("SWP%s%s X6,X%d,[X%d]", acquire, release, result, address)
	},
}

var riscv = assembler{
	arch: "RISCV", register: "x", fences: map[Orders]string{},
	flags: map[Kind][]Flags{
		Load: {Acquire, Exclusive, Exclusive | Acquire, Exclusive | Acquire | Release}, Store: {Release},
		Atomic: {Acquire, Release, Acquire | Release},
	},
	zero: "xor x5,x%d,x%[1]d", add: "add x%d,x%d,x5", constant: "li x6,%d", branch: "bne x%d,x0,%s",
	access: func(op Op, result, address int) string {
		order := flagged(op, Acquire, ".aq") + flagged(op, Release, ".rl")
		switch exclusive := op.Flags&Exclusive != 0; {
		case op.Kind == Atomic:
			return fmt.Sprintf("amoswap.d%s x%d,x6,(x%d)", order, result, address)
		case op.Kind == Load && exclusive:
			return fmt.Sprintf("lr.d%s x%d,0(x%d)", order, result, address)
		case op.Kind == Load:
			return fmt.Sprintf("ld%s x%d,0(x%d)", order, result, address)
		case exclusive:
			return fmt.Sprintf("sc.d%s x%d,x6,0(x%d)", order, result, address)
		}
		return fmt.Sprintf("sd%s x6,0(x%d)", order, address)
	},
}

func init() {
	for orders := ReadRead; orders < Full; orders++ {
		if text := orders.String(); !strings.Contains(text, "+") {
			riscv.fences[orders] = text
		}
	}
	riscv.fences[Full] = "fence rw,rw"
}

// flagged returns text if an operation has a flag.
func flagged(op Op, flag Flags, text string) string {
	if op.Flags&flag == 0 {
		return ""
	}
	return text
}

// decorate gives a program random fences, flags and dependencies.
func (a *assembler) decorate(rng *rand.Rand, t *Trace) {
	reserved := map[uint32]uint64{} // the address plus one
	for i := range t.Ops {
		op := &t.Ops[i]
		switch {
		case op.Kind == Final:
			continue
		case op.Kind == Fence && a == &arm && rng.IntN(4) == 0:
			op.Kind, op.Orders = ISB, 0
		case op.Kind == Fence:
			for op.Orders = 0; a.fences[op.Orders] == ""; {
				op.Orders = Orders(rng.IntN(16))
			}
		case rng.IntN(2) == 0:
			op.Flags = pick(rng, a.flags[op.Kind]...)
		}
		if op.Kind == Store && reserved[op.Thread] == op.Addr+1 && rng.IntN(4) > 0 {
			op.Flags, reserved[op.Thread] = op.Flags|Exclusive, 0
		} else if op.Flags&Exclusive != 0 {
			reserved[op.Thread] = op.Addr + 1
		}
		for j, from := range t.Ops[:i] {
			sets := reads(from) && from.Flags&NoReturn == 0 || from.Flags&Exclusive != 0
			kind := pick(rng, Addr, Data, Ctrl)
			if a == &riscv && op.Kind == Atomic && kind == Data {
				kind = Addr // as herd7 does, the engine takes any operand of an AMO for its address
			}
			if from.Thread == op.Thread && sets && rng.IntN(2) == 0 && (kind == Ctrl || writes(*op) || kind == Addr && reads(*op)) {
				t.Deps = append(t.Deps, Dep{From: int32(j), To: int32(i), Kind: kind})
			}
		}
	}
}

func place(t *Trace, i int) int {
	return i - slices.IndexFunc(t.Ops, func(op Op) bool { return op.Thread == t.Ops[i].Thread })
}

// instructions returns the code of one operation.
func (a *assembler) instructions(t *Trace, i int) (code []string) {
	op := t.Ops[i]
	address := 1 + int(op.Addr)
	if writes(op) {
		code = append(code, fmt.Sprintf(a.constant, op.Value))
	}
	for n, d := range t.Deps {
		switch from := 10 + place(t, int(d.From)); {
		case int(d.To) != i:
		case d.Kind == Addr:
			code, address = append(code, fmt.Sprintf(a.zero, from), fmt.Sprintf(a.add, 7, address)), 7
		case d.Kind == Data:
			code = append(code, fmt.Sprintf(a.zero, from), fmt.Sprintf(a.add, 6, 6))
		default:
			code = append(code, fmt.Sprintf(a.branch, from, fmt.Sprint("L", n)), fmt.Sprint("L", n, ":"))
		}
	}
	switch op.Kind {
	case ISB:
		return append(code, "ISB")
	case Fence:
		return append(code, a.fences[op.Orders])
	}
	return append(code, a.access(op, 10+place(t, i), address))
}

// state returns the cells that an outcome shows, with their values.
func (a *assembler) state(t *Trace) (names []string, text string) {
	for i, op := range t.Ops {
		name := fmt.Sprintf("%d:%s%d", op.Thread, a.register, 10+place(t, i))
		switch {
		case op.Kind == Final:
			name = fmt.Sprintf("[v%d]", op.Addr)
		case op.Kind == Store && op.Flags&Exclusive != 0:
			op.Value = 0 // it succeeded
		case !reads(op) || op.Flags&NoReturn != 0:
			continue
		}
		names, text = append(names, name), fmt.Sprintf("%s%s=%d; ", text, name, seen(op))
	}
	return names, strings.TrimSpace(text)
}

func (a *assembler) litmus(t *Trace) string {
	var columns [][]string
	text, rows := a.arch+" t\n{ uint64_t v0; uint64_t v1; uint64_t v2;", 0
	for i, op := range t.Ops {
		if op.Kind == Final {
			continue
		}
		if int(op.Thread) == len(columns) {
			columns = append(columns, []string{fmt.Sprint("P", op.Thread)})
			text += fmt.Sprintf(" %d:%s1=v0; %[1]d:%[2]s2=v1; %[1]d:%[2]s3=v2;", op.Thread, a.register)
		}
		columns[op.Thread] = append(columns[op.Thread], a.instructions(t, i)...)
		rows = max(rows, len(columns[op.Thread]))
	}
	text += " }\n"
	for row := range rows {
		cells := make([]string, len(columns))
		for i, column := range columns {
			if row < len(column) {
				cells[i] = column[row]
			}
		}
		text += strings.Join(cells, " | ") + " ;\n"
	}
	names, _ := a.state(t)
	return text + "locations [" + strings.Join(names, "; ") + "]\n"
}

func TestAgreesWithTheCatEngine(t *testing.T) {
	for _, c := range []struct {
		model     Model
		name      string
		assembler *assembler
		programs  int
	}{
		{SC, "sc", &arm, 200}, {TSO, "tso", &arm, 400}, {PSO, "pso", &arm, 400},
		{RVWMO, "rvwmo", &riscv, 2000}, {Armv8, "", &arm, 2000},
	} {
		t.Run(c.model.String(), func(t *testing.T) {
			m, err := model.Load(model.Options{Name: c.name, Unroll: model.DefaultUnroll})
			if err != nil {
				t.Fatal(err)
			}
			kinds := []Kind{Load, Load, Store, Store, Atomic}
			if c.model == PSO {
				kinds = kinds[:4] // an atomic is a full fence in pso.cat, and not for Axe
			}
			rng, checker, counts := rand.New(rand.NewPCG(1, uint64(c.model))), NewChecker(Options{Model: c.model}), map[bool]int{}
			for range c.programs * *effort {
				program := ring(rng, kinds...)
				c.assembler.decorate(rng, program)
				// One state may stand for several outcomes, which differ in what no register shows.
				got := map[string]bool{}
				for outcome := range outcomes(program, 600) {
					_, state := c.assembler.state(outcome)
					got[state] = allows(t, checker, outcome) || got[state]
				}
				if len(got) < 2 {
					continue
				}
				text := c.assembler.litmus(program)
				want := allowedStates(t, m, text)
				for state, allowed := range got {
					if counts[allowed]++; allowed != slices.Contains(want, state) {
						t.Fatalf("the checker says %v of %s in\n%s\nwhich is\n%s\nand has %q", allowed, state, text, program, want)
					}
				}
			}
			if min(counts[true], counts[false]) < c.programs {
				t.Errorf("too few states were compared: %v", counts)
			}
		})
	}
}

func allowedStates(t *testing.T, m *model.Model, text string) (states []string) {
	test, err := litmus.Parse("t.litmus", []byte(text))
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	program, err := test.Resolve()
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	result, err := m.Allowed(t.Context(), program)
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	for _, state := range result.States {
		states = append(states, program.FormatState(state, false))
	}
	return states
}
