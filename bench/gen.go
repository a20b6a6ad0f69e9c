package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/corpus"
)

// searches go from those where most cycles become tests to those where few do.
var searches = []struct{ name, flags string }{
	{"X86_64, 8 edges", "-arch X86_64 -size 8 -safe Rfe,Fre,Coe,Pod**,MFenced**,Rfi"},
	{"RISCV, 7 edges", "-arch RISCV -size 7 -nprocs 3 -safe Rfe,Fre,Coe,Pod**,Fence.rw.rwd**,Fence.r.rdRR,Fence.w.wdWW,DpAddrdR,DpDatadW,DpCtrldW,Rfi"},
	{"AArch64, 6 edges", "-arch AArch64 -size 6 -num false -safe Rfe,Fre,Coe,Pod**,Pos**,DMB.SYd**,DMB.LDdR*,DMB.STdWW,DpAddrd*,DpDatadW,DpCtrld*,Rfi"},
	{"AArch64, annotated", "-arch AArch64 -size 4 -nprocs 2 -varatom P,A,L -safe Rfe,Fre,Coe,Pod**,DpAddrd*"},
}

// sideBySide times the commands that each function returns, in turn, and
// returns the medians of ours and theirs.
func sideBySide(rounds int, ours, theirs func() ([]string, error)) (medians [2]time.Duration, err error) {
	var times [2][]time.Duration
	for range rounds {
		for side, next := range []func() ([]string, error){ours, theirs} {
			command, err := next()
			if err != nil {
				return medians, err
			}
			m, err := measure(command...)
			if err != nil {
				return medians, err
			}
			times[side] = append(times[side], m.wall)
		}
	}
	for side := range times {
		slices.Sort(times[side])
		medians[side] = times[side][rounds/2]
	}
	return medians, nil
}

func (b *bench) faster(what, peer string, medians [2]time.Duration, target float64) {
	what = fmt.Sprintf("%s, %s %.3f s, concord %.3f s", what, peer, medians[1].Seconds(), medians[0].Seconds())
	b.atLeast(what, float64(medians[1])/float64(medians[0]), target, "x")
}

// genFiles writes each search to a new folder.
func (b *bench) genFiles() error {
	return b.gen(func() ([]string, error) {
		folder, err := os.MkdirTemp(b.dir, "gen")
		return []string{"-o", folder}, err
	})
}

// genStdout leaves out the time that the file system takes.
func (b *bench) genStdout() error {
	return b.gen(func() ([]string, error) { return []string{"-stdout"}, nil })
}

func (b *bench) gen(output func() ([]string, error)) error {
	for _, search := range searches {
		with := func(program ...string) func() ([]string, error) {
			return func() ([]string, error) {
				flags, err := output()
				return slices.Concat(program, strings.Fields(search.flags), flags), err
			}
		}
		medians, err := sideBySide(5, with(b.concord, "gen", "all"), with("diy7"))
		if err != nil {
			return err
		}
		names, err := measure(slices.Concat([]string{b.concord, "gen", "all", "-cycleonly", "true"}, strings.Fields(search.flags))...)
		if err != nil {
			return err
		}
		b.faster(fmt.Sprintf("%s, %d tests", search.name, strings.Count(names.output, "\n")), "diy7", medians, 5)
	}
	return nil
}

func (b *bench) genMemory() error {
	flags := append(strings.Fields(searches[2].flags), "-size", "8", "-o", filepath.Join(b.dir, "tests.tar"))
	megabytes, err := b.peakMegabytes(append([]string{b.concord, "gen", "all"}, flags...)...)
	b.atMost("AArch64, 8 edges, to an archive", megabytes, 200, " MB")
	return err
}

// logs merges copies of the board's log, and compares two.
func (b *bench) logs() error {
	text, err := exec.Command("gzip", "-dc", filepath.Join(corpus.Root(), "logs/SiFive-Freedom-U540.log.gz")).Output()
	log := filepath.Join(b.dir, "board.log")
	if err := errors.Join(err, os.WriteFile(log, text, 0o666)); err != nil {
		return fmt.Errorf("set CONCORD_DATA to the folder of the reference data: %w", err)
	}
	for _, job := range []struct {
		peer, command string
		copies        int
	}{{"msum7", "merge", 1}, {"msum7", "merge", 10}, {"mcompare7", "compare -show d", 2}} {
		with := func(program ...string) func() ([]string, error) {
			return func() ([]string, error) { return slices.Concat(program, slices.Repeat([]string{log}, job.copies)), nil }
		}
		medians, err := sideBySide(5, with(append([]string{b.concord}, strings.Fields(job.command)...)...), with(job.peer))
		if err != nil {
			return err
		}
		b.faster(fmt.Sprintf("%s, %d logs of 3,318 tests", job.command, job.copies), job.peer, medians, 2)
	}
	return nil
}
