package target

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
)

// simulatedSize is the runs in a round on the simulator, unless the user says.
const simulatedSize = 10_000

// A simulator is the built-in chip, with one protocol and any bugs.
type simulator struct {
	device  *sim.Device
	name    string
	config  harness.Config
	caveats []string
}

func openSimulator(_ context.Context, design string, options Options) (Target, error) {
	if design == "" {
		return nil, errors.New("the simulator needs a protocol, as in -target sim:mesi or sim:tsocc")
	}
	s := &simulator{name: "sim:" + strings.ToLower(design), config: options.Config}
	if !options.Sized {
		s.config.Size = simulatedSize
	}
	if options.Hinted {
		s.caveats = []string{"the simulator draws its scenes from the seed, and ignores the other flags of the search"}
	}
	var err error
	if s.device, err = sim.Open(design, options.Sim, s.config); err != nil {
		return nil, fmt.Errorf("%w; `concord targets` lists the simulators and their bugs", err)
	}
	return s, nil
}

func (s *simulator) Config() harness.Config { return s.config }
func (*simulator) Close()                   {}

func (s *simulator) Where(litmus.Arch) (string, []string) { return s.name, nil }

func (s *simulator) Prepare(program *litmus.Program) (*Test, error) {
	test, err := s.device.Prepare(program)
	if err != nil {
		return nil, err
	}
	setting := []search.Phrase{{Text: "-target " + s.name + " " + s.device.Flags(), Gene: -1}}
	run := func(ctx context.Context) (*Result, error) {
		result, report, err := test.Run(ctx)
		return &Result{Result: result, Inside: report}, err
	}
	return &Test{Description{program, listing(program), s.name, s.caveats, setting}, test.CanShow, run}, nil
}

func (s *simulator) Recorder(arch litmus.Arch) (script.Device, error) {
	return s.device, uop.CheckArch(arch)
}

// listing returns the steps of each thread, which the simulator runs as written.
func listing(program *litmus.Program) [][]string {
	lines := make([][]string, len(program.Threads))
	for id, thread := range program.Threads {
		for _, step := range thread {
			line := step.Label + ":"
			if !step.IsLabel() {
				line = "\t" + program.Test.Arch.Set().Format(step.Instr, isa.Litmus)
			}
			lines[id] = append(lines[id], line)
		}
	}
	return lines
}
