package target

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// processes is the part of a platform that runs Linux images on this machine.
type processes struct {
	platform.Children
	// launcher returns the program that runs an image. Nil runs it directly.
	launcher func(*port.Machine) (string, error)
	images   map[*port.Machine][]byte
	cores    int
}

// open returns the target of a platform that p is part of.
func (p *processes) open(whole platform.Platform, options Options) (Target, error) {
	if err := checkCPUs(options.Config.CPUs); err != nil {
		return nil, err
	}
	p.Command, p.images, p.cores = p.command, map[*port.Machine][]byte{}, runtime.NumCPU()
	if listed := len(options.Config.CPUs); listed > 0 {
		p.cores = listed
	}
	return onPlatform(whole, options), nil
}

func (p *processes) Traits() platform.Traits {
	return platform.Traits{Traits: script.Traits{Cores: p.cores, Span: harness.MaxSpan}, Heap: harness.HeapSize}
}

func (p *processes) command(batch platform.Batch) (cmd *exec.Cmd, _ []byte, err error) {
	m, launcher := batch.Machine, ""
	if p.images[m] == nil {
		if p.images[m], err = image.ELF(m, batch.Runtime(image.Linux{}), nil); err != nil {
			return nil, nil, err
		}
	}
	if p.launcher != nil {
		if launcher, err = p.launcher(m); err != nil {
			return nil, nil, err
		}
	}
	cmd, err = command(launcher, p.images[m])
	return cmd, nil, err
}

// host is the machine that concord runs on, or nil.
var host = map[string]*port.Machine{"amd64": port.X86_64, "arm64": port.AArch64, "riscv64": port.RV64}[runtime.GOARCH]

// native is this machine's own cores.
type native struct{ processes }

func openNative(_ context.Context, rest string, options Options) (Target, error) {
	if rest != "" {
		return nil, errors.New("the target native takes nothing after a colon")
	}
	n := new(native)
	return n.open(n, options)
}

func (*native) Machine(arch litmus.Arch) (*port.Machine, error) {
	if harness.MachineFor(arch) != host {
		return nil, fmt.Errorf("this machine cannot run %s tests; use -target qemu, or export them with -o", arch)
	}
	return host, nil
}

func (*native) Describe(m *port.Machine) (string, []string) { return "native " + m.Name, nil }

// qemu is QEMU's user-mode emulation on this machine.
type qemu struct {
	processes
	program string
}

func openQEMU(_ context.Context, program string, options Options) (Target, error) {
	q := &qemu{program: program}
	q.launcher = q.find
	return q.open(q, options)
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

func (*qemu) Describe(m *port.Machine) (where string, caveats []string) {
	if host == port.X86_64 && m != host {
		caveats = []string{"QEMU on x86 hides most Arm and RISC-V reorderings"}
	}
	return "qemu-" + m.Name + " on " + runtime.GOARCH, caveats
}

// Run takes an abort for one of QEMU's own assertions, since no test can raise it.
func (q *qemu) Run(ctx context.Context, batch platform.Batch) ([]platform.Answer, error) {
	answers, err := q.Children.Run(ctx, batch)
	if death, died := errors.AsType[*platform.Death](err); died && death.Signal() == syscall.SIGABRT {
		err = &platform.Failure{Kind: platform.Assertion, Cause: death.Messages}
	}
	return answers, err
}
