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
	"github.com/concord-verify/concord/internal/wording"
)

func (g *gatherer) readFinding(path string) {
	g.report.Holds("finding")
	if folder, err := finding.Open(path); err != nil {
		g.problem(err)
	} else {
		g.addFinding(folder)
	}
}

// addTold adds a finding that a hunt tells of. Its folder has more, if it is still there.
func (g *gatherer) addTold(path string, setup finding.Setup, told *finding.Account) {
	for _, place := range []string{filepath.Join(filepath.Dir(g.path), filepath.Base(path)), path} {
		if folder, err := finding.Open(place); err == nil && findingKey(folder.Setup, folder.Best()) == findingKey(setup, told) {
			g.addFinding(folder)
		}
	}
	if g.isNew(findingKey(setup, told)) {
		g.report.Add(findingEntry(path, setup, told, "", ""))
	}
}

// findingKey is the same for a folder and for a hunt's lines about it, wherever they have been moved.
func findingKey(setup finding.Setup, a *finding.Account) string {
	return fmt.Sprint([]string{setup.Target, a.Cause, a.Replay}, a.Instructions)
}

func (g *gatherer) addFinding(folder *finding.Folder) {
	if a := folder.Best(); g.isNew(identity(folder.Path)) {
		g.known[findingKey(folder.Setup, a)] = true
		source, _ := textfile.Read(folder.File(a.Test)) // the finding stands without it
		g.report.Add(findingEntry(folder.Path, folder.Setup, a, source, folder.Progress()))
	}
}

func findingEntry(path string, setup finding.Setup, a *finding.Account, source, shrinking string) report.Entry {
	e := report.Entry{
		Kind: report.Finding, Status: report.Failed, Name: cmp.Or(a.Cause, path), Device: setup.Target,
		Message: cmp.Or(a.Rule, "A test fails"), Evidence: cmp.Or(strings.TrimSpace(a.Text), evidence("", a.Replay)),
	}
	if a.Fault != nil {
		e.Message = a.Fault.Kind + ": " + a.Fault.Cause
	}
	facts := report.Facts{}.With("Folder", path).With("Model", setup.Model).With("Flags", strings.Join(setup.Flags, " ")).
		With("Size", cmp.Or(shrinking, wording.Counted(a.Instructions, "instruction")))
	e.Show(slices.Concat(proofPictures(a), []report.Section{
		messageChart(fmt.Sprint("Messages of run ", wording.Figure(a.Run)), a.Messages, a.Addresses, nil),
		{Title: "Replay", Body: report.Command(a.Replay)},
		{Title: "Test", Body: report.Code(source)},
		{Title: "Finding", Body: facts},
		{Title: "In words", Body: report.Code(a.Text), Folded: source != ""},
	})...)
	return e
}
