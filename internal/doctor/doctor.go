// Package doctor finds out which targets work on this machine, by running a test on each.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// A Health says how well a target does.
type Health string

// The kinds of health.
const (
	Works   Health = "works"   // it has run a test of some architecture, and failed none
	Untried Health = "untried" // it needs the user to name a device
	Missing Health = "missing" // it cannot be started, or takes no test
	Broken  Health = "broken"  // it has taken a test and failed it
)

// A Diagnosis is what came of trying a target.
type Diagnosis struct {
	Target string `json:"target"`
	Health Health `json:"health"`
	// Archs lists the architectures whose test it ran.
	Archs []string `json:"archs"`
	// Advice says why the others did not run, and what to install.
	Advice []string `json:"advice"`
}

// All tries each target that has no bug on purpose.
func All(ctx context.Context) []Diagnosis {
	sound := slices.DeleteFunc(target.List(), func(info target.Info) bool { return info.Bug })
	return slices.Collect(parallel.Map(slices.Values(sound), func(info target.Info) Diagnosis {
		switch _, rest, _ := strings.Cut(info.Name, ":"); {
		case info.Lacks != "":
			return Diagnosis{info.Name, Missing, []string{}, []string{info.Lacks}}
		case rest != strings.ToLower(rest): // as in ssh:HOST
			return Diagnosis{info.Name, Untried, []string{}, []string{"try yours with `concord doctor -target " + info.Name + "`"}}
		}
		d := Examine(ctx, info.Name, target.Options{})
		if d.Health == Works { // nobody expects it to have every architecture
			d.Advice = slices.DeleteFunc(d.Advice, func(line string) bool { return !strings.Contains(line, "install") })
		}
		return d
	}))
}

// Examine tries one target.
func Examine(ctx context.Context, name string, options target.Options) Diagnosis {
	d := Diagnosis{name, Missing, []string{}, []string{}}
	options.Config, options.Sized = harness.DefaultConfig(), true
	options.Config.Size, options.Config.Repeats = 2, 1
	device, err := target.Open(ctx, name, options)
	if err != nil {
		d.advise(err)
		return d
	}
	defer device.Close()
	for arch := litmus.X86; arch <= litmus.RISCV && ctx.Err() == nil; arch++ {
		test, err := prepare(device, arch)
		if err != nil {
			d.advise(err)
		} else if err := try(ctx, test); err != nil {
			d.Health = Broken
			d.advise(fmt.Errorf("%s: %w", arch, err))
		} else if d.Archs = append(d.Archs, arch.String()); d.Health == Missing {
			d.Health = Works
		}
	}
	return d
}

func (d *Diagnosis) advise(err error) {
	if located, ok := err.(*litmus.Error); ok {
		err = located.Err
	}
	if !slices.Contains(d.Advice, err.Error()) {
		d.Advice = append(d.Advice, err.Error())
	}
}

// prepare readies a test in which each of two threads stores a 1.
func prepare(device target.Target, arch litmus.Arch) (*target.Test, error) {
	body := map[litmus.Arch]string{
		litmus.X86:     "{}\nP0 | P1;\nMOV [x],$1 | MOV [y],$1;",
		litmus.X86_64:  "{}\nP0 | P1;\nmovl $1,(x) | movl $1,(y);",
		litmus.AArch64: "{0:X0=1; 0:X1=x; 1:X0=1; 1:X1=y;}\nP0 | P1;\nSTR W0,[X1] | STR W0,[X1];",
		litmus.RISCV:   "{0:x5=1; 0:x6=x; 1:x5=1; 1:x6=y;}\nP0 | P1;\nsw x5,0(x6) | sw x5,0(x6);",
	}[arch]
	test, err := litmus.Parse("doctor", fmt.Appendf(nil, "%s doctor\n%s\nexists (x=1 /\\ y=1)\n", arch, body))
	if err != nil {
		return nil, err
	}
	program, err := test.Resolve()
	if err != nil {
		return nil, err
	}
	return device.Prepare(program)
}

func try(ctx context.Context, test *target.Test) error {
	switch result, err := test.Run(ctx); {
	case err != nil:
		return err
	case result.DeviceFault != nil:
		return errors.New(result.DeviceFault.Cause)
	case result.Status != harness.Done:
		return errors.New(result.Status.String())
	case result.Marked == 0 || result.Unmarked > 0:
		return errors.New("it lost a store")
	}
	return nil
}
