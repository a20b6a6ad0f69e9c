package cli

import (
	"strings"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
)

// resultJSON returns the last line of diff -json.
func (d *diffRun) resultJSON(r *lockstep.Result, err error, seconds float64) difflog.Result {
	j := difflog.Result{Result: difflog.Matched, Compared: r.Compared, Adopted: difflog.Adopted(r.Adopted), Seconds: seconds}
	switch {
	case r.Mismatch != nil:
		if j.Result, j.Mismatch = difflog.Mismatched, difflog.MismatchOf(r.Mismatch); r.Mismatch.Index > 0 {
			j.Mismatch.Stop = d.stopCommand(r.Mismatch)
		}
	case err != nil:
		j.Result, j.Why = difflog.Failed, err.Error()
	case r.Stop == board.Stuck:
		j.End, j.Why = difflog.Abort, strings.TrimSpace(d.ending.String()+r.Advice)
	default:
		if j.End, j.Code = difflog.EndOf(r.Stop, r.Code), r.Code; r.Stop.Ended() {
			j.Missed = d.missed
		}
	}
	return j
}
