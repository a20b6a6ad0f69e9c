package litmus_test

import (
	"errors"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/litmus"
)

func TestSuitesAgreeWithHerd(t *testing.T) {
	for _, suite := range corpus.Suites {
		for _, file := range corpus.Litmus(t, suite) {
			test, err := litmus.Parse(file.Path, file.Text)
			if err != nil {
				t.Error(err)
				continue
			}
			program, err := test.Resolve()
			if err != nil {
				t.Error(err)
				continue
			}
			checkRoundTrip(t, test)
			if file.Expected == "" {
				continue
			}
			if got, want := test.Hash(), file.Line("Hash="); got != want {
				t.Errorf("%s: hash %s, want %s", file.Path, got, want)
			}
			if got, want := program.FormatCondition(false), file.Line("Condition "); got != want {
				t.Errorf("%s: condition\n%s\nwant\n%s", file.Path, got, want)
			}
		}
	}
}

func TestUnsupportedFeaturesAreNamed(t *testing.T) {
	for _, file := range corpus.Litmus(t, "unsupported") {
		_, err := litmus.Parse(file.Path, file.Text)
		_, named := errors.AsType[*litmus.UnsupportedError](err)
		if located, ok := errors.AsType[*litmus.Error](err); !named || !ok || located.Line == 0 {
			t.Errorf("%s: got %v, want an unsupported feature with its line", file.Path, err)
		}
	}
}

// checkRoundTrip checks that a printed test reads back as the same test.
func checkRoundTrip(t *testing.T, test *litmus.Test) {
	t.Helper()
	again, err := litmus.Parse(test.File, []byte(test.String()))
	switch {
	case err != nil:
		t.Errorf("%v, in\n%s", err, test)
	case again.String() != test.String() || again.Hash() != test.Hash():
		t.Errorf("%s reads back as\n%s\nand not as\n%s", test.File, again, test)
	}
}
