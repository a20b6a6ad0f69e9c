package fuzz

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, options Options, programs uint64) *Result {
	t.Helper()
	options.DUT.Kind, options.REF.Kind = lockstep.Builtin, lockstep.Builtin
	c, err := Open(t.Context(), options)
	check(t, err)
	t.Cleanup(c.Close)
	result, err := c.Run(Budget{Seed: 1, Programs: programs})
	check(t, err)
	return result
}

func TestEveryFaultIsFoundAndShrunk(t *testing.T) {
	for kind := rv.NoFault + 1; int(kind) < len(rv.Faults); kind++ {
		for _, xlen := range []int{32, 64} {
			options := Options{Shape: gen.Shape{Pieces: 300, Turns: 2}, Workers: 1}
			options.Hart = rv.Config{ISA: riscv.Everything(xlen), Fault: rv.Fault{Kind: kind}}
			f := run(t, options, 100).Finding
			if f == nil || f.Mismatch == nil {
				t.Fatalf("RV%d: %v was not found", xlen, options.Hart.Fault)
			}
			if check(t, f.Shrink(time.Hour)); f.Mismatch == nil || f.Program.Length() > 20 {
				t.Errorf("RV%d: %v was shrunk to\n%s", xlen, options.Hart.Fault, f.Program.Listing())
			}
		}
	}
}

func TestACoreAgreesWithItself(t *testing.T) {
	hasJIT := must(board.Empty(must(board.ReadMap("virt")), rv.Config{ISA: riscv.Everything(64), Choices: rv.DefaultChoices()})).Hart.Compiles()
	for _, xlen := range []int{32, 64} {
		for _, jit := range []bool{false, hasJIT} {
			options := Options{JIT: jit, Shape: gen.Shape{Turns: 16}}
			options.Hart.ISA = riscv.Everything(xlen)
			if r := run(t, options, 5); r.Finding != nil || r.Programs != 5 || r.Compared < 5*1000 {
				t.Errorf("RV%d, JIT %t: %d programs passed, and then %+v", xlen, jit, r.Programs, r.Finding)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWorkersDoNotChangeTheFinding(t *testing.T) {
	options := Options{Shape: gen.Shape{Pieces: 10, Turns: 1}, Workers: 1}
	options.Hart.Fault.Kind = rv.FalseSC
	alone := run(t, options, 1000).Finding
	options.Workers = 5
	if together := run(t, options, 1000).Finding; alone == nil || together == nil || alone.Seed != together.Seed {
		t.Errorf("one worker finds %+v, and five find %+v", alone, together)
	}
}

func TestEveryHazardIsDocumented(t *testing.T) {
	for _, h := range vet.Hazards() {
		page := "fuzz.md"
		if h.Deviation {
			_, err := os.Stat(filepath.Join("../../examples/peers", h.Name+".s"))
			check(t, err)
			page = "peers.md"
		}
		if !strings.Contains(string(must(os.ReadFile("../../docs/"+page))), "`"+h.Name+"`") {
			t.Errorf("%s does not name %s", page, h.Name)
		}
	}
}

// The built-in core passes each program, and the QEMU that its name tells of fails it.
func TestDeviationsAreThePeers(t *testing.T) {
	const compiler, qemu = "riscv64-unknown-elf-gcc", "qemu-system-riscv64"
	if _, err := exec.LookPath(compiler); err != nil {
		t.Skip(compiler, "is not installed")
	}
	version, _ := exec.Command(qemu, "-version").Output()
	old, recent := strings.Contains(string(version), "version 7.2"), strings.Contains(string(version), "version 10.0")
	if !old && !recent {
		t.Log("only the built-in core is checked, as QEMU 7.2 or 10.0 is not installed")
	}
	const dir = "../../examples/peers"
	for _, source := range must(filepath.Glob(dir + "/*.s")) {
		name, image := filepath.Base(source), filepath.Join(t.TempDir(), "a.elf")
		if output, err := exec.Command(compiler, "-march=rv64gc_zbb", "-mabi=lp64", "-nostdlib", "-Ttext=0x80000000", "-I", dir, source, "-o", image).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		cpu, hart := "rv64,c=false", rv.Config{ISA: riscv.Everything(64).Without(riscv.C), Choices: rv.DefaultChoices()}
		if name == "qemu-without-s.s" {
			cpu, hart.Modes = cpu+",s=false,h=false", "MU"
		}
		if b := must(board.New(board.Spec{Image: image, Hart: hart})); b.Run(t.Context(), 1000) != board.Exited || b.Code != 0 {
			t.Errorf("the built-in core fails %s", name)
		}
		if !old && !recent {
			continue
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		err := exec.CommandContext(ctx, qemu, "-M", "virt", "-cpu", cpu, "-nodefaults", "-display", "none", "-bios", "none", "-kernel", image).Run()
		cancel()
		exit, _ := errors.AsType[*exec.ExitError](err)
		if deviates := strings.HasPrefix(name, "qemu-") || old && strings.HasPrefix(name, "qemu7-"); deviates != (exit != nil && exit.ExitCode() == 1) {
			t.Errorf("%s on QEMU: %v", name, err)
		}
	}
}

func TestPeersAreToldByTheirTitles(t *testing.T) {
	for title, want := range map[string]prog.Peers{"QEMU 7.2.22": prog.OldQEMU, "QEMU 8.2.2": prog.QEMU, "QEMU 10.0.13": prog.NewQEMU} {
		if got := peersOf(&lockstep.Kind{Name: "qemu"}, title); got != want {
			t.Errorf("%s is %b", title, got)
		}
	}
}
