package cores

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

const compiler, emulator = "riscv64-linux-gnu-gcc", "qemu-system-riscv64"

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

// tour builds the program in testdata, with some rounds of its lr/sc loop.
func tour(t *testing.T, rounds int) string {
	need(t, compiler)
	path := filepath.Join(t.TempDir(), "tour.elf")
	if output, err := exec.Command(compiler, "-nostdlib", "-static", "-march=rv64g_zbs", "-Wl,-Ttext=0x80000000,--build-id=none",
		fmt.Sprint("-DROUNDS=", rounds), "-o", path, "testdata/tour.S").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

// side returns a core by its name. For gdb it starts a QEMU.
func side(t *testing.T, name string) lockstep.Side {
	if program := map[string]string{"qemu": emulator, "gdb": emulator, "spike": "spike"}[name]; program != "" {
		need(t, program)
	}
	if name == "gdb" {
		dir, err := os.MkdirTemp("", "stub") // the path of a socket must be short
		if err != nil {
			t.Fatal(err)
		}
		name = "gdb:" + filepath.Join(dir, "s")
		child, err := proc.Start(t.Context(), exec.Command(emulator, "-M", "virt", "-bios", "none", "-nodefaults", "-display", "none", "-S",
			"-gdb", "unix:"+filepath.Join(dir, "s")+",server=on,wait=off"))
		if err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { child.Kill(); os.RemoveAll(dir) })
		for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(dir, "s")); err == nil {
				break
			}
		}
	}
	kind, arg, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return lockstep.Side{Kind: kind, Arg: arg}
}

func try(t *testing.T, image string, setup lockstep.Setup) (lockstep.Result, error) {
	setup.Limit, setup.Patience = cmp.Or(setup.Limit, 1e5), time.Minute
	setup.NewBoard = func(config rv.Config) (*board.Board, error) {
		return board.New(board.Spec{Image: image, Hart: config, RAMSize: 4 << 20})
	}
	session, err := lockstep.Open(t.Context(), setup)
	if err != nil {
		return lockstep.Result{}, err
	}
	defer session.Close()
	return session.Run()
}

func run(t *testing.T, image string, setup lockstep.Setup) lockstep.Result {
	t.Helper()
	result, err := try(t, image, setup)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustMatch(t *testing.T, result lockstep.Result) {
	t.Helper()
	if result.Mismatch != nil {
		var report strings.Builder
		result.Mismatch.Write(&report)
		t.Fatal(report.String())
	}
	if result.Stop != board.Exited || result.Code != 0 {
		t.Fatalf("the guest did not pass: %+v", result)
	}
}

func TestNoFalseAlarm(t *testing.T) {
	image := tour(t, 4)
	for _, pair := range []string{"builtin builtin", "builtin qemu", "qemu builtin", "builtin spike", "builtin gdb", "spike qemu", "qemu qemu", "gdb qemu"} {
		t.Run(pair, func(t *testing.T) {
			dut, ref, _ := strings.Cut(pair, " ")
			result := run(t, image, lockstep.Setup{DUT: side(t, dut), REF: side(t, ref)})
			if mustMatch(t, result); result.Adopted[lockstep.Interrupt] != 1 {
				t.Errorf("adopted %v, want one interrupt", result.Adopted)
			}
		})
	}
	t.Run("qemu follows", func(t *testing.T) {
		setup := lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, "qemu")}
		setup.DUT.Leads = true
		mustMatch(t, run(t, image, setup))
	})
	t.Run("every", func(t *testing.T) {
		mustMatch(t, run(t, tour(t, 200_000), lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, "qemu"), Every: 100_000, Limit: 1e7}))
	})
}

func TestSpikeDropsReservations(t *testing.T) {
	result := run(t, tour(t, 10_000), lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, "spike")})
	if mustMatch(t, result); result.Adopted[lockstep.FailedSC] == 0 {
		t.Errorf("adopted %v, want SC failures", result.Adopted)
	}
}

// Each fault must be blamed on the instruction at which two built-in cores see it.
func TestEveryFaultIsCaught(t *testing.T) {
	image := tour(t, 4)
	for _, ref := range []string{"qemu", "spike"} {
		for kind := range rv.FaultKind(len(rv.Faults) - 1) {
			setup := lockstep.Setup{Hart: rv.Config{Fault: rv.Fault{Kind: kind + 1}}}
			t.Run(ref+"/"+setup.Hart.Fault.String(), func(t *testing.T) {
				setup.DUT, setup.REF = side(t, "builtin"), side(t, "builtin")
				want := run(t, image, setup).Mismatch
				setup.REF = side(t, ref)
				got := run(t, image, setup).Mismatch
				isLate := ref == "spike" && setup.Hart.Fault.Kind == rv.WrongEPC // its log shows mepc when that is read
				if want == nil || got == nil || got.Since != got.Index || got.Step.PC != want.Step.PC && !isLate {
					t.Fatalf("got %+v, want %+v", got, want)
				}
			})
		}
	}
}

// What only the leader shows is held against a follower's memory, and never adopted.
func TestWrongStoreBetweenTwoCores(t *testing.T) {
	image := tour(t, 4)
	for _, ref := range []string{"qemu", "gdb"} {
		setup := lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, ref), Hart: rv.Config{Fault: rv.Fault{Kind: rv.WrongStore}}}
		setup.DUT.Leads = true
		if m := run(t, image, setup).Mismatch; m == nil || m.Step.Store.Size == 0 || m.Differences[0].Right != 0x1234 {
			t.Errorf("%s: got %+v, want the first store", ref, m)
		}
	}
}

