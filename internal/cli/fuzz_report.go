package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/fuzz"
	"github.com/concord-verify/concord/internal/fuzz/vet"
)

// A fuzzReport prints one run of fuzz.
type fuzzReport struct {
	*app
	*fuzz.Result
	settings *fuzzSettings
	campaign *fuzz.Campaign
	seconds  float64

	// Of the finding.
	lines                 int // before it was shrunk
	source, image, replay string
}

func (r *fuzzReport) begin() {
	c := r.campaign
	defer r.stdout.Flush()
	if r.settings.json {
		r.printJSON(r.headJSON())
		return
	}
	c.Compares.Write(r.stdout)
	if !c.Target.Traps {
		fmt.Fprintln(r.stdout, "Note: a core has no trap CSRs, so programs raise no trap, and use no CSR, floating point or fence.i.")
	}
	fmt.Fprintf(r.stdout, "First seed: %d.\n", r.settings.budget.Seed)
}

func (r *fuzzReport) end(err error) {
	if r.settings.json {
		r.printJSON(r.resultJSON(err))
		return
	}
	w, verdict := r.stdout, "no mismatch"
	if errors.Is(err, context.Canceled) {
		verdict = "and was stopped"
	} else if err != nil {
		verdict = "and could not go on"
	}
	if r.Programs > 0 {
		r.writeCoverage()
	}
	if f := r.Finding; f != nil && f.Mismatch != nil {
		verdict = "then a mismatch"
		r.writeMismatch(f)
	}
	if r.replay != "" {
		fmt.Fprintf(w, "\nSaved as %s and %s. To replay it:\n  %s\n", r.source, r.image, r.replay)
	}
	if fmt.Fprintln(w); r.Adopted.String() != "" {
		fmt.Fprintf(w, "Adopted as legal differences: %v.\n", r.Adopted)
	}
	fmt.Fprintf(w, "Compared %d instructions in %.3f s; programs passed: %d, %s.\n", r.Compared, r.seconds, r.Programs, verdict)
}

func (r *fuzzReport) writeCoverage() {
	w := r.stdout
	fmt.Fprintln(w, "\nReached:")
	for _, g := range r.Coverage.Groups() {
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
			if n := r.Avoided[h.Name]; n > 0 && h.Deviation == deviations {
				fmt.Fprintf(w, "%s  %s (%d): %s\n", heading, h.Name, n, h.What)
				heading = ""
			}
		}
	}
}

func (r *fuzzReport) writeMismatch(f *fuzz.Finding) {
	const mostShown = 100
	w := r.stdout
	fmt.Fprintln(w)
	f.Mismatch.Write(w)
	for _, h := range f.Hazards {
		fmt.Fprintf(w, "\n%s\n", describeHazard(h))
	}
	fmt.Fprintf(w, "\nThe program of seed %d, shrunk from %d lines to %d", f.Seed, r.lines, f.Program.Length())
	if listing := f.Program.Listing(); strings.Count(listing, "\n") <= mostShown {
		fmt.Fprint(w, ":\n", listing)
	} else {
		fmt.Fprintln(w, ", is too long to show.")
	}
}

func describeHazard(h *vet.Hazard) string {
	if h.Deviation {
		return fmt.Sprintf("The program meets %s, a known deviation from the specification: %s.", h.Name, h.What)
	}
	return fmt.Sprintf("The program meets %s, which the specification leaves open: %s.", h.Name, h.What)
}

func (r *fuzzReport) headJSON() difflog.FuzzHead {
	return difflog.FuzzHead{Head: difflog.HeadOf(r.campaign.Compares, ""), Seed: r.settings.budget.Seed}
}

func (r *fuzzReport) resultJSON(err error) difflog.FuzzResult {
	j := difflog.FuzzResultOf(r.Result, r.seconds, err)
	if p := j.Program; p != nil {
		p.Source, p.Image, p.Replay = r.source, r.image, r.replay
	}
	return j
}
