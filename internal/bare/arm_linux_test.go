package bare

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/litmus"
)

// QEMU runs the same whatever the memory types and the state of the caches. So
// these tests read the state, and decode it anew from the architecture's fields.

func save(t *testing.T, image *Image, format Format) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image."+string(format))
	data, _ := image.File(format)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
}

func bitsOf(value uint64, high, low int) uint64 { return value >> low & (1<<(high-low+1) - 1) }

// A stopped machine is QEMU at the end of an image.
type stopped struct {
	*testing.T
	*gdbrsp.Client
	registers map[string]gdbrsp.Register
}

func runToExit(t *testing.T, image *Image, format Format, machine string) *stopped {
	need(t, "qemu-system-aarch64")
	ours, theirs, err := proc.SocketPair()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close() })
	cmd := exec.Command("qemu-system-aarch64", append(strings.Fields(machine+
		" -nodefaults -display none -serial null -S -chardev socket,id=gdb,fd=3 -gdb chardev:gdb -kernel"), save(t, image, format))...)
	cmd.ExtraFiles = []*os.File{theirs}
	child, err := proc.Start(t.Context(), cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(child.Kill)
	s := &stopped{T: t}
	must := func(err error) {
		if err != nil {
			t.Fatal(child.Explain(err))
		}
	}
	s.Client, err = gdbrsp.NewClient(&proc.Watched{Stream: ours, Patience: time.Minute})
	must(err)
	s.registers, err = s.Registers()
	must(err)
	must(s.Do(fmt.Sprintf("Z0,%x,4", image.Symbols[1].Address)))
	_, err = s.Ask("c")
	must(err)
	return s
}

func (s *stopped) read(name string) uint64 {
	s.Helper()
	name = strings.ToLower(name)
	register, known := s.registers[name]
	if !known { // QEMU 7 knows some by their AArch32 names
		register, known = s.registers[strings.TrimSuffix(name, "_el1")]
	}
	reply, err := s.Ask(fmt.Sprintf("p%x", register.Number))
	value, ok := gdbrsp.Value(reply)
	if !known || err != nil || !ok {
		s.Fatalf("cannot read %s: %q, %v", name, reply, err)
	}
	return value
}

// describe walks this core's tables, and says how it sees an address.
func (s *stopped) describe(address uint64) string {
	tcr, table := s.read("TCR_EL1"), s.read("TTBR0_EL1")
	inputBits := 64 - int(bitsOf(tcr, 5, 0))
	if address>>inputBits != 0 {
		return "unmapped"
	}
	for level := 4 - (inputBits-12+8)/9; ; level++ {
		low := 12 + 9*(3-level)
		var bytes [8]byte
		if err := s.ReadMemory(table+8*bitsOf(address, low+8, low), bytes[:]); err != nil {
			s.Fatal(err)
		}
		d := binary.LittleEndian.Uint64(bytes[:])
		switch kind := bitsOf(d, 1, 0); {
		case kind == 3 && level < 3:
			if table = bitsOf(d, 47, 12) << 12; d>>59 != 0 {
				return "limited by a table"
			}
			continue
		case kind&1 == 0 || kind == 1 && (level == 0 || level == 3):
			return "unmapped"
		case bitsOf(d, 47, low) != address>>low || bitsOf(d, 10, 10) == 0:
			return "moved, or with no access flag"
		}
		attribute := s.read("MAIR_EL1") >> (8 * bitsOf(d, 4, 2)) & 0xff
		text := map[uint64]string{0x00: "Device-nGnRnE", 0xff: "Normal write-back " + [...]string{"unshared", "?", "outer", "inner"}[bitsOf(d, 9, 8)]}[attribute]
		return text + [...]string{" rw", " ?", " r", " ?"}[bitsOf(d, 7, 6)] + [...]string{"x", ""}[bitsOf(d, 53, 53)]
	}
}

