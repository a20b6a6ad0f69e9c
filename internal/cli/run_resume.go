package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/runlog"
)

// readEarlier reads the log of -resume, if there is one.
func (r *runner) readEarlier() (err error) {
	if r.resume == "" {
		return nil
	}
	earlier, _ := os.Stat(r.resume)
	if output, _ := os.Stdout.Stat(); os.SameFile(earlier, output) {
		return errors.New("-resume prints a whole new log, so send that to another file")
	}
	r.earlier, err = runlog.ReadEarlier(r.resume, r.json)
	return err
}

// standing returns the earlier result of a job, unless it must run.
func (r *runner) standing(j *job, referee *judge.Judge) *runlog.Finished {
	test := j.Test.Test
	result := r.earlier[runlog.Identity{Name: test.Name, Hash: j.Hash}]
	if result == nil {
		return nil
	}
	var model string
	if referee != nil {
		model = referee.Model(test.Arch)
	}
	if where, _ := r.device.Where(test.Arch); !result.Stands(where, model) {
		return nil
	}
	return result
}

// repeat prints and counts the earlier result of a job.
func (r *runner) repeat(j *job) {
	t, test := &r.tally, j.Test.Test
	r.stdout.WriteString(j.kept.Text)
	if t.Resumed++; j.kept.IsViolation() {
		t.Violations++
		t.violations = append(t.violations, fmt.Sprintf("VIOLATION %s (%s): as in %s", test.Name, test.File, r.resume))
	}
	if j.kept.IsViolation() || r.Config.Exit && !j.kept.Holds {
		r.raise(Violation)
	}
}
