package main

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed testdata/guest
var guestSources embed.FS

// An emulator is one side of a comparison.
type emulator string

const (
	compiled    emulator = "concord"
	interpreted emulator = "concord -no-jit"
	qemu        emulator = "qemu-system-riscv64"
	spike       emulator = "spike"
	nemu        emulator = "riscv64-nemu-interpreter"
)

// A workload holds the arguments of each emulator that can run it.
type workload struct {
	name  string
	until string // the text that ends it, if it does not end by itself
	args  map[emulator][]string
}

// emu times our own guest programs, and what $CONCORD_IMAGES holds: further
// programs that end as testdata/guest/start.S does (*.elf), Linux for the virt
// board (Image, initrd), and Linux for XiangShan (xiangshan.bin).
func (b *bench) emu() error {
	workloads, err := b.workloads()
	if err != nil {
		return err
	}
	ratios := map[emulator][]float64{}
	var interpreter []float64
	for _, w := range workloads {
		times := map[emulator]float64{}
		fmt.Printf("%s:", w.name)
		for _, e := range []emulator{compiled, interpreted, qemu, spike, nemu} {
			if w.args[e] == nil || e != compiled && e != interpreted && isMissing(string(e)) {
				continue
			}
			if times[e], err = b.secondsOf(e, w); err != nil {
				return err
			}
			ratios[e] = append(ratios[e], times[e]/times[compiled])
			fmt.Printf(" %s %.3f s;", e, times[e])
		}
		if fmt.Println(); times[spike] != 0 {
			interpreter = append(interpreter, times[spike]/times[interpreted])
		}
	}
	for _, peer := range []struct {
		emulator
		target float64
	}{{qemu, 2}, {spike, 4}, {nemu, 4}} {
		if all := ratios[peer.emulator]; all != nil {
			b.atLeast(fmt.Sprintf("beside %s, geometric mean", peer.emulator), geometricMean(all), peer.target, "x")
			b.atLeast(fmt.Sprintf("beside %s, the worst", peer.emulator), slices.Min(all), 1, "x")
		}
	}
	if interpreter != nil {
		b.atLeast("the interpreter beside spike, geometric mean", geometricMean(interpreter), 1, "x")
		b.atLeast("the interpreter beside spike, the worst", slices.Min(interpreter), 1, "x")
	}
	return nil
}

// secondsOf returns the median of as many runs as fit in two seconds.
func (b *bench) secondsOf(e emulator, w workload) (float64, error) {
	command := strings.Fields(string(e))
	if e == compiled || e == interpreted {
		command = append([]string{b.concord, "emu", "-b"}, command[1:]...)
	}
	var times []time.Duration
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		wall, err := timeUntil(w.until, append(command, w.args[e]...))
		if err != nil {
			return 0, err
		}
		times = append(times, wall)
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds(), nil
}

// timeUntil times a command until it prints a line with some text, or else until it succeeds.
func timeUntil(text string, command []string) (time.Duration, error) {
	if text == "" {
		m, err := measure(command...)
		return m.wall, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	output, err := cmd.StdoutPipe()
	start := time.Now()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return 0, err
	}
	defer func() { cancel(); _ = cmd.Wait() }()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return time.Since(start), nil
		}
	}
	return 0, fmt.Errorf("%s never printed %q", command[0], text)
}

func (b *bench) workloads() (list []workload, err error) {
	programs, err := b.buildGuests()
	if err != nil {
		return nil, err
	}
	images := os.Getenv("CONCORD_IMAGES")
	if images == "" {
		fmt.Println("CONCORD_IMAGES is not set, so CoreMark and Linux are left out")
	} else {
		more, _ := filepath.Glob(filepath.Join(images, "*.elf"))
		programs = append(more, programs...)
	}
	for _, program := range programs {
		name := strings.TrimSuffix(filepath.Base(program), ".elf")
		raw, ours := filepath.Join(b.dir, name+".bin"), []string{"-board", "spike", "-m", "256", program}
		if _, err := measure("riscv64-linux-gnu-objcopy", "-O", "binary", program, raw); err != nil {
			return nil, err
		}
		list = append(list, workload{name: name, args: map[emulator][]string{
			compiled: ours, interpreted: ours, spike: {"-m256", program}, nemu: {"-b", raw},
			qemu: {"-M", "spike", "-m", "256", "-nographic", "-bios", program},
		}})
	}
	if images == "" {
		return list, nil
	}

	const firmware, console = "/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_jump.elf", "console=ttyS0"
	kernel, initrd, xiangShan := filepath.Join(images, "Image"), filepath.Join(images, "initrd"), filepath.Join(images, "xiangshan.bin")
	linux := []string{"-m", "512", "-kernel", kernel, "-initrd", initrd, "-append", console}
	return append(list,
		workload{"Linux to a shell", "built-in shell", map[emulator][]string{
			compiled: append(linux, firmware), interpreted: append(linux, firmware),
			qemu:  append(linux, "-M", "virt", "-nographic", "-bios", firmware),
			spike: {"-m512", "--isa=rv64gc_zicntr_zba_zbb_zbs_zicond_sstc", "--kernel=" + kernel, "--initrd=" + initrd, "--bootargs=" + console, firmware},
		}},
		workload{"XiangShan's Linux", "", map[emulator][]string{compiled: {"-board", "xiangshan", xiangShan}, nemu: {"-b", xiangShan}}},
	), nil
}

func (b *bench) buildGuests() (programs []string, err error) {
	folder := filepath.Join(b.dir, "guest")
	sources, _ := fs.Sub(guestSources, "testdata/guest")
	if err := os.CopyFS(folder, sources); err != nil {
		return nil, err
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.c"))
	for _, file := range files {
		programs = append(programs, strings.TrimSuffix(file, ".c")+".elf")
		if _, err := measure("riscv64-linux-gnu-gcc", "-O2", "-mcmodel=medany", "-fno-pie", "-static", "-ffreestanding", "-fno-math-errno",
			"-nostdlib", "-Wl,--build-id=none", "-T", filepath.Join(folder, "link.ld"), filepath.Join(folder, "start.S"), file,
			"-o", programs[len(programs)-1]); err != nil {
			return nil, err
		}
	}
	return programs, nil
}
