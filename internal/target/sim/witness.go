package sim

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/uarch"
)

// A Witness is one run, told in full.
type Witness struct {
	// Run counts from 1.
	Run int `json:"run"`
	// Outcome is the index of its state in the histogram, or -1 if it failed.
	Outcome int     `json:"outcome"`
	Events  []Event `json:"events"`
	// RF leads from each store to the loads that read it, and CO to the store
	// that replaced it. They hold the ids of events, and 0 for an initial value.
	RF [][2]int `json:"rf"`
	CO [][2]int `json:"co"`
	// Addresses holds where each variable was.
	Addresses map[string]uint64 `json:"addresses"`
	// Cores holds where each thread ran.
	Cores []int `json:"cores"`
	// Messages holds the transitions, from the warm-up on, of the line that
	// failed, or else of the lines that the run wrote.
	Messages []uarch.Transition `json:"messages,omitempty"`
}

// An Event is an access. A witness lists them by thread, in program order.
type Event struct {
	ID       int    `json:"id"`
	Thread   int    `json:"thread"`
	Line     int    `json:"line"` // in the test's file
	Kind     string `json:"kind"` // R, W or F
	Locked   bool   `json:"locked,omitempty"`
	Location string `json:"location,omitempty"`
	Size     int    `json:"size,omitempty"`
	Value    uint64 `json:"value"`
}

// mostForbidden limits the witnesses of a device that is badly broken.
const mostForbidden = 4

// Examine replays the runs that are worth telling: the one that failed, and
// the first for each of some forbidden outcomes. With neither, it takes that
// of the rarest outcome, and a hit before any other.
func (r *Report) Examine(ctx context.Context, forbidden []int) {
	chosen := forbidden[:min(len(forbidden), mostForbidden)]
	all := make([]int, len(r.outcomes))
	for i := range all {
		all[i] = i
	}
	if r.test.options.Executions {
		chosen = all
	} else if len(chosen) == 0 && r.Failure == nil && len(all) > 0 {
		hits := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return !r.outcomes[i].Hit })
		if len(hits) > 0 {
			all = hits
		}
		chosen = []int{slices.MinFunc(all, func(a, b int) int { return cmp.Compare(r.outcomes[a].Count, r.outcomes[b].Count) })}
	}

	r.Witnesses = []Witness{}
	for _, outcome := range chosen {
		r.Witnesses = append(r.Witnesses, Witness{Run: r.firstRuns[outcome] + 1, Outcome: outcome})
	}
	if r.Failure != nil {
		r.Witnesses = append(r.Witnesses, Witness{Run: r.Runs, Outcome: -1})
	}
	slices.SortFunc(r.Witnesses, func(a, b Witness) int { return a.Run - b.Run })

	var l *leg
	for i := range r.Witnesses {
		w := &r.Witnesses[i]
		if index := (w.Run - 1) / legRuns; i == 0 || index != (r.Witnesses[i-1].Run-1)/legRuns {
			l = r.test.newLeg(index)
		}
		for l.runs < (w.Run-1)%legRuns && ctx.Err() == nil {
			_, _ = l.run() // it ended well the first time
		}
		if ctx.Err() != nil {
			r.Witnesses = r.Witnesses[:i]
			return
		}
		l.witness(w, r.Failure)
	}
}

// witness makes the next run and describes it.
func (l *leg) witness(w *Witness, failure *uarch.Failure) {
	if l.options.Messages {
		l.machine.Observe = func(t uarch.Transition) { w.Messages = append(w.Messages, t) }
		defer func() { l.machine.Observe = nil }()
	}
	execution, err := l.run()
	w.Cores, w.Addresses = l.cores[:len(l.Code)], map[string]uint64{}
	for v, address := range l.addresses {
		w.Addresses[l.Memory[v].Name] = address
	}
	involved := l.describe(w, execution)
	if err != nil {
		involved = map[uint64]bool{failure.Line: true}
	}
	w.Messages = slices.DeleteFunc(w.Messages, func(t uarch.Transition) bool { return !involved[t.Line] })
}

// describe adds the events with rf and co, and returns the lines that they write.
func (l *leg) describe(w *Witness, x *uarch.Execution) (written map[uint64]bool) {
	order, ids := make([]uarch.AccessID, len(x.Accesses)), make([]int, 1+len(x.Accesses))
	for i := range order {
		order[i] = uarch.AccessID(i + 1)
	}
	slices.SortStableFunc(order, func(a, b uarch.AccessID) int { return cmp.Compare(x.Access(a).Thread, x.Access(b).Thread) })
	for i, access := range order {
		ids[access] = i + 1
	}

	w.Events, w.RF, w.CO, written = []Event{}, [][2]int{}, [][2]int{}, map[uint64]bool{}
	for _, access := range order {
		a := x.Access(access)
		e := Event{ID: ids[access], Thread: int(a.Thread), Line: a.Step.Line, Kind: "F", Size: int(a.Size), Value: a.Value}
		if v, offset, ok := l.Locate(a.Address, e.Size); ok {
			e.Kind, e.Locked, e.Location = "R", a.Kind == uarch.LockedRead || a.Kind == uarch.LockedWrite, l.Memory[v].Name
			if offset != 0 {
				e.Location += fmt.Sprintf("+%d", offset)
			}
			relation := &w.RF
			if a.Writes() {
				e.Kind, relation = "W", &w.CO
				written[(l.addresses[v]+uint64(offset))&^(uarch.LineSize-1)] = true
			}
			if !a.Queued {
				*relation = append(*relation, [2]int{ids[x.Source(a)], e.ID})
			}
		}
		w.Events = append(w.Events, e)
	}
	return written
}
