package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/difftest/reference"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/shell"
)

// libSettings holds the flags of lib.
type libSettings struct {
	reference.Config
	machine  machineSettings
	output   string
	profiles []string
	// A library runs concord with one of these.
	serve, check *string
}

func (a *app) libCommand() *cli.Command {
	s := &libSettings{output: "libconcord.so"}
	given := func(target **string) func(string) error {
		return func(text string) error {
			*target = &text
			return nil
		}
	}
	return &cli.Command{
		Name: "lib", Usage: "write libconcord.so: a DiffTest reference, and a checker of RVFI signals",
		Description: "It also writes concord.h and concord_rvfi.sv beside the library.\nThe layouts are " + difftest.Names() + ".",
		Flags: slices.Concat(
			flags("Output", option{"o", "FILE", "where to write the library (default libconcord.so)", setText(&s.output)}),
			flags("DiffTest",
				option{"layout", "NAME[+CSR...]", "the host's register block (default: found from its first calls)", setText(&s.Layout)},
				option{"isa", "ISA", "the hart, such as rv64imac (default: every extension that the layout can hold)", func(text string) error {
					s.ISA = new(riscv.ISA)
					return setISA(s.ISA)(text)
				}},
				option{"profile", "PROFILE", "the hart's choices: a file, or one of " + strings.Join(lockstep.ProfileNames(), ", "), appendText(&s.profiles)},
				option{"board", "BOARD", "the memory: a file, or one of " + strings.Join(board.Names(), ", "), setText(&s.machine.Board)},
				option{"m memory", "SIZE", "the size of the RAM, unless the host sets it", s.machine.setRAMSize},
				option{"serve", "CONFIG", "", given(&s.serve)},
				option{"check", "ARGUMENTS", "", given(&s.check)},
			),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			switch {
			case cmd.Args().Present():
				return errors.New("lib takes only flags; name the library with -o")
			case s.serve != nil:
				return a.serveLibrary(*s.serve)
			case s.check != nil:
				return checkForLibrary(ctx, *s.check)
			}
			return a.writeLibrary(s)
		},
	}
}

func (a *app) writeLibrary(s *libSettings) error {
	if s.RAMSize = s.machine.RAMSize; s.machine.Board != "" {
		m, err := board.ReadMap(s.machine.Board)
		if err != nil {
			return err
		}
		s.Board = m.Text
	}
	if len(s.profiles) > 0 {
		profile, err := lockstep.ReadProfile("builtin", s.profiles...)
		if err != nil {
			return err
		}
		s.Choices = &profile.Choices
	}
	if err := s.Validate(); err != nil {
		return err
	}
	config, err := json.Marshal(s.Config)
	if err != nil {
		return err
	}
	paths, err := reference.Write(s.output, []string{"concord", "lib", "-serve", string(config)}, []string{"concord", "lib", "-check"})
	if err == nil {
		a.say("wrote %s", strings.Join(paths, ", "))
	}
	return err
}

func (a *app) serveLibrary(text string) error {
	var config reference.Config
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return err
	}
	return reference.Serve(config, os.Stdout, func(err error) { a.say("libconcord: %v", err) })
}

// checkForLibrary takes the arguments of diff, in which quotes keep spaces.
func checkForLibrary(ctx context.Context, text string) error {
	args, err := shell.Split(text)
	if err != nil || len(args) == 0 {
		return fmt.Errorf("the simulation must give the arguments of `concord diff`, as in +concord=\"-isa rv32imc test.elf\"; it gave %q", text)
	}
	return reference.Check(ctx, append([]string{"concord", "diff", "-dut", "rvfi:-", "-ref", "builtin"}, args...))
}
