package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/monitor"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/shell"
)

// diffSettings holds the flags of diff.
type diffSettings struct {
	machineSettings
	coreSettings
	every int
	log   string
	// ready, if not nil, is called just before the run.
	ready func(*lockstep.Session, *monitor.Screen)
}

func (a *app) diffCommand() *cli.Command {
	var s diffSettings
	return &cli.Command{
		Name: "diff", Usage: "run a RISC-V image on two cores in lock-step", ArgsUsage: "IMAGE",
		Flags: slices.Concat(
			flags("Cores", s.coreOptions()...),
			flags("Machine", s.options()...),
			flags("Running", append(s.runOptions(), []option{
				{"every", "N", "compare only about every N instructions, and bisect a mismatch", setCount(&s.every, 1, math.MaxInt)},
				{"l log", "FILE", "write the first million instructions, and the result", setText(&s.log)},
				{"b batch", "", "", ignore}, // NEMU's scripts give it
			}...)...),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := s.takeImage(cmd.Args().Slice()); err != nil {
				return err
			}
			return a.diff(ctx, &s)
		},
	}
}

// A diffRun is one run of diff.
type diffRun struct {
	*app
	settings *diffSettings
	screen   *monitor.Screen
	ending   bytes.Buffer // how the guest ended, in emu's words
	missed   string       // the text that it was yet to print
	saved    error
}

func (a *app) diff(ctx context.Context, s *diffSettings) (err error) {
	d := &diffRun{app: a, settings: s, screen: &monitor.Screen{Writer: flushing{a}}}
	setup, err := d.setup()
	if err != nil {
		return err
	}
	log, closeLog, err := createLog(s.log, io.Discard, append(s.inputs(), s.coreInputs()...))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeLog()) }()
	if s.log != "" {
		trace, steps := monitor.NewTrace(log, monitor.Instructions|monitor.Traps), 0
		setup.OnStep = func(b *board.Board, c *rv.Commit) {
			if steps++; steps <= plainLog {
				trace.Record(b, c)
			}
		}
	}
	session, err := lockstep.Open(ctx, setup)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer session.Close()

	out := io.MultiWriter(d.screen, log)
	if s.json {
		out = log
		a.printJSON(difflog.HeadOf(&session.Coverage, cmp.Or(s.Image, s.snapshot)))
	}
	session.Coverage.Write(out)
	if s.ready != nil {
		s.ready(session, d.screen)
	}
	start := time.Now()
	result, err := session.Run()
	seconds := time.Since(start).Seconds()
	if serial, ok := setup.Output.(*serialJSON); ok {
		serial.endLine()
		a.printJSON(d.resultJSON(&result, err, seconds))
	}
	d.screen.EndLine()
	d.report(out, &result, err, seconds)
	if err != nil {
		fmt.Fprintln(log, "concord:", err)
	}
	return errors.Join(err, d.saved)
}

func (d *diffRun) setup() (lockstep.Setup, error) {
	s := d.settings
	setup, err := s.setup()
	if err != nil {
		return setup, err
	}
	if err := s.checkSave(s.coreInputs()...); err != nil {
		return setup, err
	}
	setup.Hart, setup.Disk, setup.Limit, setup.Every = s.Hart, s.Disk, uint64(s.limit), uint64(s.every)
	setup.NewBoard = func(config rv.Config) (*board.Board, error) {
		machine := s.machineSettings
		machine.Hart = config
		return machine.newBoard()
	}
	if setup.Output, setup.OnEnd = d.screen, d.atEnd; s.json {
		setup.Output = &serialJSON{app: d.app}
	}
	return setup, nil
}

func (d *diffRun) atEnd(b *board.Board, stop board.Stop) {
	d.ending.Reset()
	d.missed = b.Console.Awaited()
	(&monitor.Session{Board: b, Last: monitor.Event{Stop: stop, Spent: true}}).Report(&d.ending)
	if d.settings.save != "" {
		d.saved = b.Save(d.settings.save)
	}
}

// report prints a result, and raises the status for it.
func (d *diffRun) report(w io.Writer, r *lockstep.Result, err error, seconds float64) {
	s, verdict := d.settings, "no mismatch"
	switch m := r.Mismatch; {
	case m != nil:
		verdict = "then a mismatch"
		m.Write(w)
		if s.save != "" && d.saved == nil {
			fmt.Fprintf(w, "\nTo look at the machine just before it:\n  %s\n", shell.Join(shell.Program(), "emu", "-load", s.save))
		}
		if m.Index > 0 {
			fmt.Fprintf(w, "\nTo stop just before it, with a snapshot for `concord emu -load`:\n  %s\n", d.stopCommand(m))
		}
		fmt.Fprintf(w, "\nnemu: ABORT at pc = 0x%016x\n", m.Step.PC)
		d.raise(Violation)
	case errors.Is(err, context.Canceled):
		verdict = "and was stopped"
	case err != nil:
		verdict = "and could not go on"
	default:
		if w.Write(d.ending.Bytes()); r.Advice != "" {
			fmt.Fprintln(w, r.Advice)
		}
		if r.Stop == board.Stuck || r.Code != 0 {
			d.raise(Violation)
		}
		if d.missed != "" && r.Stop.Ended() {
			d.fail(didNotPrint(d.missed))
		} else if d.missed != "" {
			d.say("concord: %v", didNotPrint(d.missed))
		}
	}
	if adopted := r.Adopted.String(); adopted != "" {
		fmt.Fprintf(w, "Adopted as legal differences: %s.\n", adopted)
	}
	fmt.Fprintf(w, "Compared %d instructions in %.3f s, %s.\n", r.Compared, seconds, verdict)
}

// stopCommand returns this command, changed to stop just before a mismatch.
func (d *diffRun) stopCommand(m *lockstep.Mismatch) string {
	words := []string{shell.Program(), d.args[1], "-I", fmt.Sprint(m.Index), "-save", "before.snap"}
	args := d.args[2:] // of diff, or of emu -d
	for i := 0; i < len(args); i++ {
		name, _, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !strings.HasPrefix(args[i], "-") || !slices.Contains([]string{"I", "max-instr", "l", "log", "save"}, name) {
			words = append(words, args[i])
		} else if !joined {
			i++
		}
	}
	return shell.Join(words...)
}
