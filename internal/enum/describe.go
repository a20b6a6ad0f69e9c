package enum

import (
	"fmt"
	"strconv"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// An Event is one step of an execution, for people to read.
type Event struct {
	Kind Kind `json:"-"`
	// Thread is -1 for an initial write.
	Thread int `json:"thread"`
	// Order grows along a thread, and is the same within an instruction.
	Order       int    `json:"order"`
	Instruction string `json:"instruction,omitempty"`
	Line        int    `json:"line,omitempty"`
	// Action is what it does, such as "R x=1" or "DMB.SY".
	Action string `json:"action"`
}

// Describe returns the events by their numbers.
func (x *Execution) Describe(hex bool) []Event {
	events := make([]Event, len(x.nodes))
	for id := range x.nodes {
		n := &x.nodes[id]
		events[id] = Event{Kind: n.kind, Thread: n.thread, Order: int(n.first), Action: x.action(n, hex)}
		if n.step != nil {
			events[id].Instruction, events[id].Line = x.test.Test.Arch.Set().Format(n.step.Instr, isa.Litmus), n.step.Line
		}
	}
	return events
}

// Communication returns the pairs of rf, and those of co and fr that lead to
// the very next write.
func (x *Execution) Communication() (edges []cat.Edge) {
	for _, at := range x.locations {
		last := at.initialWrite
		for i := 0; ; i++ {
			more := i < len(at.writes)
			for r := range x.space.Row(x.rf, last).Members() {
				if edges = append(edges, cat.Edge{From: last, To: r, Name: "rf"}); more && r != at.writes[i] {
					edges = append(edges, cat.Edge{From: r, To: at.writes[i], Name: "fr"})
				}
			}
			if !more {
				break
			}
			edges, last = append(edges, cat.Edge{From: last, To: at.writes[i], Name: "co"}), at.writes[i]
		}
	}
	return edges
}

var flagNames = map[sem.Reg]string{sem.Negative: "N", sem.Zero: "Z", sem.Carry: "C", sem.Overflow: "V", sem.Parity: "P"}

func (x *Execution) action(n *node, hex bool) string {
	value := func(n *node, size int) string {
		d, _ := x.carried(n)
		t := litmus.Type{Size: size, Signed: size >= 4}
		if v, ok := x.test.value(d); ok {
			v.Int = t.Cut(v.Int)
			return v.Format(t, hex)
		}
		return "?"
	}
	letter := "R "
	if n.kind&(Write|WriteRegister) != 0 {
		letter = "W "
	}
	switch n.kind {
	case Fence:
		return n.fence
	case Branch:
		return "branch"
	case Pick:
		return "pick"
	case ReadRegister, WriteRegister:
		name, isFlag := flagNames[n.reg]
		if !isFlag {
			name = x.test.Test.Arch.Set().Registers().Names[n.reg]
		}
		return letter + name + "=" + value(n, 8)
	}
	at := &x.locations[n.location]
	if n.kind == Memory {
		read := *n.event
		read.kind = Read
		return fmt.Sprintf("RW %s=%s>%s", x.locationName(at), value(&node{&read, n.thread, n.index, n.location}, at.size), value(n, at.size))
	}
	return letter + x.locationName(at) + "=" + value(n, at.size)
}

// locationName returns x, t[1], or for a part of either, x+2.
func (x *Execution) locationName(at *location) string {
	v := x.test.Memory[at.variable()]
	name, offset := v.Name, at.offset()
	if v.IsArray {
		name, offset = name+"["+strconv.Itoa(offset/v.Type.Size)+"]", offset%v.Type.Size
	}
	if offset > 0 || at.size < v.Type.Size {
		name += "+" + strconv.Itoa(offset)
	}
	return name
}
