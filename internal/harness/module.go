package harness

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/litmus"
)

// Options says how to compile a test.
type Options struct {
	// Hints fixes parameters of the search.
	Hints search.Hints
	// AMO runs RISC-V's load-acquires and store-releases as AMOs.
	AMO bool
	// Log, if it is set, prints the test's part of the log of a standalone runtime.
	Log func(*Module, Printer)
	// Allowed, if it is set, makes a standalone runtime judge its states. It
	// returns those that are allowed, and whether all others are forbidden.
	Allowed func(*Module) (states []litmus.State, complete bool)
	// Hex makes Log print values in hexadecimal.
	Hex bool
	// Lean spares cycles and memory, for a slow device.
	Lean bool
	// Heap is the size of the runtime's heap. 0 means HeapSize.
	Heap int
	// Timed makes a recording measure how long its test was running.
	Timed bool
}

func (o *Options) heap() int { return cmp.Or(o.Heap, HeapSize) }

// A Module is a test that is ready to run.
type Module struct {
	Program *litmus.Program
	Machine *port.Machine
	Space   *search.Space
	Unit    *asm.Unit
	Code    *asm.Code
	// Listing holds each thread's steps as they run, in the assembler's syntax.
	Listing [][]string
	// Registers lists those that any thread of the test uses.
	Registers []port.Reg
	// HasAddresses is set if a register or variable may hold an address.
	HasAddresses bool
	// Rewritten is set if Options.AMO has changed an instruction.
	Rewritten bool
	// Loops is set if a thread might never end.
	Loops bool

	heap     int
	key      key
	referees []referee
	steps    []placedStep
	// instructions maps the encodings of the test's code to their text, if a
	// state shows one.
	instructions map[uint32]string
}

// A placedStep is an instruction of the test, between two labels.
type placedStep struct {
	litmus.Step
	start, end asm.Label
}

// MachineFor returns the machine that runs the tests of an architecture.
func MachineFor(arch litmus.Arch) *port.Machine {
	return [...]*port.Machine{litmus.X86: port.X86_64, litmus.X86_64: port.X86_64, litmus.AArch64: port.AArch64, litmus.RISCV: port.RV64}[arch]
}

// A compiler builds one module.
type compiler struct {
	*port.Builder
	*Module
	Machine     *port.Machine
	options     *Options
	sizes       sizes
	start       asm.Label
	threads     []litmus.Thread // as they run
	addressSize int
	traits      traits
	layouts     []*layout
	// labels holds the labels of each thread, in the first layout. Tests that
	// use their addresses have no other.
	labels []map[string]asm.Label
	region region
}

// Compile builds the module of a test. Any error is a [*litmus.Error].
func Compile(program *litmus.Program, machine *port.Machine, options *Options) (*Module, error) {
	b := port.NewBuilder(machine)
	c := &compiler{
		Builder: b, Module: &Module{Program: program, Machine: machine, Unit: b.Unit}, Machine: machine, options: options, sizes: sizesFor(options.Lean), start: b.Here(),
		addressSize: min(machine.WordSize, program.Test.Arch.Set().Registers().Size),
	}
	err := c.compile()
	if err == nil {
		c.Code, err = c.Assemble()
	}
	if err != nil {
		return nil, locate(program, err)
	}
	return c.Module, nil
}

// locate returns an error of a test as a [*litmus.Error].
func locate(program *litmus.Program, err error) error {
	located := &litmus.Error{File: program.Test.File, Err: err}
	if ofStep, ok := errors.AsType[*litmus.Error](err); ok {
		located.Line, located.Err = ofStep.Line, ofStep.Err
	} else if unencodable, ok := errors.AsType[*asm.Error](err); ok {
		if located.Line = unencodable.Line; located.Line == 0 { // the harness cannot jump that far
			located.Err = errors.New("the test needs more than the limit of 1 MiB of code")
		}
	}
	return located
}

