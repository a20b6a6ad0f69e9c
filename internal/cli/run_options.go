package cli

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/suite"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// runOptions holds the flags of the run command.
type runOptions struct {
	target.Options
	selection suite.Selection
	bundle    image.BundleOptions
	model     model.Options
	timeout   time.Duration // of the model
	target    string
	output    string
	resume    string      // an earlier log
	arch      litmus.Arch // to export; 0 is that of the first test
	json      bool
	libdir    string
	hasPlaced bool // -affinity was given
	all       []option
	// verdictFlags holds the words of the given flags on which a verdict depends.
	verdictFlags []string
	// targetWords holds those of the target.
	targetWords []string
	isCounted   bool // -s or -r was given
}

func newRunOptions() *runOptions {
	o := &runOptions{target: "native", model: model.Options{Unroll: model.DefaultUnroll}, timeout: 10 * time.Second}
	o.Config = harness.DefaultConfig()
	o.Config.Seed = rand.Uint32()
	return o
}

func (o *runOptions) flags() (list []cli.Flag) {
	add := func(heading string, options ...option) {
		o.all, list = append(o.all, options...), append(list, flags(heading, options...)...)
	}
	c, hints := &o.Config, &o.Compile.Hints
	add("1. How often", append(watched(func(option, string) { o.isCounted = true },
		option{"s size_of_test", "N", "runs in a round (default 100k, and 10k on a simulator)", o.setSize},
		option{"r number_of_run", "N", "rounds (default 10)", setCount(&c.Repeats, 1, math.MaxInt32)}),
		option{"time timelimit", "TIME", "spend this long on each test, in place of a count", setDuration(&c.Budget)},
		option{"until", "N", "end a test early once its condition has N hits", setCount(&c.Until, 1, math.MaxInt32)},
		option{"hang", "TIME", "call a test endless if no run ends for this long (default 3s)", setDuration(&c.Hang)},
		option{"mach", "NAME", "read flags from NAME.cfg, as litmus7 does", o.readMachine},
	)...)
	add("2. Where",
		option{"a avail", "N", "run as many copies of a test as N cores hold; 0 means all cores", setCount(&c.Avail, 0, harness.MaxCores)},
		option{"limit", "BOOL", "skip tests with more threads than -a (default true)", setBool(&c.Limit)},
		option{"p procs", "N,N", "pin threads to these CPUs, in this order", o.setCPUs},
		option{"affinity", "MODE", "random (default), incrN for every Nth CPU, or none", o.setAffinity},
		option{"i", "N", "the same as -affinity incrN", func(text string) error { return o.setAffinity("incr" + text) }},
		option{"amo", "", "run RISC-V's lw.aq and sw.rl as AMOs, for a CPU without Zalasr", setBool(&o.Compile.AMO)},
	)
	add("3. Which tests", append(noted(&o.verdictFlags, selectionOptions(&o.selection)...),
		option{"resume", "LOG", "copy the finished results of an earlier run, and run only the rest", setText(&o.resume)},
	)...)
	add("4. Judging", noted(&o.verdictFlags, append(modelChoice(&o.model, "none"),
		option{"timeout", "TIME", "how long the model may take for a test (default 10s)", setDuration(&o.timeout)},
	)...)...)
	add("5. Output",
		option{"json", "", "print JSON Lines in place of litmus7's log", setBool(&o.json)},
		option{"hexa", "", "print values in hexadecimal", setBool(&o.Compile.Hex)},
		option{"exit", "BOOL", "exit with 1 if a condition does not hold", setBool(&c.Exit)},
	)
	add("6. Search (each flag fixes a parameter that is otherwise searched for)", append(watched(func(option, string) { o.Hinted = true },
		option{"batch", "N", "runs between two barriers", hints.SetBatch},
		option{"barrier", "KIND", "user, userfence, timebase, pthread or none", hints.SetBarrier},
		option{"st stride", "N", "distance between the variables of successive runs", hints.SetStride},
		option{"mem memory", "ORDER", "take those in direct or indirect order", hints.SetOrder},
		option{"place", "HOW", "put a run's variables apart, together or in pairs", hints.SetPlace},
		option{"reset", "x=0,y=1", "the thread that initialises each variable", hints.SetReset},
		option{"preload", "HOW", "no, random, custom, static, or a list such as 0:x=F,1:y=T", hints.SetPreload},
		option{"skew", "N,N", "each thread's delay after the barrier", hints.SetSkew},
		option{"drag", "N,N", "each thread's slow stores after the barrier", hints.SetDrag}),
		option{"seed", "N", "start the random choices of the search or the simulator from N", o.setSeed},
	)...)
	add("7. Export",
		option{"o cross", "PATH", "write a source bundle (folder, .tar, .tgz), a .elf, or for bare metal also a .bin or .hex; run nothing", setText(&o.output)},
		option{"os targetos", "OS", "linux (default) or mac", setWord(&o.bundle.OS, "linux", "mac", "android8")},
		option{"carch", "ARCH", "the architecture to export (default: that of the first test)", o.setArch},
		option{"gcc", "CC", "the bundle's C compiler", setText(&o.bundle.Compiler)},
		option{"ccopts gcc_opts", "FLAGS", "its flags", setText(&o.bundle.CompileFlags)},
		option{"linkopt", "FLAGS", "its flags for linking", setText(&o.bundle.LinkFlags)},
		option{"makevar", "A=B", "a variable for the Makefile", o.bundle.AddVariable},
		option{"crossrun", "HOW", "make run.sh use qemu[:PROGRAM], adb or [USER@]HOST[:PORT]", o.bundle.SetCrossRun},
		option{"adbdir", "DIR", "", setText(&o.bundle.DeviceFolder)},
	)
	for _, group := range targetOptions(&o.target, &o.Options) {
		add(group.heading, noted(&o.targetWords, group.options...)...)
	}
	add("", o.inheritedOptions()...)
	return list
}

