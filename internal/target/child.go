package target

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
)

// children runs tests in a child process for each machine. A child serves
// many tests, and is replaced if one of them ends it.
type children struct {
	config harness.Config
	// launcher returns the program that runs an image. Nil runs it directly.
	launcher func(*port.Machine) (string, error)
	images   map[*port.Machine][]byte
	running  map[*port.Machine]*child
	// lacking holds the forms of optional extensions that have proved illegal.
	// It spares each later test that has one the start of a new child.
	lacking map[*isa.Form]bool
}

func newChildren(config harness.Config) children {
	return children{config: config, images: map[*port.Machine][]byte{}, running: map[*port.Machine]*child{}, lacking: map[*isa.Form]bool{}}
}

type child struct {
	*exec.Cmd
	input    io.Writer
	output   *bufio.Reader
	messages strings.Builder
}

func (cs *children) Run(ctx context.Context, module *harness.Module) (*harness.Result, error) {
	for step := range module.Steps() {
		if cs.lacking[step.Instr.Form] {
			return &harness.Result{Status: harness.IllegalInstruction, Fault: step}, nil
		}
	}
	result, err := cs.serve(ctx, module)
	if err == nil && result.Status == harness.IllegalInstruction && result.Fault != nil && result.Fault.Instr.Form.Needs != "" {
		cs.lacking[result.Fault.Instr.Form] = true
	}
	return result, err
}

func (cs *children) serve(ctx context.Context, module *harness.Module) (*harness.Result, error) {
	c, err := cs.child(module.Machine)
	if err != nil {
		return nil, fmt.Errorf("cannot start the test's process: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = c.Process.Kill() })()

	var result *harness.Result
	if _, err = c.input.Write(module.Code.Bytes); err == nil {
		result, err = module.ReadResult(c.output)
	}
	if err == nil && (result.Status == harness.Done || result.Status == harness.TooManyThreads) {
		if err = module.Verify(result, cs.config); err == nil {
			return result, nil
		}
	}

	delete(cs.running, module.Machine)
	if !errors.Is(err, io.EOF) {
		_ = c.Process.Kill()
	}
	ending := c.Wait()
	wait, _ := c.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil || wait.Signaled() && wait.Signal() == syscall.SIGINT:
		return nil, context.Canceled
	case wait.Signaled() && harness.StatusOfSignal(int(wait.Signal())) != harness.Killed:
		return &harness.Result{Status: harness.StatusOfSignal(int(wait.Signal()))}, nil
	case errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE):
		return nil, fmt.Errorf("the test's process ended with no result (%v) %.300s", ending, strings.TrimSpace(c.messages.String()))
	}
	return nil, err
}

// child returns the running child for a machine, or starts one.
func (cs *children) child(m *port.Machine) (_ *child, err error) {
	if c := cs.running[m]; c != nil {
		return c, nil
	}
	if cs.images[m] == nil {
		if cs.images[m], err = image.ELF(m, harness.Served(m, image.Linux{}, cs.config), nil); err != nil {
			return nil, err
		}
	}
	launcher := ""
	if cs.launcher != nil {
		if launcher, err = cs.launcher(m); err != nil {
			return nil, err
		}
	}
	c := new(child)
	if c.Cmd, err = command(launcher, cs.images[m]); err != nil {
		return nil, err
	}
	defer c.ExtraFiles[0].Close()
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
	c.output, cs.running[m] = bufio.NewReader(output), c
	return c, nil
}

func (cs *children) Close() {
	for _, c := range cs.running {
		_ = c.Process.Kill()
		_ = c.Wait()
	}
	clear(cs.running)
}
