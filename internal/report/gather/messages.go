package gather

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/wording"
)

// mostTransitions is how many a message chart shows. They are the last.
const mostTransitions = 300

// messageChart lays out the transitions of a run. Cores holds where each thread ran, if that is known.
func messageChart(title string, transitions []uarch.Transition, addresses map[string]uint64, cores []int) report.Section {
	section := report.Section{Title: title, Note: "Time runs down. An arrow is a message, and a dot is a transition."}
	if len(transitions) > mostTransitions {
		section.Note += fmt.Sprintf(" These are the last %d of %s.", mostTransitions, wording.Figure(len(transitions)))
		transitions = transitions[len(transitions)-mostTransitions:]
	}

	variables := map[uint64][]string{}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		line := addresses[name] &^ (uarch.LineSize - 1)
		variables[line] = append(variables[line], name)
	}
	chart := report.Messages{Lanes: lanes(transitions, cores)}
	laneOf := func(cache string) int {
		return slices.IndexFunc(chart.Lanes, func(l report.Lane) bool { return l.Name == cache })
	}
	for _, t := range transitions {
		names := variables[t.Line]
		if len(strings.Join(names, ",")) > 10 && len(names) > 1 {
			names = []string{names[0], "…"}
		}
		chart.Transitions = append(chart.Transitions, report.Transition{
			Cycle: t.Cycle, Lane: laneOf(t.Cache), Line: cmp.Or(strings.Join(names, ","), fmt.Sprintf("%#x", t.Line)),
			Event: t.Event, State: t.State, Next: t.Next, From: laneOf(t.From), Sent: t.Sent,
		})
	}
	section.Body, section.Folded = chart, len(transitions) > mostTransitions/3
	return section
}

// lanes returns the caches that take part. The shared ones come in the middle, since most messages are theirs.
func lanes(transitions []uarch.Transition, cores []int) []report.Lane {
	uses := map[string]int{}
	for _, t := range transitions {
		uses[t.Cache]++
		if t.From != "" {
			uses[t.From]++
		}
	}
	var private, shared []report.Lane
	for _, cache := range slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) }) {
		lane := report.Lane{Name: cache}
		if thread := slices.IndexFunc(cores, func(core int) bool { return cache == fmt.Sprint("L1.", core) }); thread >= 0 {
			lane.Thread = fmt.Sprint("P", thread)
		}
		if strings.HasPrefix(cache, "L1") {
			private = append(private, lane)
		} else {
			shared = append(shared, lane)
		}
	}
	first := min(1, len(private))
	return slices.Concat(private[:first], shared, private[first:])
}
