package runlog

import (
	"fmt"

	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/target/sim"
)

// mostWhy is how many lines of a proof a log has. JSON has all.
const mostWhy = 200

// deviceLines returns the lines for a device's own failure and its cycles, but for the simulator's.
func (b Block) deviceLines(result *target.Result) (lines []string) {
	if failure := b.failure(result); failure != "" {
		lines = append(lines, b.remark("Failure", failure))
	}
	if result.Cycles != 0 {
		lines = append(lines, b.remark("Cycles", fmt.Sprint(result.Cycles)))
	}
	return lines
}

// fault returns the one that ended the runs, if any did.
func (b Block) fault(result *target.Result) *script.Fault {
	if b.Audit != nil && b.Audit.Fault != nil {
		return b.Audit.Fault
	}
	return result.DeviceFault
}

// failure describes that fault.
func (b Block) failure(result *target.Result) string {
	switch f := b.fault(result); {
	case f == nil:
		return ""
	case f == result.DeviceFault:
		return oneLine(f.Kind + ": " + f.Cause)
	default:
		return oneLine(fmt.Sprintf("recorded run %d: %s: %s", b.Audit.Runs+1, f.Kind, f.Cause))
	}
}

// auditLines returns the lines that tell of the recorded runs.
func (b Block) auditLines(result *target.Result) (lines []string) {
	a := b.Audit
	if a == nil {
		return nil
	}
	add := func(word, text string) { lines = append(lines, b.remark(word, text)) }
	if a.Result != result.Result {
		add("Recorded", fmt.Sprintf("%d more runs in its scene, %d hits", a.Runs, a.Hits))
	} else {
		add("Recorded", fmt.Sprintf("%d runs, %d hits, %d left out of the histogram", a.Runs, a.Hits, a.Unlisted))
	}
	if a.Model != "" {
		add("Checked", fmt.Sprintf("%s, %s", oneLine(a.Model), b.auditVerdict()))
	}
	for i, line := range b.auditViolation() {
		add([...]string{"Violation", "Why"}[min(i, 1)], line)
	}
	if result.Inside == nil && a.Coverage != nil {
		add("Coverage", sim.Coverage(a.Coverage).String())
	}
	if result.Inside == nil && a.Repeat > 0 {
		add("Replay", oneLine(b.replay(result)))
	}
	return lines
}

func (b Block) auditVerdict() model.Verdict {
	switch {
	case b.Audit.Forbidden > 0:
		return model.Forbidden
	case b.Audit.Doubt != nil:
		return model.Unknown
	}
	return model.Allowed
}

// auditViolation returns a line about the forbidden runs, and then those that explain the first.
func (b Block) auditViolation() []string {
	a := b.Audit
	if a == nil || a.Forbidden == 0 {
		return nil
	}
	title := fmt.Sprintf("%s forbids %d of %d recorded runs", oneLine(a.Model), a.Forbidden, a.Runs)
	if a.Violation == nil {
		return []string{title}
	}
	why := a.Violation.Lines()
	if len(why) > mostWhy {
		why = append(why[:mostWhy], fmt.Sprintf("and %d more lines, which -json has", len(why)-mostWhy))
	}
	return append([]string{fmt.Sprintf("%s, first run %d", title, a.Violation.Run)}, why...)
}

func (b Block) addAudit(r *Record, result *target.Result) {
	a := b.Audit
	if r.Recorded = a; a.Model != "" && (r.Verdict == nil || b.auditVerdict() != model.Allowed) {
		r.Model, r.Verdict = a.Model, new(b.auditVerdict())
	}
	if a.Doubt != nil {
		r.Doubt = a.Doubt.Error()
	}
	if a.Result != result.Result {
		return
	}
	r.Runs, r.Hits = uint64(a.Runs), uint64(a.Hits)
	for i := range r.States {
		if a.Tainted[i] {
			r.States[i].Verdict = new(model.Forbidden)
		} else if a.Model != "" && a.Doubt == nil {
			r.States[i].Verdict = new(model.Allowed)
		}
	}
}
