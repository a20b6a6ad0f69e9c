package cli

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
)

// diffHeadJSON is the first line of diff -json.
type diffHeadJSON struct {
	DUT       string    `json:"dut"`
	REF       string    `json:"ref"`
	ISA       riscv.ISA `json:"isa"`
	Profile   string    `json:"profile"`
	Always    []string  `json:"everyInstruction"`
	Sometimes []string  `json:"atIntervals"`
	Never     []string  `json:"notCompared"`
	Notes     []string  `json:"notes,omitempty"`
}

func coverageJSON(c *lockstep.Coverage) diffHeadJSON {
	return diffHeadJSON{c.DUT, c.REF, c.ISA, c.Profile, c.Always.Names(), c.Sometimes.Names(), c.Never.Names(), c.Notes}
}

// diffJSON is the last line.
type diffJSON struct {
	Result   string            `json:"result"`
	End      string            `json:"end,omitempty"`
	Code     uint64            `json:"code,omitempty"`
	Why      string            `json:"why,omitempty"`
	Compared uint64            `json:"compared"`
	Adopted  map[string]uint64 `json:"adopted"`
	Seconds  float64           `json:"seconds"`
	Mismatch *mismatchJSON     `json:"mismatch,omitempty"`
}

type mismatchJSON struct {
	Message     string            `json:"message"`
	Instruction uint64            `json:"instruction"`
	Since       uint64            `json:"since,omitempty"`
	PC          string            `json:"pc"`
	Symbol      string            `json:"symbol,omitempty"`
	Assembly    string            `json:"assembly"`
	Sources     map[string]string `json:"sources"`
	Fields      []differenceJSON  `json:"fields"`
	DUTTrap     string            `json:"dutTrap,omitempty"`
	REFTrap     string            `json:"refTrap,omitempty"`
	Notes       []string          `json:"notes,omitempty"`
	Stop        string            `json:"stopBefore,omitempty"`
}

type differenceJSON struct {
	Name  string `json:"name"`
	Right string `json:"right"`
	Wrong string `json:"wrong"`
}

func (d *diffRun) resultJSON(r *lockstep.Result, err error, seconds float64) diffJSON {
	j := diffJSON{Result: "match", Compared: r.Compared, Adopted: map[string]uint64{}, Seconds: seconds}
	for rule, n := range r.Adopted {
		if n > 0 {
			j.Adopted[lockstep.Rule(rule).String()] = n
		}
	}
	switch {
	case r.Mismatch != nil:
		if j.Result, j.Mismatch = "mismatch", newMismatchJSON(r.Mismatch); r.Mismatch.Index > 0 {
			j.Mismatch.Stop = d.stopCommand(r.Mismatch)
		}
	case err != nil:
		j.Result, j.Why = "error", err.Error()
	case r.Stop == board.Stuck:
		j.End, j.Why = "abort", strings.TrimSpace(d.ending.String()+r.Advice)
	case r.Code != 0:
		j.End, j.Code = "bad trap", r.Code
	default:
		j.End = map[board.Stop]string{board.Running: "limit", board.Printed: "until", board.Exited: "good trap", board.Rebooted: "reset"}[r.Stop]
	}
	return j
}

func newMismatchJSON(m *lockstep.Mismatch) *mismatchJSON {
	hex := func(value uint64) string { return fmt.Sprintf("%#x", value) }
	j := &mismatchJSON{
		Message: m.Headline(), Instruction: m.Index + 1, PC: hex(m.Step.PC), Symbol: m.Symbol(), Assembly: m.Assembly(&m.Step),
		Sources: map[string]string{}, DUTTrap: m.DUTTrap, REFTrap: m.REFTrap, Notes: m.Notes,
	}
	if m.Since < m.Index {
		j.Since = m.Since + 1
	}
	for _, source := range m.Sources {
		j.Sources[riscv.RegisterNames[source.Number]] = hex(source.Value)
	}
	for _, d := range m.Differences {
		j.Fields = append(j.Fields, differenceJSON{d.Name, hex(d.Right), hex(d.Wrong)})
	}
	return j
}
