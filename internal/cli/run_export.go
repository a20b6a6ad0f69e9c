package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/runlog"
)

// export writes the tests with a standalone runtime, and runs nothing.
func (r *runner) export(ctx context.Context) error {
	prepare := func(j *job) {
		machine := harness.MachineFor(j.Test.Test.Arch)
		j.block = runlog.Block{Hash: j.Hash, Where: "exported " + machine.Name, Hex: r.compile.Hex}
		if machine != port.X86_64 {
			j.block.Caveat = "if this is QEMU on x86, it hides most Arm and RISC-V reorderings"
		}
		options := r.compile
		options.Log = func(m *harness.Module, p harness.Printer) {
			j.block.Module = m
			j.block.Print(p)
		}
		if _, err := harness.Compile(j.Program, machine, &options); err != nil {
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
			if j.err = r.checkExportable(j.block.Module); j.err != nil {
				j.err = skip{j.errorAt(1, j.err)}
			} else if err := out.Add(j.block.Module); err != nil {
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
	return out.Finish(machine, r.config, r.trailer("exported "+machine.Name).Print)
}

func (r *runner) checkExportable(module *harness.Module) error {
	if module.Machine != harness.MachineFor(r.arch) {
		return fmt.Errorf("this export is for %s, so %s tests need their own", r.arch, module.Program.Test.Arch)
	}
	return r.bundle.Check(module)
}
