package difftest

import (
	"fmt"
	"runtime"

	"github.com/concord-verify/concord/internal/port"
)

// A Host is a kind of Linux machine that libraries are made for and loaded on.
type Host struct {
	*port.Machine
	Calls
}

// Calls holds the numbers of system calls.
type Calls struct {
	Read, Write, Open, Close, Mmap, Munmap, Advise, Truncate, MemoryFile, Fcntl, Dup3, CloseRange int
	SocketPair, Send, Receive, Shutdown, GetPID, Clone, SetSID, Wait, Exit, SignalMask            int
}

// HostOf returns the host with an architecture, as Go names it.
func HostOf(arch string) (Host, error) {
	generic := Calls{
		Read: 63, Write: 64, Open: 56, Close: 57, Mmap: 222, Munmap: 215, Advise: 233, Truncate: 46, MemoryFile: 279, Fcntl: 25, Dup3: 24, CloseRange: 436,
		SocketPair: 199, Send: 206, Receive: 207, Shutdown: 210, GetPID: 172, Clone: 220, SetSID: 157, Wait: 260, Exit: 94, SignalMask: 135,
	}
	switch arch {
	case "amd64":
		return Host{port.X86_64, Calls{
			Read: 0, Write: 1, Open: 257, Close: 3, Mmap: 9, Munmap: 11, Advise: 28, Truncate: 77, MemoryFile: 319, Fcntl: 72, Dup3: 292, CloseRange: 436,
			SocketPair: 53, Send: 44, Receive: 45, Shutdown: 48, GetPID: 39, Clone: 56, SetSID: 112, Wait: 61, Exit: 231, SignalMask: 14,
		}}, nil
	case "arm64":
		return Host{port.AArch64, generic}, nil
	case "riscv64":
		return Host{port.RV64, generic}, nil
	}
	return Host{}, fmt.Errorf("DiffTest libraries are unsupported on %s", arch)
}

// ThisHost returns the host that we run on.
func ThisHost() (Host, error) {
	if runtime.GOOS != "linux" {
		return Host{}, fmt.Errorf("DiffTest libraries need Linux, and this is %s", runtime.GOOS)
	}
	return HostOf(runtime.GOARCH)
}
