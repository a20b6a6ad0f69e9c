// Package qemu has the core that is a stock QEMU, which we start.
//
// Its RAM is a file that we share, and its GDB stub is on a socket pair. As the
// leader it runs freely and is read through its log of states, at about twenty
// times the speed of stepping. As a follower it is stepped.
package qemu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/lockstep/gdb"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Kind is QEMU.
var Kind = &lockstep.Kind{Name: "qemu", Role: lockstep.PrefersToLead, Hosts: hosts, Starts: true, TakesArgs: true, Leaps: true, Open: open}

func hosts(m *board.Map) bool {
	virt, _ := board.ReadMap("virt")
	return !slices.ContainsFunc(m.Devices, func(p board.Placement) bool { return !slices.Contains(virt.Devices, p) })
}

// ramBase is where QEMU's virt machine has its RAM.
const ramBase = 0x8000_0000

// A machine is what QEMU is in either role.
type machine struct {
	gdb.Stepper
	ctx     context.Context
	spec    lockstep.Spec
	program string
	title   string
	version int // 702 for 7.2

	child  *proc.Child
	stub   *proc.Watched
	memory *os.File
	ram    []byte
	ends   []func()
}

func open(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	program, err := proc.Find(spec.Program, fmt.Sprint("qemu-system-riscv", spec.ISA.XLEN),
		"install the package qemu-system-misc (from Debian 13 and Ubuntu 25.04 on, qemu-system-riscv), or name it with -ref-bin")
	if err != nil {
		return nil, err
	}
	if spec.Map.RAM.Base != ramBase {
		return nil, fmt.Errorf("unsupported: QEMU has its RAM at %#x, and the board %s at %#x", ramBase, spec.Map.Name, spec.Map.RAM.Base)
	}
	m := machine{ctx: ctx, spec: spec, program: program}
	if err := m.askVersion(); err != nil {
		return nil, err
	}
	if spec.Leads {
		return &leader{machine: m}, nil
	}
	if spec.Leaps {
		return &leaper{follower: follower{m}}, nil
	}
	if spec.Foreseeable {
		return &sprinter{leader: leader{machine: m}}, nil
	}
	return &follower{m}, nil
}

func (m *machine) askVersion() error {
	var output bytes.Buffer
	ctx, cancel := context.WithTimeout(m.ctx, m.spec.Patience)
	defer cancel()
	cmd := exec.Command(m.program, "-version")
	cmd.Stdout = &head{&output}
	child, err := proc.Start(ctx, cmd)
	if err != nil {
		return err
	}
	<-child.Done()
	found := regexp.MustCompile(`QEMU.* version ((\d+)\.(\d+)[.\d]*)`).FindStringSubmatch(output.String())
	switch {
	case found == nil && ctx.Err() != nil:
		return fmt.Errorf("%s -version: %w", m.program, proc.Silence(m.spec.Patience))
	case found == nil && !child.Outcome().Success():
		return child.Explain(io.EOF)
	case found == nil:
		return fmt.Errorf("%s is not QEMU: asked for its version, it prints %.60q", m.program, output.String())
	}
	major, _ := strconv.Atoi(found[2])
	minor, _ := strconv.Atoi(found[3])
	if m.title, m.version = "QEMU "+found[1], 100*major+minor; m.version < 702 {
		return fmt.Errorf("unsupported: %s; concord needs 7.2 or later", m.title)
	}
	return nil
}

// A head keeps the start of what is written to it.
type head struct{ kept *bytes.Buffer }

func (h *head) Write(text []byte) (int, error) {
	h.kept.Write(text[:min(len(text), max(0, 4096-h.kept.Len()))])
	return len(text), nil
}

// traits returns what both roles have.
func (m *machine) traits() lockstep.Traits {
	t := lockstep.Traits{Title: m.title, Profile: "qemu", Inspects: lockstep.Registers | lockstep.Floats | lockstep.NextMode | lockstep.CSRs | lockstep.Memory}
	if m.version < 900 {
		t.Profile = "qemu7"
	}
	if m.version < 802 && m.spec.ISA.Has(riscv.Zicond) {
		t.Lacks = []isa.Extension{riscv.Zicond}
	}
	return t
}

