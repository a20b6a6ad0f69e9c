// Package cli is concord's command line: flags and printing, with no logic.
package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/urfave/cli/v3"
)

// A Status is the exit status of a command.
type Status int

// The statuses. Violation wins over Unchecked.
const (
	Fine      Status = 0 // all was checked and is fine
	Violation Status = 1 // a violation or mismatch was found
	Unchecked Status = 2 // bad input, or something could not be checked
)

// An app is one invocation of concord.
type app struct {
	args   []string
	stdout *bufio.Writer // for results; a command flushes it when it has finished one
	stderr io.Writer     // for progress and messages
	status Status
	// flushing keeps say away from stdout while a goroutine has it through Write.
	flushing sync.Mutex
	sharding
}

// Main runs the command that args name. The first is the program's own name.
func Main(args []string) Status {
	// What the caller has us ignore, as nohup does, stays ignored.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	// A second signal ends the program at once. Nothing else calls stop, which is slow.
	context.AfterFunc(ctx, stop)

	a := &app{args: args, stdout: bufio.NewWriterSize(os.Stdout, 64<<10), stderr: os.Stderr}
	line := commandLine(args)
	if err := a.root(a.commandsFor(line)...).Run(ctx, append([]string{"concord"}, line...)); errors.Is(err, context.Canceled) {
		a.fail(errors.New("interrupted"))
	} else if err != nil {
		a.fail(err)
	}
	if err := a.stdout.Flush(); err != nil {
		a.stdout.Reset(io.Discard)
		a.fail(fmt.Errorf("cannot write the results: %w", err))
	}
	return a.status
}

// root returns concord itself, with some of its commands.
func (a *app) root(commands ...*cli.Command) *cli.Command {
	root := &cli.Command{
		Name: "concord", Usage: "find ordering and instruction bugs in processors", Version: version(),
		Commands: commands, Writer: a.stdout, ErrWriter: a.stderr, Action: needsCommand,
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	adapt(root)
	return root
}

// commandLine returns the command and its arguments, whichever link the program was called by.
func commandLine(args []string) []string {
	return slices.Concat(links[strings.TrimSuffix(filepath.Base(args[0]), ".exe")], args[1:])
}

// needsCommand is the action of a command that only holds others.
func needsCommand(_ context.Context, cmd *cli.Command) error {
	if cmd.Args().First() == "version" && cmd == cmd.Root() {
		cli.ShowVersion(cmd)
		return nil
	} else if cmd.Args().Present() {
		return fmt.Errorf("unknown command %q; try `%s -help`", cmd.Args().First(), cmd.FullName())
	}
	return errors.Join(cli.ShowSubcommandHelp(cmd), errors.New("a command is needed"))
}

// adapt makes a command and those below it report a bad flag in one line.
func adapt(cmd *cli.Command) {
	cmd.HideHelpCommand = len(cmd.Commands) == 0 // a file may be named help
	cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
		return fmt.Errorf("%w; try `%s -help`", err, cmd.FullName())
	}
	for _, sub := range cmd.Commands {
		adapt(sub)
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

// raise records a status, unless the one so far wins over it.
func (a *app) raise(status Status) {
	if a.status != Violation && status != Fine {
		a.status = status
	}
}

// say prints a message, after the results so far.
func (a *app) say(format string, args ...any) {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	_ = a.stdout.Flush() // Main reports a failure
	fmt.Fprintf(a.stderr, format+"\n", args...)
}

// Write adds to the results, from a goroutine other than the command's.
func (a *app) Write(results []byte) (int, error) {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	return a.stdout.Write(results)
}

// fail reports something that could not be checked. The command may go on.
func (a *app) fail(err error) {
	a.say("concord: %v", err)
	a.raise(Unchecked)
}

// printJSON prints a value as one line.
func (a *app) printJSON(value any) {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only writing can fail, and Main reports that
}
