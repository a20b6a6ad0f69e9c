package library

import (
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A scout is a hart that runs ahead of a shadow, to find the steps that change
// only integer and FP registers and the RAM. It has no devices.
type scout struct {
	shadow *board.Board
	hart   *rv.Hart
	// The pages in which the memories may differ.
	shadows, own *rv.Journal
	marked       bool // the step has set A or D
	steps        []plainStep
}

// A plainStep may have a store.
type plainStep struct{ next, stored, size uint64 }

func (s *scout) Load(uint64, int) (uint64, bool) { return 0, false }
func (s *scout) Store(uint64, int, uint64) bool  { return false }
func (s *scout) Time() uint64                    { return 0 }

func (s *scout) start(shadow *board.Board) error {
	if s.shadow == shadow { // the journals tell what a new run has changed
		return nil
	}
	ram := shadow.Map.RAM
	memory, err := rv.NewMemory(rv.Region{Base: ram.Base, Size: ram.Size})
	if err != nil {
		return err
	}
	for address, data := range lockstep.Contents(shadow) {
		memory.Write(address, data)
	}
	config := shadow.Hart.Config()
	config.Interpret, config.MisalignedTraps = true, true
	s.shadow, s.hart = shadow, rv.New(config, memory, s)
	s.hart.Follows, s.hart.OnMark = true, func(uint64) { s.marked = true }
	s.shadows, s.own = shadow.Hart.Memory().Journal(), memory.Journal()
	return nil
}

// plan returns how many steps the core can take now, which is at least the one that it is asked for.
func (s *scout) plan(most int) int {
	const atomic, system = 0x2f, 0x73
	s.steps, s.marked = s.steps[:0], false
	if opcode := lockstep.Peek(s.shadow.Hart) & 0x7f; opcode == atomic || opcode == system {
		return 1
	}
	for _, pages := range [][]uint64{s.shadows.Pages(), s.own.Pages()} {
		for _, page := range pages {
			s.hart.Memory().Write(page, s.shadow.Hart.Memory().Bytes(page, rv.PageSize))
		}
	}
	s.shadows.Clear()
	s.own.Clear()
	s.hart.Restore(&s.shadow.Hart.State)

	var c rv.Commit
	for len(s.steps) < most {
		s.hart.Step(&c)
		if opcode := c.Word & 0x7f; c.ChangedCSRs || c.Stop != rv.Ran || s.marked || opcode == atomic || opcode == system {
			break
		}
		s.steps = append(s.steps, plainStep{c.Next, c.Store.Physical, uint64(c.Store.Size)})
	}
	return max(1, len(s.steps))
}
