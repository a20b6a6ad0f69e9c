package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/target"
)

// export writes the tests with a standalone runtime, and runs nothing.
func (r *runner) export(ctx context.Context) error {
	prepare := func(j *job) {
		machine := harness.MachineFor(j.Test.Test.Arch)
		var caveats []string
		if machine != port.X86_64 {
			caveats = []string{"if this is QEMU on x86, it hides most Arm and RISC-V reorderings"}
		}
		options := r.Compile
		options.Log = func(m *harness.Module, p harness.Printer) {
			runlog.Block{Description: target.Describe(m, "exported "+machine.Name, caveats...), Hash: j.Hash, Hex: r.Compile.Hex}.Print(p)
		}
		var err error
		if j.module, err = harness.Compile(j.Program, machine, &options); err != nil {
			j.err = skip{err}
		}
	}

	out, err := image.NewExport(r.output, r.bundle)
	if err != nil {
		return err
	}
	defer out.Discard()
	for j := range r.jobs(ctx, prepare) {
		if j.err == nil && r.arch == 0 {
			r.arch = j.Test.Test.Arch
		}
		if j.err == nil {
			if j.err = r.checkExportable(j.module); j.err != nil {
				j.err = skip{j.errorAt(1, j.err)}
			} else if err := out.Add(j.module); err != nil {
				return err
			}
		}
		r.count(j)
	}
	if err := r.summarise("exported", ctx.Err()); err != nil {
		return err
	}
	if r.tally.Ran == 0 {
		return errors.New("nothing was written")
	}
	machine := harness.MachineFor(r.arch)
	return out.Finish(machine, r.Config, r.trailer("exported "+machine.Name).Print)
}

func (r *runner) checkExportable(module *harness.Module) error {
	if module.Machine != harness.MachineFor(r.arch) {
		return fmt.Errorf("this export is for %s, so %s tests need their own", r.arch, module.Program.Test.Arch)
	}
	return r.bundle.Check(module)
}
