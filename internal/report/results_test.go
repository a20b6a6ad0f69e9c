package report_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/concord-verify/concord/internal/cli"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/report"
	"github.com/concord-verify/concord/internal/report/gather"
)

// TestMain puts concord on the PATH, since the tests read what it really prints.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"concord": func() { os.Exit(int(cli.Main(os.Args))) }})
}

// passing and failing hold commands, by the file for their output. EXAMPLES is the folder of those.
var (
	passing = map[string]string{
		"run.jsonl":   "run -json -target sim:mesi -seed 1 -s 100 -r 1 EXAMPLES/x86_64",
		"run.log":     "run -target sim:tsocc -seed 1 -s 100 -r 1 EXAMPLES/x86_64",
		"hunt.jsonl":  "hunt -json -target sim:mesi -seed 1 -cycles 20k",
		"study.jsonl": "study -json -generators ring,random-1k -bugs sq-no-fifo -seeds 1 -cycles 20k -mutants none",
		"fuzz.jsonl":  "fuzz -json -ref builtin -isa rv32im -seed 1 -n 1 -size 50 -turns 2",
	}
	failing = map[string]string{
		"bug.jsonl":      "run -json -target sim:mesi+mesi-is-inv -messages -seed 1 -s 5000 -r 1 EXAMPLES/bugs/mesi-is-inv.litmus",
		"bug.log":        "run -target sim:mesi+mesi-is-inv -messages -seed 1 -s 5000 -r 1 EXAMPLES/bugs/mesi-is-inv.litmus",
		"finding.jsonl":  "hunt -json -target sim:mesi+lq-no-tso -seed 1 -shrink=false",
		"mismatch.jsonl": "fuzz -json -ref builtin -isa rv32im -fault wrong-load -seed 1 -size 50",
	}
)

var outputs sync.Map

// output returns what one of those commands prints.
func output(t testing.TB, name string) []byte {
	t.Helper()
	if text, ok := outputs.Load(name); ok {
		return text.([]byte)
	}
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	args := strings.Fields(passing[name] + failing[name])
	for i := range args {
		args[i] = strings.Replace(args[i], "EXAMPLES", examples, 1)
	}
	var messages bytes.Buffer
	command := exec.Command("concord", args...)
	command.Dir, command.Stderr = t.TempDir(), &messages
	text, _ := command.Output()
	if status := command.ProcessState.ExitCode(); status != min(1, len(failing[name])) {
		t.Fatalf("%v exits with %d: %s", command, status, &messages)
	}
	outputs.Store(name, text)
	return text
}

func writeFile(t testing.TB, dir, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// reportOf returns the report of some files.
func reportOf(t testing.TB, paths ...string) *report.Report {
	t.Helper()
	inputs, err := gather.Find(paths)
	if err != nil {
		t.Fatal(err)
	}
	r := &report.Report{Title: "Tests"}
	options := gather.Options{Model: model.Options{Unroll: model.DefaultUnroll}, Timeout: time.Minute, Complain: func(error) {}}
	if err := options.Read(context.Background(), r, inputs); err != nil {
		t.Fatal(err)
	}
	return r
}
