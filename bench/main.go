// Bench measures concord beside the tools that it replaces, which it finds on
// PATH. Run it on an idle machine:
//
//	go run ./bench [NAME...]
//
// A name selects the comparisons that start with it. It exits with 1 if a
// target is missed.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A comparison measures one job.
type comparison struct {
	name  string
	peers []string // the programs that it needs
	run   func(*bench) error
}

var comparisons = []comparison{
	{"run/start", []string{"time"}, (*bench).runStart},
	{"run/suite", []string{"litmus7"}, (*bench).runSuite},
	{"run/weak", []string{"litmus7", "make"}, (*bench).runWeak},
	{"model/suites", []string{"herd7", "diy7", "taskset"}, (*bench).modelSuites},
	{"model/reference", []string{"herd7", "taskset"}, (*bench).modelReference},
	{"model/large", []string{"herd7", "taskset"}, (*bench).modelLarge},
	{"model/hard", []string{"taskset", "time"}, (*bench).modelHard},
	{"model/tenfold", []string{"herd7", "taskset", "time"}, (*bench).modelTenfold},
	{"model/judging", nil, (*bench).modelJudging},
	{"sim", []string{"taskset"}, (*bench).simulator},
	{"gem5/cycles", []string{"gem5.opt", "litmus7", "make"}, (*bench).gem5Cycles},
	{"gem5/harness", []string{"gem5.opt"}, (*bench).gem5Harness},
	{"report", []string{"time"}, (*bench).report},
	{"rtl/harness", []string{vexBench}, (*bench).rtlHarness},
	{"rtl/time", []string{vexBench, "time"}, (*bench).rtlOwnTime},
	{"hunt/bugs", nil, (*bench).huntBugs},
	{"hunt/shrink", nil, (*bench).shrinkLongest},
	{"hunt/host", nil, (*bench).huntHost},
	{"hunt/study", nil, (*bench).huntStudy},
	{"gen/files", []string{"diy7"}, (*bench).genFiles},
	{"gen/stdout", []string{"diy7"}, (*bench).genStdout},
	{"gen/memory", []string{"time"}, (*bench).genMemory},
	{"logs", []string{"msum7", "mcompare7", "gzip"}, (*bench).logs},
	{"fuzz/speed", nil, (*bench).fuzzSpeed},
	{"fuzz/faults", nil, (*bench).fuzzFaults},
	{"fuzz/jit", nil, (*bench).fuzzJIT},
	{"lib", []string{nemuLibrary, "gcc", "riscv64-linux-gnu-gcc", "taskset"}, (*bench).lib},
	{"emu", []string{"riscv64-linux-gnu-gcc"}, (*bench).emu},
	{"diff/qemu", []string{"riscv64-linux-gnu-gcc", "qemu-system-riscv64"}, (*bench).diffQEMU},
	{"diff/spike", []string{"riscv64-linux-gnu-gcc", "spike"}, (*bench).diffSpike},
	{"diff/memory", []string{"riscv64-linux-gnu-gcc", "time"}, (*bench).diffMemory},
	{"check/10k", []string{"axe", "time"}, (*bench).checkShort},
	{"check/100k", []string{"axe", "time"}, (*bench).checkMedium},
	{"check/1M", []string{"axe", "time"}, (*bench).checkLong},
	{"check/many", []string{"axe"}, (*bench).checkMany},
	{"check/coherence", []string{"taskset", "time"}, (*bench).checkCoherence},
}

func main() {
	log.SetFlags(0)
	if err := compare(os.Args[1:]); err != nil {
		log.Fatal("bench: ", err)
	}
}

func compare(names []string) error {
	dir, err := os.MkdirTemp("", "concord-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{dir: dir, concord: filepath.Join(dir, "concord")}
	build := exec.Command("go", "build", "-o", b.concord, "github.com/concord-verify/concord/cmd/concord")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}

	var failures []error
	ran := false
	for _, c := range comparisons {
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(c.name, name) }) {
			continue
		}
		if i := slices.IndexFunc(c.peers, isMissing); i >= 0 {
			fmt.Printf("== %s: skipped, as %s is not on PATH\n", c.name, c.peers[i])
			continue
		}
		fmt.Printf("== %s\n", c.name)
		ran = true
		if err := c.run(b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
		}
	}
	if !ran {
		failures = append(failures, errors.New("nothing was measured"))
	}
	if b.missed > 0 {
		failures = append(failures, fmt.Errorf("%d targets were missed", b.missed))
	}
	return errors.Join(failures...)
}

func isMissing(program string) bool {
	_, err := exec.LookPath(program)
	return err != nil
}
