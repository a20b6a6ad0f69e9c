package board

import (
	"slices"

	"github.com/concord-verify/concord/internal/rv"
)

// Empty builds a machine with nothing loaded, whose hart is at the start of the RAM.
func Empty(m *Map, config rv.Config) (*Board, error) {
	config.Halts = slices.Concat(config.Halts, m.Halt.Words)
	b, err := assemble(m, config, nil)
	if err != nil {
		return nil, err
	}
	b.Entry, b.Hart.PC = m.RAM.Base, m.RAM.Base
	b.update()
	return b, nil
}
