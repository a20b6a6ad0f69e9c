//go:build unix && !linux

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// start runs a command as a group of its own. A shell joins the group, and kills it when our end of a pipe closes.
func start(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard := exec.Command("/bin/sh", "-c", "read line; kill -9 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: cmd.Process.Pid}
	lifeline, err := guard.StdinPipe()
	if err != nil || guard.Start() != nil { // as when the group has already ended
		return func() {}, nil
	}
	return func() {
		lifeline.Close()
		_ = guard.Wait() // it kills itself too
	}, nil
}

func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
