package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed testdata/host.c
var hostSource []byte

// NEMU's libraries: for NutShell, and with an FPU for Yanqihu.
const nemuLibrary, nemuFloatLibrary = "riscv64-nemu-interpreter-so", "riscv64-nemu-fpu-so"

// lib times a host that takes one step and copies the registers, again and
// again, start-up included. It runs our guest programs, and those in $CONCORD_IMAGES.
func (b *bench) lib() error {
	const steps = 20_000_000
	own := &bench{dir: filepath.Join(b.dir, "lib")}
	programs, err := own.buildGuests()
	if err != nil {
		return err
	}
	if images := os.Getenv("CONCORD_IMAGES"); images != "" {
		more, _ := filepath.Glob(filepath.Join(images, "*.elf"))
		programs = append(more, programs...)
	}
	host, ours, raw := filepath.Join(own.dir, "host"), filepath.Join(own.dir, "libconcord.so"), filepath.Join(own.dir, "image")
	if err := os.WriteFile(host+".c", hostSource, 0o666); err != nil {
		return err
	}
	for _, command := range [][]string{{"gcc", "-O2", host + ".c", "-o", host, "-ldl"}, {b.concord, "lib", "-o", ours}} {
		if _, err := measure(command...); err != nil {
			return err
		}
	}

	var ratios [2][]float64
	for _, program := range programs {
		name, peer, registers := strings.TrimSuffix(filepath.Base(program), ".elf"), nemuLibrary, "32"
		if name == "float" {
			peer, registers = nemuFloatLibrary, "64"
		}
		theirs, err := exec.LookPath(peer)
		if err != nil {
			fmt.Printf("%s: skipped, as %s is not on PATH\n", name, peer)
			continue
		}
		if _, err := measure("riscv64-linux-gnu-objcopy", "-O", "binary", program, raw); err != nil {
			return err
		}
		oneCore := []string{"taskset", "-c", "0", host}
		var runs [3]measurement
		for i, command := range [][]string{append(oneCore, theirs), append(oneCore, ours), {host, ours}} {
			if runs[i], err = median(3, append(command, raw, fmt.Sprint(steps), registers)...); err != nil {
				return err
			} else if runs[i].output != runs[0].output {
				return fmt.Errorf("%s ends with %q, and under NEMU with %q", name, runs[i].output, runs[0].output)
			}
		}
		rate := func(m measurement) float64 { return steps / m.wall.Seconds() / 1e6 }
		fmt.Printf("%s, in million steps a second: NEMU %.1f; concord %.1f on one core, %.1f on all\n", name, rate(runs[0]), rate(runs[1]), rate(runs[2]))
		for i := range ratios {
			ratios[i] = append(ratios[i], rate(runs[i+1])/rate(runs[0]))
		}
	}
	for i, cores := range []string{"one core", "all cores"} {
		b.atLeast("beside NEMU's library on "+cores+", geometric mean", geometricMean(ratios[i]), 2, "x")
		b.atLeast("beside NEMU's library on "+cores+", the worst", slices.Min(ratios[i]), 1, "x")
	}
	return nil
}
