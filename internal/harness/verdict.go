package harness

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// judgeStates returns a variable with the exit status that the states of the
// histogram deserve, and says in the log if one is not among those allowed.
func (c *compiler) judgeStates(p *printer) expr {
	status := c.Var(k(0))
	if c.options.Allowed == nil {
		return status
	}
	states, complete := c.options.Allowed(c.Module)
	keys, allKnown := c.keysOf(states)
	otherwise, note := exitConditionFails, "that the model forbids"
	if !complete || !allKnown {
		otherwise, note = exitUnchecked, "that it cannot judge"
	}

	first, end, size := c.Label(), c.Label(), c.key.shownBytes
	entries(c.Builder, c.Self.Plus(rootTable.Offset()), func(entry expr) {
		found := c.Label()
		c.Range(port.AddressOf(first), port.AddressOf(end), k(size+4), func(key expr) {
			differs := c.Label()
			c.Range(k(0), k(size), k(4), func(i expr) {
				c.GotoIf(key.Add(i).U32(0).Ne(entry.Add(i).U32(entryKey.Offset())), differs)
			})
			c.Goto(found)
			c.Mark(differs)
		})
		c.Set(status, k(otherwise))
		c.Mark(found)
	})
	c.If(status.NonZero(), p.whole(func() { p.Text("Note " + c.Program.Test.Name + " the image saw a state " + note + "\n\n") }))

	after := c.Label()
	c.Goto(after)
	c.Mark(first)
	c.Data(string(keys))
	c.Mark(end)
	c.Mark(after)
	return status
}

// keysOf returns the shown part of the key of each state, and four more bytes
// so that none is empty. It reports whether every state has a key.
func (c *compiler) keysOf(states []litmus.State) (keys []byte, allKnown bool) {
	allKnown = true
	for _, state := range states {
		var pieces []uint32
		for i, value := range state {
			pieces = append(pieces, c.encode(c.key.cells[i], value)...)
		}
		if 4*len(pieces) != c.key.shownBytes {
			allKnown = false
			continue
		}
		keys, _ = binary.Append(keys, binary.LittleEndian, append(pieces, 0))
	}
	return keys, allKnown
}
