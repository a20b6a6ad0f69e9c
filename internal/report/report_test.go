package report_test

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/report"
)

func TestWholeOutputsKeepTheirVerdicts(t *testing.T) {
	var all []byte
	for name := range passing {
		if r := reportOf(t, writeFile(t, t.TempDir(), name, output(t, name))); r.Failures()+r.Unchecked() > 0 || strings.HasSuffix(r.Summary(), " 0 passed") {
			t.Errorf("%s: %s", name, r.Summary())
		}
		if filepath.Ext(name) == ".jsonl" {
			all = append(all, output(t, name)...)
		}
	}
	if got := reportOf(t, writeFile(t, t.TempDir(), "all.jsonl", all)).Summary(); got != "0 failed, 0 not checked, 5 passed" {
		t.Errorf("in one file: %s", got)
	}
	for name := range failing {
		if r := reportOf(t, writeFile(t, t.TempDir(), name, output(t, name))); r.Failures() == 0 || r.Unchecked() > 0 {
			t.Errorf("%s: %s", name, r.Summary())
		}
	}
}

// A cut output never passes, and never blames a device that did nothing wrong.
func TestCutOutputIsNoPass(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for _, name := range []string{"run.jsonl", "run.log", "hunt.jsonl", "study.jsonl", "fuzz.jsonl"} {
		text := bytes.TrimSpace(output(t, name))
		if end := bytes.Index(text, []byte("\nRevision ")); end >= 0 {
			text = text[:end+1] // only parameters follow
		}
		for end := range len(text) {
			if text[end] != '\n' && random.IntN(len(text)) >= 100 {
				continue
			}
			if r := reportOf(t, writeFile(t, dir, name, text[:end])); r.Unchecked() == 0 || r.Failures() > 0 {
				t.Fatalf("%s, cut after %q: %s", name, text[max(0, end-60):end], r.Summary())
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, name := range []string{"run.jsonl", "run.log", "bug.jsonl", "bug.log"} {
		text := output(t, name)
		want := junit(t, reportOf(t, writeFile(t, t.TempDir(), name, text)))
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		w.Write(text)
		w.Close()
		for how, saved := range map[string][]byte{
			"CRLF": bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), "BOM": append([]byte("\uFEFF"), text...), "UTF-16": wide,
			"blank lines": slices.Concat([]byte("\n \n"), bytes.ReplaceAll(text, []byte("}\n"), []byte("}\n\n"))), "gzip": zipped.Bytes(),
		} {
			if got := junit(t, reportOf(t, writeFile(t, t.TempDir(), name, saved))); !bytes.Equal(got, want) {
				t.Errorf("%s with %s gives\n%s\nand not\n%s", name, how, got, want)
			}
		}
	}
}

// Each case adds to the words above the next, which must not grow with the square of their depth.
func TestADeepProofTakesLittleMemory(t *testing.T) {
	const depth = 3000
	line := `{"kind":"hunt-finding","cases":` + strings.Repeat(`[{"first":1,"second":2,"cases":`, depth) + "[]" + strings.Repeat("}]", depth) + "}"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := reportOf(t, writeFile(t, t.TempDir(), "deep.jsonl", []byte(line)))
	if runtime.ReadMemStats(&after); r.Failures() != 1 || after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("%s, after %d bytes", r.Summary(), after.TotalAlloc-before.TotalAlloc)
	}
}

// The log of a real board has no violation, and quotes no test.
func TestBoardLog(t *testing.T) {
	log, dir := corpus.Path(t, "logs/SiFive-Freedom-U540.log.gz"), t.TempDir()
	if got := reportOf(t, log).Summary(); got != "0 failed, 3318 not checked (3318 not judged), 0 passed" {
		t.Errorf("alone: %s", got)
	}
	tests := 0
	for _, test := range corpus.Litmus(t, "riscv") {
		if strings.Contains(test.Path, "/BASIC_2_THREAD/") {
			tests++
			writeFile(t, dir, filepath.Base(test.Path), test.Text)
		}
	}
	if r := reportOf(t, log, dir); tests == 0 || r.Failures() > 0 || r.Unchecked() != 3318-tests {
		t.Errorf("with %d tests: %s", tests, r.Summary())
	}
}

func junit(t testing.TB, r *report.Report) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := r.WriteJUnit(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestJUnitPassesOnlyWhatPassed(t *testing.T) {
	const name = "<a b=\"c\">]]>&amp;\n"
	r := new(report.Report)
	r.Begin("results")
	for status := report.Informative; status <= report.Failed; status++ {
		r.Add(report.Entry{Status: status, Name: name, Device: "chip", Message: "\x00" + status.String(), Seconds: 1e-7})
	}
	var file struct {
		Cases []struct {
			Name  string `xml:"name,attr"`
			Time  string `xml:"time,attr"`
			Fault struct {
				XMLName xml.Name
			} `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(junit(t, r), &file); err != nil {
		t.Fatal(err)
	}
	var faults []string
	for _, c := range file.Cases {
		if faults = append(faults, c.Fault.XMLName.Local); c.Name != name || c.Time != "0.000" {
			t.Errorf("a case is named %q and took %s", c.Name, c.Time)
		}
	}
	if want := []string{"", "skipped", "error", "error", "failure"}; !slices.Equal(faults, want) {
		t.Errorf("got %q, want %q", faults, want)
	}
}

func TestShardsShareADeviceAndRepeatsDoNot(t *testing.T) {
	for tests, suites := range map[string]int{"AB": 1, "AA": 2} {
		r := new(report.Report)
		for i, test := range tests {
			r.Begin(fmt.Sprint("part", i, ".log"))
			r.Add(report.Entry{Status: report.Passed, Name: string(test), Device: "chip"})
		}
		if text := junit(t, r); bytes.Count(text, []byte("<testsuite ")) != suites {
			t.Errorf("%s gives\n%s", tests, text)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, commands := range []map[string]string{passing, failing} {
		for name := range commands {
			f.Add(output(f, name))
		}
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte) {
		r := reportOf(t, writeFile(t, dir, "results", text))
		if r.Len() == 0 {
			t.Error("the report says nothing of the file")
		}
		if err := r.WriteHTML(io.Discard); err != nil {
			t.Error(err)
		}
		if err := xml.Unmarshal(junit(t, r), new(struct{})); err != nil {
			t.Error(err)
		}
	})
}
