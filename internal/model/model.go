// Package model says which final states of a litmus test a memory model
// allows, and why.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/enum"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// DefaultUnroll is the unroll limit that commands start with.
const DefaultUnroll = 2

// Options choose a model and say how to apply it.
type Options struct {
	// Name is one of [Names] or a .cat file. If it is empty, each test gets
	// the model of its architecture.
	Name string
	// Include lists folders of .cat files. $HERDLIB comes after them.
	Include []string
	// Variants are added to those of each test.
	Variants []string
	// Skip names checks to leave out, and Through leaves out all.
	Skip    []string
	Through bool
	// AnyArch accepts a model whose title names another architecture.
	AnyArch bool
	// Unroll is how often a thread may jump back to one place, unless its test
	// has an Unroll line. With 0, no loop goes round.
	Unroll int
	// NoFilter counts the executions that fail a test's filter.
	NoFilter bool
	// Hex makes explanations and pictures print values in hexadecimal.
	Hex bool
}

// Folders returns where files are looked for, after the current folder.
func (o *Options) Folders() []string {
	return slices.Concat(o.Include, filepath.SplitList(os.Getenv("HERDLIB")))
}

type builtIn struct{ file, title string }

var builtIns = map[string]builtIn{
	"sc": {"sc.cat", "SC"}, "tso": {"tso.cat", "TSO"}, "pso": {"pso.cat", "PSO"}, "x86tso": {"x86tso.cat", "x86-TSO"},
	"rvwmo": {"riscv.cat", "RVWMO"}, "ztso": {"riscv-tso.cat", "Ztso"}, "armv8": {"aarch64.cat", "Armv8"},
}

var defaults = [...]builtIn{
	litmus.X86: builtIns["x86tso"], litmus.X86_64: {"x86tso-mixed.cat", "x86-TSO"},
	litmus.AArch64: builtIns["armv8"], litmus.RISCV: builtIns["rvwmo"],
}

// Names returns the short names of the built-in models.
func Names() []string { return slices.Sorted(maps.Keys(builtIns)) }

// A Model is a choice of memory model for tests of any architecture. It reads
// and compiles each file once, and is safe for concurrent use.
type Model struct {
	options  Options
	sources  [len(defaults)]func() (*source, error)
	programs sync.Map // from programKey to func() (*cat.Program, error)
}

type source struct {
	*cat.Model
	title  string
	causal bool // it is known to be as [enum.Search.Causal] says
}

// suits reports whether the model's title names no other architecture.
func (s *source) suits(arch litmus.Arch) bool {
	if own, known := litmus.ParseArch(s.Arch); known {
		return own.Set().Table() == arch.Set().Table()
	}
	return !litmus.IsOtherArch(s.Arch)
}

// checkSkips refuses to skip nothing in a built-in model, whose checks do not
// have the names that they have in herdtools7's file of the same name.
func (s *source) checkSkips(names []string) error {
	if !s.BuiltIn() || len(names) == 0 {
		return nil
	}
	checks := s.Checks()
	if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(checks, name) }) {
		return nil
	}
	return fmt.Errorf("%s has no check named %s; it has %s", s.title, names[0], strings.Join(checks, ", "))
}

type programKey struct {
	arch     litmus.Arch
	mixed    bool
	variants string // of the test
}

