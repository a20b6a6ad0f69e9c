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

// A Report is a result with what is printed beside it.
type Report struct {
	*Result
	Hash        string
	Hex         bool
	BadFlag     string // a flag that makes the test undefined
	Time        time.Duration
	Explanation *Explanation // or nil
}

// answer returns whether the condition holds, in the word of logs.
func (r Report) answer() string {
	switch {
	case r.Undefined() || slices.Contains(r.Flags, r.BadFlag):
		return "Undef"
	case r.Ok():
		return "Ok"
	}
	return "No"
}

// Log returns the block that herd7 prints. An explanation follows the hash,
// in lines that readers of logs pass over.
func (r Report) Log() []byte {
	p, test := r.Program, r.Program.Test
	log := make([]byte, 0, 512+12*p.Shown*len(r.States))
	log = fmt.Appendf(log, "Test %s %s\nStates %d\n", test.Name, test.Quantifier.Kind(), len(r.States))
	log = p.AppendStates(log, r.States, r.Hex)
	if r.Loop != nil {
		log = append(log, "Loop "...)
	}
	positive, negative := r.Satisfied, r.Unsatisfied
	if test.Quantifier == litmus.NotExists {
		positive, negative = negative, positive
	}
	log = fmt.Appendf(log, "%s\nWitnesses\nPositive: %d Negative: %d\n", r.answer(), positive, negative)
	for _, flag := range r.Flags {
		log = fmt.Appendf(log, "Flag %s\n", flag)
	}
	log = fmt.Appendf(log, "Condition %s\nObservation %s %s %d %d\nTime %[2]s %.2[6]f\n",
		p.FormatCondition(r.Hex), test.Name, r.Observation(), r.Satisfied, r.Unsatisfied, r.Time.Seconds())
	if r.focus != AllStates {
		// Without this, a comparison would take the other states to be forbidden.
		log = fmt.Appendf(log, "Partial %s only states that decide the condition are listed\n", test.Name)
	}
	log = fmt.Appendf(log, "Hash=%s\n", r.Hash)
	if r.Explanation != nil {
		for _, line := range r.Explanation.Lines() {
			log = fmt.Appendf(log, "Why %s %s\n", test.Name, line)
		}
	}
	return append(log, '\n')
}

// A Record is a report as JSON has it.
type Record struct {
	Test        string       `json:"test"`
	File        string       `json:"file"`
	Arch        string       `json:"arch"`
	Hash        string       `json:"hash"`
	Model       string       `json:"model"`
	Condition   string       `json:"condition"`
	Complete    bool         `json:"complete"`
	CutShort    string       `json:"cut_short,omitempty"`
	States      []string     `json:"states"`
	Answer      string       `json:"answer,omitempty"`
	Observation string       `json:"observation,omitempty"`
	Satisfied   uint64       `json:"satisfied"`
	Unsatisfied uint64       `json:"unsatisfied"`
	Flags       []string     `json:"flags,omitempty"`
	Seconds     float64      `json:"seconds"`
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Record returns the report for JSON. One that timed out has no answer.
func (r Report) Record() *Record {
	p, test := r.Program, r.Program.Test
	record := &Record{
		Test: test.Name, File: test.File, Arch: test.Arch.String(), Hash: r.Hash, Model: r.Model,
		Condition: p.FormatCondition(r.Hex), Complete: r.Complete(), States: make([]string, len(r.States)),
		Satisfied: r.Satisfied, Unsatisfied: r.Unsatisfied, Flags: r.Flags, Seconds: r.Time.Seconds(), Explanation: r.Explanation,
	}
	for i, state := range r.States {
		record.States[i] = p.FormatState(state, r.Hex)
	}
	if err := r.CutShort(); err != nil {
		record.CutShort = err.Error()
	}
	if !r.TimedOut {
		record.Answer, record.Observation = r.answer(), r.Observation()
	}
	return record
}
