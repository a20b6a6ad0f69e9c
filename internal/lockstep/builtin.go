package lockstep

import (
	"context"
	"errors"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Builtin is concord's own hart. A session makes it, so it has no Open.
var Builtin = &Kind{Name: "builtin"}

var builtinTraits = Traits{Title: "builtin", Profile: "builtin", Shows: Everything, Inspects: Memory, CSRs: StepCSRs}

// A machine is a board that can go back to the image's entry.
type machine struct {
	board  *board.Board
	hart   *rv.Hart
	config rv.Config // the hart's own, with its fault counted from the entry
	entry  *board.Checkpoint
	loaded int // the segments of the image
}

// newMachine takes a board through its boot ROM.
func newMachine(ctx context.Context, b *board.Board) (machine, error) {
	m := machine{board: b, hart: b.Hart, config: b.Hart.Config(), loaded: len(b.Loaded)}
	m.hart.Reconfigure(rv.Config{Choices: m.config.Choices})
	var c rv.Commit
	for rom, _ := b.Map.Find(board.BootROM); rom.Contains(m.hart.PC, 1); {
		if b.Step(ctx, &c); c.Trapped {
			return m, errors.New("the boot ROM traps: " + c.Trap.String())
		}
	}
	m.config.Fault.From += m.hart.Steps
	m.entry = b.Checkpoint()
	return m, nil
}

// rewind goes back to the entry, and loads a program over the image.
func (m *machine) rewind(program []board.Segment) error {
	m.entry.Rewind()
	m.hart.Reconfigure(m.config)
	m.board.Loaded = append(m.board.Loaded[:m.loaded], program...)
	for _, s := range program {
		if !m.hart.Memory().Write(s.Base, s.Data) {
			return errors.New("the program lies outside the board's memory")
		}
	}
	return nil
}

// builtinLeader is the built-in hart as a core, with a board of its own.
type builtinLeader struct {
	machine
	ctx    context.Context
	commit rv.Commit
	record Record
}

func (b *builtinLeader) Traits() Traits           { return builtinTraits }
func (b *builtinLeader) Start(*board.Board) error { return nil }
func (b *builtinLeader) Close()                   {}

func (b *builtinLeader) Next() (*Record, error) {
	b.board.Step(b.ctx, &b.commit)
	b.record.describe(b.hart, &b.commit)
	return &b.record, nil
}

func (b *builtinLeader) Inspect() (*Record, error) { return nil, nil }
func (b *builtinLeader) Written() []uint64         { return b.entry.Journal.Pages() }

func (b *builtinLeader) ReadMemory(address uint64, data []byte) error {
	copy(data, b.hart.Memory().Bytes(address, uint64(len(data))))
	return nil
}
