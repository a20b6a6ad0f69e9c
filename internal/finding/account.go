package finding

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/concord-verify/concord/trace"
)

// The most of each that a terminal is shown.
const (
	shownInstructions = 40
	shownProof        = 24
	shownMessages     = 20
)

// Text returns a short explanation in lines: the test if it is small, the
// rule with its cycle or else the fault, and the messages that matter most.
func (f *Finding) Text() string { return f.text(f.source("finding").String()) }

func (f *Finding) text(source string) string {
	var text strings.Builder
	if n := Instructions(f.Script.Program); n <= shownInstructions {
		text.WriteString(source)
	} else {
		fmt.Fprintf(&text, "The test has %d instructions in %d threads.\n", n, len(f.Test.Threads))
	}
	if f.Violation == nil {
		run := "A run" // not every device says which
		if f.Run > 0 {
			run = fmt.Sprint("Run ", f.Run+1)
		}
		fmt.Fprintf(&text, "\n%s ends in a fault of the device, %s: %s\n", run, f.Fault.Kind, f.Fault.Cause)
	} else {
		lines := f.Violation.Lines()
		if len(lines) > shownProof {
			lines = append(lines[:shownProof-1], fmt.Sprintf("  and %d more lines", len(lines)-shownProof+1))
		}
		fmt.Fprintf(&text, "\nRun %d breaks the rule of %s\n", f.Run+1, strings.Join(lines, "\n"))
	}

	if messages := f.keyMessages(); len(messages) > 0 {
		heading := "Changes of state"
		if len(messages) > shownMessages {
			heading, messages = "The last changes of state", messages[len(messages)-shownMessages:]
		}
		fmt.Fprintf(&text, "\n%s on line %#x:\n", heading, messages[0].Line)
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, m := range messages {
			if m.From != "" {
				m.Event += " from " + m.From
			}
			fmt.Fprintf(table, "  cycle %d\t%s\t%s\t%s -> %s\n", m.Cycle, m.Cache, m.Event, m.State, m.Next)
		}
		_ = table.Flush() // a Builder takes all
	}
	return text.String()
}

// account describes the finding, whose test has a source.
func (f *Finding) account(source string) *Account {
	p := f.Script.Program
	a := &Account{
		Cause: f.Cause(), Fault: f.Fault, Arch: p.Test.Arch.String(), Threads: len(p.Threads), Instructions: Instructions(p),
		Run: f.Run + 1, Addresses: map[string]uint64{}, Messages: f.Messages, Text: f.text(source),
	}
	for variable, address := range f.Script.Addresses {
		a.Addresses[p.Memory[variable].Name] = address
	}
	v := f.Violation
	if v == nil {
		return a
	}
	a.Rule = fmt.Sprintf("%s: %s", v.Rule, v.Reason())
	a.Proof = proofOf(cmp.Or(v.Explanation, &trace.Explanation{Cycle: []trace.Step{{Op: v.Reader}}}))
	sources := sourcesIn(v.Trace)
	for i, op := range v.Trace.Ops {
		a.Events = append(a.Events, Event{i + 1, v.Event(i)})
		source, isKnown := sources.of(op)
		if isKnown && op.Kind != trace.Store {
			a.RF = append(a.RF, [2]int{source + 1, i + 1})
		}
		if isKnown && (op.Kind == trace.Store || op.Kind == trace.Atomic) {
			a.CO = append(a.CO, [2]int{source + 1, i + 1})
		}
	}
	return a
}

func proofOf(e *trace.Explanation) (p Proof) {
	for _, s := range e.Cycle {
		step := Step{Event: s.Op + 1, Edge: s.Relation}
		for _, op := range s.Because {
			step.Because = append(step.Because, op+1)
		}
		p.Cycle = append(p.Cycle, step)
	}
	for _, c := range e.Cases {
		p.Cases = append(p.Cases, Case{c.First + 1, c.Second + 1, proofOf(&c.Explanation)})
	}
	return p
}

// execution returns the violation's run as a trace, with the name of each address.
func (f *Finding) execution() string {
	var text strings.Builder
	t := f.Violation.Trace
	for i, line := range strings.Split(t.String(), "\n")[:len(t.Ops)] {
		if name := f.Violation.Event(i).Location; name != "" {
			line += " # " + name
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}
