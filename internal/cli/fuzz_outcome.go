package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/shard"
)

// A fuzzOutcome is all that fuzz prints at its end, of one shard or of several.
type fuzzOutcome struct {
	difflog.FuzzResult
	Adopted   lockstep.Counts `json:"adopted"`
	Finding   string          `json:"finding"` // as text
	Stopped   bool            `json:"stopped"`
	FirstSeed uint64          `json:"first_seed"`
}

func (a *app) printOutcome(o fuzzOutcome, asJSON bool) {
	if asJSON {
		a.printJSON(o.FuzzResult)
		return
	}
	verdict := "no mismatch"
	switch {
	case o.Result == difflog.Mismatched:
		verdict = "then a mismatch"
	case o.Stopped:
		verdict = "and was stopped"
	case o.Result == difflog.Failed:
		verdict = "and could not go on"
	}
	if o.Programs > 0 {
		a.printReach(o)
	}
	if fmt.Fprintln(a.stdout, o.Finding); o.Adopted.String() != "" {
		fmt.Fprintf(a.stdout, "Adopted as legal differences: %v.\n", o.Adopted)
	}
	fmt.Fprintf(a.stdout, "Compared %d instructions in %.3f s; programs passed: %d, %s.\n", o.Compared, o.Seconds, o.Programs, verdict)
}

func (a *app) printReach(o fuzzOutcome) {
	w := a.stdout
	fmt.Fprintln(w, "\nReached:")
	for _, g := range o.Coverage {
		if fmt.Fprintf(w, "  %d of %d %s", g.Reached, g.Of, g.Name); len(g.Never) > 0 {
			fmt.Fprintf(w, "; never: %s", strings.Join(g.Never, ", "))
		}
		fmt.Fprintln(w)
	}
	for _, deviations := range []bool{false, true} {
		heading := "\nKept clear of what the specification leaves open (pieces dropped):\n"
		if deviations {
			heading = "\nKept clear of known deviations (pieces dropped):\n"
		}
		for _, h := range vet.Hazards() {
			if n := o.Avoided[h.Name]; n > 0 && h.Deviation == deviations {
				fmt.Fprintf(w, "%s  %s (%d): %s\n", heading, h.Name, n, h.What)
				heading = ""
			}
		}
	}
}

func (a *app) mergeFuzz(whole *shard.Whole) error {
	var sum *fuzzOutcome
	err := replay(a, whole, func(o *fuzzOutcome) {
		if sum == nil {
			sum = o
		} else {
			sum.add(o)
		}
	})
	if err = errors.Join(err, whole.Err); sum == nil {
		return err
	}
	if err != nil {
		if sum.Why = err.Error(); sum.Result != difflog.Mismatched {
			sum.Result = difflog.Failed
		}
	}
	a.printOutcome(*sum, whole.JSON)
	return err
}

// add adds a shard that ran side by side with the others.
func (o *fuzzOutcome) add(other *fuzzOutcome) {
	o.Programs, o.Compared, o.Seconds = o.Programs+other.Programs, o.Compared+other.Compared, max(o.Seconds, other.Seconds)
	o.Stopped = o.Stopped || other.Stopped
	for rule, n := range other.Adopted {
		o.Adopted[rule] += n
	}
	for name, n := range other.Avoided {
		o.Avoided[name] += n
	}
	for i := range min(len(o.Coverage), len(other.Coverage)) {
		o.Coverage[i] = o.Coverage[i].Plus(other.Coverage[i])
	}
	if other.precedes(o) {
		o.Result, o.Mismatch, o.Program, o.Finding = other.Result, other.Mismatch, other.Program, other.Finding
	}
}

// precedes puts a mismatch before a core's trouble, and then the earlier program first.
func (o *fuzzOutcome) precedes(other *fuzzOutcome) bool {
	switch {
	case o.Program == nil || other.Program == nil:
		return o.Program != nil
	case o.Result != other.Result:
		return o.Result == difflog.Mismatched
	}
	return o.Program.Seed-o.FirstSeed < other.Program.Seed-o.FirstSeed
}
