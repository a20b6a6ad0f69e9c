package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/corpus"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

func (b *bench) gem5Harness() error {
	return b.harnessShare("gem5", target.Options{}, litmus.X86_64, trace.TSO, 1_000_000)
}

// gem5Cycles compares simulated cycles for a run of a litmus test, on the same
// system. Each program's start and report count, but not the start of gem5.
func (b *bench) gem5Cycles() error {
	const runs = 1000
	tests, err := b.unpack(twoThreads)
	if err != nil {
		return err
	}
	name := func(t corpus.Test) string { return strings.TrimSuffix(filepath.Base(t.Path), ".litmus") }
	tests = slices.DeleteFunc(tests, func(t corpus.Test) bool { return !slices.Contains([]string{"SB", "MP"}, name(t)) })
	size, system, theirs := fmt.Sprintf("-s %d -r 1", runs), filepath.Join(b.dir, "gem5"), filepath.Join(b.dir, "litmus7-static")
	if err := buildWithLitmus7(theirs, size+" -a 2 -linkopt -static", tests); err != nil {
		return err
	}
	for _, test := range tests {
		m, err := measure(slices.Concat([]string{b.concord, "run", "-json", "-target", "gem5", "-gem5-dir", system, test.Path}, strings.Fields(size))...)
		if err != nil {
			return err
		}
		var ours struct{ Cycles, Runs float64 }
		if err := json.NewDecoder(strings.NewReader(m.output)).Decode(&ours); err != nil {
			return err
		}
		cycles, err := cyclesOnGem5(system, filepath.Join(theirs, name(test)+".exe"))
		if err != nil {
			return err
		}
		what := fmt.Sprintf("%s, cycles a run: litmus7 %.0f, concord %.0f", name(test), cycles/runs, ours.Cycles/ours.Runs)
		b.atLeast(what, cycles/runs/(ours.Cycles/ours.Runs), 5, "x")
	}
	return nil
}

// cyclesOnGem5 runs a static program on the system that concord has left in a folder.
func cyclesOnGem5(folder, program string) (float64, error) {
	const ticksPerCycle = 500
	m, err := measure("gem5.opt", "--outdir="+folder, filepath.Join(folder, "system.py"), program)
	if err != nil {
		return 0, err
	}
	statistics, _ := os.ReadFile(filepath.Join(folder, "stats.txt"))
	match := regexp.MustCompile(`simTicks +(\d+)`).FindSubmatch(statistics)
	if match == nil || !positive.MatchString(m.output) {
		return 0, fmt.Errorf("%s did not finish on gem5", program)
	}
	ticks, err := strconv.ParseFloat(string(match[1]), 64)
	return ticks / ticksPerCycle, err
}
