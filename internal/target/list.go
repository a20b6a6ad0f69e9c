package target

import (
	"runtime"

	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/litmus"
)

// An Info is what a target declares of itself.
type Info struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Archs lists the architectures whose tests it can run on this machine.
	Archs []string `json:"archs"`
	Cores int      `json:"cores"`
	// Inside is set if it reports coherence order and coverage.
	Inside bool `json:"inside"`
	// Coverage is set if it reports that, if not coherence order.
	Coverage bool `json:"coverage,omitempty"`
	// Bug is set if it is broken on purpose.
	Bug bool `json:"bug"`
	// Lacks says what to install, if it can run nothing without that.
	Lacks string `json:"lacks,omitempty"`
}

func listNative() []Info {
	return []Info{{Name: "native", Summary: "this machine's own cores", Archs: archsOf(new(native)), Cores: runtime.NumCPU()}}
}

func listQEMU() []Info {
	return []Info{{Name: "qemu", Summary: "qemu-user from PATH; qemu:PROGRAM names another", Archs: archsOf(new(qemu)), Cores: runtime.NumCPU()}}
}

func listSimulators() (list []Info) {
	simulated := func(name, summary string, isBug bool) Info {
		return Info{
			Name: "sim:" + name, Summary: summary, Archs: []string{litmus.X86.String(), litmus.X86_64.String()},
			Cores: uarch.DefaultConfig().Cores, Inside: true, Bug: isBug,
		}
	}
	for _, p := range protocol.Protocols {
		list = append(list, simulated(p.Name, "simulator of "+p.Summary, false))
	}
	for _, p := range protocol.Protocols {
		for _, bug := range protocol.Bugs {
			if bug.Fits(p.Name) {
				list = append(list, simulated(p.Name+"+"+bug.Name, bug.Summary, true))
			}
		}
	}
	return list
}

// archsOf lists the architectures whose tests a platform can run on this machine.
func archsOf(p platform.Platform) []string {
	archs := []string{}
	for arch := litmus.X86; arch <= litmus.RISCV; arch++ {
		if _, err := p.Machine(arch); err == nil && checkCPUs(nil) == nil {
			archs = append(archs, arch.String())
		}
	}
	return archs
}
