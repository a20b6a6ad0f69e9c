// Package ssh is the platform that runs modules on another Linux machine,
// through the user's own ssh. That machine needs only a POSIX shell.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// Options holds what a user may tell ssh.
type Options struct {
	// Config replaces the user's configuration file.
	Config string
	// Settings holds the values of ssh's -o.
	Settings []string
	// Timeout is how long the host may show no sign of life.
	Timeout time.Duration
}

const defaultTimeout = time.Minute

// A Host is a machine that ssh reaches.
type Host struct {
	name      string
	program   string
	arguments []string
	timeout   time.Duration
	machine   *port.Machine
	cores     int

	session *session // nil unless it is connected
	// lost says why a new connection has failed. It spares each later test the wait.
	lost error
}

// Find returns the path of ssh.
func Find() (string, error) { return proc.Find("", "ssh", "install the package openssh-client") }

// Open connects to [USER@]HOST[:PORT], and learns what it is. If cpus is not empty, tests use only those.
func Open(ctx context.Context, name string, options Options, cpus []int) (*Host, error) {
	h := &Host{name: strings.TrimPrefix(name, "//"), timeout: cmp.Or(options.Timeout, defaultTimeout)}
	var err error
	if h.arguments, err = arguments(h.name, options); err != nil {
		return nil, err
	}
	if h.program, err = Find(); err != nil {
		return nil, err
	}
	if h.machine, h.cores, err = h.connect(ctx); err != nil {
		return nil, err
	}
	h.cores = cmp.Or(len(cpus), h.cores)
	return h, nil
}

// arguments returns those of ssh, up to the remote command.
func arguments(name string, options Options) (words []string, _ error) {
	if options.Config != "" {
		words = append(words, "-F", options.Config)
	}
	for _, setting := range options.Settings {
		words = append(words, "-o", setting)
	}
	// An IPv6 address has a port only if it is in brackets.
	if i := strings.LastIndex(name, ":"); i >= 0 && (strings.Count(name, ":") == 1 || strings.HasSuffix(name[:i], "]")) {
		if _, err := strconv.ParseUint(name[i+1:], 10, 16); err != nil {
			return nil, fmt.Errorf("%q is not a port, in ssh:%s", name[i+1:], name)
		}
		name, words = name[:i], append(words, "-p", name[i+1:])
	}
	name = strings.NewReplacer("[", "", "]", "").Replace(name)
	if host := name[strings.LastIndex(name, "@")+1:]; host == "" || host[0] == '-' || name[0] == '-' {
		return nil, fmt.Errorf("%q is not a host; expected -target ssh:[USER@]HOST[:PORT]", name)
	}
	// A terminal would garble the reports, and a new master would outlive us.
	return append(words, "-T", "-o", "ControlMaster=no", "-o", "RemoteCommand=none", "--", name), nil
}

// connect starts a session, and returns what the host says of itself.
func (h *Host) connect(ctx context.Context) (m *port.Machine, cores int, err error) {
	if h.session, err = connect(h.program, h.arguments, h.timeout); err != nil {
		return nil, 0, err
	}
	var words []string
	err = h.session.do(ctx, func() (err error) {
		words, err = h.session.await()
		return err
	})
	if err != nil {
		_, err = h.hangUp(ctx, err)
		return nil, 0, err
	}
	for _, m := range []*port.Machine{port.X86_64, port.AArch64, port.RV64, port.RV32} {
		if len(words) == 3 && words[0] == "Linux" && words[1] == m.Name {
			cores, _ := strconv.Atoi(words[2])
			return m, min(max(cores, 1), harness.MaxCores), nil
		}
	}
	h.Close()
	return nil, 0, fmt.Errorf("unsupported: %s is %q, and ssh needs Linux on x86_64, aarch64 or riscv; export the tests with -o",
		h.name, strings.Join(words[:min(2, len(words))], " "))
}

// hangUp ends a session that has failed. It returns the exit status of ssh, and the error restated.
func (h *Host) hangUp(ctx context.Context, err error) (int, error) {
	s := h.session
	h.session = nil
	status := s.close()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
		err = fmt.Errorf("the connection ended early (%v)", s.cmd.ProcessState)
	}
	if said := s.messages.take(); said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return status, fmt.Errorf("ssh to %s: %w", h.name, err)
}

// Run implements [platform.Platform].
func (h *Host) Run(ctx context.Context, batch platform.Batch) ([]platform.Answer, error) {
	if h.lost == nil {
		h.lost = h.ready(ctx, batch)
	}
	if h.lost != nil {
		return nil, h.lost
	}
	var report harness.Report
	err := h.session.do(ctx, func() (err error) {
		if _, err = h.session.input.Write(batch.Modules[0].Bytes); err == nil {
			report, err = harness.ReadReport(h.session.output)
		}
		return err
	})
	if err != nil {
		const signalled = 128 // what a shell adds to a signal
		status, err := h.hangUp(ctx, err)
		if status <= signalled || harness.StatusOfSignal(status-signalled) == harness.Killed {
			return nil, err
		}
		report = harness.ReportOf(harness.StatusOfSignal(status - signalled))
	}
	if report.IsLast() {
		h.Close()
	}
	return []platform.Answer{{Report: report}}, nil
}

// ready sees to it that the image is running.
func (h *Host) ready(ctx context.Context, batch platform.Batch) error {
	if h.session == nil {
		if m, _, err := h.connect(ctx); err != nil {
			return err
		} else if m != h.machine {
			return fmt.Errorf("%s was %s, and is now %s", h.name, h.machine.Name, m.Name)
		}
	}
	if h.session.isServing {
		return nil
	}
	executable, err := image.ELF(h.machine, batch.Runtime(image.Linux{Remote: true}), nil)
	if err != nil {
		return err
	}
	if err = h.session.do(ctx, func() error { return h.session.serve(executable) }); err != nil {
		_, err = h.hangUp(ctx, err)
		return err
	}
	h.session.messages.take() // a banner explains no later failure
	return nil
}

// Traits implements [platform.Platform].
func (h *Host) Traits() platform.Traits {
	return platform.Traits{Traits: script.Traits{Cores: h.cores, Span: harness.MaxSpan}, Heap: harness.HeapSize}
}

// Machine implements [platform.Platform].
func (h *Host) Machine(arch litmus.Arch) (*port.Machine, error) {
	if h.machine.Set != harness.MachineFor(arch).Set {
		return nil, fmt.Errorf("%s is %s, and cannot run %s tests", h.name, h.machine.Name, arch)
	}
	return h.machine, nil
}

// Describe implements [platform.Platform].
func (h *Host) Describe(m *port.Machine) (string, []string) {
	return "ssh:" + h.name + " " + m.Name, nil
}

// Counters implements [platform.Platform].
func (*Host) Counters() []string { return nil }

// Close implements [platform.Platform].
func (h *Host) Close() {
	if h.session != nil {
		h.session.close()
		h.session = nil
	}
}