func TestEveryBisects(t *testing.T) {
	image := tour(t, 100_000)
	for _, kind := range []rv.FaultKind{rv.WrongResult, rv.LostStore} {
		setup := lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, "qemu"), Every: 100_000, Limit: 1e6}
		setup.Hart.Fault = rv.Fault{Kind: kind, From: 250_000}
		if m := run(t, image, setup).Mismatch; m == nil || m.Index-250_000 >= 6 || m.Since != m.Index {
			t.Errorf("%v: got %+v, want one of the six instructions of the loop", setup.Hart.Fault, m)
		}
	}
}

func TestLimitStopsJustBeforeAFault(t *testing.T) {
	setup := lockstep.Setup{DUT: side(t, "builtin"), REF: side(t, "qemu"), Hart: rv.Config{Fault: rv.Fault{Kind: rv.LostStore, From: 300}}}
	image := tour(t, 1000)
	m := run(t, image, setup).Mismatch
	if m == nil {
		t.Fatal("no mismatch")
	}
	setup.Limit = m.Index
	if result := run(t, image, setup); result.Mismatch != nil || result.Compared != m.Index {
		t.Errorf("with the limit at %d, got %+v", m.Index, result)
	}
}

func TestISADifferenceIsNamed(t *testing.T) {
	image, narrow := tour(t, 4), riscv.Everything(64).Without(riscv.Zbs)
	for _, pair := range []string{"builtin builtin", "builtin qemu", "qemu builtin", "builtin spike", "qemu spike"} {
		t.Run(pair, func(t *testing.T) {
			dut, ref, _ := strings.Cut(pair, " ")
			setup := lockstep.Setup{DUT: side(t, dut), REF: side(t, ref)}
			setup.REF.ISA = narrow
			if m := run(t, image, setup).Mismatch; m == nil || !strings.Contains(strings.Join(m.Notes, ""), "Zbs, which the device has and the reference lacks") {
				t.Errorf("got %+v", m)
			}
		})
	}
}

// flips holds a change of one bit for each field. Each returns false if a record has no such value.
var flips = map[lockstep.Fields]func(*lockstep.Record) bool{
	lockstep.NextPC:      func(r *lockstep.Record) bool { r.Next ^= 16; return true },
	lockstep.Instruction: func(r *lockstep.Record) bool { r.Word ^= 1 << 20; return true },
	lockstep.Registers:   func(r *lockstep.Record) bool { return flipReg(r, 6) },
	lockstep.Floats:      func(r *lockstep.Record) bool { return flipReg(r, riscv.F0+2) },
	lockstep.Mode:        func(r *lockstep.Record) bool { r.Priv ^= 2; return true },
	lockstep.NextMode:    func(r *lockstep.Record) bool { r.NextPriv ^= 2; return true },
	lockstep.Causes:      func(r *lockstep.Record) bool { r.Cause ^= 1; return r.Trapped },
	lockstep.TrapValues:  func(r *lockstep.Record) bool { r.TrapValue ^= 1 << 40; return r.Trapped },
	lockstep.Loads:       func(r *lockstep.Record) bool { r.Load.Address ^= 8; return r.Load.Size != 0 },
	lockstep.Stores:      func(r *lockstep.Record) bool { r.Store.Value ^= 8; return r.Store.Size != 0 },
	lockstep.CSRs: func(r *lockstep.Record) bool {
		i := slices.IndexFunc(r.CSRs, func(c lockstep.CSR) bool { return c.Number == riscv.Mscratch && c.Value != 0 })
		if i >= 0 {
			r.CSRs[i].Value ^= 1 << 50
		}
		return i >= 0
	},
}

func flipReg(r *lockstep.Record, n uint8) bool {
	i := slices.IndexFunc(r.Regs, func(reg lockstep.Reg) bool { return reg.Number == n && reg.Value != 0 })
	if i >= 0 {
		r.Regs[i].Value ^= 1 << 33
	}
	return i >= 0
}

// A flipper changes the first record in the image that shows a field.
type flipper struct {
	lockstep.Core
	field lockstep.Fields
	pc    *uint64 // of that record
}

func (f flipper) Traits() lockstep.Traits {
	traits := f.Core.Traits()
	traits.Inspects = 0
	return traits
}

func (f flipper) Next() (*lockstep.Record, error) {
	r, err := f.Core.Next()
	if err != nil || *f.pc != 0 || r.PC <= 0x80000000 || !r.Shows.Has(f.field) {
		return r, err
	}
	changed := *r
	if changed.Regs, changed.CSRs = slices.Clone(r.Regs), slices.Clone(r.CSRs); flips[f.field](&changed) {
		*f.pc, r = r.PC, &changed
	}
	return r, nil
}

func TestOneFlippedBit(t *testing.T) {
	image := tour(t, 4)
	for name, fields := range map[string]lockstep.Fields{
		"qemu":  lockstep.NextPC | lockstep.Registers | lockstep.Floats | lockstep.CSRs | lockstep.Causes | lockstep.TrapValues,
		"gdb":   lockstep.NextPC | lockstep.Registers | lockstep.Floats | lockstep.CSRs | lockstep.NextMode,
		"spike": lockstep.Everything,
	} {
		for field := range flips {
			if !fields.Has(field) {
				continue
			}
			t.Run(name+"/"+field.String(), func(t *testing.T) {
				var pc uint64
				setup := lockstep.Setup{DUT: side(t, name), REF: side(t, "builtin"), Limit: 100}
				kind, open := *setup.DUT.Kind, setup.DUT.Kind.Open
				kind.Open = func(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
					core, err := open(ctx, spec)
					return flipper{core, field, &pc}, err
				}
				setup.DUT.Kind, setup.DUT.Leads = &kind, true
				if m := run(t, image, setup).Mismatch; m == nil || m.Step.PC != pc || m.Differences[0].Field != field {
					t.Errorf("flipped at %#x, and got %+v", pc, m)
				}
			})
		}
	}
}
