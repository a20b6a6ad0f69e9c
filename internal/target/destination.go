package target

import (
	"strings"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/target/metal"
	"github.com/concord-verify/concord/litmus"
)

// A Destination is what exported tests are built for.
type Destination struct {
	Config  harness.Config
	Compile harness.Options
	// Board is nil unless they are to be a bare-metal image.
	Board *bare.Options
}

// DestinationOf returns the destination that a target stands for.
func DestinationOf(name string, options Options) (*Destination, error) {
	board := options.Bare
	switch family, _, _ := strings.Cut(name, ":"); family {
	case "qemu-system":
		board = metal.Virt(board)
	case "exec", "bare":
	default:
		return &Destination{Config: options.Config, Compile: options.Compile}, checkBoard(family, options)
	}
	board.Exported = true
	c := onPlatform(&metal.Platform{Options: board}, options).(*compiled)
	return &Destination{c.config, c.options, &board}, nil
}

// Machine returns the one that runs the tests of an architecture.
func (d *Destination) Machine(arch litmus.Arch) (*port.Machine, error) {
	if d.Board == nil {
		return harness.MachineFor(arch), nil
	}
	board, err := d.Board.Board(arch)
	if err != nil {
		return nil, err
	}
	return board.Machine, nil
}

// Where says in a few words where the tests run.
func (d *Destination) Where(m *port.Machine) string {
	if d.Board == nil {
		return "exported " + m.Name
	}
	return "exported bare " + m.Name
}
