package reference

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Config is what a library is made for. What it leaves out follows from the
// layout, and the layout from the host's first calls.
type Config struct {
	Layout  string      `json:",omitempty"`
	ISA     *riscv.ISA  `json:",omitempty"`
	Choices *rv.Choices `json:",omitempty"`
	Board   string      `json:",omitempty"` // the text of a map
	RAMSize uint64      `json:",omitempty"`
}

// mostMemory bounds physical addresses, all of which the library maps.
const mostMemory = 1 << 40

// Validate reports what would stop any host from using the library.
func (c *Config) Validate() error {
	if _, err := c.regions(nil, 0, 0); err != nil || c.Layout == "" {
		return err
	}
	layout, err := difftest.ParseLayout(c.Layout)
	if err == nil {
		_, err = c.hart(layout)
	}
	return err
}

// board returns the user's board, or else the usual one of a layout, which may be unknown as yet.
func (c *Config) board(layout *difftest.Layout) (*board.Map, error) {
	switch {
	case c.Board != "":
		return board.ParseMap("the library's board", c.Board)
	case layout != nil:
		return board.ReadMap(layout.Board)
	}
	return board.ReadMap("xiangshan") // its RAM holds that of any other layout
}

// regions returns the memory, given the sizes that the host has asked for.
func (c *Config) regions(layout *difftest.Layout, ramSize, flashSize uint64) ([]rv.Region, error) {
	m, err := c.board(layout)
	if err != nil {
		return nil, err
	}
	pages := func(size uint64) uint64 { return arith.AlignUp(size, rv.PageSize) }
	if ramSize = cmp.Or(ramSize, c.RAMSize, m.RAM.Size); ramSize > board.MaxRAM {
		return nil, fmt.Errorf("the RAM can have at most %d GiB", board.MaxRAM>>30)
	}
	regions := []rv.Region{{Base: m.RAM.Base, Size: pages(ramSize)}}
	for _, p := range m.Devices {
		// The usual boards have only frame buffers, which hosts skip as devices, and flash that the host may load.
		if p.Kind == board.Flash && flashSize != 0 && c.Board == "" {
			p.Size = pages(flashSize)
		} else if c.Board == "" || !slices.Contains([]board.Kind{board.Memory, board.Flash, board.BootROM}, p.Kind) {
			continue
		}
		regions = append(regions, rv.Region{Base: p.Base, Size: p.Size, ReadOnly: p.Kind != board.Memory})
	}
	if slices.ContainsFunc(regions, func(r rv.Region) bool { return r.Base > mostMemory || r.Size > mostMemory-r.Base }) {
		return nil, fmt.Errorf("memory above address %#x is unsupported", mostMemory)
	}
	return regions, nil
}

// hart describes the hart behind a layout.
func (c *Config) hart(layout *difftest.Layout) (rv.Config, error) {
	hart := rv.Config{ISA: layout.ISA(), Interpret: true, Traced: true}
	if c.ISA != nil {
		hart.ISA = *c.ISA
	}
	switch {
	case layout.Unknown != "":
		return hart, fmt.Errorf("a register block of %d bytes holds %s, which are unsupported", layout.Size, layout.Unknown)
	case hart.ISA.XLEN != layout.XLEN:
		return hart, fmt.Errorf("the layout %s is for RV%d, but the ISA is %s", layout.Name, layout.XLEN, hart.ISA)
	case layout.Integers < 32 && !hart.ISA.Has(riscv.E):
		return hart, fmt.Errorf("the layout %s has too few registers for %s", layout.Name, hart.ISA)
	case hart.ISA.Has(riscv.F) && !layout.Floats:
		return hart, fmt.Errorf("the layout %s has no FP registers, but the ISA is %s", layout.Name, hart.ISA)
	case hart.ISA.Has(riscv.Sstc):
		return hart, errors.New("sstc is unsupported, as a library has no timer")
	}
	m, err := c.board(layout)
	if err != nil {
		return hart, err
	}
	if hart.Halts = m.Halt.Words; c.Choices != nil {
		hart.Choices = *c.Choices
		return hart, nil
	}
	profile, err := lockstep.ReadProfile(layout.Profile)
	if err == nil {
		hart.Choices = profile.Choices
	}
	return hart, err
}
