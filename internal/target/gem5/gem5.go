// Package gem5 is the platform that runs modules on a stock gem5, in its
// syscall emulation mode. gem5 starts once, under driver.py, and forks for each
// module. So a module always meets the same machine, whatever ran before it.
package gem5

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

var (
	//go:embed driver.py
	driver string
	//go:embed system.py
	defaultScript string
)

// Options holds what a user may tell gem5.
type Options struct {
	// Script replaces the default configuration script. Arguments are for either.
	Script    string
	Arguments []string
	// Settings holds NAME=VALUE or PATH.NAME=VALUE for each parameter to change.
	Settings []string
	// ISA picks one of [ISAs], for a gem5 that has several.
	ISA string
	// Folder, unless it is empty, keeps gem5's files and messages.
	Folder string
	// Timeout is how long gem5 may show no sign of life.
	Timeout time.Duration
}

// ISAs lists gem5's names of the instruction sets, in the order of preference.
var ISAs = []string{"x86", "arm", "riscv"}

func machineOf(isa string) *port.Machine {
	return map[string]*port.Machine{"x86": port.X86_64, "arm": port.AArch64, "riscv": port.RV64}[isa]
}

const (
	// DefaultCores is the number of cores in the default script.
	DefaultCores   = 8
	defaultTimeout = 2 * time.Minute
)

// A Gem5 is a gem5 binary with its configuration.
type Gem5 struct {
	program string
	options Options
	config  harness.Config
	greeting

	// warmUp holds the modules that run once, before the state that all forks start from.
	warmUp   []harness.Parcel
	isWarm   bool
	process  *process // nil unless it is running
	counters []string
	// ahead holds the results that have not yet been asked for, by their modules.
	ahead map[string]*result
}

// Find returns the path of a gem5 binary. An empty name means gem5.opt on PATH.
func Find(name string) (string, error) {
	return proc.Find(name, "gem5.opt", "build gem5 for X86, or name the binary as in -target gem5:build/X86/gem5.opt")
}

// New returns the platform of a gem5 binary. Start comes next.
func New(name string, options Options) (*Gem5, error) {
	program, err := Find(name)
	if err == nil && options.Script != "" {
		if _, err = os.Stat(options.Script); err != nil {
			err = textfile.PathError(options.Script, err)
		}
	}
	return &Gem5{program: program, options: options, ahead: map[string]*result{}}, err
}

// Start starts gem5, and so learns its machine and its cores. The modules that
// warmUp then runs leave their mark on the caches and predictors of all later ones.
func (g *Gem5) Start(ctx context.Context, config harness.Config, warmUp func() error) error {
	g.config = config
	err := g.start(ctx)
	if err == nil {
		if err = warmUp(); err != nil {
			err = fmt.Errorf("gem5 fails even a trivial test: %v", err)
		}
	}
	if g.isWarm = true; err != nil {
		g.Close()
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (g *Gem5) start(ctx context.Context) (err error) {
	folder := g.options.Folder
	if folder == "" {
		if folder, err = os.MkdirTemp("", "concord-gem5-"); err != nil {
			return err
		}
		defer os.RemoveAll(folder) // gem5 has read all by then
	}
	setup, err := g.writeFiles(folder)
	if err != nil {
		return err
	}
	cmd := exec.Command(g.program, "--quiet", "--listener-mode=off", "--dot-config=", "--outdir="+setup.Folder, filepath.Join(setup.Folder, "driver.py"))
	if g.process, err = startProcess(cmd, filepath.Join(folder, "gem5.log"), cmp.Or(g.options.Timeout, defaultTimeout)); err != nil {
		return err
	}
	if err := exchange(ctx, g.process, setup, &g.greeting); err != nil {
		return err
	}
	if machineOf(g.ISA) == nil || g.Cores < 1 {
		return fmt.Errorf("%s does not answer as gem5 would", g.program)
	}
	if g.warmUp != nil {
		_, err = g.run(ctx, g.warmUp, true)
	}
	return err
}

// writeFiles writes all that gem5 reads as it starts.
func (g *Gem5) writeFiles(folder string) (s setup, err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return s, err
	}
	s = setup{
		Command:  append([]string{cmp.Or(g.options.Script, filepath.Join(folder, "system.py"))}, g.options.Arguments...),
		Settings: g.options.Settings, Folder: folder, ISAs: ISAs, Cores: image.Gem5Cores,
		Address: image.Gem5Address, Size: image.Gem5Size, Alignment: harness.MaxSpan, Patience: basePatience,
	}
	if !slices.ContainsFunc(s.Command, func(word string) bool { return strings.Contains(word, "{image}") }) {
		s.Command = append(s.Command, "{image}")
	}
	if g.options.ISA != "" {
		s.ISAs = []string{g.options.ISA}
	}
	files := map[string][]byte{"driver.py": []byte(driver)}
	if g.options.Script == "" {
		files["system.py"] = []byte(defaultScript)
	}
	for _, isa := range s.ISAs {
		m, host := machineOf(isa), image.Gem5{}
		if files[isa+".elf"], err = host.ELF(m, harness.Served(m, host, g.config)); err != nil {
			return s, err
		}
	}
	err = os.MkdirAll(folder, 0o777)
	for name, content := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(folder, name), content, 0o777))
	}
	return s, err
}

// Traits implements [platform.Platform].
func (g *Gem5) Traits() platform.Traits {
	const pace = 3000
	return platform.Traits{Traits: script.Traits{Cores: g.Cores, Span: harness.MaxSpan, Slow: true, Pace: pace, Exact: true}, Heap: image.Gem5HeapSize, Gathers: true}
}

// Arch returns the usual architecture of the tests that it runs.
func (g *Gem5) Arch() litmus.Arch {
	return map[string]litmus.Arch{"x86": litmus.X86_64, "arm": litmus.AArch64, "riscv": litmus.RISCV}[g.ISA]
}

// Machine implements [platform.Platform].
func (g *Gem5) Machine(arch litmus.Arch) (*port.Machine, error) {
	if m := machineOf(g.ISA); m == harness.MachineFor(arch) {
		return m, nil
	}
	return nil, fmt.Errorf("this gem5 simulates %s, and cannot run %s tests", g.ISA, arch)
}

// Describe implements [platform.Platform].
func (g *Gem5) Describe(m *port.Machine) (string, []string) { return "gem5 " + m.Name, nil }

// Counters implements [platform.Platform].
func (g *Gem5) Counters() []string { return g.counters }

// Close implements [platform.Platform].
func (g *Gem5) Close() {
	if g.process != nil {
		g.process.close()
		g.process = nil
	}
}