// cpu returns the processor that has the ISA and no more.
func (m *machine) cpu(shadow *board.Board) string {
	config, has := shadow.Hart.Config(), m.spec.ISA.Has
	cpu := fmt.Sprint("rv", m.spec.ISA.XLEN)
	set := func(since int, property string, on bool) {
		if m.version >= since {
			cpu += fmt.Sprintf(",%s=%t", property, on)
		}
	}
	for _, e := range []isa.Extension{riscv.E, riscv.M, riscv.A, riscv.F, riscv.D, riscv.C, riscv.Zba, riscv.Zbb, riscv.Zbs, riscv.Sstc} {
		set(0, strings.ToLower(string(e)), has(e))
	}
	if has(riscv.Zmmul) && !has(riscv.M) {
		set(802, "zmmul", true)
	}
	set(0, "i", !has(riscv.E))
	set(0, "s", strings.Contains(config.Modes, "S"))
	set(0, "u", strings.Contains(config.Modes, "U"))
	set(0, "pmp", config.PMPEntries > 0)
	set(0, "debug", m.spec.Leads) // its triggers can be followed, but not made to follow
	set(802, "zicond", has(riscv.Zicond))
	set(802, "zicntr", has(riscv.Zicntr))
	set(802, "zihpm", has(riscv.Zihpm))
	for since, extras := range []string{0: "h zbc", 800: "zawrs zicbom zicboz svadu", 801: "zfa", 900: "zicbop"} {
		for property := range strings.FieldsSeq(extras) {
			set(since, property, false)
		}
	}
	return cpu
}

// launch starts QEMU with some more arguments and files, and makes it a copy of its shadow.
// The files are numbered from 5 on.
func (m *machine) launch(shadow *board.Board, args []string, files ...*os.File) (err error) {
	if !shadow.Map.RAM.Contains(shadow.Hart.PC, 1) && shadow.Hart.CSRs[riscv.Satp] == 0 {
		return errors.New("unsupported: QEMU starts only in RAM, not in flash")
	}
	size := shadow.Map.RAM.Size
	if m.memory, err = proc.MemoryFile(int64(size)); err != nil {
		return err
	}
	m.atEnd(func() { m.memory.Close() })
	if m.ram, err = proc.Share(m.memory, int(size)); err != nil {
		return err
	}
	m.atEnd(func() { proc.Unshare(m.ram) })
	memory, err := os.OpenFile(fmt.Sprint("/proc/self/fd/", m.memory.Fd()), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	ours, theirs, err := proc.SocketPair()
	if err != nil {
		return errors.Join(err, memory.Close())
	}
	m.atEnd(func() { ours.Close() })

	cpu, own := m.cpu(shadow), slices.Clone(m.spec.Args)
	if i := slices.Index(own, "-cpu") + 1; i > 0 && i < len(own) && strings.HasPrefix(own[i]+",", cpu[:len("rv64,")]) {
		own[i] = cpu + own[i][len("rv64"):] // the user's properties add to ours
	}
	cmd := exec.Command(m.program, slices.Concat([]string{
		"-nodefaults", "-display", "none", "-bios", "none", "-S", "-cpu", cpu, "-m", fmt.Sprint(size>>10, "K"),
		"-M", "virt,memory-backend=ram", "-object", fmt.Sprint("memory-backend-file,id=ram,share=on,mem-path=/proc/self/fd/4,size=", size),
		"-chardev", "socket,id=stub,fd=3", "-gdb", "chardev:stub",
	}, args, own)...)
	cmd.ExtraFiles = append([]*os.File{theirs, memory}, files...)
	if m.child, err = proc.Start(m.ctx, cmd); err != nil {
		return err
	}
	m.atEnd(m.child.Kill)
	m.Explain = func(err error) error {
		if err == nil {
			return nil
		}
		return m.child.Explain(err)
	}
	m.stub = &proc.Watched{Stream: ours, Patience: m.spec.Patience}
	if m.Target, err = gdb.NewTarget(m.stub, m.spec.ISA); err != nil {
		return m.Explain(err)
	}
	if m.spec.Leaps {
		m.Hide(lockstep.Withheld)
	}
	if err := m.load(shadow); err != nil {
		return m.Explain(err)
	}
	return m.Begin(shadow)
}

// load replaces what QEMU has put in memory. It has translated no code yet, so its RAM can be written directly.
func (m *machine) load(shadow *board.Board) error {
	for _, offset := range proc.UsedPages(m.memory) {
		clear(m.ram[offset:][:4096])
	}
	rom, _ := shadow.Map.Find(board.BootROM)
	for address, data := range lockstep.Contents(shadow) {
		if shadow.Map.RAM.Contains(address, 1) {
			copy(m.ram[address-ramBase:], data)
		} else if address == rom.Base && m.spec.Leads {
			if err := m.Target.WriteMemory(address, data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *machine) atEnd(end func()) { m.ends = append(m.ends, end) }

func (m *machine) Close() {
	for _, end := range slices.Backward(m.ends) {
		end()
	}
	m.ends = nil
}

func (m *machine) ReadMemory(address uint64, data []byte) error {
	copy(data, m.ram[address-ramBase:])
	return nil
}

func (m *machine) Written() (pages []uint64) {
	for _, offset := range proc.UsedPages(m.memory) {
		pages = append(pages, ramBase+uint64(offset))
	}
	return pages
}

// replied reports whether the stub has begun a reply. It waits for about some time.
func (m *machine) replied(wait time.Duration) (bool, error) {
	m.stub.Patience = wait
	err := m.Await()
	if m.stub.Patience = m.spec.Patience; errors.Is(err, proc.ErrSilent) {
		return false, nil
	}
	return err == nil, err
}
