package gather

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/wording"
)

// mostSerial is how many of a guest's lines are shown. They are the last.
const mostSerial = 200

// A diffOutput is that of diff -json or of fuzz -json.
type diffOutput struct {
	*gatherer
	head   *difflog.FuzzHead
	serial []string
}

func isOfDiff(r *record) bool { return r.has("dut", "ref") }

func (o *diffOutput) take(r *record) (taken, last bool, err error) {
	switch {
	case isOfDiff(r) && o.head == nil:
		head, err := decode[difflog.FuzzHead](r)
		o.head = &head
		return true, false, err
	case r.has("serial"):
		line, err := decode[difflog.Serial](r)
		o.serial = append(o.serial[max(0, len(o.serial)+1-mostSerial):], line.Serial)
		return true, false, err
	case r.has("result", "programs"):
		result, err := decode[difflog.FuzzResult](r)
		// A folder of findings holds the very lines that the command printed.
		if o.report.Holds("fuzz"); err == nil && (result.Program == nil || o.isNew(string(r.text))) {
			o.report.Add(fuzzEntry(o.head, result))
		}
		return true, true, err
	case r.has("result", "compared"):
		result, err := decode[difflog.Result](r)
		if o.report.Holds("diff"); err == nil {
			o.report.Add(o.entry(result))
		}
		return true, true, err
	}
	return false, false, nil
}

func (o *diffOutput) entry(r difflog.Result) report.Entry {
	e := comparison(&o.head.Head, r.Result, r.Why, r.Mismatch)
	e.Name, e.Seconds = strings.TrimSpace("diff "+o.head.Image), r.Seconds
	if e.Status == report.Passed {
		switch agreed := "The cores agree on " + wording.Counted(r.Compared, "instruction"); {
		case r.End == difflog.Abort:
			e.Status, e.Message, e.Evidence = report.Failed, agreed+", but the guest is stuck", r.Why
		case r.End == difflog.BadTrap:
			e.Status, e.Message = report.Failed, fmt.Sprintf("%s, but the guest ends in a bad trap with code %d", agreed, r.Code)
		case r.Missed != "":
			e.Status, e.Message = report.Broken, fmt.Sprintf("%s, but the guest did not print %q", agreed, r.Missed)
		default:
			e.Message = agreed
		}
	}
	facts := report.Facts{}.With("Instructions compared", wording.Figure(r.Compared)).With("End", string(r.End)).With("Time", wording.Seconds(r.Seconds))
	sections := mismatchSections(&o.head.Head, r.Mismatch)
	if r.End == difflog.Abort {
		sections = append(sections, report.Section{Title: "How the guest ended", Body: report.Code(r.Why)})
	} else if r.Mismatch != nil {
		sections = append(sections, report.Section{Title: "Stop just before it, with a snapshot", Body: report.Command(r.Mismatch.Stop)})
	}
	e.Show(append(sections,
		report.Section{Title: "Run", Body: append(facts, headFacts(&o.head.Head)...)},
		report.Section{Body: report.Notes(o.head.Notes)},
		report.Section{Title: "Adopted as legal differences", Body: countTable("Rule", "Times", r.Adopted)},
		report.Section{Title: "What the guest printed last", Body: report.Code(strings.ReplaceAll(strings.Join(o.serial, ""), "\r", ""))},
	)...)
	return e
}

// comparison returns what the entries of diff and fuzz share.
func comparison(head *difflog.Head, outcome difflog.Outcome, why string, m *difflog.Mismatch) report.Entry {
	e := report.Entry{Kind: report.Campaign, Device: head.DUT + " against " + head.REF}
	switch {
	case m != nil:
		var names []string
		for _, d := range m.Fields {
			names = append(names, d.Name)
		}
		e.Status, e.Evidence = report.Failed, m.Message
		e.Message = fmt.Sprintf("The cores differ in %s after %s, instruction %s at %s", strings.Join(names, ", "), m.Assembly, wording.Figure(m.Instruction), m.PC)
	case outcome == difflog.Mismatched:
		e.Status, e.Message = report.Failed, "The cores differ"
	case outcome == difflog.Matched:
		e.Status = report.Passed
	default:
		e.Status, e.Message = report.Broken, cmp.Or(why, fmt.Sprintf("its result is %q", outcome))
	}
	return e
}

func headFacts(h *difflog.Head) report.Facts {
	list := func(names []string) string { return strings.Join(names, ", ") }
	return report.Facts{}.With("ISA", h.ISA).With("Profile", h.Profile).
		With("Compared at every step", list(h.Always)).With("Compared at intervals", list(h.Sometimes)).With("Not compared", list(h.Never))
}

// countTable lists counts by name, the highest first.
func countTable(what, unit string, counts map[string]uint64) report.Table {
	table := report.Table{Headings: []string{what, unit}, Numeric: 1}
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }) {
		table.Rows = append(table.Rows, []string{name, wording.Figure(counts[name])})
	}
	return table
}
