package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/concord-verify/concord/litmus"
)

// Ok reports whether the quantified condition holds of the executions found.
func (r *Result) Ok() bool { return r.Program.Test.Quantifier.Holds(r.Satisfied, r.Unsatisfied) }

// Observation returns how often the proposition holds: Never, Sometimes or Always.
func (r *Result) Observation() string {
	// A search for witnesses alone says nothing of the other executions.
	forall := r.Program.Test.Quantifier == litmus.Forall
	switch {
	case r.Satisfied == 0 && (r.focus == AllStates || !forall):
		return "Never"
	case r.Unsatisfied == 0 && (r.focus == AllStates || forall):
		return "Always"
	}
	return "Sometimes"
}

// LogStyle holds what a log shows beside a result.
type LogStyle struct {
	Hex     bool
	BadFlag string // a flag that makes the test undefined
	Time    time.Duration
}

// AppendLog adds the result as herd7 prints it, up to its Hash line.
func (r *Result) AppendLog(log []byte, style LogStyle) []byte {
	p, test := r.Program, r.Program.Test
	log = fmt.Appendf(log, "Test %s %s\nStates %d\n", test.Name, test.Quantifier.Kind(), len(r.States))
	log = p.AppendStates(log, r.States, style.Hex)
	if r.Loop != nil {
		log = append(log, "Loop "...)
	}
	verdict := "No"
	if r.Undefined() || slices.Contains(r.Flags, style.BadFlag) {
		verdict = "Undef"
	} else if r.Ok() {
		verdict = "Ok"
	}
	positive, negative := r.Satisfied, r.Unsatisfied
	if test.Quantifier == litmus.NotExists {
		positive, negative = negative, positive
	}
	log = fmt.Appendf(log, "%s\nWitnesses\nPositive: %d Negative: %d\n", verdict, positive, negative)
	for _, flag := range r.Flags {
		log = fmt.Appendf(log, "Flag %s\n", flag)
	}
	return fmt.Appendf(log, "Condition %s\nObservation %s %s %d %d\nTime %[2]s %.2[6]f\nHash=%s\n",
		p.FormatCondition(style.Hex), test.Name, r.Observation(), r.Satisfied, r.Unsatisfied, style.Time.Seconds(), test.Hash())
}
