package platform

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// Children is the part of a platform whose runtimes are served over the
// standard streams of child processes, one for each machine. A child serves
// many modules, and is replaced if one of them ends it.
type Children struct {
	// Command returns the command of a new child, and what to send it before any module.
	Command func(Batch) (cmd *exec.Cmd, first []byte, err error)

	running map[*port.Machine]*child
}

// A Death is the end of a child that owed a report.
type Death struct {
	*os.ProcessState
	// Messages holds what it wrote to standard error.
	Messages string
}

func (d *Death) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the test's process ended with no result (%v) %.300s", d.ProcessState, d.Messages))
}

// Signal returns the signal that ended the child, or 0.
func (d *Death) Signal() syscall.Signal {
	if status, _ := d.Sys().(syscall.WaitStatus); status.Signaled() {
		return status.Signal()
	}
	return 0
}

type child struct {
	*exec.Cmd
	first    []byte
	input    io.Writer
	output   *bufio.Reader
	messages strings.Builder
}

// Run implements [Platform]. A child that ends too soon gives a [*Death].
func (cs *Children) Run(ctx context.Context, batch Batch) ([]Answer, error) {
	c, err := cs.child(batch)
	if err != nil {
		return nil, fmt.Errorf("cannot start the test's process: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = c.Process.Kill() })()
	report, err := c.exchange(batch.Modules[0])
	if err == nil && !report.IsLast() {
		return []Answer{{Report: report}}, nil
	}

	delete(cs.running, batch.Machine)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE)
	if !ended {
		_ = c.Process.Kill()
	}
	_ = c.Wait()
	death := &Death{c.ProcessState, strings.TrimSpace(c.messages.String())}
	status := harness.StatusOfSignal(int(death.Signal()))
	switch {
	case err == nil:
		return []Answer{{Report: report}}, nil
	case ctx.Err() != nil || death.Signal() == syscall.SIGINT:
		return nil, cmp.Or(ctx.Err(), context.Canceled)
	case status != harness.Killed:
		return []Answer{{Report: harness.ReportOf(status)}}, nil
	case ended:
		return nil, death
	}
	return nil, err
}

func (c *child) exchange(module harness.Parcel) (harness.Report, error) {
	for _, bytes := range [][]byte{c.first, module.Bytes} {
		if len(bytes) == 0 {
			continue
		}
		if _, err := c.input.Write(bytes); err != nil {
			return nil, err
		}
	}
	c.first = nil
	return harness.ReadReport(c.output)
}

// child returns the running child for a batch, or starts one.
func (cs *Children) child(batch Batch) (_ *child, err error) {
	if c := cs.running[batch.Machine]; c != nil {
		return c, nil
	}
	c := new(child)
	if c.Cmd, c.first, err = cs.Command(batch); err != nil {
		return nil, err
	}
	for _, file := range c.ExtraFiles {
		defer file.Close()
	}
	c.Stderr = &c.messages
	if c.input, err = c.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.Start(); err != nil {
		return nil, err
	}
	if cs.running == nil {
		cs.running = map[*port.Machine]*child{}
	}
	c.output, cs.running[batch.Machine] = bufio.NewReader(output), c
	return c, nil
}

// Counters implements [Platform].
func (*Children) Counters() []string { return nil }

// Close implements [Platform].
func (cs *Children) Close() {
	for _, c := range cs.running {
		_ = c.Process.Kill()
		_ = c.Wait()
	}
	clear(cs.running)
}
