package gem5

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/target/platform"
)

// Linux's numbers of the signals that end a fork.
const (
	sigABRT = 6
	sigSEGV = 11
	sigPROF = 27
)

// traps lists the panics by which gem5 says what Linux would with a signal to the test.
var traps = []struct {
	words  string
	status harness.Status
}{
	{"unmapped address", harness.BadAccess},
	{"Page table fault", harness.BadAccess},
	{"Alignment fault", harness.BadAccess},
	{"General-Protection", harness.BadAccess},
	{"misaligned", harness.BadAccess},
	{"invalid instruction", harness.IllegalInstruction},
	{"Invalid-Opcode", harness.IllegalInstruction},
	{"nknown instruction", harness.IllegalInstruction},
	{"llegal instruction", harness.IllegalInstruction},
	{"nimplemented instruction", harness.IllegalInstruction},
}

// explain returns the report of a test that has trapped, or else why the fork died.
func (r *result) explain() (harness.Report, error) {
	words := lastWords(r.Messages)
	failure := func(kind, cause string) (harness.Report, error) {
		return nil, &platform.Failure{Kind: kind, Cause: cause, Cycles: r.Cycles}
	}
	switch {
	case r.Signal == sigPROF:
		return failure(platform.Hang, "simulated time stands still")
	case r.Signal == sigSEGV:
		return failure(platform.Panic, "gem5 has a segmentation fault")
	case r.Signal != sigABRT || strings.Contains(words, "fatal: ") || strings.Contains(words, "bad_alloc"):
		return nil, fmt.Errorf("gem5 ended early (signal %d): %s", r.Signal, words)
	case strings.Contains(strings.ToLower(words), "deadlock"):
		return failure("deadlock", withoutTimes(words))
	case strings.Contains(strings.ToLower(words), "assert"):
		return failure(platform.Assertion, withoutTimes(words))
	}
	for _, trap := range traps {
		if strings.Contains(words, trap.words) {
			return harness.ReportOf(trap.status), nil
		}
	}
	return failure(platform.Panic, withoutTimes(words))
}

// lastWords returns the last message of gem5 as one line, with no backtrace.
func lastWords(messages string) string {
	for _, epilogue := range []string{"Memory Usage:", "Program aborted", "--- BEGIN LIBC"} {
		messages, _, _ = strings.Cut(messages, epilogue)
	}
	lines := strings.Split(strings.TrimSpace(messages), "\n")
	first := len(lines) - 1
	for i, line := range lines {
		if strings.Contains(line, "panic: ") || strings.Contains(line, "fatal: ") {
			first = i
		}
	}
	return strings.Join(strings.Fields(strings.Join(lines[first:], " ")), " ")
}

// withoutTimes drops what differs between two cases of one failure.
func withoutTimes(words string) string {
	words = regexp.MustCompile(`^\S*gem5\S*: |^\S+: panic: | version: .*| at time: .*| (time|addr): \w+`).ReplaceAllString(words, "")
	return regexp.MustCompile(`(system\.\S*?(?:\bl[12])?)\d+ `).ReplaceAllString(words, "$1 ")
}
