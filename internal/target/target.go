// Package target runs tests on devices.
package target

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// A Target is a device that runs tests, one after another.
type Target interface {
	// Machine returns what to compile the tests of an architecture for, or
	// says why the target cannot run them.
	Machine(litmus.Arch) (*port.Machine, error)
	// Where says in a few words where tests for a machine run.
	Where(*port.Machine) string
	// Caveat says what the target hides of that machine, if anything.
	Caveat(*port.Machine) string
	// Run runs a test. A fault of the test is a Status in the result. An
	// error is a fault of the target, or the end of the context.
	Run(context.Context, *harness.Module) (*harness.Result, error)
	// Close ends whatever the target has started.
	Close()
}

// Open returns the target with a name: native, qemu or qemu:PROGRAM.
func Open(name string, config harness.Config) (Target, error) {
	if err := checkCPUs(config.CPUs); err != nil {
		return nil, err
	}
	switch kind, program, _ := strings.Cut(name, ":"); {
	case name == "native":
		return &native{newChildren(config)}, nil
	case kind == "qemu":
		q := &qemu{newChildren(config), program}
		q.launcher = q.find
		return q, nil
	}
	return nil, fmt.Errorf("unknown target %q; there are native, qemu and qemu:PROGRAM", name)
}

// host is the machine that concord runs on, or nil.
var host = map[string]*port.Machine{"amd64": port.X86_64, "arm64": port.AArch64, "riscv64": port.RV64}[runtime.GOARCH]

// native is this machine's own cores.
type native struct{ children }

func (*native) Machine(arch litmus.Arch) (*port.Machine, error) {
	if m := harness.MachineFor(arch); m == host {
		return m, nil
	}
	return nil, fmt.Errorf("this machine cannot run %s tests; use -target qemu, or export them with -o", arch)
}

func (*native) Where(m *port.Machine) string { return "native " + m.Name }
func (*native) Caveat(*port.Machine) string  { return "" }

// qemu is QEMU's user-mode emulation on this machine.
type qemu struct {
	children
	program string
}

func (q *qemu) find(m *port.Machine) (string, error) {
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

func (q *qemu) Machine(arch litmus.Arch) (*port.Machine, error) {
	m := harness.MachineFor(arch)
	_, err := q.find(m)
	return m, err
}

func (*qemu) Where(m *port.Machine) string { return "qemu-" + m.Name + " on " + runtime.GOARCH }

func (*qemu) Caveat(m *port.Machine) string {
	if host == port.X86_64 && m != host {
		return "QEMU on x86 hides most Arm and RISC-V reorderings"
	}
	return ""
}
