// Package litmus reads, prints and hashes litmus tests in the format of
// herdtools7, for X86, X86_64, AArch64 and RISCV.
//
// A [Test] keeps what its file says, down to the spellings that the hash
// depends on. [Test.Resolve] checks it and works out its memory, its
// registers and the shape of its final states.
package litmus

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/textfile"
)

// Limits on a test, far above what generators and people write.
const (
	MaxThreads     = 256
	MaxArrayLength = 1 << 16
	MaxCells       = 1 << 18 // in memory, and in the whole arrays that a test compares
	MaxNesting     = 2000    // of parentheses and negations in a condition
)

// An Error names the file, the line and the cause of a fault in the input.
type Error = textfile.Error

// An UnsupportedError is the cause of an Error when a test is well formed
// but needs a feature that concord lacks, such as page tables.
type UnsupportedError = isa.UnsupportedError

// An Arch is an architecture, as the first word of a test names it.
type Arch uint8

// The architectures.
const (
	X86 Arch = iota + 1
	X86_64
	AArch64
	RISCV
)

var archs = [...]struct {
	name string
	set  isa.Set
}{
	X86:     {"X86", x86.Intel{}},
	X86_64:  {"X86_64", x86.ATT{}},
	AArch64: {"AArch64", arm64.Set{}},
	RISCV:   {"RISCV", riscv.Set{}},
}

func (a Arch) String() string { return archs[a].name }

// Set returns the architecture's instructions and registers.
func (a Arch) Set() isa.Set { return archs[a].set }

// ParseArch finds an architecture by its name, in either case.
func ParseArch(name string) (Arch, bool) {
	for a := X86; a <= RISCV; a++ {
		if strings.EqualFold(name, a.String()) {
			return a, true
		}
	}
	return 0, false
}

// A Test is a small parallel program with a question about its final states.
type Test struct {
	File       string // where it was read from, for messages
	Arch       Arch
	Name       string
	Doc        string // the quoted description
	Meta       []Meta
	Init       []Init
	Threads    []Thread
	Locations  []Shown // what states show beside the condition's locations
	Filter     *Prop   // executions that fail it are not counted; nil keeps all
	Quantifier Quantifier
	Cond       *Prop
}

// CheckName reports whether log readers accept name as the name of a test.
func CheckName(name string) error {
	for _, c := range []byte(name) {
		if c == '$' || !isWordByte(c) && !strings.ContainsRune("/+[]:", rune(c)) {
			return fmt.Errorf("the test name %+.64q may hold only letters, digits and `_/.-+[]:`", name)
		}
	}
	if name == "" {
		return errors.New("the test has no name")
	}
	return nil
}

// Meta is one Key=value line.
type Meta struct{ Key, Value string }

// Lookup returns the value of a metadata key, in either case.
func (t *Test) Lookup(key string) (string, bool) {
	for _, m := range t.Meta {
		if strings.EqualFold(m.Key, key) {
			return m.Value, true
		}
	}
	return "", false
}

// An Init is one item of the initial state.
type Init struct {
	Ref
	Type   TypeName
	Length int       // of an array; 0 for anything else
	Values []Literal // one, or one for each cell; none means zero
}

// A Shown is one item of the locations list.
type Shown struct {
	Ref
	Type TypeName
}

// A Thread is the code of one column.
type Thread []Step

// HasLabels reports whether some step is a label.
func (t Thread) HasLabels() bool { return slices.ContainsFunc(t, Step.IsLabel) }

// A Step is a label or else an instruction.
type Step struct {
	Label string
	Instr isa.Instr
	Line  int
}

// IsLabel reports whether the step holds no instruction.
func (s Step) IsLabel() bool { return s.Instr.Form == nil }

// A Quantifier says which executions a condition is about.
type Quantifier uint8

// The quantifiers.
const (
	Exists Quantifier = iota
	NotExists
	Forall
)

func (q Quantifier) String() string { return [...]string{"exists", "~exists", "forall"}[q] }

// Kind returns the word by which logs restate the quantifier.
func (q Quantifier) Kind() string { return [...]string{"Allowed", "Forbidden", "Required"}[q] }

// Holds reports whether the quantified condition is true of some
// executions, given how many satisfy its proposition and how many do not.
func (q Quantifier) Holds(satisfied, unsatisfied uint64) bool {
	switch q {
	case Exists:
		return satisfied > 0
	case NotExists:
		return satisfied == 0
	}
	return unsatisfied == 0
}

// errorf reports a fault at a line of the test's file.
func (t *Test) errorf(line int, format string, args ...any) error {
	return textfile.Errorf(t.File, line, format, args...)
}
