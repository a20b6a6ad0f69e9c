package model_test

import (
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/model"
)

func TestWhatOnlyDevicesMayDo(t *testing.T) {
	t.Setenv("HERDLIB", "")
	const (
		wide   = "LDXP X2,X3,[X1]; STXP W9,X5,X5,[X1]"
		narrow = "LDXP W2,W3,[X1]; STXP W9,W5,W5,[X1]"
		torn   = `not 1:X2=1:X3`
	)
	for _, c := range []struct {
		name, code, condition string
		allowed               bool
	}{
		{"a pair tears if its store fails", wide + "|" + wide, torn + ` /\ 1:X9=1`, true},
		{"or if it has none", wide + "| LDAXP X2,X3,[X1]", torn, true},
		{"or if a later load takes the store", wide + "| LDXP X2,X3,[X1]; LDXP X6,X7,[X1]; STXP W9,X5,X5,[X1]", torn + ` /\ 1:X9=0`, true},
		{"but not if the store succeeds", wide + "|" + wide, torn + ` /\ 1:X9=0`, false},
		{"and never a pair of words", narrow + "|" + narrow, torn, false},
		{"a store succeeds elsewhere", "NOP | LDXR W2,[X1]; STXR W9,W5,[X4]", "1:X9=0", true},
	} {
		text := litmusText("AArch64", "$:X1=t; $:X4=x; $:X5=1;", code(c.code), "exists ("+c.condition+")")
		text = strings.Replace(text, "{", "{ int64_t t[2];", 1)
		if got := allowed(t, load(t, model.Options{}.ForDevices()), text).Ok(); got != c.allowed {
			t.Errorf("%s: allowed is %v for a device, in\n%s", c.name, got, text)
		}
		if allowed(t, load(t, model.Options{}), text).Ok() {
			t.Errorf("%s: it is allowed by default, which it is not by herd7", c.name)
		}
	}
}

func TestAnAMOsOperandIsNoAddressToADevice(t *testing.T) {
	t.Setenv("HERDLIB", "")
	const other = "| lw x5,0(x7); fence r,w; sw x9,0(x6)"
	for amo, want := range map[string]bool{"amoswap.w x0,x5,(x8)": true, "xor x10,x5,x5; add x8,x8,x10; amoswap.w x0,x9,(x8)": false} {
		text := litmusText("RISCV", "$:x6=x; $:x7=y; $:x8=z; $:x9=1;", code("lw x5,0(x6);"+amo+"; sw x9,0(x7)"+other), `exists (0:x5=1 /\ 1:x5=1)`)
		if allowed(t, load(t, model.Options{}.ForDevices()), text).Ok() != want || allowed(t, load(t, model.Options{}), text).Ok() {
			t.Errorf("it should be allowed to a device: %v, and never by default, in\n%s", want, text)
		}
	}
}

func TestADeviceReadsBeforeItWrites(t *testing.T) {
	t.Setenv("HERDLIB", "")
	// The increment would read the 5, and yet come before it.
	text := litmusText("X86_64", "", code("incl (x) | movl $5,(x) | movl (x),%eax; movl (x),%ebx"), `exists (2:rax=6 /\ 2:rbx=5)`)
	for _, name := range []string{"sc", "x86tso"} {
		options := model.Options{Name: name}
		if allowed(t, load(t, options.ForDevices()), text).Ok() || !allowed(t, load(t, options), text).Ok() {
			t.Errorf("%s should forbid it to a device, and allow it by default as herd7 does", name)
		}
	}
}
