package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/hunt/study"
	"github.com/concord-verify/concord/internal/uarch/protocol"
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
