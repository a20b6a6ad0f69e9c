package target

import (
	"context"
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/target/metal"
	"github.com/concord-verify/concord/litmus"
)

func openQEMUSystem(_ context.Context, command string, options Options) (Target, error) {
	p, err := metal.QEMU(command, options.Bare)
	if err != nil {
		return nil, err
	}
	return onPlatform(p, options), nil
}

func openExec(_ context.Context, command string, options Options) (Target, error) {
	p, err := metal.Exec(command, options.Bare)
	if err != nil {
		return nil, err
	}
	return onPlatform(p, options), nil
}

func openBare(context.Context, string, Options) (Target, error) {
	return nil, errors.New("the target bare only writes an image, with run -o; qemu-system and exec run one")
}

// checkBoard refuses the flags of a board for a target that would ignore them.
func checkBoard(family string, options Options) error {
	if options.Bare.Given && !slices.Contains([]string{"qemu-system", "exec", "bare"}, family) {
		return errors.New("the flags of a board need -target qemu-system, exec or, with -o, bare")
	}
	return nil
}

func listQEMUSystem() []Info {
	p, _ := metal.QEMU("", bare.Options{})
	return []Info{{Name: "qemu-system", Summary: "bare-metal images on QEMU's virt machines", Archs: archsOf(p), Cores: p.Traits().Cores}}
}

func listExec() []Info {
	archs := []string{litmus.AArch64.String(), litmus.RISCV.String()}
	return []Info{{Name: "exec:COMMAND", Summary: "bare-metal images on your own simulator or board", Archs: archs, Cores: bare.Options{}.Cores()}}
}

func listBare() []Info { return nil }
