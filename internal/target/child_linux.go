package target

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// command returns a command that runs an executable from memory, through a
// launcher if there is one. Its one extra file holds the executable. The
// process dies with this one, even by SIGKILL.
func command(launcher string, executable []byte) (*exec.Cmd, error) {
	fd, err := unix.MemfdCreate("concord-test", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "concord-test")
	if _, err := file.Write(executable); err != nil {
		file.Close()
		return nil, err
	}
	const path = "/proc/self/fd/3"
	cmd := &exec.Cmd{Path: path, Args: []string{"concord-test"}}
	if launcher != "" {
		cmd = exec.Command(launcher, path)
	}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{file}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd, nil
}

// checkCPUs reports a CPU that this process may not use.
func checkCPUs(cpus []int) error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return os.NewSyscallError("sched_getaffinity", err)
	}
	for _, cpu := range cpus {
		if !allowed.IsSet(cpu) {
			return fmt.Errorf("-p names CPU %d, which is not among the %d that this process may use", cpu, allowed.Count())
		}
	}
	return nil
}