func TestEveryArmCoreHasCachedSharedMemory(t *testing.T) {
	for _, c := range []struct {
		name, settings, machine string
		format                  Format
	}{
		{"EL1", "harts=2", "-M virt -smp 2 -cpu max", ELF},
		{"EL2", "harts=2 start=smc", "-M virt,virtualization=on -smp 2 -cpu cortex-a57", ELF},
		{"EL3", "harts=2 start=reset", "-M virt,secure=on,virtualization=on -smp 2 -cpu cortex-a53", ELF},
		{"spin table", "harts=2 start=spin:0xd8 ram=0x80000:3M console=pl011:0x3f201000", "-M raspi3b", Raw},
		{"48 bits", "harts=2 rom=0x40000000:100K ram=0x40204000:5000K finish=0x8000000000", "-M virt -smp 2 -cpu max", ELF},
	} {
		t.Run(c.name, func(t *testing.T) {
			image := build(t, litmus.AArch64, c.settings)
			s, b := runToExit(t, image, c.format, c.machine), image.board
			for core := range 2 {
				if err := s.Do(fmt.Sprintf("Hg%x", core+1)); err != nil {
					t.Fatal(err)
				}
				sctlr, tcr := s.read("SCTLR_EL1"), s.read("TCR_EL1")
				for _, f := range []struct {
					name      string
					got, want uint64
				}{
					{"PSTATE.M", bitsOf(s.read("cpsr"), 4, 0), 0b00101}, {"PSTATE.DAIF", bitsOf(s.read("cpsr"), 9, 6), 15},
					{"SCTLR.M", bitsOf(sctlr, 0, 0), 1}, {"SCTLR.A", bitsOf(sctlr, 1, 1), 0}, {"SCTLR.C", bitsOf(sctlr, 2, 2), 1},
					{"SCTLR.I", bitsOf(sctlr, 12, 12), 1}, {"SCTLR.WXN", bitsOf(sctlr, 19, 19), 0}, {"SCTLR.EE", bitsOf(sctlr, 25, 25), 0},
					{"TCR.EPD0", bitsOf(tcr, 7, 7), 0}, {"TCR.IRGN0", bitsOf(tcr, 9, 8), 1}, {"TCR.ORGN0", bitsOf(tcr, 11, 10), 1},
					{"TCR.SH0", bitsOf(tcr, 13, 12), 3}, {"TCR.TG0", bitsOf(tcr, 15, 14), 0}, {"TCR.EPD1", bitsOf(tcr, 23, 23), 1},
					{"TCR.IPS", bitsOf(tcr, 34, 32), min(bitsOf(s.read("ID_AA64MMFR0_EL1"), 3, 0), 5)},
					{"VBAR", s.read("VBAR_EL1"), image.Address + 0x800},
				} {
					if f.got != f.want {
						t.Errorf("core %d: %s is %#x, want %#x", core, f.name, f.got, f.want)
					}
				}
				if c.name == "EL2" && s.read("HCR_EL2") != 1<<31 { // no second stage, and the caches not overridden
					t.Errorf("core %d: HCR_EL2 is %#x", core, s.read("HCR_EL2"))
				}
				const data, device = "Normal write-back inner rw", "Device-nGnRnE rw"
				want := map[uint64]string{
					image.Address: "Normal write-back inner rx", b.Arena.Base: data, b.state.Base: data, b.heap.Base: data,
					b.heap.Base + b.heap.Size/2: data, b.RAM.Base + b.RAM.Size - 1: data, b.Console.Base: device,
					0: "unmapped", b.RAM.Base - 1: "unmapped", b.RAM.Base + b.RAM.Size: "unmapped", b.Console.Base + pageSize: "unmapped",
				}
				if b.Finish != 0 {
					want[b.Finish] = device
				}
				for address, want := range want {
					if got := s.describe(address); got != want {
						t.Errorf("core %d: %#x is %q, want %q", core, address, got, want)
					}
				}
			}
		})
	}
}

// binutils names the instructions, which also checks their encodings.
func TestArmBootKeepsItsOrder(t *testing.T) {
	const objdump = "aarch64-linux-gnu-objdump"
	need(t, objdump)
	image := build(t, litmus.AArch64, "start=spin:0xd8")
	listing, err := exec.Command(objdump, "-d", "--no-show-raw-insn", fmt.Sprint("--stop-address=", image.Address+vectorsOffset), save(t, image, ELF)).Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, m := range regexp.MustCompile(`(?m)\t(msr\t\w+|(dc|ic|tlbi|dsb)\t\w+|isb|eret|sev|st[rp]\w*)\b`).FindAllStringSubmatch(string(listing), -1) {
		got = append(got, strings.Replace(strings.TrimPrefix(m[1], "msr\t"), "\t", ".", 1))
	}
	want := strings.Fields(`daifset dc.civac dsb.sy sctlr_el1` +
		strings.Repeat(" s3_1_c15_c2_1", 5) + ` isb scr_el3 cptr_el3 mdcr_el3 spsr_el3 elr_el3 eret
		hcr_el2 isb sctlr_el1 cptr_el2 mdcr_el2 cnthctl_el2 cntvoff_el2 vttbr_el2 vpidr_el2 vmpidr_el2 spsr_el2 elr_el2 eret
		spsel isb
		dc.civac dsb.sy str dsb.sy dc.civac dsb.sy sev
		vbar_el1 mair_el1 ttbr0_el1 tcr_el1 isb tlbi.vmalle1 ic.iallu dsb.sy isb sctlr_el1 isb
		pmccfiltr_el0 pmcntenset_el0 pmcr_el0`)
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the boot code has\n%s, want\n%s", got, want)
	}
}
