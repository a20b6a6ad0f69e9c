// Package proc runs other programs as children that never outlive us.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Child is a running program.
type Child struct {
	cmd    *exec.Cmd
	stderr tail
	done   chan struct{}
}

// Start runs a command, and closes our copies of its ExtraFiles. The child and
// all that it starts die when the context ends, and when we do, even
// by SIGKILL. A terminal's Ctrl-C does not reach them.
func Start(ctx context.Context, cmd *exec.Cmd) (*Child, error) {
	c := &Child{cmd: cmd, done: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = &c.stderr, time.Second
	started := make(chan error)
	go func() {
		defer close(c.done)
		// The signal for the death of a parent comes when its thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		release, err := start(cmd)
		for _, f := range cmd.ExtraFiles {
			f.Close()
		}
		if started <- err; err == nil {
			defer release()
			defer context.AfterFunc(ctx, func() { kill(cmd.Process) })()
			_ = cmd.Wait() // ProcessState has the outcome
		}
	}()
	return c, <-started
}

// Done is closed when the child has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Terminate asks the child to end.
func (c *Child) Terminate() { _ = c.cmd.Process.Signal(syscall.SIGTERM) }

// Kill ends the child, and waits for that.
func (c *Child) Kill() {
	select {
	case <-c.done:
	default:
		kill(c.cmd.Process)
		<-c.done
	}
}

// Outcome returns how the child ended, or nil if it runs on for a second.
func (c *Child) Outcome() *os.ProcessState {
	select {
	case <-c.done:
		return c.cmd.ProcessState
	case <-time.After(time.Second):
		return nil
	}
}

// Explain restates a failure to talk to the child. If it has ended, that is
// the cause, and its last messages may say why.
func (c *Child) Explain(err error) error {
	name := filepath.Base(c.cmd.Path)
	if outcome := c.Outcome(); outcome != nil {
		return fmt.Errorf("%s ended early (%s)%s", name, outcome, c.stderr.quote())
	}
	return fmt.Errorf("%s: %w%s", name, err, c.stderr.quote())
}

// Messages returns the end of what the child has written to standard error.
func (c *Child) Messages() string {
	c.stderr.Lock()
	defer c.stderr.Unlock()
	return string(c.stderr.text)
}

// A tail keeps the end of what is written to it.
type tail struct {
	sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const most = 1 << 10
	t.Lock()
	defer t.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(text), nil
}

func (t *tail) quote() string {
	t.Lock()
	defer t.Unlock()
	if text := bytes.TrimSpace(t.text); len(text) > 0 {
		return "; it said:\n    " + strings.ReplaceAll(strings.ToValidUTF8(string(text), "?"), "\n", "\n    ")
	}
	return ""
}
