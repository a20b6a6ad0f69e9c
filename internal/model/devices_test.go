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
