package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	if r.part != nil { // shards whose cores differ have other programs, and cannot be added up
		r.part.Basis = fmt.Sprint(c.Compares.DUT, ", ", c.Compares.REF, ", ", c.Target.ISA)
		defer r.keep(0, nil)
	}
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
	o := fuzzOutcome{
		FuzzResult: r.resultJSON(err), Adopted: r.Adopted, Stopped: errors.Is(err, context.Canceled),
		FirstSeed: r.settings.budget.Seed,
	}
	var finding strings.Builder
	if f := r.Finding; f != nil && f.Mismatch != nil {
		r.writeMismatch(&finding, f)
	}
	if r.replay != "" {
		fmt.Fprintf(&finding, "\nSaved as %s and %s. To replay it:\n  %s\n", r.source, r.image, r.replay)
	}
	if o.Finding = finding.String(); r.part != nil {
		r.keep(uint64(r.shard.Number()), o)
	} else {
		r.printOutcome(o, r.settings.json)
	}
}

func (r *fuzzReport) writeMismatch(w io.Writer, f *fuzz.Finding) {
	const mostShown = 100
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
