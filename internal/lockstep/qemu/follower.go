package qemu

import (
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/lockstep/gdb"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A follower is QEMU as a bare processor: it touches none of its devices, and takes no interrupt of its own.
type follower struct{ machine }

func (f *follower) Traits() lockstep.Traits {
	t := f.traits()
	t.Shows, t.CSRs = lockstep.NextPC|t.Inspects&^lockstep.Memory, gdb.Watched
	return t
}

func (f *follower) Start(shadow *board.Board) error {
	f.Close()
	return f.launch(shadow, nil)
}
