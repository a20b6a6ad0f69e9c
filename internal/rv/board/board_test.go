package board

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// tool returns the output of a program, and skips the test if it is not installed.
func tool(t *testing.T, name string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", name, err, output)
	}
	return string(output)
}

// build returns the path of a program of testdata, linked for the start of the RAM.
func build(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	tool(t, "riscv64-linux-gnu-gcc", "-nostdlib", "-static", "-fno-pic", "-mno-relax", "-Wl,-Ttext=0x80000000,--build-id=none", "-o", path, "testdata/"+name+".S")
	return path
}

func writeFile(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func rawImage(t testing.TB, words ...uint32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return writeFile(t, data)
}

func start(t *testing.T, spec Spec) (*Board, *bytes.Buffer) {
	t.Helper()
	b, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	output := new(bytes.Buffer)
	b.Console.Output = output
	return b, output
}

// An ending is what a whole run comes to.
type ending struct {
	Stop        Stop
	Output      string
	Steps, Time uint64
	Registers   [32]uint64
}

func endingOf(b *Board, stop Stop, output *bytes.Buffer) ending {
	return ending{stop, output.String(), b.Hart.Steps, b.Time(), [32]uint64(b.Hart.Regs[:])}
}

const plenty = 1 << 32

// ticks starts the program of that name, and returns how it ends in one Run.
func ticks(t *testing.T) (fresh func(interpret bool) (*Board, *bytes.Buffer), want ending) {
	image := build(t, "ticks")
	fresh = func(interpret bool) (*Board, *bytes.Buffer) {
		b, output := start(t, Spec{Image: image, RAMSize: 4 << 20, Hart: rv.Config{Interpret: interpret}})
		b.Console.Script([]Cue{{Send: "ONE"}, {Expect: "E"}, {Expect: "a", Send: "TWO"}}, "")
		return b, output
	}
	b, output := fresh(false)
	want = endingOf(b, b.Run(t.Context(), plenty), output)
	if want.Stop != Exited || len(want.Output) != 406 || b.Idle == 0 {
		t.Fatalf("the program ended as %+v, after %d cycles of sleep", want, b.Idle)
	}
	return fresh, want
}

func TestRunsRepeatHoweverTheyAreCut(t *testing.T) {
	fresh, want := ticks(t)
	rng := rand.New(rand.NewPCG(1, 2))
	for _, stepsInTen := range []int{0, 0, 5, 9, 10} {
		b, output := fresh(rng.IntN(2) == 0)
		var stop Stop
		for stop == Running {
			if rng.IntN(10) < stepsInTen {
				stop = b.Step(t.Context(), new(rv.Commit))
			} else {
				stop = b.Run(t.Context(), rng.Uint64N(300))
			}
		}
		if diff := cmp.Diff(want, endingOf(b, stop, output)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestRewindChangesNothing(t *testing.T) {
	fresh, want := ticks(t)
	rng := rand.New(rand.NewPCG(3, 4))
	b, output := fresh(false)
	first, recent := b.Checkpoint(), b.Checkpoint()
	for range 2 {
		first.Rewind()
		var stop Stop
		for stop == Running {
			recent.Advance()
			b.Run(t.Context(), rng.Uint64N(50_000))
			recent.Rewind()
			stop = b.Run(t.Context(), rng.Uint64N(20_000))
		}
		if diff := cmp.Diff(want, endingOf(b, stop, output)); diff != "" {
			t.Error(diff)
		}
	}
}

func reload(t *testing.T, b *Board) *Board {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot")
	if err := b.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path, Spec{})
	if err != nil {
		t.Fatal(err)
	}
	loaded.Console.TakeOver(&b.Console)
	return loaded
}

func TestSnapshotsChangeNothing(t *testing.T) {
	fresh, want := ticks(t)
	b, output := fresh(false)
	stop := b.Run(t.Context(), 20)
	for stop == Running {
		b = reload(t, b)
		stop = b.Run(t.Context(), want.Steps/7)
	}
	if diff := cmp.Diff(want, endingOf(b, stop, output)); diff != "" {
		t.Error(diff)
	}
}

func TestDiskIsRewoundAndSavedButNeverWritten(t *testing.T) {
	disk := writeFile(t, []byte("first sector"))
	b, _ := start(t, Spec{Image: rawImage(t, 0x6f), RAMSize: 1 << 20, Disk: disk})
	b.disk.Disk.Write(0, []byte("F"))
	c := b.Checkpoint()
	for range 2 {
		b.disk.Disk.Write(1, []byte("I"))
		c.Rewind()
	}
	got := make([]byte, 5)
	reload(t, b).disk.Disk.Read(0, got)
	if file, _ := os.ReadFile(disk); string(got) != "First" || string(file) != "first sector" {
		t.Errorf("the disk has %q, and its file %q", got, file)
	}
}

func TestDamagedSnapshotsAreRefused(t *testing.T) {
	b, _ := start(t, Spec{Image: rawImage(t, 0x6f), RAMSize: 1 << 20})
	var whole bytes.Buffer
	if err := b.writeSnapshot(&whole); err != nil {
		t.Fatal(err)
	}
	data := whole.Bytes()
	for at := 32; at < len(data); at += 37 {
		flipped := bytes.Clone(data)
		flipped[at] ^= 0x10
		for _, damaged := range [][]byte{data[:at], flipped} {
			if _, err := Load(writeFile(t, damaged), Spec{}); err == nil {
				t.Errorf("damage at byte %d went unnoticed", at)
			}
		}
	}
	_, err := Load(writeFile(t, bytes.Replace(data, []byte(" 1\n"), []byte(" 9\n"), 1)), Spec{})
	if err == nil || !strings.Contains(err.Error(), "version 9") {
		t.Errorf("a later version gave %v", err)
	}
}

func TestVirtAnswersAsQEMU(t *testing.T) {
	image := build(t, "probe")
	want := tool(t, "qemu-system-riscv64", "-M", "virt", "-display", "none", "-monitor", "none", "-serial", "stdio",
		"-global", "virtio-mmio.force-legacy=false", "-bios", image)
	b, output := start(t, Spec{Image: image})
	if stop := b.Run(t.Context(), plenty); stop != Exited {
		t.Errorf("stopped with %d", stop)
	}
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(output.String())); diff != "" {
		t.Error(diff)
	}
}

func TestDeviceTreeSatisfiesDTC(t *testing.T) {
	image := rawImage(t, 0x6f)
	b, _ := start(t, Spec{Image: image, Kernel: image, Initrd: image, Append: "quiet", Hart: rv.Config{ISA: riscv.Everything(32)}})
	size := binary.BigEndian.Uint32(b.Hart.Memory().Bytes(b.Tree+4, 4))
	source := tool(t, "dtc", "-I", "dtb", writeFile(t, b.Hart.Memory().Bytes(b.Tree, uint64(size))))
	for _, want := range []string{`bootargs = "quiet"`, "initrd-start = <0x00 0x84400000>", `"riscv,sv32"`, "reg = <0x00 0x80000000 0x00 0x8000000>"} {
		if !strings.Contains(source, want) || strings.Contains(source, "Warning") {
			t.Fatalf("want %s and no warning in:\n%s", want, source)
		}
	}
}

func TestDebianFirmwareBoots(t *testing.T) {
	spec := Spec{Image: "/usr/lib/riscv64-linux-gnu/opensbi/generic/fw_dynamic.bin", Kernel: "/usr/lib/u-boot/qemu-riscv64_smode/u-boot.bin"}
	for _, path := range []string{spec.Image, spec.Kernel} {
		if _, err := os.Stat(path); err != nil {
			t.Skip("needs the packages opensbi and u-boot-qemu: ", err)
		}
	}
	spec.Disk = writeFile(t, []byte("text on the disk"))
	b, output := start(t, spec)
	b.Console.Script([]Cue{{"autoboot", "\n"}}, "=> ")
	if stop := b.Run(t.Context(), plenty); stop != Printed {
		t.Fatalf("stopped with %d after:\n%s", stop, output)
	}
	b = reload(t, b)
	b.Console.Type([]byte("virtio scan; virtio read 84000000 0 1; md.b 84000000 10; poweroff\n"))
	if stop := b.Run(t.Context(), plenty); stop != Exited || b.Code != 0 || !strings.Contains(output.String(), "text on the disk") {
		t.Errorf("stopped with %d after:\n%s", stop, output)
	}
}

func TestStuckGuestShowsItsFirstTrap(t *testing.T) {
	const nop, ecall, jumpToZero = 0x13, 0x73, 0x67
	for word, want := range map[uint32]rv.TrapAt{
		ecall:      {Trap: rv.Trap{Cause: rv.MachineCall}, PC: 0x80000004, Word: ecall, Steps: 7, Retired: 7},
		jumpToZero: {Trap: rv.Trap{Cause: rv.FetchFault, Why: rv.NothingThere}, Steps: 8, Retired: 8},
	} {
		b, _ := start(t, Spec{Image: rawImage(t, nop, word)})
		if stop := b.Run(t.Context(), plenty); stop != Stuck || b.Hart.FirstTrap != want || b.Hart.Steps > 20 {
			t.Errorf("stopped with %d after %d steps and %+v", stop, b.Hart.Steps, b.Hart.FirstTrap)
		}
	}
}

// TestDevicesSurviveAnyAccess also holds the board to its promise that an event is never in the past.
func TestDevicesSurviveAnyAccess(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	hot := []uint64{0, 0x100, 0x1000, 0x2000, 0x4000, 0xbf00, 0x200000, 0x201000}
	for _, name := range Names() {
		spec := Spec{Board: name, Image: rawImage(t, 0x10500073, 0xffdff06f), RAMSize: 1 << 20} // wfi in a loop
		if name == "virt" {
			spec.Disk = spec.Image
		}
		b, _ := start(t, spec)
		b.Hart.SetCSR(riscv.Mie, 0xfff)
		for range 100_000 {
			p := b.Map.Devices[rng.IntN(len(b.Map.Devices))]
			address, size := p.Base+(hot[rng.IntN(len(hot))]+rng.Uint64N(256)&^rng.Uint64N(8))%p.Size, 1<<rng.IntN(4)
			b.Load(address, size)
			b.Store(address, size, rng.Uint64()>>rng.IntN(64))
			b.Stopped = Running
			if before := b.Hart.Steps; b.Run(t.Context(), 3) != Running || b.Hart.Steps != before+3 || b.due <= b.Hart.Steps {
				t.Fatalf("%s did not run on after an access to %#x", name, address)
			}
		}
	}
}
