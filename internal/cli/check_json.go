package cli

import "github.com/concord-verify/concord/trace"

// A traceRecord is the JSON for one trace.
type traceRecord struct {
	File    string `json:"file"`
	Trace   int    `json:"trace"`
	Model   string `json:"model"`
	Verdict string `json:"verdict"`
	Line    int    `json:"line,omitempty"`
	Error   string `json:"error,omitempty"`
	traceEvidence
	Shrunk []int32 `json:"shrunk,omitempty"`
}

// traceEvidence is an explanation that names lines.
type traceEvidence struct {
	Cycle []traceStep `json:"cycle,omitempty"`
	Cases []traceCase `json:"cases,omitempty"`
}

type traceStep struct {
	Line    int            `json:"line"`
	Text    string         `json:"text"`
	Edge    trace.Relation `json:"edge"`
	Because []int          `json:"because,omitempty"`
}

type traceCase struct {
	First  int `json:"first"`
	Second int `json:"second"`
	traceEvidence
}

func newTraceEvidence(t trace.Listing, e *trace.Explanation) (evidence traceEvidence) {
	for _, s := range e.Cycle {
		step := traceStep{Line: t.Line(s.Op), Text: t.Text(s.Op), Edge: s.Relation}
		for _, op := range s.Because {
			step.Because = append(step.Because, t.Line(op))
		}
		evidence.Cycle = append(evidence.Cycle, step)
	}
	for _, c := range e.Cases {
		evidence.Cases = append(evidence.Cases, traceCase{t.Line(c.First), t.Line(c.Second), newTraceEvidence(t, &c.Explanation)})
	}
	return evidence
}
