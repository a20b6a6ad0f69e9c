package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/shrink"
	"github.com/concord-verify/concord/internal/target"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A shrinking is one invocation of the shrink command.
type shrinking struct {
	*app
	given  finding.Setup // by flags
	output string
	json   bool
}

func (a *app) shrinkCommand() *cli.Command {
	s := &shrinking{app: a}
	return &cli.Command{
		Name: "shrink", Usage: "make a failing test small, and explain it", ArgsUsage: "FILE|FINDING|HUNT...",
		Flags: append(setupFlags(&s.given, new(target.Options)), flags("Output",
			option{"o", "DIR", "save the finding as DIR, or in it if it exists (default: here; a finding is shrunk in place)", setText(&s.output)},
			option{"json", "", "print JSON Lines", setBool(&s.json)},
		)...),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("shrink needs a litmus file or the folder of a finding; try `concord shrink -help`")
			}
			collectLess()
			for _, arg := range cmd.Args().Slice() {
				for _, path := range finding.Within(arg) {
					if err := s.shrink(ctx, path); ctx.Err() != nil {
						return ctx.Err()
					} else if err != nil {
						s.fail(err)
					}
				}
			}
			return nil
		},
	}
}

func (s *shrinking) shrink(ctx context.Context, path string) error {
	setup, file := s.given, path
	var folder *finding.Folder
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if folder, err = finding.Open(path); err != nil {
			return err
		}
		setup, file = folder.With(s.given), folder.File(folder.Best().Test)
	}
	test, plan, err := finding.ReadTest(file)
	if err != nil {
		return err
	}
	setup.Target, setup.Model = cmp.Or(setup.Target, "native"), cmp.Or(setup.Model, strings.ToLower(script.ModelFor(test.Arch).String()))
	checker, err := setup.Checker()
	if err != nil {
		return textfile.Errorf(path, 0, "%w", err)
	}
	opened, err := openSetup(ctx, setup)
	if err != nil {
		return textfile.Errorf(path, 0, "%w", err)
	}
	defer opened.Close()
	device, err := opened.Recorder(plan.Program.Test.Arch)
	if err != nil {
		return textfile.Errorf(path, 0, "%w", err)
	}

	var found *finding.Finding
	switch {
	case folder == nil || !setup.Equal(folder.Setup):
		var runs int
		if found, runs, err = shrink.Provoke(ctx, device, checker, test, plan); found != nil {
			s.raise(Violation)
			err = found.Listen(ctx, device)
		} else if err == nil {
			s.printPass(path, setup, runs)
			return nil
		}
	case s.output != "":
		found, err = folder.Load(ctx, folder.Found)
	}
	if found != nil && err == nil {
		if folder, err = finding.Create(finding.FreePath(s.output, path), setup, found); err != nil && !s.json {
			s.stdout.WriteString(found.Text())
		}
	}
	if err == nil {
		// If the work is cut short, only a new finding or a smaller test shows that the device still fails.
		before := folder.Best()
		if err = shrink.Folder(ctx, device, folder); err == nil || found != nil || folder.Best() != before {
			s.printShrunk(path, folder, found != nil)
		}
	}
	if _, located := errors.AsType[*litmus.Error](err); err != nil && !located {
		return textfile.Errorf(path, 0, "%w", err)
	}
	return err
}

// A shrinkRecord is the JSON for one input.
type shrinkRecord struct {
	Kind  string `json:"kind"`
	Input string `json:"input"`
	finding.Setup
	Fails bool `json:"fails"`
	// Runs counts those of a test that does not fail.
	Runs   int    `json:"runs,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Before is the number of instructions of the test that was found.
	Before   int  `json:"before,omitempty"`
	Finished bool `json:"finished"`
	*finding.Account
}

func (s *shrinking) printPass(path string, setup finding.Setup, runs int) {
	if s.json {
		s.printJSON(shrinkRecord{Kind: "shrink", Input: path, Setup: setup, Runs: runs, Finished: true})
	} else if runs > 0 {
		fmt.Fprintf(s.stdout, "%s does not fail on %s under %s, in %d runs.\n", path, setup.Target, setup.Model, runs)
	} else {
		fmt.Fprintf(s.stdout, "%s does not fail on %s under %s any more, nor does any part of it.\n", path, setup.Target, setup.Model)
	}
	_ = s.stdout.Flush() // Main reports a failure
}

// printShrunk tells of a folder. One that is new holds a failure that was just seen.
func (s *shrinking) printShrunk(path string, folder *finding.Folder, isNew bool) {
	if folder.Elusive && !isNew {
		s.printPass(path, folder.Setup, 0)
		return
	}
	s.raise(Violation)
	best, home := folder.Best(), filepath.Clean(folder.Path)
	if s.json {
		s.printJSON(shrinkRecord{"shrink", path, folder.Setup, true, 0, home, folder.Found.Instructions, folder.Finished, best})
	} else {
		fmt.Fprintf(s.stdout, "%s\n%s, in %s. To replay it:\n  %s\n", best.Text, folder.Progress(), home, best.Replay)
	}
	_ = s.stdout.Flush() // Main reports a failure
}
