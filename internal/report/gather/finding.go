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

// longTest is the most instructions of a test that is shown without being asked for.
const longTest = 100

// A family is the folders of findings with one setup and one cause. The one with the shortest test stands for all.
type family struct {
	head *finding.Folder
	// members has a row for each folder.
	members [][]string
	keys    []string
}

func (f *family) add(folder *finding.Folder) {
	if f.head == nil || folder.Best().Instructions < f.head.Best().Instructions {
		f.head = folder
	}
	f.members = append(f.members, []string{folder.Path, folder.Found.Cause, folder.Progress()})
	f.keys = append(f.keys, findingKey(folder.Found), findingKey(folder.Best()))
}

// familiesOf returns that of each finding among some inputs, by its folder. It notes those that are at fault.
func familiesOf(inputs []input) map[string]*family {
	byFolder, byCause := map[string]*family{}, map[string]*family{}
	for i, in := range inputs {
		if in.err != nil || !in.isFinding() {
			continue
		}
		folder, err := finding.Open(filepath.Dir(in.path))
		if inputs[i].err = err; err != nil {
			continue
		}
		cause := fmt.Sprintf("%q %q", folder.Setup, []string{folder.Best().Arch, folder.Best().Cause})
		if byCause[cause] == nil {
			byCause[cause] = new(family)
		}
		byCause[cause].add(folder)
		byFolder[folder.Path] = byCause[cause]
	}
	return byFolder
}

// findingKey is the same in a folder and in a hunt's lines about it, wherever they have been moved.
func findingKey(a *finding.Account) string { return fmt.Sprintf("%q %q", a.Cause, a.Replay) }

func (g *gatherer) readFinding(path string, families map[string]*family) {
	if g.report.Holds("finding"); families[path].head.Path == path {
		g.addFamily(families[path])
	}
}

// addTold adds a finding that a hunt tells of. Its folder has more, if it is still there.
func (g *gatherer) addTold(path string, setup finding.Setup, told *finding.Account) {
	key := findingKey(told)
	for _, place := range []string{filepath.Join(filepath.Dir(g.path), filepath.Base(path)), path} {
		if g.known[key] {
			return
		}
		if folder, err := finding.Open(place); err == nil {
			var alone family
			if alone.add(folder); slices.Contains(alone.keys, key) {
				g.addFamily(&alone)
			}
		}
	}
	if g.isNew(key) {
		g.report.Add(findingEntry(path, setup, told, "", "", report.Table{}))
	}
}

func (g *gatherer) addFamily(f *family) {
	for _, key := range f.keys {
		g.known[key] = true
	}
	var members report.Table
	if len(f.members) > 1 {
		members = report.Table{Headings: []string{"Folder", "Cause as it was found", "Size"}, Numeric: 3, Rows: f.members}
	}
	source, _ := textfile.Read(f.head.File(f.head.Best().Test)) // the finding stands without it
	g.report.Add(findingEntry(f.head.Path, f.head.Setup, f.head.Best(), source, f.head.Progress(), members))
}

func findingEntry(path string, setup finding.Setup, a *finding.Account, source, shrinking string, members report.Table) report.Entry {
	e := report.Entry{
		Kind: report.Finding, Status: report.Failed, Name: cmp.Or(a.Cause, path), Device: setup.Target,
		Message: cmp.Or(a.Rule, "A test fails"), Evidence: cmp.Or(strings.TrimSpace(a.Text), evidence("", a.Replay)),
	}
	if a.Fault != nil {
		e.Message = a.Fault.Kind + ": " + a.Fault.Cause
	}
	facts := report.Facts{}.With("Folder", path).With("Model", setup.Model).With("Flags", strings.Join(setup.Flags, " ")).With("Size", shrinking)
	if shrinking == "" {
		facts = facts.With("Instructions", unlessZero(a.Instructions))
	}
	e.Show(slices.Concat(proofPictures(a), []report.Section{
		messageChart(fmt.Sprint("Messages of run ", wording.Figure(a.Run)), a.Messages, a.Addresses, nil),
		{Title: "Replay", Body: report.Command(a.Replay)},
		{Title: "Test", Body: report.Code(source), Folded: a.Instructions > longTest},
		{Title: "Finding", Body: facts},
		{Title: wording.Counted(len(members.Rows), "finding") + " with this cause", Body: members},
		{Title: "In words", Body: report.Code(a.Text), Folded: source != ""},
	})...)
	return e
}