// Load returns the model that options choose. One that is named is read at
// once, so that a fault in it shows before any test is.
func Load(options Options) (*Model, error) {
	m := &Model{options: options}
	named := sync.OnceValues(func() (*source, error) { return m.read(options.Name, "") })
	for arch, usual := range defaults {
		if m.sources[arch] = named; options.Name == "" {
			m.sources[arch] = sync.OnceValues(func() (*source, error) { return m.read(usual.file, usual.title) })
		}
	}
	if options.Name != "" {
		if _, err := named(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// read finds a model. If it turns out to be built in, it gets the title.
func (m *Model) read(name, title string) (*source, error) {
	if b, ok := builtIns[strings.ReplaceAll(strings.ToLower(name), "-", "")]; ok {
		file, err := cat.BuiltIn(b.file)
		return &source{file, b.title, true}, err
	}
	if _, err := os.Stat(name); err != nil && filepath.Ext(name) == "" {
		return nil, fmt.Errorf("unknown model %q; name a .cat file or one of %s", name, strings.Join(Names(), ", "))
	}
	file, err := cat.Load(name, m.options.Folders()...)
	if err != nil {
		return nil, err
	}
	if !file.BuiltIn() {
		title = ""
	}
	return &source{file, cmp.Or(title, file.Path), title != ""}, nil
}

// Name returns what messages call the model for an architecture.
func (m *Model) Name(arch litmus.Arch) string {
	s, err := m.sources[arch]()
	if err != nil {
		return defaults[arch].file
	}
	return s.title
}

// search returns the search for all executions of a program that count.
func (m *Model) search(p *litmus.Program) (enum.Search, error) {
	test := p.Test
	s, err := m.sources[test.Arch]()
	if err != nil {
		return enum.Search{}, err
	}
	if !s.suits(test.Arch) && !m.options.AnyArch {
		return enum.Search{}, textfile.Errorf(test.File, 0, "the test is for %s, and the model %s is for %s", test.Arch, s.title, s.Arch)
	}
	variants := test.Variants()
	search := enum.Search{Program: p, Registers: s.Registers, Unroll: m.options.Unroll}
	search.Causal = s.causal && !m.options.Through && len(m.options.Skip) == 0
	search.Compile = func(mixed bool) (*cat.Program, error) { return m.compile(s, test.Arch, mixed, variants) }
	for _, variant := range slices.Concat(variants, m.options.Variants) {
		if err := applyVariant(&search, variant); err != nil {
			return search, &textfile.Error{File: test.File, Err: err}
		}
	}
	if !m.options.NoFilter {
		search.Goal = p.Filter
	}
	if text, ok := test.Lookup("Unroll"); ok {
		if search.Unroll, err = strconv.Atoi(text); err != nil || search.Unroll < 0 {
			return search, textfile.Errorf(test.File, 0, "Unroll=%.32s is not a count", text)
		}
	}
	return search, nil
}

// applyVariant obeys or refuses a variant that would change the events of a
// test. Any other only matters to the model.
func applyVariant(search *enum.Search, variant string) error {
	switch strings.ToLower(variant) {
	case "lrscdiffok", "cu", "constrainedunpredictable":
		search.ReserveAll = true
	case "amodata":
		search.AMOData = true
	case "tornpairs":
		search.TearPairs = true
	case "acqrelasfence", "asl", "cutoff", "deps", "fullscdepend", "instr", "notweakpredicated", "oota",
		"specialx0", "splittedrmw", "success", "switchdepscresult", "switchdepscwrite":
		return &litmus.UnsupportedError{Feature: "other meanings of instructions", What: "variant " + variant}
	}
	return litmus.CheckVariants(search.Program.Test.Arch, variant)
}

func (m *Model) compile(s *source, arch litmus.Arch, mixed bool, variants []string) (*cat.Program, error) {
	key := programKey{arch, mixed, strings.Join(variants, ",")}
	program, ok := m.programs.Load(key)
	if !ok {
		options := cat.Options{Variants: slices.Concat(m.options.Variants, variants), Skip: m.options.Skip, SkipAll: m.options.Through}
		if mixed {
			options.Variants = append(options.Variants, "mixed")
		}
		program, _ = m.programs.LoadOrStore(key, sync.OnceValues(func() (*cat.Program, error) {
			if err := s.checkSkips(options.Skip); err != nil {
				return nil, err
			}
			return s.Compile(enum.Vocabulary(arch, s.Registers, mixed), options)
		}))
	}
	return program.(func() (*cat.Program, error))()
}
