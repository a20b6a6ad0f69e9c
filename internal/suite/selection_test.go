package suite_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/concord-verify/concord/internal/suite"
	"github.com/concord-verify/concord/litmus"
)

type reader func(*suite.Selection, string) error

// changed returns the test named T as a table changes it, or nil if that drops it.
func changed(t *testing.T, read reader, table string) (*litmus.Program, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"table": table, "T.litmus": "RISCV T\n{}\nP0;\nli %a,1;\nexists x=0"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var s suite.Selection
	if err := read(&s, filepath.Join(dir, "table")); err != nil {
		return nil, err
	}
	for test, err := range s.Load(dir) {
		return test.Program, err
	}
	return nil, nil
}

func TestTablesHaveComments(t *testing.T) {
	for _, c := range []struct {
		read        reader
		table, want string
	}{
		{(*suite.Selection).ReadKinds, "% The kinds of tests\nT Forbid % as published\n", "T ~exists ([x]=0)"},
		{(*suite.Selection).ReadRenames, "# Old, new\nT\tU\t%shorter\n", "U exists ([x]=0)"},
		{(*suite.Selection).ReadConditions, "T \"forall 0:%a=1\" # symbolic\n", "T forall (0:x5=1)"},
	} {
		if p, err := changed(t, c.read, c.table); err != nil {
			t.Error(err)
		} else if got := p.Test.Name + " " + p.FormatCondition(false); got != c.want {
			t.Errorf("%q gives %s, want %s", c.table, got, c.want)
		}
	}
}

// FuzzTables checks that a table names the place of its fault, or leaves a test that can be read again.
func FuzzTables(f *testing.F) {
	readers := []reader{(*suite.Selection).ReadKinds, (*suite.Selection).ReadRenames, (*suite.Selection).ReadConditions, (*suite.Selection).IncludeFile}
	for which, seed := range []string{"T Require\nU ??? # unknown", "T.litmus U\n% comment", `T "~exists (0:x5=1 /\ y=x)"`, "A,T\nB"} {
		f.Add(uint8(which), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, table string) {
		p, err := changed(t, readers[int(which)%len(readers)], table)
		if _, located := errors.AsType[*litmus.Error](err); err != nil && !located {
			t.Errorf("%v has no file", err)
		}
		if p == nil {
			return
		}
		if _, err := litmus.Parse("T.litmus", []byte(p.Test.String())); err != nil {
			t.Errorf("%v, in\n%s", err, p.Test)
		}
	})
}
