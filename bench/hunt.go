package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/chance"
	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/hunt/study"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
)

// lastLine decodes the last line of some JSON Lines.
func lastLine(output string, value any) error {
	output = strings.TrimSpace(output)
	return json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), value)
}

// hunt runs one in a new folder, and returns its summary and its time, with any shrinking.
func (b *bench) hunt(args ...string) (s hunt.Summary, wall time.Duration, err error) {
	dir, err := os.MkdirTemp(b.dir, "hunt")
	if err != nil {
		return s, 0, err
	}
	start := time.Now()
	output, err := exec.Command(b.concord, append([]string{"hunt", "-json", "-o", dir}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil
	}
	return s, time.Since(start), cmp.Or(err, lastLine(string(output), &s))
}

// huntBugs finds and shrinks each bug from new seeds, and replays each finding with the bug and without.
func (b *bench) huntBugs() error {
	const seeds = 5
	for _, bug := range protocol.Bugs {
		correct := "sim:" + cmp.Or(bug.Protocol, "mesi")
		var finding, whole float64
		var sizes []int
		for range seeds {
			s, wall, err := b.hunt("-target", correct+"+"+bug.Name, "-time", "1m")
			if err != nil || s.Replay == "" {
				return cmp.Or(err, fmt.Errorf("%s was not found from seed %d", bug.Name, s.Seed))
			}
			replay := exec.Command("sh", "-c", s.Replay)
			if _ = replay.Run(); replay.ProcessState.ExitCode() != 1 {
				return fmt.Errorf("the finding of %s from seed %d does not fail again", bug.Name, s.Seed)
			}
			if _, err := measure("sh", "-c", s.Replay+" -target "+correct); err != nil {
				return err
			}
			finding, whole, sizes = max(finding, s.Seconds), max(whole, wall.Seconds()), append(sizes, s.Findings[0].Instructions)
		}
		b.atMost(fmt.Sprintf("%s, shrunk to %v in up to %.1f s; the slowest to find", bug.Name, sizes, whole), finding, 5, " s")
	}
	return nil
}

// shrinkLongest shrinks a random test of the greatest size, which is ten times that of a usual finding.
func (b *bench) shrinkLongest() error {
	const threads, words = 4, 256
	random, test := rand.New(rand.NewPCG(1, 1)), racy.Test{Arch: litmus.X86_64, Threads: make([][]racy.Op, threads)}
	for i := range racy.MaxOps {
		op := racy.Op{Kind: chance.OneOf(random, racy.Load, racy.Store), Address: 16 * random.Uint32N(words)}
		test.Threads[i%threads] = append(test.Threads[i%threads], op)
	}
	program, err := test.Program()
	if err != nil {
		return err
	}
	path := filepath.Join(b.dir, "longest.litmus")
	if err := os.WriteFile(path, []byte(program.Test.String()), 0o666); err != nil {
		return err
	}
	start := time.Now()
	output, err := exec.Command(b.concord, "shrink", "-json", "-target", "sim:mesi+lq-no-tso", "-o", b.dir, path).Output() // which exits with 1
	var shrunk finding.Account
	if lastLine(string(output), &shrunk); shrunk.Instructions == 0 {
		return cmp.Or(err, errors.New("the test does not fail"))
	}
	b.atMost(fmt.Sprintf("%d operations, shrunk to %d instructions", racy.MaxOps, shrunk.Instructions), time.Since(start).Seconds(), 5, " s")
	return nil
}

func (b *bench) huntHost() error {
	s, wall, err := b.hunt("-time", "10s")
	if err != nil || len(s.Findings) > 0 {
		return cmp.Or(err, fmt.Errorf("this machine has a finding, from seed %d", s.Seed))
	}
	b.atLeast("memory operations checked", float64(s.Operations)/wall.Seconds()/1e6, 5, " M/s")
	return nil
}

// huntStudy is a short study. Its cycles do not depend on the machine.
func (b *bench) huntStudy() error {
	m, err := measure(b.concord, "study", "-generators", "ring,mcversi", "-seeds", "9", "-cycles", "5M", "-json")
	var table study.Table
	if err = cmp.Or(err, lastLine(m.output, &table)); err != nil || table.Gain == nil {
		return cmp.Or(err, errors.New("a bug was not found"))
	}
	b.atLeast("fewer cycles than mcversi, geometric mean", table.Gain.Ratio, 10, "x")
	alive := func(i int) float64 { return float64(len(table.Mutants[i].Alive)) }
	b.atMost("mutants left alive, as a share of mcversi's", alive(0)/min(alive(1), alive(2)), 0.5, "")
	return nil
}
