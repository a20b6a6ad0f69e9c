package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/lockstep/cores"
	"github.com/concord-verify/concord/internal/shell"
)

// coreSettings holds the flags that choose two cores.
type coreSettings struct {
	dut, ref lockstep.Side
	lead     string
	noPMP    bool
	patience time.Duration
}

func (s *coreSettings) coreOptions() []option {
	list := []option{
		{"dut", "CORE", "the device under test (default builtin)", setCore(&s.dut)},
		{"ref", "CORE", "the reference: " + cores.Usage(), setCore(&s.ref)},
		{"profile", "FILE", "the choices of the device: a file, or one of " + strings.Join(lockstep.ProfileNames(), ", "), appendText(&s.dut.Profiles)},
		{"ref-profile", "FILE", "the choices of the reference", appendText(&s.ref.Profiles)},
		{"no-pmp", "", "turn PMP off on both sides", setBool(&s.noPMP)},
		{"lead", "SIDE", "whose devices and interrupts count: dut or ref", setWord(&s.lead, "dut", "ref")},
		{"timeout", "TIME", "give up on a core that is silent for so long (default " + lockstep.DefaultPatience.String() + ")", setDuration(&s.patience)},
	}
	list = append(list, sideOptions("dut", "device", &s.dut)...)
	return append(list, sideOptions("ref", "reference", &s.ref)...)
}

func sideOptions(prefix, what string, side *lockstep.Side) []option {
	return []option{
		{prefix + "-bin", "PROGRAM", "the " + what + "'s binary, for qemu or spike", setText(&side.Program)},
		{prefix + "-args", "WORDS", "add to its command line", func(text string) error {
			words, err := shell.Split(text)
			side.Args = append(side.Args, words...)
			return err
		}},
		{prefix + "-isa", "ISA", "its ISA, where that differs from -isa", setISA(&side.ISA)},
	}
}

func setCore(side *lockstep.Side) func(string) error {
	return func(text string) (err error) {
		side.Kind, side.Arg, err = cores.Parse(text)
		return err
	}
}

// coreInputs returns what may be the paths of files that the cores read.
func (s *coreSettings) coreInputs() []string {
	return slices.Concat([]string{s.dut.Arg, s.ref.Arg}, s.dut.Profiles, s.ref.Profiles)
}

// setup returns what the flags say of a comparison.
func (s *coreSettings) setup() (lockstep.Setup, error) {
	if s.ref.Kind == nil {
		return lockstep.Setup{}, errors.New("-ref is needed: one of " + cores.Usage())
	}
	s.dut.Kind, s.dut.Leads, s.ref.Leads = cmp.Or(s.dut.Kind, lockstep.Builtin), s.lead == "dut", s.lead == "ref"
	return lockstep.Setup{DUT: s.dut, REF: s.ref, NoPMP: s.noPMP, Patience: s.patience}, nil
}
