package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/wording"
)

// A huntWatcher prints how a campaign goes.
type huntWatcher struct {
	*app
	json    bool
	status  *progress
	resumed hunt.Spent
}

func (w *huntWatcher) begin(c *hunt.Campaign) {
	if w.resumed = c.Spent(); w.resumed.Tests > 0 {
		w.say("concord: resuming the hunt in %s after %s", c.Dir, describeSpent(w.resumed))
	} else {
		w.say("concord: hunting in %s, with %s", c.Dir, c.Settings)
	}
	if w.json {
		w.printJSON(hunt.Start{Kind: "hunt-start", Settings: c.Settings})
	}
	w.status = w.showBar(0)
}

func (w *huntWatcher) Progressed(s hunt.Summary) {
	w.status.working(fmt.Sprintf("%s; %s; %s", describeSpent(s.Total()), describeCoverage(s), wording.Counted(len(s.Findings), "finding")))
}

func (w *huntWatcher) Shrinking(f *finding.Folder) {
	w.say("concord: found %s; shrinking its %d instructions", f.Found.Cause, f.Found.Instructions)
}

func (w *huntWatcher) Found(f *finding.Folder) {
	if w.json {
		w.printJSON(hunt.Sighting{Kind: "hunt-finding", Folder: f.Path, Account: f.Best()})
	} else {
		fmt.Fprintf(w.stdout, "Finding %s\n%s\n\n", f.Path, strings.TrimRight(f.Best().Text, "\n"))
	}
	_ = w.stdout.Flush() // Main reports a failure
}

func (w *huntWatcher) end(s hunt.Summary, err error) {
	if w.status.end(); len(s.Findings) > 0 {
		w.raise(Violation)
	}
	if unsaved, ok := errors.AsType[*hunt.UnsavedError](err); ok {
		w.say("%s\n%s", unsaved.Finding.Text(), unsaved.Finding.Script.Program.Test)
	}
	if err == nil && s.Covered == 0 {
		w.say("concord: no read was seen to race, so this hunt says little; do the threads run at the same time?")
	}
	if err == nil && s.Tests == w.resumed.Tests {
		w.say("concord: that hunt had ended, so nothing new was run; give a larger budget, -keep-going or another -o")
	}
}

// printHunt prints the summary of a campaign.
func (a *app) printHunt(s hunt.Summary, asJSON bool) {
	if asJSON {
		a.printJSON(s)
		return
	}
	why := map[hunt.Stop]string{
		hunt.Found: "at the first finding", hunt.OutOfBudget: "at its budget", hunt.Levelled: "as coverage had stopped growing",
		hunt.Interrupted: "at an interrupt", hunt.Broken: "at an error",
	}[s.Stopped]
	if len(s.Findings) > 0 || s.Stopped != hunt.Broken {
		why += ", with " + wording.Counted(len(s.Findings), "finding")
	}
	fmt.Fprintf(a.stdout, "Checked %s against %s; %s.\nStopped %s.\n", describeSpent(s.Total()), s.Model, describeCoverage(s), why)
	for _, f := range s.Findings {
		if seen := wording.Counted(f.Count, "test"); f.Folder == "" {
			fmt.Fprintf(a.stdout, "In no folder: %s; seen in %s\n", f.Cause, seen)
		} else {
			fmt.Fprintf(a.stdout, "%s: %s; %s, seen in %s\n  %s\n", f.Folder, f.Cause, wording.Counted(f.Instructions, "instruction"), seen, f.Replay)
		}
	}
}

func describeSpent(s hunt.Spent) string {
	text := fmt.Sprintf("%s, %s operations", wording.Counted(s.Tests, "test"), wording.Rounded(s.Operations))
	if s.Cycles > 0 {
		text += fmt.Sprintf(", %s cycles", wording.Rounded(s.Cycles))
	}
	return fmt.Sprintf("%s, %.1f s", text, s.Seconds)
}

func describeCoverage(s hunt.Summary) string {
	if len(s.Coverage) == 0 {
		return fmt.Sprintf("%d kinds of race", s.Covered)
	}
	return hunt.Reach(s.Target, s.Covered, len(s.Coverage)) + " counters covered"
}
