package trace

import (
	"fmt"
	"strconv"
	"strings"
)

// An Explanation says why a trace is forbidden. It is a cycle, or else two
// cases that cover all that could have happened.
type Explanation struct {
	Cycle []Step
	Cases []Case
}

// A Step is an operation, by its index, that must precede the next of a cycle.
type Step struct {
	Op       int
	Relation Relation
	// Because lists further operations that show the order of two stores: two
	// accesses of one thread that met their values in turn, or a final value.
	Because []int
}

// A Case supposes that one write to an address came before another.
type Case struct {
	First, Second int
	Explanation
}

// A Relation is why one operation precedes another.
type Relation string

// The relations.
const (
	ProgramOrder Relation = "po"     // the model keeps them in their thread's order
	Dependency   Relation = "dep"    // the second depends on the first
	TimeOrder    Relation = "time"   // the first ended before the second began
	ReadsFrom    Relation = "rf"     // the second saw the value that the first wrote
	Coherence    Relation = "co"     // the second overwrote the first
	FromRead     Relation = "fr"     // the second overwrote the value that the first saw
	BeforeEnd    Relation = "final"  // every write precedes a final value
	Atomicity    Relation = "atomic" // they disagree on which write directly follows a value
)

// Text returns the explanation of a trace in indented lines.
func (e *Explanation) Text(t Listing) string {
	var text strings.Builder
	e.write(&text, t, "  ")
	return text.String()
}

func (e *Explanation) write(text *strings.Builder, t Listing, indent string) {
	for i, c := range e.Cases {
		// The last case runs on at the same depth, so that a long proof stays narrow.
		if i == 0 || len(c.Cases) == 0 {
			fmt.Fprintf(text, "%sif line %d is stored before line %d:\n", indent, t.Line(c.First), t.Line(c.Second))
			c.write(text, t, indent+"  ")
		} else {
			fmt.Fprintf(text, "%sso line %d is stored before line %d, and then\n", indent, t.Line(c.First), t.Line(c.Second))
			c.write(text, t, indent)
		}
	}
	lines, ops := make([]string, len(e.Cycle)), make([]string, len(e.Cycle))
	lineWidth, opWidth := 0, 0
	for i, step := range e.Cycle {
		lines[i], ops[i] = strconv.Itoa(t.Line(step.Op)), t.Text(step.Op)
		lineWidth, opWidth = max(lineWidth, len(lines[i])), max(opWidth, len(ops[i]))
	}
	for i, step := range e.Cycle {
		text.WriteString(indent + "line " + pad(lines[i], lineWidth) + "  " + pad(ops[i], opWidth) + "  -" + string(step.Relation) + "-> line " + lines[(i+1)%len(lines)])
		for j, op := range step.Because {
			fmt.Fprintf(text, "%s line %d", [...]string{", by", " and"}[min(j, 1)], t.Line(op))
		}
		text.WriteByte('\n')
	}
}

func pad(text string, width int) string { return text + strings.Repeat(" ", width-len(text)) }
