package reference

import (
	"context"
	"io"
	"os"
	"os/exec"
)

// Check runs a checker on the RVFI records of the library that started this
// process, and sends the library its exit status. The checker ends with its input.
func Check(ctx context.Context, args []string) error {
	socket := os.NewFile(socketFile, "socket")
	checker := exec.CommandContext(ctx, "/proc/self/exe", args[1:]...)
	checker.Args[0], checker.Stdin, checker.Stdout, checker.Stderr = args[0], socket, os.Stdout, os.Stderr
	if err := checker.Run(); checker.ProcessState == nil || !checker.ProcessState.Exited() {
		return err
	}
	// A socket that closes with unread input would lose the status.
	_, _ = socket.Write([]byte{byte(checker.ProcessState.ExitCode())})
	_, _ = io.Copy(io.Discard, socket) // the host may have gone by now
	return nil
}
