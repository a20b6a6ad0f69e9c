package runlog

import (
	"slices"

	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/litmus"
)

// A Record is one test's line of JSON.
type Record struct {
	Name        string   `json:"name"`
	File        string   `json:"file"`
	Status      string   `json:"status"` // ran
	Arch        string   `json:"arch"`
	Hash        string   `json:"hash"`
	Target      string   `json:"target"`
	Condition   string   `json:"condition"`
	Ok          bool     `json:"ok"`
	Observation string   `json:"observation"`
	Runs        uint64   `json:"runs"`
	Hits        uint64   `json:"hits"`
	Filtered    uint64   `json:"filtered"`
	Seconds     float64  `json:"seconds"`
	Cores       int      `json:"cores"`
	States      []State  `json:"states"`
	Setting     string   `json:"setting"`
	Notes       []string `json:"notes,omitempty"`
	Source      string   `json:"source"` // the test, as it ran

	// These are there if a model was asked.
	Model   string         `json:"model,omitempty"`
	Verdict *model.Verdict `json:"verdict,omitempty"` // the worst of any state
	Doubt   string         `json:"doubt,omitempty"`
	Unseen  []string       `json:"unseen,omitempty"`
	// Allowed is the number of allowed states that a log gives, which lists only the first unseen ones.
	Allowed int `json:"-"`

	// Recorded is there if some runs were recorded, and Fault if the test brought the device down.
	Recorded *judge.Audit  `json:"recorded,omitempty"`
	Fault    *script.Fault `json:"fault,omitempty"`

	// These are there for a simulator.
	Cycles uint64 `json:"cycles,omitempty"`
	*sim.Report
	Replay string `json:"replay,omitempty"`
}

// A Failure is the line of JSON for a test that has no result.
type Failure struct {
	Name   string `json:"name,omitempty"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Status string `json:"status"` // skipped or failed
	Reason string `json:"reason"`
}

// Notes lists what limits the worth of a result.
func (b Block) Notes(result *target.Result) []string {
	if result.Crowded {
		return append(slices.Clip(b.Caveats), crowdedNote)
	}
	return b.Caveats
}

// A State is a line of a histogram.
type State struct {
	State string `json:"state"`
	Count uint64 `json:"count"`
	Hit   bool   `json:"hit"`

	Verdict     *model.Verdict     `json:"verdict,omitempty"`
	Explanation *model.Explanation `json:"explanation,omitempty"`
}

// Holds reports whether the test's quantified condition holds of a result.
func (b Block) Holds(result *target.Result) bool {
	return b.Program.Test.Quantifier.Holds(b.counts(result))
}

func (b Block) counts(result *target.Result) (satisfied, unsatisfied uint64) {
	if b.Program.Test.Quantifier == litmus.Forall {
		return result.Unmarked, result.Marked
	}
	return result.Marked, result.Unmarked
}

// Record returns the block and a result for JSON.
func (b Block) Record(result *target.Result) Record {
	test := b.Program.Test
	r := Record{
		Name: test.Name, File: test.File, Status: "ran", Arch: test.Arch.String(), Hash: b.Hash, Target: b.Where,
		Condition: b.Program.FormatCondition(b.Hex), Ok: b.Holds(result), Observation: "Sometimes",
		Runs: result.Runs(), Hits: result.Marked, Filtered: result.Filtered, Seconds: result.Elapsed.Seconds(),
		Cores: result.Cores, States: []State{}, Setting: b.setting(result), Notes: b.Notes(result),
		Source: test.String(), Report: result.Inside, Replay: b.replay(result), Fault: b.fault(result), Cycles: result.Cycles,
	}
	if result.Inside != nil {
		r.Cycles = result.Inside.Cycles
	}
	if satisfied, unsatisfied := b.counts(result); satisfied == 0 {
		r.Observation = "Never"
	} else if unsatisfied == 0 {
		r.Observation = "Always"
	}
	for _, o := range result.Outcomes {
		r.States = append(r.States, State{State: b.Program.FormatState(o.State, b.Hex), Count: o.Count, Hit: o.Hit})
	}
	if b.Ruling != nil {
		b.addRuling(&r)
	}
	if b.Audit != nil {
		b.addAudit(&r, result)
	}
	return r
}

func (b Block) addRuling(r *Record) {
	r.Model, r.Verdict, r.Unseen = b.Ruling.Model, new(b.Ruling.Verdict()), b.Unseen(len(b.Ruling.Unseen))
	if b.Ruling.Doubt != nil {
		r.Doubt = b.Ruling.Doubt.Error()
	}
	for i := range r.States {
		r.States[i].Verdict, r.States[i].Explanation = &b.Ruling.Verdicts[i], b.Ruling.Explanations[i]
	}
}
