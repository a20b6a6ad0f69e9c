package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/concord-verify/concord/internal/rv"
)

// fuzzRate runs fuzz between built-in cores, and returns the instructions that it compared and its millions a second.
func (b *bench) fuzzRate(args ...string) (compared uint64, rate float64, err error) {
	m, err := measure(append([]string{b.concord, "fuzz", "-ref", "builtin", "-json", "-o", b.dir}, args...)...)
	if err != nil {
		return 0, 0, err
	}
	var last struct{ Compared uint64 }
	err = lastLine(m.output, &last)
	return last.Compared, float64(last.Compared) / m.wall.Seconds() / 1e6, err
}

func (b *bench) fuzzSpeed() error {
	for _, isa := range []string{"rv64gc_zba_zbb_zbs", "rv32imac"} {
		_, rate, err := b.fuzzRate("-isa", isa, "-time", "5s")
		if err != nil {
			return err
		}
		b.atLeast(isa+", every instruction compared", rate, 5, " M/s")
	}
	return nil
}

// fuzzJIT holds the JIT against single steps, which must agree, on a billion instructions.
func (b *bench) fuzzJIT() error {
	const goal = 1e9
	start, total := time.Now(), uint64(0)
	for round := 0; total < goal; round++ {
		compared, _, err := b.fuzzRate("-jit", "-isa", []string{"rv64gc_zba_zbb_zbs_zicond", "rv32gc_zba_zbb_zbs_zicond"}[round%2], "-time", "10s")
		if err != nil {
			return err
		}
		total += compared
	}
	fmt.Printf("the JIT agrees on %.2f billion instructions, in %.0f s\n", float64(total)/goal, time.Since(start).Seconds())
	return nil
}

func (b *bench) fuzzFaults() error {
	var slowest time.Duration
	for _, fault := range rv.Faults[1:] {
		start := time.Now()
		_, _, err := b.fuzzRate("-fault", fault.Name, "-time", "1m")
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
			return errors.Join(fmt.Errorf("%s was not found", fault.Name), err)
		}
		slowest = max(slowest, time.Since(start))
	}
	b.atMost("the slowest fault to find and shrink", slowest.Seconds(), 60, " s")
	return nil
}
