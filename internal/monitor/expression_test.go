package monitor

import (
	"errors"
	"fmt"
	gotoken "go/token"
	"go/types"
	"math/rand/v2"
	"strings"
	"testing"
)

// fakeScope is an RV32 machine on which each word of memory but the first holds twice its address.
type fakeScope struct{}

func (fakeScope) mask() uint64                      { return 1<<32 - 1 }
func (fakeScope) symbol(name string) (uint64, bool) { return 0x100, name == "main.1" }
func (fakeScope) register(name string) (func() uint64, bool) {
	return func() uint64 { return 7 }, name == "a0"
}

func (fakeScope) word(address uint64) (uint64, error) {
	if address == 0 {
		return 0, errors.New("no memory")
	}
	return 2 * address, nil
}

func calculate(text string) string {
	e, err := parseExpression(text, fakeScope{})
	if err != nil {
		return err.Error()
	}
	value, err := e()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

var calculations = map[string]string{
	"1+2*3":            "7",
	"(1 + 2) * 0X10u":  "48",
	"10 - 3 - 2":       "5",
	"010":              "10",
	"-1":               "4294967295",
	"--1 + !0 + !5":    "2",
	"~0 >> 28":         "15",
	"1 << 2 + 1":       "8",
	"6 & 3 == 3":       "0",
	"1 | 2 ^ 3 & 1":    "3",
	"$A0 * *main.1":    "3584",
	"**1":              "4",
	"2 <= 2 && 3 != 4": "1",
	"0 && *0":          "0",
	"5 || 1/0":         "1",
	"1 % 0":            "division by zero",
	"1 + *0":           "no memory",
	"":                 "expected a number, a $register or a symbol at the end",
	"(1":               "a bracket is not closed",
	"1 2":              `expected an operator before "2"`,
	"1 = 2":            `expected an operator before "="`,
	"$b0":              "no register is named $b0",
	"0x100000000":      "0x100000000 is not a number that fits a register",
}

func TestExpressions(t *testing.T) {
	for text, want := range calculations {
		if got := calculate(text); got != want {
			t.Errorf("%s = %s, want %s", text, got, want)
		}
	}
	if got := calculate(strings.Repeat("(", 1<<20)); !strings.Contains(got, "more than") {
		t.Errorf("a million brackets gave %s", got)
	}
}

// TestSumsAgreeWithGo uses the operators whose results modulo 2^32 do not depend on when they wrap.
func TestSumsAgreeWithGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var draw func(depth int) string
	draw = func(depth int) string {
		if depth == 0 {
			return fmt.Sprint(rng.Uint32() >> rng.IntN(32))
		}
		return fmt.Sprintf([]string{"%s %c %s", "(%s %c %s)", "-(%s %c %s)"}[rng.IntN(3)], draw(rng.IntN(depth)), "+-*"[rng.IntN(3)], draw(depth-1))
	}
	for range 1000 {
		text := draw(3)
		want, err := types.Eval(gotoken.NewFileSet(), nil, 0, "("+text+") & 0xffffffff")
		if got := calculate(text); err != nil || got != want.Value.String() {
			t.Fatalf("%s = %s, want %v, %v", text, got, want.Value, err)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for text := range calculations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseExpression(text, fakeScope{}); err == nil && len(text) < maxTokens/2 && calculate(text) != calculate("("+text+")") {
			t.Errorf("brackets change %q", text)
		}
	})
}
