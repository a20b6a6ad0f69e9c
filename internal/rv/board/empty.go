package board

import (
	"slices"

	"github.com/concord-verify/concord/internal/rv"
)

// Empty builds a machine with nothing loaded and no boot ROM. Its hart is at the start of the RAM.
func Empty(m *Map, config rv.Config) (*Board, error) {
	config.Halts = slices.Concat(config.Halts, m.Halt.Words)
	bare := *m
	bare.Reset, bare.Devices = 0, slices.DeleteFunc(slices.Clone(m.Devices), func(p Placement) bool { return p.Kind == BootROM })
	b, err := assemble(&bare, config, nil)
	if err != nil {
		return nil, err
	}
	b.Entry, b.Hart.PC = m.RAM.Base, m.RAM.Base
	b.update()
	return b, nil
}
