package difflog

import (
	"fmt"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
)

// A Mismatch is the first instruction on which two cores disagree.
type Mismatch struct {
	Message string `json:"message"`
	// Instruction counts from 1. If Since is there, the cause lies in one of the instructions from that on.
	Instruction uint64            `json:"instruction"`
	Since       uint64            `json:"since,omitempty"`
	PC          string            `json:"pc"`
	Symbol      string            `json:"symbol,omitempty"`
	Assembly    string            `json:"assembly"`
	Sources     map[string]string `json:"sources"`
	Fields      []Difference      `json:"fields"`
	DUTTrap     string            `json:"dutTrap,omitempty"`
	REFTrap     string            `json:"refTrap,omitempty"`
	Notes       []string          `json:"notes,omitempty"`
	Stop        string            `json:"stopBefore,omitempty"`
	// History holds the steps before it, the oldest first.
	History []Step `json:"history,omitempty"`
}

// A Difference is one value. The reference's is right, and the device's wrong.
type Difference struct {
	Name  string `json:"name"`
	Right string `json:"right"`
	Wrong string `json:"wrong"`
}

// A Step is an instruction as concord's own hart took it.
type Step struct {
	PC       string `json:"pc"`
	Symbol   string `json:"symbol,omitempty"`
	Assembly string `json:"assembly"`
	Effect   string `json:"effect,omitempty"`
}

// MismatchOf returns the record of a mismatch.
func MismatchOf(m *lockstep.Mismatch) *Mismatch {
	j := &Mismatch{
		Message: m.Headline(), Instruction: m.Index + 1, PC: hex(m.Step.PC), Symbol: m.Symbol(&m.Step), Assembly: m.Assembly(&m.Step),
		Sources: map[string]string{}, DUTTrap: m.DUTTrap, REFTrap: m.REFTrap, Notes: m.Notes,
	}
	if m.Since < m.Index {
		j.Since = m.Since + 1
	}
	for _, source := range m.Sources {
		j.Sources[riscv.RegisterNames[source.Number]] = hex(source.Value)
	}
	for _, d := range m.Differences {
		j.Fields = append(j.Fields, Difference{d.Name, hex(d.Right), hex(d.Wrong)})
	}
	for _, step := range m.History {
		j.History = append(j.History, Step{hex(step.PC), m.Symbol(&step), m.Assembly(&step), m.Effect(&step)})
	}
	return j
}

func hex(value uint64) string { return fmt.Sprintf("%#x", value) }
