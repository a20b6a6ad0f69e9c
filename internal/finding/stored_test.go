package finding

import (
	"os"
	"path/filepath"
	"testing"
)

const stored = "testdata/format1"

// What a release has stored must open, and give its finding back.
func TestAStoredFolderOpens(t *testing.T) {
	folder, err := Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	setup := Setup{"sim:mesi+sq-no-fifo", []string{"-cores", "2"}, "tso"}
	if !folder.Equal(setup) || folder.Progress() != "Shrunk from 5 instructions to 4" || len(folder.Shrunk.Messages) == 0 {
		t.Errorf("%s, on %v", folder.Progress(), folder.Setup)
	}
	for _, a := range []*Account{folder.Found, folder.Shrunk} {
		f, err := folder.Load(t.Context(), a)
		if err != nil {
			t.Fatal(err)
		}
		if f.Cause() != a.Cause || f.Run+1 != a.Run || len(a.Cycle) != 4 || len(a.Events) != len(f.Violation.Trace.Ops) {
			t.Errorf("%s has become\n%s", a.Text, f.Text())
		}
	}
}

// Whatever loads from a folder can be saved again, and then has the same cause.
func FuzzFolder(f *testing.F) {
	text := func(name string) string {
		data, err := os.ReadFile(filepath.Join(stored, name))
		if err != nil {
			f.Fatal(err)
		}
		return string(data)
	}
	test, run := text("found.litmus"), text("found.trace")
	f.Add(text(RecordFile), test, run)
	f.Add(`{"format":1,"model":"sc","found":{"test":"found.litmus","trace":"found.trace","run":2}}`, test, run)
	f.Add(`{"format":1,"model":"tso","found":{"test":"found.litmus","fault":{"kind":"panic","cause":"on line 0x40: L1.2 is lost"}}}`, test, "")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, record, test, run string) {
		for name, text := range map[string]string{RecordFile: record, "found.litmus": test, "found.trace": run} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		folder, err := Open(dir)
		if err != nil {
			return
		}
		found, err := folder.Load(t.Context(), folder.Found)
		if err != nil {
			return
		}
		found.Culprits()
		copied, err := Create(filepath.Join(t.TempDir(), "copy"), folder.Setup, found)
		if err != nil {
			t.Fatalf("%s: %v", folder.Progress(), err)
		}
		if again, err := copied.Load(t.Context(), copied.Found); err != nil || again.Cause() != found.Cause() {
			t.Errorf("%v: the copy differs from\n%s", err, found.Text())
		}
	})
}
