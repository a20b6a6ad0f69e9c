package trace_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/tracegen"
	. "github.com/concord-verify/concord/trace"
)

// audit checks that each step of an explanation says something true of a
// trace, and returns how many steps there are.
func audit(t *testing.T, x *Trace, e *Explanation) (steps int) {
	fail := func() { t.Fatalf("this is wrong:\n%s\nof\n%.3000s", e.Text(x), x) }
	if len(e.Cycle) == 0 {
		if len(e.Cases) != 2 {
			fail()
		}
		first, second := x.Ops[e.Cases[0].First], x.Ops[e.Cases[0].Second]
		if e.Cases[0].First != e.Cases[1].Second || e.Cases[0].Second != e.Cases[1].First || !writes(first) || !writes(second) || first.Addr != second.Addr {
			fail()
		}
		return audit(t, x, &e.Cases[0].Explanation) + audit(t, x, &e.Cases[1].Explanation)
	}
	for i, step := range e.Cycle {
		next := e.Cycle[(i+1)%len(e.Cycle)].Op
		a, b := x.Ops[step.Op], x.Ops[next]
		inOrder := a.Thread == b.Thread && step.Op < next
		if !map[Relation]bool{
			ProgramOrder: inOrder,
			Dependency:   inOrder && len(x.Deps) > 0,
			TimeOrder:    len(x.Times) > 0 && x.Times[step.Op].End != NoTime,
			ReadsFrom:    writes(a) && reads(b) && a.Addr == b.Addr && a.Value == seen(b),
			Coherence:    writes(a) && writes(b) && a.Addr == b.Addr,
			FromRead:     (reads(a) || a.Kind == Final) && writes(b) && a.Addr == b.Addr && seen(a) != b.Value,
			BeforeEnd:    writes(a) && b.Kind == Final && a.Addr == b.Addr,
			Atomicity:    writes(a) && accesses(b) && a.Addr == b.Addr,
		}[step.Relation] || slices.ContainsFunc(step.Because, func(op int) bool { return x.Ops[op].Addr != a.Addr }) {
			fail()
		}
	}
	return len(e.Cycle)
}

// examine explains and shrinks a forbidden trace, and returns the explanation.
func examine(t *testing.T, checker *Checker, x *Trace) (e *Explanation, steps int) {
	e, err := checker.Explain(t.Context())
	if err != nil {
		t.Fatalf("%v, for\n%.3000s", err, x)
	}
	part, err := checker.Shrink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	judge := NewChecker(checker.Options)
	if allows(t, judge, parse(t, part.String())) {
		t.Fatalf("%v allows the shrunk trace\n%s", checker.Model, part)
	}
	for i, op := range part.Ops {
		whole := x.Ops[part.Line(i)-1]
		if whole.Flags&Overwrites != 0 {
			whole.Flags, whole.Old = whole.Flags&^Overwrites|op.Flags&Overwrites, op.Old
		}
		if op != whole {
			t.Fatalf("%v is not line %d, which is %v", op, part.Line(i), whole)
		}
	}
	lines := slices.Collect(strings.Lines(part.String()))
	for i, op := range part.Ops {
		if op.Kind == Load && op.Flags&Exclusive != 0 {
			continue // its store would pair with another load
		}
		if rest, err := Parse([]byte(strings.Join(slices.Concat(lines[:i], lines[i+1:]), ""))); err == nil {
			if verdict, _ := judge.Check(t.Context(), rest); verdict == Forbidden {
				t.Fatalf("under %v, line %d can go from\n%s", checker.Model, i+1, part)
			}
		}
	}
	return e, audit(t, x, e)
}

func TestBlamesAtomicityOnlyOnAtomics(t *testing.T) {
	for second, want := range map[string]Relation{"1: v0 := 2 was=0\n": Coherence, "1: { v0 == 0; v0 := 2 }\n": Atomicity} {
		checker, x := NewChecker(Options{}), parse(t, "0: v0 := 1 was=0\n"+second)
		if allows(t, checker, x) {
			t.Fatalf("two writes replace one value in\n%s", x)
		}
		if e, _ := examine(t, checker, x); e.Cycle[0].Relation != want || e.Cycle[1].Relation != want {
			t.Errorf("the edges should be %s in\n%s", want, e.Text(x))
		}
	}
}

func TestExplainsAndShrinksSmallTraces(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for range 600 * *effort {
		checker, program := NewChecker(Options{Model: pick(rng, models...), GlobalClock: true}), ring(rng, Load, Load, Store, Store, Atomic)
		if addTimes(rng, program); checker.Model != POW {
			pick(rng, &arm, &riscv).decorate(rng, program)
		}
		for x := range outcomes(program, 40) {
			if rng.IntN(4) == 0 {
				for x = range coherenceOrders(x) {
					if rng.IntN(3) == 0 {
						break
					}
				}
			}
			if !allows(t, checker, x) {
				examine(t, checker, x)
			}
		}
	}
}

func TestExplainsAndShrinksLongRuns(t *testing.T) {
	rng, byCases := rand.New(rand.NewPCG(11, 12)), map[int]int{}
	for range 300 * *effort {
		// The machine has a fault, or is of another model than the checker.
		config := machine(rng, pick(rng, models[:POW+1]...), 2000)
		config.Annotated, config.Atomics = false, min(config.Atomics, 5)
		checker := NewChecker(Options{Model: pick(rng, models...)})
		if rng.IntN(2) == 0 {
			config.FailAt, checker.Model = rng.Float64(), config.Model
		}
		if x := tracegen.New(config); !allows(t, checker, x) {
			e, steps := examine(t, checker, x)
			if byCases[len(e.Cases)]++; config.FailAt > 0 && steps > 60 {
				t.Errorf("for %+v the explanation is long:\n%s", config, e.Text(x))
			}
		}
	}
	if min(byCases[0], byCases[2]) < 20 {
		t.Errorf("too few runs were forbidden with and without cases: %v", byCases)
	}
}
