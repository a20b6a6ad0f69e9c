package gather

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/runlog"
)

// A runOutput is that of run -json.
type runOutput struct {
	*gatherer
	tests  int
	device string
}

func isOfRun(r *record) bool {
	return r.test != nil || r.has("file", "status", "reason") || strings.Contains(string(r.keys["summary"]), `"ran"`)
}

func (o *runOutput) take(r *record) (taken, last bool, err error) {
	if !isOfRun(r) {
		return false, false, nil
	}
	if o.report.Holds("run"); r.has("summary") {
		ending, err := decode[runlog.Ending](r)
		if counts := ending.Summary.Coverage; len(counts) > 0 {
			o.coverageOf(o.device).add(counts)
		}
		return true, true, cmp.Or(err, o.check(ending.Summary))
	}
	if o.tests++; r.test != nil {
		o.device = r.test.Device
		o.report.Add(*r.test)
		return true, false, nil
	}
	failure, err := decode[runlog.Failure](r)
	if err == nil {
		o.report.Add(absentEntry(failure))
	}
	return true, false, err
}

// check says what a summary shows to be missing.
func (o *runOutput) check(s runlog.Summary) error {
	switch counted := s.Ran + s.Skipped + s.Failed; {
	case s.Stopped != "":
		return stopped(s.Stopped)
	case counted != o.tests:
		return fmt.Errorf("the summary counts %d tests, but %d come before it", counted, o.tests)
	case counted == 0:
		return errors.New("no test ran")
	}
	return nil
}

func stopped(why string) error { return fmt.Errorf("the run ended early: %s", why) }

// absentEntry returns that of a test with no result.
func absentEntry(f runlog.Failure) report.Entry {
	e := report.Entry{Kind: report.Test, Status: report.Broken, Name: cmp.Or(f.Name, filepath.Base(f.File)), Message: f.Reason}
	if f.Status == "skipped" {
		e.Status = report.Skipped
	}
	if e.Evidence = f.File; f.Line > 0 {
		e.Evidence += fmt.Sprint(":", f.Line)
	}
	e.Show(report.Section{Body: report.Facts{}.With("File", e.Evidence)})
	return e
}
