package target

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// processes is a target that runs machine code in children of this process.
type processes struct {
	children
	platform
	options harness.Options
}

// A platform is what those children run on.
type platform interface {
	// check says why it cannot run the tests of an architecture, if it cannot.
	check(litmus.Arch) error
	where(*port.Machine) string
	// caveats says what it hides of a machine.
	caveats(*port.Machine) []string
}

func (p *processes) Config() harness.Config { return p.config }

func (p *processes) Prepare(program *litmus.Program) (*Test, error) {
	if err := p.check(program.Test.Arch); err != nil {
		return nil, &litmus.Error{File: program.Test.File, Line: 1, Err: err}
	}
	machine := harness.MachineFor(program.Test.Arch)
	module, err := harness.Compile(program, machine, &p.options)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context) (*Result, error) {
		result, err := p.Run(ctx, module)
		return &Result{Result: result}, err
	}
	return &Test{Describe(module, p.where(machine), p.caveats(machine)...), module.CanShow, run}, nil
}

// Describe returns the description of a test that runs as machine code.
func Describe(module *harness.Module, where string, caveats ...string) Description {
	if module.Rewritten {
		caveats = append(caveats, "its load-acquires and store-releases ran as AMOs (-amo), which may order more")
	}
	return Description{module.Program, module.Listing, where, caveats, module.Space.Flags()}
}

// host is the machine that concord runs on, or nil.
var host = map[string]*port.Machine{"amd64": port.X86_64, "arm64": port.AArch64, "riscv64": port.RV64}[runtime.GOARCH]

// native is this machine's own cores.
type native struct{}

func (native) check(arch litmus.Arch) error {
	if harness.MachineFor(arch) != host {
		return fmt.Errorf("this machine cannot run %s tests; use -target qemu, or export them with -o", arch)
	}
	return nil
}

func (native) where(m *port.Machine) string   { return "native " + m.Name }
func (native) caveats(*port.Machine) []string { return nil }

// qemu is QEMU's user-mode emulation on this machine.
type qemu struct{ program string }

func (q qemu) find(m *port.Machine) (string, error) {
	if q.program != "" {
		return exec.LookPath(q.program)
	}
	for _, name := range []string{"qemu-" + m.Name, "qemu-" + m.Name + "-static"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("qemu-%s is not on PATH; install the package qemu-user", m.Name)
}

func (q qemu) check(arch litmus.Arch) error {
	_, err := q.find(harness.MachineFor(arch))
	return err
}

func (qemu) where(m *port.Machine) string { return "qemu-" + m.Name + " on " + runtime.GOARCH }

func (qemu) caveats(m *port.Machine) []string {
	if host == port.X86_64 && m != host {
		return []string{"QEMU on x86 hides most Arm and RISC-V reorderings"}
	}
	return nil
}
