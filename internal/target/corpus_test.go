package target

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// On a busy machine each test waits some time slices for its threads to meet.
var sample = flag.Int("sample", 16, "run one reference test in so many")

// cannotRun gives the reason for each reference test that no CPU can run.
var cannotRun = map[string]string{
	"x86_64/instructions/A001.litmus": "registers that a program cannot set (rip)",
	"x86_64/instructions/A002.litmus": "registers that a program cannot set (cs)",
	"aarch64/instructions/A13.litmus": "STRB W0,[X1,X2,LSL #1] has no encoding",
}

// unlisted matches the tests that may show a state that herd7 does not list.
var unlisted = []struct {
	cause   string
	matches func(corpus.Test) bool
}{
	{"herd7 cut its loops short", func(t corpus.Test) bool { return t.Line("Loop ") != "" }},
	{"QEMU lets LDAR pass STLR", contains(`(?s)STLR.*LDAR`)},
	{"QEMU lets a load pass DSB ST", contains(`DSB ST`)},
	{"a pair of X registers is loaded atomically only if its STXP succeeds", contains(`LDA?XP X`)},
}

func contains(pattern string) func(corpus.Test) bool {
	return func(t corpus.Test) bool { return regexp.MustCompile(pattern).Match(t.Text) }
}

func TestSuitesShowOnlyExpectedStates(t *testing.T) {
	for suite, machine := range map[string]*port.Machine{"x86": port.X86_64, "x86_64": port.X86_64, "aarch64": port.AArch64, "riscv": port.RV64} {
		t.Run(suite, func(t *testing.T) {
			r := newRig(t, machine, runs(2000))
			r.options.AMO = true
			for i, test := range corpus.Litmus(t, suite) {
				if i%*sample != 0 {
					continue
				}
				module, result, err := r.try(test.Path, string(test.Text))
				switch reason := cannotRun[test.Path]; {
				case reason != "" && err != nil && strings.Contains(err.Error(), reason):
				case reason != "" || err != nil:
					t.Errorf("%s: %v", test.Path, err)
				case result.Status == harness.IllegalInstruction && result.Fault != nil && result.Fault.Instr.Form.Needs != "":
					t.Logf("%s: this CPU lacks %s", test.Path, result.Fault.Instr.Form.Needs)
				case result.Status != harness.Done:
					t.Errorf("%s: %s", test.Path, result.Status)
				case test.Expected != "":
					checkStates(t, test, module, result)
				}
			}
		})
	}
}

func checkStates(t *testing.T, test corpus.Test, module *harness.Module, result *harness.Result) {
	expected := test.States()
	for _, outcome := range result.Outcomes {
		state := module.Program.FormatState(outcome.State, false)
		if slices.Contains(expected, state) {
			continue
		}
		report, cause := t.Errorf, "herd7 does not list it"
		for _, exception := range unlisted {
			if exception.matches(test) {
				report, cause = t.Logf, exception.cause
			}
		}
		report("%s showed %s %d times: %s", test.Path, state, outcome.Count, cause)
	}
}
