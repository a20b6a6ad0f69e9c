package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/judge"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/runlog"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/litmus"
)

// export writes the tests with a standalone runtime, and runs nothing.
func (r *runner) export(ctx context.Context) error {
	to, err := target.DestinationOf(r.target, r.Options)
	if err != nil {
		return err
	}
	var referee *judge.Judge // a bare-metal image gives its own verdict
	if to.Board != nil && !strings.EqualFold(r.model.Name, "none") {
		if referee, err = judge.New(r.model, r.timeout); err != nil {
			return err
		}
	}
	var out image.Export
	if to.Board != nil {
		out, err = to.Board.NewExport(r.output, referee != nil || to.Config.Exit)
	} else {
		out, err = image.NewExport(r.output, r.bundle)
	}
	if err != nil {
		return err
	}
	defer out.Discard()

	var machine *port.Machine
	for j := range r.jobs(ctx, func(j *job) { r.compileForExport(ctx, j, to, referee) }) {
		if j.err == nil && r.arch == 0 {
			r.arch = j.Test.Test.Arch
		}
		if j.err == nil {
			if j.err = r.checkExportable(j.module); j.err != nil {
				j.err = skip{j.errorAt(1, j.err)}
			} else if err := out.Add(j.module); err != nil {
				return err
			} else {
				machine = j.module.Machine
			}
		}
		r.count(j)
	}
	if err := r.summarise("exported", ctx.Err()); err != nil {
		return err
	}
	if machine == nil {
		return errors.New("nothing was written")
	}
	return out.Finish(machine, to.Config, r.trailer(to.Where(machine)).Print)
}

func (r *runner) compileForExport(ctx context.Context, j *job, to *target.Destination, referee *judge.Judge) {
	machine, err := to.Machine(j.Test.Test.Arch)
	if err != nil {
		j.err = skip{j.errorAt(1, err)}
		return
	}
	var caveats []string
	if machine != port.X86_64 {
		caveats = []string{"if this is QEMU on x86, it hides most Arm and RISC-V reorderings"}
	}
	options := to.Compile
	options.Log = func(m *harness.Module, p harness.Printer) {
		runlog.Block{Description: target.Describe(m, to.Where(machine), caveats...), Hash: j.Hash, Hex: options.Hex}.Print(p)
	}
	if referee != nil {
		options.Allowed = func(m *harness.Module) ([]litmus.State, bool) {
			return referee.Open(ctx, j.Program, m.CanShow).Allowed()
		}
	}
	if j.module, err = harness.Compile(j.Program, machine, &options); err != nil {
		j.err = skip{err}
	}
}

func (r *runner) checkExportable(module *harness.Module) error {
	if arch := module.Program.Test.Arch; harness.MachineFor(arch) != harness.MachineFor(r.arch) {
		return fmt.Errorf("this export is for %s, so %s tests need their own", r.arch, arch)
	}
	return r.bundle.Check(module)
}
