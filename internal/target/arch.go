package target

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/litmus"
)

// OwnArch returns the architecture that goes without saying for a target with
// a name: the only one that it records, or else the one that its name holds,
// as qemu:qemu-aarch64 does, or else this machine's.
func OwnArch(name string, t Target) (litmus.Arch, error) {
	var able []litmus.Arch
	var refusal error
	for _, arch := range []litmus.Arch{litmus.X86_64, litmus.AArch64, litmus.RISCV} {
		if _, err := t.Recorder(arch); err == nil {
			able = append(able, arch)
		} else {
			refusal = cmp.Or(refusal, err)
		}
	}
	named := slices.IndexFunc(able, func(arch litmus.Arch) bool { return strings.Contains(name, strings.ToLower(arch.String())) })
	own := slices.IndexFunc(able, func(arch litmus.Arch) bool { return harness.MachineFor(arch) == host })
	switch {
	case len(able) == 0:
		return 0, refusal
	case len(able) == 1:
		return able[0], nil
	case named >= 0:
		return able[named], nil
	case own >= 0:
		return able[own], nil
	}
	return 0, errors.New("give the target's architecture: -arch AArch64 or -arch RISCV")
}
