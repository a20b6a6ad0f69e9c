package gather

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/textfile"
)

// readFinding adds the finding in a folder, unless it is there already.
func (g *gatherer) readFinding(path string) {
	if g.report.Holds("finding"); !g.isNew(identity(path)) {
		return
	}
	folder, err := finding.Open(path)
	if err != nil {
		g.problem(err)
		return
	}
	a := folder.Best()
	e := report.Entry{
		Kind: report.Finding, Status: report.Failed, Name: filepath.Base(identity(path)), Device: folder.Target,
		Message: cmp.Or(a.Rule, a.Cause), Evidence: strings.TrimSpace(a.Text),
	}
	if a.Fault != nil {
		e.Message = a.Fault.Kind + ": " + a.Fault.Cause
	}
	source, err := textfile.Read(filepath.Join(path, filepath.Base(a.Test)))
	if err != nil {
		g.problem(err)
	}

	size := func(a *finding.Account) string {
		return counted(a.Instructions, "instruction") + " on " + counted(a.Threads, "thread")
	}
	facts := report.Facts{}.With("Folder", path).With("Cause", a.Cause).With("Model", folder.Model).With("Found with", size(folder.Found))
	if folder.Shrunk != nil {
		facts = facts.With("Shrunk to", size(a))
	}
	var notes report.Notes
	if !folder.Finished {
		notes = report.Notes{"It is not fully shrunk. `concord shrink` goes on with it."}
	}
	e.Show(slices.Concat(
		[]report.Section{{Body: notes}},
		proofPictures(a),
		[]report.Section{
			messageChart(fmt.Sprint("Messages of run ", figure(a.Run)), a.Messages, a.Addresses, nil),
			{Title: "Replay", Body: report.Command(a.Replay)},
			{Title: "Test", Body: report.Code(source), Folded: a.Instructions > 60},
			{Title: "Finding", Body: facts.With("Flags", strings.Join(folder.Flags, " "))},
			{Title: "In words", Body: report.Code(e.Evidence), Folded: true},
		})...)
	g.add(e)
}
