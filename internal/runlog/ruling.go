package runlog

import (
	"fmt"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/target"
)

// mostUnseen is how many of the states that were never seen a log lists for a test.
const mostUnseen = 64

// rulingLines returns the lines that give the model's verdicts.
func (b Block) rulingLines(result *target.Result) (lines []string) {
	if b.Ruling == nil {
		return nil
	}
	add := func(word, text string) { lines = append(lines, b.remark(word, text)) }
	add("Model", oneLine(b.Ruling.String()))
	for _, violation := range b.violations(result) {
		add("Violation", violation[0])
		for _, line := range violation[1:] {
			add("Why", line)
		}
	}
	for i, outcome := range result.Outcomes {
		if b.Ruling.Verdicts[i] == model.Unknown {
			add("Unknown", b.Program.FormatState(outcome.State, b.Hex))
		}
	}
	for _, state := range b.Unseen(mostUnseen) {
		add("Unseen", state)
	}
	return lines
}

// violations returns, for each forbidden state, a line about it and then any
// lines that explain it.
func (b Block) violations(result *target.Result) (violations [][]string) {
	for i, outcome := range result.Outcomes {
		if b.Ruling.Verdicts[i] != model.Forbidden {
			continue
		}
		lines := []string{fmt.Sprintf("%s in %d of %d runs, which %s forbids",
			b.Program.FormatState(outcome.State, b.Hex), outcome.Count, result.Runs(), oneLine(b.Ruling.Model))}
		if why := b.Ruling.Explanations[i]; why != nil {
			lines = append(lines, why.Lines()...)
		}
		violations = append(violations, lines)
	}
	return violations
}

// Finding returns a line on the first thing that the device did wrong, and
// then any that explain and replay it. It returns nil if there is none.
func (b Block) Finding(result *target.Result) (lines []string) {
	switch {
	case result.Inside != nil && result.Inside.Failure != nil:
		lines = []string{breakdown(result.Inside)}
	case b.Ruling != nil && b.Ruling.Verdict() == model.Forbidden:
		lines = b.violations(result)[0]
	case b.Audit != nil && b.Audit.Forbidden > 0:
		lines = b.auditViolation()
	case b.fault(result) != nil:
		lines = []string{b.failure(result)}
	default:
		return nil
	}
	if replay := b.replay(result); replay != "" {
		lines = append(lines, "To replay it: "+replay)
	}
	return lines
}

// Unseen returns the first few allowed states that no run ended in.
func (b Block) Unseen(most int) (states []string) {
	for _, state := range b.Ruling.Unseen[:min(most, len(b.Ruling.Unseen))] {
		states = append(states, b.Program.FormatState(state, b.Hex))
	}
	return states
}
