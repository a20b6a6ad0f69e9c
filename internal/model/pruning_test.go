package model_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/room"
)

func pick(rng *rand.Rand, choices ...string) string { return choices[rng.IntN(len(choices))] }

// randomRelation returns an expression that need not grow as rf and co do.
func randomRelation(rng *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(rng, "rf", "rf", "co", "co", "fr", "rfe", "po", "po-loc", "rmw", "id", "[FW]", "[W]", "data", "different-values(loc)")
	}
	shape := pick(rng, "A | B", "A | B", "A; B", "A; B", "A & B", `A \ B`, `A \ B`, "A & ~B", "A^-1", "A+", "A?", "[range A]; B", "[~domain A]; B",
		"let rec r = A | r; r in r", "let rec r = A | (r; B) in r", `let rec r = A | (s \ B) and s = r; po in s`)
	var text strings.Builder
	for _, c := range shape {
		if c == 'A' || c == 'B' {
			text.WriteString("(" + randomRelation(rng, rng.IntN(depth)) + ")")
		} else {
			text.WriteRune(c)
		}
	}
	return text.String()
}

func randomTest(rng *rand.Rand) string {
	columns := make([][]string, 2)
	for i := range columns {
		for range 2 + rng.IntN(2) {
			at := pick(rng, "(x5)", "(x5)", "(x6)")
			columns[i] = append(columns[i], pick(rng, "lw x8,"+at, "lw x9,"+at, "sw x7,"+at, "sw x8,"+at, "amoadd.w x9,x7,"+at))
		}
	}
	return litmusText("RISCV", "$:x5=x; $:x6=y; $:x7=1$;", columns, "locations [0:x8; 0:x9; 1:x8; 1:x9;]\nexists (x=10)")
}

// TestPruningChangesNothing compares random models with twins that cannot be
// compiled, and so are interpreted on every candidate.
func TestPruningChangesNothing(t *testing.T) {
	room.CollectSeldom() // as the command does; interpreting makes much garbage
	rng, path := rand.New(rand.NewPCG(7, 8)), filepath.Join(t.TempDir(), "random.cat")
	log := func(cat, test string) string {
		if err := os.WriteFile(path, []byte(cat), 0o666); err != nil {
			t.Fatal(err)
		}
		return string(model.Report{Result: allowed(t, load(t, model.Options{Name: path}), test)}.Log())
	}
	selective := 0
	for range 1000 {
		test, check := randomTest(rng), pick(rng, "acyclic", "acyclic po |", "acyclic rf |", "irreflexive", "empty", "~empty", "~acyclic")
		rules := fmt.Sprintf("%s (%s)\nflag ~empty %s as raised", check, randomRelation(rng, 4), randomRelation(rng, 2))
		const twin = `with once from (if W = R then {'a} else {'b}) forall each in {once} do %s end`
		compiled, interpreted := log(`include "cos.cat" `+rules, test), log(`include "cos.cat" `+fmt.Sprintf(twin, rules), test)
		if compiled != interpreted {
			t.Fatalf("%s\n%s\ncompiled:\n%sinterpreted:\n%s", rules, test, compiled, interpreted)
		}
		if !strings.Contains(compiled, "States 0") && !slices.Equal(counts(compiled), counts(log(`include "cos.cat"`, test))) {
			selective++
		}
	}
	if selective < 100 {
		t.Errorf("only %d models allow some executions and not others", selective)
	}
}

func counts(log string) []string {
	_, rest, _ := strings.Cut(log, "Positive:")
	return strings.Fields(rest)[:3]
}

// TestSkippingIncoherentChoicesChangesNothing compares each built-in model with
// itself under a name that does not say that it is coherent.
func TestSkippingIncoherentChoicesChangesNothing(t *testing.T) {
	t.Setenv("HERDLIB", "")
	for _, c := range []struct{ arch, name, file, init, shown, steps string }{
		{"RISCV", "rvwmo", "riscv.cat", "$:x5=x; $:x6=y; $:x7=25$;", "x8",
			"lw x8,@|lw x9,@|lh x8,@|sw x7,@|sw x8,@|sb x7,@|amoadd.w x8,x7,@|amocas.w x8,x7,@|lr.w x8,@;sc.w x9,x7,@|beq x8,x0,#;sw x7,@;#:"},
		{"AArch64", "armv8", "aarch64.cat", "$:X5=x; $:X6=y; $:X7=25$;", "X8",
			"LDR W8,@|LDRH W9,@|STR W7,@|STLR W8,@|STRB W7,@|SWP W7,W8,@|LDADD W7,W8,@|CAS W8,W7,@|LDXR W8,@;STXR W9,W7,@|CBZ W8,#;STR W7,@;#:"},
		{"X86_64", "x86tso", "x86tso.cat", "$:rsi=x; $:rdi=y; $:rbx=25$;", "rax",
			"movl @,%eax|movw @,%cx|movl %ebx,@|movl %eax,@|incl @|lock incl @|xchgl %eax,@|lock cmpxchgl %ebx,@|cmpl $0,@;je #;movb %bl,@;#:"},
	} {
		places := map[string][]string{"RISCV": {"(x5)", "(x6)"}, "AArch64": {"[X5]", "[X6]"}, "X86_64": {"(%rsi)", "(%rdi)"}}[c.arch]
		known, unknown, rng := load(t, model.Options{Name: c.name}), load(t, model.Options{Name: c.file}), rand.New(rand.NewPCG(11, 12))
		for range 150 {
			columns := make([][]string, 2+rng.IntN(2))
			for i := range columns {
				for j := range 5 - len(columns) {
					fill := strings.NewReplacer("@", places[rng.IntN(4)/3], "#", fmt.Sprint("L", 3*i+j))
					columns[i] = append(columns[i], code(fill.Replace(pick(rng, strings.Split(c.steps, "|")...)))[0]...)
				}
			}
			text := litmusText(c.arch, c.init, columns, fmt.Sprintf("locations [0:%s; 1:%[1]s; x; y;]", c.shown))
			if got, want := allowed(t, known, text), allowed(t, unknown, text); got.Satisfied != want.Satisfied || !slices.Equal(states(got), states(want)) {
				t.Fatalf("%s\nhas %d executions with %q, and not %d with %q", text, got.Satisfied, states(got), want.Satisfied, states(want))
			}
		}
	}
}
