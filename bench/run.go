package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/corpus"
)

const twoThreads = "x86_64/two-threads"

func (b *bench) runStart() error {
	tests, err := b.unpack(twoThreads)
	if err != nil {
		return err
	}
	start, err := median(101, b.concord, "run", "-s", "1", "-r", "1", tests[0].Path)
	if err != nil {
		return err
	}
	b.atMost("one run of one test", start.wall.Seconds()*1000, 10, " ms")
	megabytes, err := b.peakMegabytes(b.concord, "run", "-s", "100M", "-r", "1", tests[0].Path)
	b.atMost("memory at -s 100M", megabytes, 100, " MB")
	return err
}

func (b *bench) runSuite() error {
	tests, err := b.unpack(twoThreads)
	if err != nil {
		return err
	}
	for _, size := range []struct {
		flags  string
		tests  []corpus.Test
		target float64
	}{{"", tests, 20}, {"-s 1000 -r 10", tests, 200}, {"-s 1M -r 10", tests[:6], 2}} {
		args := append(strings.Fields(size.flags), paths(size.tests)...)
		theirs, err := measure(append([]string{"litmus7"}, args...)...)
		if err != nil {
			return err
		}
		ours, err := median(7, append([]string{b.concord, "run"}, args...)...)
		if err != nil {
			return err
		}
		what := fmt.Sprintf("%d tests [%s], litmus7 %.1f s, concord %.3f s", len(size.tests), size.flags, theirs.wall.Seconds(), ours.wall.Seconds())
		b.atLeast(what, float64(theirs.wall)/float64(ours.wall), size.target, "x")
	}
	return nil
}

// Settings of litmus7: each way to build a test goes with each way to run it.
// The first is its default, which runs in one way only.
var (
	litmus7Builds = []string{
		"",
		"-a 2 -affinity incr1",
		"-a 2 -affinity incr1 -preload custom",
		"-a 2 -affinity incr1 -barrier userfence",
		"-a 2 -affinity incr1 -barrier userfence -preload custom",
		"-a 2 -affinity incr1 -barrier userfence -preload no -mem indirect",
		"-a 2 -affinity incr1 -barrier timebase",
		"-a 2 -affinity incr1 -barrier none",
	}
	litmus7Runs = []string{"-st 1", "-st 31", "-st 133"}
)

// runWeak compares weak outcomes per second of wall time. litmus7's time is
// that of its compiled test alone, and concord's is from file to result.
func (b *bench) runWeak() error {
	tests, err := b.unpack(twoThreads)
	if err != nil {
		return err
	}
	tests = slices.DeleteFunc(tests, func(t corpus.Test) bool { return !strings.Contains(t.Line("Observation "), " Sometimes ") })
	var folders []string
	for i, flags := range litmus7Builds {
		folders = append(folders, filepath.Join(b.dir, fmt.Sprint("litmus7-", i)))
		if i > 0 {
			flags += " -stride 1"
		}
		if err := buildWithLitmus7(folders[i], flags, tests); err != nil {
			return err
		}
	}

	var overDefault, overBest []float64
	fmt.Printf("%-22s %12s %12s %12s  %s\n", "weak outcomes a second", "concord", "litmus7", "its best", "setting")
	for _, test := range tests {
		name := strings.TrimSuffix(filepath.Base(test.Path), ".litmus")
		best, bestRate, bestFlags := []string{filepath.Join(folders[0], name+".exe")}, 0.0, "default"
		commands := [][]string{{b.concord, "run", test.Path}, best}
		for i, folder := range folders[1:] {
			for _, flags := range litmus7Runs {
				command := append([]string{filepath.Join(folder, name+".exe")}, strings.Fields(flags)...)
				if rates, err := weakRates(1, append(command, "-r", "3")); err != nil {
					return err
				} else if rates[0] > bestRate {
					best, bestRate, bestFlags = command, rates[0], litmus7Builds[i+1]+" "+flags
				}
			}
		}
		// The winner is measured again, as its first figure is partly luck.
		rates, err := weakRates(5, append(commands, best)...)
		if err != nil {
			return err
		}
		fmt.Printf("%-22s %12.0f %12.0f %12.0f  %s\n", name, rates[0], rates[1], rates[2], bestFlags)
		overDefault, overBest = append(overDefault, rates[0]/rates[1]), append(overBest, rates[0]/max(rates[1], rates[2]))
	}
	b.atLeast("over litmus7's default, geometric mean", geometricMean(overDefault), 1000, "x")
	b.atLeast("over its best setting, geometric mean", geometricMean(overBest), 2, "x")
	b.atLeast("over its best setting, worst test", slices.Min(overBest), 1, "x")
	return nil
}

func buildWithLitmus7(folder, flags string, tests []corpus.Test) error {
	err := os.Mkdir(folder, 0o777)
	if err == nil {
		_, err = measure(slices.Concat([]string{"litmus7", "-o", folder}, strings.Fields(flags), paths(tests))...)
	}
	if err == nil {
		_, err = measure("make", "-j", strconv.Itoa(runtime.NumCPU()), "-C", folder)
	}
	return err
}

var positive = regexp.MustCompile(`(?m)^Positive: (\d+)`)

// weakRates runs the commands in turn for some rounds, and returns the hits
// per second of each. One that has no hit is given one, to keep ratios finite.
func weakRates(rounds int, commands ...[]string) ([]float64, error) {
	hits, times := make([]float64, len(commands)), make([]time.Duration, len(commands))
	for range rounds {
		for i, command := range commands {
			m, err := measure(command...)
			if err != nil {
				return nil, err
			}
			match := positive.FindStringSubmatch(m.output)
			if match == nil {
				return nil, fmt.Errorf("%s printed no result", command[0])
			}
			count, _ := strconv.ParseFloat(match[1], 64)
			hits[i], times[i] = hits[i]+count, times[i]+m.wall
		}
	}
	for i := range hits {
		hits[i] = max(hits[i], 1) / times[i].Seconds()
	}
	return hits, nil
}
