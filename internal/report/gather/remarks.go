package gather

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch"
)

// test returns a block as the record that run -json would have printed, as far as a log tells.
func (b *block) test() *test {
	t := &test{logged: b.Result, Record: runlog.Record{
		Name: b.Name, File: b.file, Hash: b.Hash, Condition: b.Condition, Ok: b.Answer == logs.Ok,
		Runs: b.Runs(), Seconds: b.Seconds, Source: b.source, States: statesOf(b.Result), Report: new(sim.Report),
	}}
	if t.Hits = b.Negative; b.Kind == logs.Allow {
		t.Hits = b.Positive
	}
	for _, remark := range b.remarks {
		t.takeRemark(remark[0], remark[1])
	}
	return t
}

func statesOf(r *logs.Result) []runlog.State {
	states := make([]runlog.State, len(r.States))
	for i, s := range r.States {
		states[i] = runlog.State{State: string(r.AppendState(nil, s, false)), Count: s.Count, Hit: s.Hit}
	}
	return states
}

// takeRemark reads one of the lines that run adds to litmus7's.
func (t *test) takeRemark(word, text string) {
	switch word {
	case "Setting":
		t.Setting = text
	case "Filtered":
		fmt.Sscan(text, &t.Filtered)
		t.Runs += t.Filtered
	case "Note":
		t.Notes = append(t.Notes, text)
	case "Replay":
		t.Replay = text
	case "Failure":
		t.breakdown = text
	case "Simulated":
		fmt.Sscanf(text, "%d memory operations in %d cycles", &t.Operations, &t.Cycles)
	case "Cycles":
		fmt.Sscan(text, &t.Cycles)
	case "Recorded":
		t.Recorded = new(judge.Audit)
		fmt.Sscan(text, &t.Recorded.Runs)
	case "Violation":
		if state, _, ok := strings.Cut(text, " runs, which "); ok {
			t.mark(state[:strings.LastIndex(state, ";")+1], model.Forbidden)
		} else if _, count, ok := strings.Cut(text, " forbids "); ok && t.Recorded != nil {
			fmt.Sscan(count, &t.Recorded.Forbidden)
		}
	case "Unknown":
		t.mark(text, model.Unknown)
	case "Unseen":
		t.Unseen = append(t.Unseen, canonical(text))
	case "Why":
		t.why = append(t.why, text)
	case "Execution":
		w := sim.Witness{Addresses: map[string]uint64{}}
		fmt.Sscanf(text, "run %d", &w.Run)
		t.Witnesses = append(t.Witnesses, w)
	case "Placed", "Message":
		if last := len(t.Witnesses) - 1; last >= 0 {
			takeInside(&t.Witnesses[last], word, text)
		}
	default:
		t.ReadRemark(word, text)
	}
}

func (t *test) mark(state string, verdict model.Verdict) {
	if t.places == nil {
		t.places = placesOf(t.States)
	}
	if i, ok := t.places[canonical(state)]; ok {
		t.States[i].Verdict = &verdict
	}
}

// canonical spells a state as statesOf does.
func canonical(state string) string {
	r, err := logs.Histogram(logs.Line{State: state})
	if err != nil {
		return state
	}
	return statesOf(r)[0].State
}

// takeInside reads a line on where a run's threads and variables were, or on one of its transitions.
func takeInside(w *sim.Witness, word, text string) {
	if word == "Message" {
		var m uarch.Transition
		if n, _ := fmt.Sscanf(text, "%d %v %s %s %s -> %s sent by %s in %d", &m.Cycle, &m.Line, &m.Cache, &m.Event, &m.State, &m.Next, &m.From, &m.Sent); n >= 6 {
			m.Event, m.Next = strings.TrimSuffix(m.Event, ":"), strings.TrimSuffix(m.Next, ",")
			w.Messages = append(w.Messages, m)
		}
		return
	}
	for item := range strings.SplitSeq(text, ", ") {
		var name string
		var number uint64
		if _, err := fmt.Sscanf(item, "%s on L1.%d", &name, &number); err == nil {
			w.Cores = append(w.Cores, int(number))
		} else if _, err := fmt.Sscanf(item, "%s at %v", &name, &number); err == nil {
			w.Addresses[name] = number
		}
	}
}
