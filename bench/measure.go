package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/corpus"
)

// A bench is one invocation.
type bench struct {
	dir     string // for scratch files
	concord string // the program
	missed  int    // targets
}

// A measurement is what one command did.
type measurement struct {
	output string
	wall   time.Duration
}

// measure runs a command, which must exit with 0.
func measure(command ...string) (measurement, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, fmt.Errorf("%.200s: %w: %.500s", strings.Join(command, " "), err, &stderr)
	}
	return measurement{stdout.String(), time.Since(start)}, nil
}

// median measures a command several times and returns the one of median time.
func median(times int, command ...string) (measurement, error) {
	all := make([]measurement, times)
	for i := range all {
		var err error
		if all[i], err = measure(command...); err != nil {
			return all[i], err
		}
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	return all[times/2], nil
}

// peakMegabytes returns the resident memory of the largest process of a
// command. GNU time measures it, since a child of Go starts with its parent's.
func (b *bench) peakMegabytes(command ...string) (megabytes float64, err error) {
	report := filepath.Join(b.dir, "peak")
	if _, err := measure(append([]string{"time", "-f%M", "-o", report}, command...)...); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err == nil {
		_, err = fmt.Sscan(string(text), &megabytes)
	}
	return megabytes / 1024, err
}

// atLeast prints a figure with its target.
func (b *bench) atLeast(what string, figure, target float64, unit string) {
	b.judge(what, figure, "at least", target, unit, figure >= target)
}

// atMost is atLeast for a figure that should be low.
func (b *bench) atMost(what string, figure, target float64, unit string) {
	b.judge(what, figure, "at most", target, unit, figure <= target)
}

func (b *bench) judge(what string, figure float64, bound string, target float64, unit string, met bool) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("%s: %.1f%s (target %s %g%s: %s)\n", what, figure, unit, bound, target, unit, verdict)
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// unpack writes the reference tests below a folder, such as
// x86_64/two-threads, and returns them with the paths of their files.
func (b *bench) unpack(folder string) ([]corpus.Test, error) {
	archive, _, _ := strings.Cut(folder, "/")
	tests, err := corpus.Load(archive)
	if err != nil {
		return nil, fmt.Errorf("set CONCORD_DATA to the folder of the reference data: %w", err)
	}
	tests = slices.DeleteFunc(tests, func(t corpus.Test) bool { return !strings.HasPrefix(t.Path, folder+"/") })
	for i, test := range tests {
		tests[i].Path = filepath.Join(b.dir, test.Path)
		if err := os.MkdirAll(filepath.Dir(tests[i].Path), 0o777); err != nil {
			return nil, err
		}
		if err := os.WriteFile(tests[i].Path, test.Text, 0o666); err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func paths(tests []corpus.Test) (list []string) {
	for _, test := range tests {
		list = append(list, test.Path)
	}
	return list
}
