package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/shell"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// The four-core VexRiscv SMP under Verilator, without the two bugs that docs/exec.md describes.
const (
	vexBench                      = "vexriscv-smp-repaired-bench"
	vexRAM, vexConsole, vexFinish = "0x40000000:16M", "port:0x90000000", "0x90001000"
	vexCycles                     = 2_000_000
)

func (b *bench) rtlHarness() error {
	board := bare.Options{XLEN: 32}
	if err := errors.Join(board.SetRAM(vexRAM), board.SetConsole(vexConsole), board.SetFinish(vexFinish)); err != nil {
		return err
	}
	return b.harnessShare("exec:"+vexBench+" +image={hex}", target.Options{Bare: board}, litmus.RISCV, trace.RVWMO, vexCycles)
}

// rtlOwnTime measures the share of a hunt's time in which the simulator is not running.
func (b *bench) rtlOwnTime() error {
	times := filepath.Join(b.dir, "simulator-times")
	cmd := exec.Command(b.concord, "hunt", "-o", filepath.Join(b.dir, "rtl-hunt"), "-arch", "riscv", "-seed", "1", "-shrink=false", "-cycles", fmt.Sprint(vexCycles),
		"-target", "exec:time -a -f '%e %U %S' -o "+shell.Quote(times)+" "+vexBench+" +image={hex}",
		"-xlen", "32", "-ram", vexRAM, "-console", vexConsole, "-finish", vexFinish)
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	wall, cpu := time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	text, err := os.ReadFile(times)
	var simulating, simulatorCPU float64
	for line := range strings.Lines(string(text)) {
		var elapsed, user, system float64
		if _, err := fmt.Sscan(line, &elapsed, &user, &system); err != nil {
			return err
		}
		simulating, simulatorCPU = simulating+elapsed, simulatorCPU+user+system
	}
	b.atMost(fmt.Sprintf("concord's share of %.1f s of wall time", wall), 100-100*simulating/wall, 5, "%")
	b.atMost(fmt.Sprintf("concord's share of %.1f s of CPU time", cpu), 100-100*simulatorCPU/cpu, 5, "%")
	return err
}
