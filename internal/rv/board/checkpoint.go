package board

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
)

// A Checkpoint is a moment of a board's past. It costs the hart's state and a
// copy of each page that is written afterwards. Several may be open at once.
type Checkpoint struct {
	board   *Board
	hart    rv.State
	trap    rv.TrapAt
	devices []byte
	console consoleState
	disk    *device.Storage
	// Journal has the pages of memory that may have changed since.
	Journal *rv.Journal
}

// Checkpoint opens a checkpoint at the present.
func (b *Board) Checkpoint() *Checkpoint {
	c := &Checkpoint{board: b, Journal: b.Hart.Memory().Journal()}
	c.Advance()
	return c
}

// Steps returns the hart's Steps at the checkpoint.
func (c *Checkpoint) Steps() uint64 { return c.hart.Steps }

// Advance moves the checkpoint to the present.
func (c *Checkpoint) Advance() {
	b := c.board
	c.Journal.Clear()
	c.hart, c.trap = b.Hart.State, b.Hart.FirstTrap
	c.devices, c.console = b.appendDevices(c.devices[:0]), b.Console.clone()
	if b.disk != nil {
		c.disk = b.disk.Disk.Clone()
	}
}

// Rewind takes the board back to the checkpoint, which stays open. Keys typed since are lost.
func (c *Checkpoint) Rewind() {
	b := c.board
	c.Journal.Undo()
	b.Hart.Restore(&c.hart)
	b.Hart.FirstTrap = c.trap
	b.restoreDevices(c.devices)
	b.Console.consoleState = c.console.clone()
	if b.disk != nil {
		b.disk.Disk = c.disk.Clone()
	}
}

// Close ends the checkpoint.
func (c *Checkpoint) Close() { c.Journal.Close() }

// states returns pointers to the state of the board and of each device.
func (b *Board) states() []any {
	list := []any{&b.state}
	for _, d := range b.stateful {
		list = append(list, d.State())
	}
	return list
}

func (b *Board) appendDevices(data []byte) []byte {
	for _, state := range b.states() {
		data, _ = binary.Append(data, binary.LittleEndian, state) // all are of a fixed size
	}
	return data
}

// restoreDevices is the inverse of appendDevices, and reports whether the data had the right length.
func (b *Board) restoreDevices(data []byte) bool {
	b.due = 0
	for _, state := range b.states() {
		n, err := binary.Decode(data, binary.LittleEndian, state)
		if err != nil {
			return false
		}
		data = data[n:]
	}
	return len(data) == 0
}