// inheritedOptions returns the rest of litmus7's flags and keys.
func (o *runOptions) inheritedOptions() []option {
	var unused string
	options := []option{
		{"set-libdir", "DIR", "", setText(&o.libdir)},
		{"driver", "KIND", "", setWord(&unused, "shell", "C", "xcode")}, // a bundle has both run.sh and run.exe
		{"v", "", "", ignore},
		{"mode", "MODE", "", func(text string) error {
			if setWord(&unused, "std", "presi")(text) != nil {
				return errors.New("unsupported: only std and presi run without page tables")
			}
			return nil
		}},
		{"noalign", "VARS", "", refuse("variables are always aligned")},
		{"loop", "N", "", refuse("each run is one execution of the test")},
		{"no", "FILE", "", refuse("select tests by name, with -excl")},
		{"index outnames", "FILE", "", refuse("-json lists the tests that ran")},
	}
	// These tune litmus7's own harness or its C code. None changes what is allowed.
	for _, name := range strings.Fields(`alloc ascall asmcomment asmcommentaslabel c11 cache cautious collect contiguous
		custom_affinity delay detached doublealloc force_affinity gas hint hints isync kind launch morearch noccs nsockets
		nstates prealloc randomise_affinity safer sleep smt smt_mode smtmode speedcheck stdio syncmacro thread usearch
		vb verbose_barrier verbose_prelude vp word ws xy`) {
		options = append(options, option{name, "VALUE", "", ignore})
	}
	return options
}

func (o *runOptions) setCPUs(text string) error {
	o.Config.CPUs = nil
	for word := range strings.SplitSeq(text, ",") {
		var cpu int
		if err := setCount(&cpu, 0, harness.MaxCores-1)(strings.TrimSpace(word)); err != nil {
			return fmt.Errorf("expected CPUs from 0 to %d, as in 0,1", harness.MaxCores-1)
		}
		if !slices.Contains(o.Config.CPUs, cpu) {
			o.Config.CPUs = append(o.Config.CPUs, cpu)
		}
	}
	if !o.hasPlaced || o.Config.Affinity == harness.Unpinned {
		o.Config.Affinity = 1
	}
	return nil
}

func (o *runOptions) setAffinity(text string) error {
	var step int
	switch text = strings.ToLower(text); {
	case text == "none":
	case text == "random" || text == "custom" || text == "scan":
		step = int(harness.Shuffled)
	case !strings.HasPrefix(text, "incr") || setCount(&step, 0, harness.MaxCores)(text[len("incr"):]) != nil:
		return errors.New("expected none, random, custom or incrN")
	}
	o.Config.Affinity, o.hasPlaced = harness.Affinity(step), true
	return nil
}

func (o *runOptions) isJudging() bool {
	return o.output == "" && !strings.EqualFold(o.model.Name, "none")
}

func (o *runOptions) setSize(text string) error {
	o.Sized = true
	return setCount(&o.Config.Size, 1, math.MaxInt32)(text)
}

func (o *runOptions) setSeed(text string) error {
	var seed int
	err := setCount(&seed, 0, math.MaxUint32)(text)
	o.Config.Seed = uint32(seed)
	return err
}

func (o *runOptions) setArch(text string) error {
	var ok bool
	if o.arch, ok = litmus.ParseArch(text); !ok {
		return errors.New("unsupported: concord has X86, X86_64, AArch64 and RISCV")
	}
	return nil
}
