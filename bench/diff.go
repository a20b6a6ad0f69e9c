package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/proc"
)

// diffRate returns the instructions a second of a whole diff command, which must compare so many.
func (b *bench) diffRate(instructions int, args ...string) (float64, error) {
	m, err := measure(append([]string{b.concord, "diff", "-json", "-I", fmt.Sprint(instructions)}, args...)...)
	if err != nil {
		return 0, err
	}
	var result struct{ Compared int }
	lines := strings.Split(strings.TrimSpace(m.output), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &result); err != nil || result.Compared != instructions {
		return 0, errors.Join(err, fmt.Errorf("diff %v compared %d instructions, not %d", args, result.Compared, instructions))
	}
	return float64(instructions) / m.wall.Seconds(), nil
}

// diffGuests returns a program of indirect jumps and one of floating point.
func (b *bench) diffGuests() ([]string, error) {
	programs := []string{filepath.Join(b.dir, "guest", "jumps.elf"), filepath.Join(b.dir, "guest", "float.elf")}
	if _, err := os.Stat(programs[0]); err == nil {
		return programs, nil
	}
	_, err := b.buildGuests()
	return programs, err
}

// stepRate returns the rate of what NEMU's bridge does: a step and a read of the registers, through QEMU's GDB stub.
func stepRate(program string) (float64, error) {
	ours, theirs, err := proc.SocketPair()
	if err != nil {
		return 0, err
	}
	defer ours.Close()
	cmd := exec.Command("qemu-system-riscv64", "-M", "virt", "-m", "256", "-bios", program, "-nodefaults", "-display", "none", "-S",
		"-chardev", "socket,id=stub,fd=3", "-gdb", "chardev:stub")
	cmd.ExtraFiles = []*os.File{theirs}
	child, err := proc.Start(context.Background(), cmd)
	if err != nil {
		return 0, err
	}
	defer child.Kill()
	client, err := gdbrsp.NewClient(ours)
	if err != nil {
		return 0, child.Explain(err)
	}
	steps, start := 0, time.Now()
	for ; time.Since(start) < 2*time.Second; steps++ {
		for _, request := range []string{"s", "g"} {
			if _, err := client.Ask(request); err != nil {
				return 0, child.Explain(err)
			}
		}
	}
	return float64(steps) / time.Since(start).Seconds(), nil
}

func (b *bench) diffQEMU() error {
	programs, err := b.diffGuests()
	if err != nil {
		return err
	}
	for _, program := range programs {
		loop, err1 := stepRate(program)
		each, err2 := b.diffRate(400_000, "-ref", "qemu", "-m", "256", program)
		some, err3 := b.diffRate(100_000_000, "-ref", "qemu", "-m", "256", "-every", "1M", program)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		name := filepath.Base(program)
		fmt.Printf("%s, instructions a second: step and read %.0f, diff %.0f, diff -every 1M %.0f\n", name, loop, each, some)
		b.atLeast(name+", every instruction", each/loop, 10, "x")
		b.atLeast(name+", -every 1M", some/loop, 1000, "x")
	}
	return nil
}

func (b *bench) diffSpike() error {
	const instructions = 5_000_000
	programs, err := b.diffGuests()
	if err != nil {
		return err
	}
	log := filepath.Join(b.dir, "commits")
	defer os.Remove(log)
	for _, program := range programs {
		// Spike counts its boot ROM too, and ends a stretch early at each CSR write.
		alone, err1 := measure("spike", "-m256", "--log-commits", "--log="+log, fmt.Sprint("--instructions=", instructions+10_000), program)
		live, err2 := b.diffRate(instructions, "-ref", "spike", "-m", "256", program)
		stored, err3 := b.diffRate(instructions, "-ref", "log:"+log, "-m", "256", program)
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		name, writing := filepath.Base(program), instructions/alone.wall.Seconds()
		fmt.Printf("%s, instructions a second: Spike's log %.0f, diff %.0f\n", name, writing, live)
		b.atLeast(name+", of Spike's own rate", 100*live/writing, 90, "%")
		b.atLeast(name+", from the stored log", stored/1e6, 5, " million a second")
	}
	return nil
}

func (b *bench) diffMemory() error {
	programs, err := b.diffGuests()
	if err != nil {
		return err
	}
	var peaks [2]float64
	for i, limit := range []string{"5M", "50M"} {
		if peaks[i], err = b.peakMegabytes(b.concord, "diff", "-ref", "builtin", "-m", "256", "-I", limit, programs[0]); err != nil {
			return err
		}
	}
	fmt.Printf("peak memory: %.0f MB for 5 million instructions, %.0f MB for 50 million\n", peaks[0], peaks[1])
	b.atMost("growth with ten times the length", peaks[1]/peaks[0], 1.2, "x")
	return nil
}
