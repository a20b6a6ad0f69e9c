// Package runlog writes the results of runs: as litmus7's log, or as JSON.
//
// The layout of the log is written once, against [harness.Printer]. The
// Text methods follow it at once, and exported tests carry it as code.
package runlog

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// A Block is one test's part of a log, but for the numbers.
type Block struct {
	target.Description
	Hash string
	Hex  bool
	// Flags holds the words that a replay needs to pick and judge the test alike.
	Flags []string
	// Ruling is the model's answer to the result, if a model was asked.
	Ruling *judge.Ruling
	// Audit tells of the recorded runs, if there are any. Command holds the flags of their target and seed.
	Audit   *judge.Audit
	Command []string
}

// remark returns one of concord's own lines.
func (b Block) remark(word, text string) string { return word + " " + b.Program.Test.Name + " " + text }

// Print lays out the block.
func (b Block) Print(p harness.Printer) { b.print(p, nil) }

func (b Block) print(p harness.Printer, lastLines []string) {
	b.printSource(p)
	b.printHistogram(p)
	b.printVerdict(p)
	b.printRemarks(p)
	for _, line := range lastLines {
		p.Text(line + "\n")
	}
	p.Text("\n")
}

func (b Block) printSource(p harness.Printer) {
	test := b.Program.Test
	title := "% Results for " + oneLine(test.File) + " %\n"
	rule := strings.Repeat("%", len(title)-1) + "\n"
	p.Text(rule + title + rule + test.Arch.String() + " " + test.Name + "\n" + test.Body() + "Generated assembler\n")
	for thread, lines := range b.Listing {
		p.Text(fmt.Sprintf("#START _litmus_P%d\n", thread))
		for _, line := range lines {
			p.Text(line + "\n")
		}
	}
}

func (b Block) printHistogram(p harness.Printer) {
	p.Text("\nTest " + b.Program.Test.Name + " " + b.Program.Test.Quantifier.Kind() + "\nHistogram (")
	p.Number(harness.States, 0)
	p.Text(" states)\n")
	p.Outcomes(func() {
		p.Number(harness.LineCount, 6)
		ifZero(p, harness.LineHit, ":>", "*>")
		for text, cell := range b.Program.StateText() {
			if p.Text(text); cell >= 0 {
				p.Cell(cell)
			}
		}
		p.Text("\n")
	})
}

func (b Block) printVerdict(p harness.Printer) {
	test := b.Program.Test
	satisfied, unsatisfied := harness.Marked, harness.Unmarked
	positive, negative := harness.Unmarked, harness.Marked
	switch test.Quantifier {
	case litmus.Exists:
		positive, negative = negative, positive
	case litmus.Forall:
		satisfied, unsatisfied = unsatisfied, satisfied
	}
	ifHolds := func(yes, no string) {
		if test.Quantifier == litmus.Exists {
			yes, no = no, yes
		}
		ifZero(p, harness.Marked, yes, no)
	}

	ifHolds("Ok", "No")
	p.Text("\n\nWitnesses\nPositive: ")
	p.Number(positive, 0)
	p.Text(", Negative: ")
	p.Number(negative, 0)
	p.Text("\nCondition " + b.Program.FormatCondition(b.Hex))
	ifHolds(" is validated", " is NOT validated")
	p.Text("\nHash=" + b.Hash + "\n")
	for _, meta := range test.Meta {
		switch meta.Key {
		case "Hash", "Prefetch":
		case "Relax":
			p.Text("Relax " + test.Name)
			ifZero(p, harness.Marked, " No ", " Ok ")
			p.Text(meta.Value + "\n")
		default:
			p.Text(meta.Key + "=" + meta.Value + "\n")
		}
	}
	p.Text("Observation " + test.Name)
	p.If(satisfied, 0, text(p, " Never "), func() { ifZero(p, unsatisfied, " Always ", " Sometimes ") })
	p.Number(satisfied, 0)
	p.Text(" ")
	p.Number(unsatisfied, 0)
	p.Text("\nTime " + test.Name + " ")
	p.Seconds(2)
	p.Text("\n")
}

// printRemarks prints concord's own lines, which other tools skip.
func (b Block) printRemarks(p harness.Printer) {
	name := b.Program.Test.Name
	p.Text("Target " + name + " " + b.Where + ", ")
	p.Number(harness.Cores, 0)
	p.If(harness.Cores, 1, text(p, " core, "), text(p, " cores, "))
	p.Seconds(6)
	p.Text(" s\nSetting " + name + " ")
	b.printSetting(p)
	p.Text("\n")
	p.If(harness.Filtered, 0, nil, func() {
		p.Text("Filtered " + name + " ")
		p.Number(harness.Filtered, 0)
		p.Text("\n")
	})
	for _, note := range b.Caveats {
		p.Text("Note " + name + " " + note + "\n")
	}
	p.If(harness.Crowded, 0, nil, text(p, "Note "+name+" "+crowdedNote+"\n"))
}

const crowdedNote = "it has more threads than cores, so they took turns by yielding, which hides some outcomes"

func (b Block) printSetting(p harness.Printer) {
	for _, phrase := range b.Setting {
		p.Text(phrase.Text)
		if phrase.Gene >= 0 && phrase.Names == nil {
			p.Number(harness.Gene(phrase.Gene), 0)
		}
		for value, name := range phrase.Names {
			p.If(harness.Gene(phrase.Gene), value, text(p, name), nil)
		}
	}
}

// A Trailer ends a log with the machine and the parameters.
type Trailer struct {
	Version string
	Command string
	Target  string
}

// Print lays out the trailer.
func (t Trailer) Print(p harness.Printer) {
	p.Text("Machine:")
	p.Machine()
	p.Text("\nRevision concord " + t.Version + "\nCommand line: " + oneLine(t.Command) + "\nParameters\n#define SIZE_OF_TEST ")
	p.Number(harness.Size, 0)
	p.Text("\n#define NUMBER_OF_RUN ")
	p.Number(harness.Repeats, 0)
	p.Text("\n#define AVAIL ")
	p.Number(harness.Avail, 0)
	p.Text("\n/* target: " + oneLine(t.Target) + " */\n")
}

func text(p harness.Printer, s string) func() { return func() { p.Text(s) } }

func ifZero(p harness.Printer, q harness.Quantity, zero, otherwise string) {
	p.If(q, 0, text(p, zero), text(p, otherwise))
}

// oneLine keeps text from starting a line of its own, where it could pass for a result.
func oneLine(s string) string { return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(s) }
