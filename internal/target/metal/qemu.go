package metal

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/shell"
)

// virtHertz is the rate of the timer of QEMU's RISC-V virt machine. Arm cores tell theirs.
const virtHertz = 10_000_000

// qemu is QEMU's virt machine.
type qemu struct {
	program string
	more    []string // the user's arguments
}

// QEMU returns the platform that runs qemu-system. The command may name another
// program, and arguments that follow concord's own.
func QEMU(command string, options bare.Options) (*Platform, error) {
	words, err := shell.Split(command)
	if err != nil {
		return nil, fmt.Errorf("the command of qemu-system: %w", err)
	}
	if options.Console.Kind != "" || options.ROM.Size > 0 {
		return nil, errors.New("qemu-system is the virt machine, with its own console; run another machine with -target exec")
	}
	q := qemu{more: words}
	if len(words) > 0 && words[0] != "" && words[0][0] != '-' {
		q.program, q.more = words[0], words[1:]
	}
	options.Console.Kind = bare.Semihosting // a UART costs QEMU a system call for each byte
	return newPlatform(q, Virt(options)), nil
}

// Virt returns options with the defaults of QEMU's virt machine.
func Virt(options bare.Options) bare.Options {
	options.Hertz = cmp.Or(options.Hertz, virtHertz)
	if options.Harts == nil { // each spins on a core of this machine
		options.Harts = bare.Numbered(min(max(runtime.NumCPU(), 2), 4))
	}
	return options
}

func (q qemu) command(b *bare.Board) ([]string, error) {
	machine, hint := []string{"-bios", "none"}, "install the package qemu-system-misc"
	if b.Machine == port.AArch64 {
		machine, hint = []string{"-cpu", "max", "-machine", "gic-version=3"}, "install the package qemu-system-arm"
	}
	path, err := proc.Find(q.program, "qemu-system-"+b.Machine.Name, hint)
	words := append([]string{
		path, "-machine", "virt", "-smp", fmt.Sprint(len(b.Harts)), "-m", fmt.Sprint(max(b.RAM.Size>>20+1, 64)),
		"-nodefaults", "-display", "none", "-no-reboot", "-kernel", placeholder(bare.ELF),
		"-chardev", "stdio,id=console", "-semihosting-config", "enable=on,target=native,chardev=console",
	}, machine...)
	return append(words, q.more...), err
}

func (qemu) describe(m *port.Machine) (where string, caveats []string) {
	if runtime.GOARCH == "amd64" {
		caveats = []string{"QEMU on x86 hides most Arm and RISC-V reorderings"}
	}
	return "qemu-system-" + m.Name + " on " + runtime.GOARCH, caveats
}