func (c *compiler) compile() error {
	for _, stage := range []func() error{c.prepareCode, c.survey, c.planLayouts, c.planKey, c.planRegion} {
		if err := stage(); err != nil {
			return err
		}
	}
	c.Loops = c.traits.loops || c.traits.codeAddresses
	places := make([]search.Place, len(c.layouts))
	for i, l := range c.layouts {
		places[i] = l.place
	}
	c.Space = search.NewSpace(c.Program, places, &c.options.Hints)
	if c.options.Lean {
		c.Space.Seeds = schedule(c.Space, len(c.threads))
	}

	var parts [moduleThreads]asm.Label
	for i := range parts {
		parts[i] = c.Label()
		if place := search.Place(field(i) - moduleLayouts); field(i) >= moduleLayouts {
			parts[i] = c.layouts[max(slices.Index(places, place), 0)].record
		}
		c.Distance(c.start, parts[i])
	}
	c.header()
	for _, l := range c.layouts {
		c.kernels(l)
	}
	c.collector(parts[moduleCollect])
	c.logPrinter(parts[modulePrint])
	for _, l := range c.layouts {
		c.layoutRecord(l)
	}
	c.searchTables(parts[moduleChoices], parts[moduleFree], parts[moduleSeeds])
	c.Mark(parts[moduleName])
	c.Data(fmt.Sprintf("%s: test %s\x00", c.Program.Test.File, c.Program.Test.Name))
	c.Align(64)
	c.Mark(parts[moduleEnd])
	return nil
}

// header adds the fields of the header that are not distances.
func (c *compiler) header() {
	fields := [moduleFields]int{
		moduleThreads: len(c.threads), moduleSettingBytes: c.settingBytes(),
		moduleFreeCount: len(c.Space.Free), moduleSeedCount: len(c.Space.Seeds), moduleVariables: c.Space.Variables,
		moduleLoops: arith.Bit[int](c.traits.loops), moduleKeyBytes: c.key.bytes, moduleShownBytes: c.key.shownBytes,
		moduleStateBytes: c.region.stateBytes, moduleBlockSize: c.region.blockSize, moduleTable: c.region.table,
		moduleTeam: c.region.team, moduleSettings: c.region.settings,
		moduleArena: c.region.arena, moduleRegionSize: c.region.size,
	}
	c.Words(fields[moduleThreads:]...)
}

func (m *Module) settingBytes() int { return settingBytes(m.Program) }

func settingBytes(p *litmus.Program) int { return arith.AlignUp(2*search.Genes(p), lineSize) }

func (c *compiler) searchTables(choices, free, seeds asm.Label) {
	halfwords := func(at asm.Label, values []uint16) {
		c.Align(8)
		c.Mark(at)
		bytes, _ := binary.Append(nil, binary.LittleEndian, values)
		c.Data(string(bytes))
	}
	var index, values, settings []uint16
	for _, list := range c.Space.Choices {
		start := 4*len(c.Space.Choices) + len(values)
		index = append(index, uint16(start), uint16(start>>16), uint16(len(list)), 0)
		values = append(values, list...)
	}
	for _, seed := range c.Space.Seeds {
		settings = append(append(settings, seed...), make([]uint16, c.settingBytes()/2-len(seed))...)
	}
	halfwords(choices, append(index, values...))
	halfwords(free, c.Space.Free)
	halfwords(seeds, settings)
}

// Parcel returns the module as it is sent to a runtime with a config.
func (m *Module) Parcel(config Config) Parcel {
	steps := len(m.Listing)
	for _, lines := range m.Listing {
		steps += len(lines)
	}
	sweep := leanRuns
	for _, setting := range m.Space.Seeds {
		sweep = max(sweep, int(setting[search.BatchGene]))
	}
	return Parcel{Bytes: m.Code.Bytes, Threads: len(m.Listing), Heap: m.heap, Steps: steps * min(sweep, config.Size*config.Repeats)}
}

// Steps yields the instructions of the test as they run, some more than once.
func (m *Module) Steps() iter.Seq[*litmus.Step] {
	return func(yield func(*litmus.Step) bool) {
		for i := 0; i < len(m.steps) && yield(&m.steps[i].Step); i++ {
		}
	}
}

// stepAt returns the instruction of the test at an offset in the module, or nil.
func (m *Module) stepAt(offset uint64) *litmus.Step {
	i, found := slices.BinarySearchFunc(m.steps, offset, func(s placedStep, offset uint64) int {
		if uint64(m.Code.Offset(s.end)) <= offset {
			return -1
		}
		return max(cmp.Compare(uint64(m.Code.Offset(s.start)), offset), 0)
	})
	if !found {
		return nil
	}
	return &m.steps[i].Step
}

// unsupported returns the error for a feature that cannot run.
func unsupported(feature, what string) error {
	return &isa.UnsupportedError{Feature: feature, What: what}
}
