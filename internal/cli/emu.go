package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/difflog"
	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/monitor"
	"github.com/concord-verify/concord/internal/rv/board"
)

// emuSettings holds the flags of emu.
type emuSettings struct {
	machineSettings
	logs         emuLogs
	batch        bool
	gdb, library string
}

func (a *app) emuCommand() *cli.Command {
	var s emuSettings
	return &cli.Command{
		Name: "emu", Usage: "run a RISC-V image, as NEMU does", ArgsUsage: "IMAGE",
		Flags: slices.Concat(
			flags("Machine", s.options()...),
			flags("Running", append(s.runOptions(), []option{
				{"b batch", "", "run at once, without the monitor, as -json also does", setBool(&s.batch)},
				{"d diff", "LIBRARY", "compare each instruction with a DiffTest library, as diff -ref so:LIBRARY does", setText(&s.library)},
				{"gdb", "ADDRESS", "wait for GDB at a loopback port or a Unix socket", setText(&s.gdb)},
			}...)...),
			flags("Traces", s.logs.options()...),
		),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if err := s.takeImage(cmd.Args().Slice()); err != nil {
				return err
			}
			if s.library != "" {
				return a.emulateAgainst(ctx, &s)
			}
			return a.emulate(ctx, &s)
		},
	}
}

// An emulation is one run of emu.
type emulation struct {
	*app
	*monitor.Session
	settings *emuSettings
	screen   *monitor.Screen
}

func (a *app) emulate(ctx context.Context, s *emuSettings) (err error) {
	b, err := s.newBoard()
	if err != nil {
		return err
	}
	if err := s.checkSave(); err != nil {
		return err
	}
	e := &emulation{a, &monitor.Session{Board: b, Budget: cmp.Or(uint64(s.limit), monitor.Forever)}, s, &monitor.Screen{Writer: flushing{a}}}
	b.Console.Output, b.Console.Patient = e.screen, s.limit == 0
	if s.json {
		b.Console.Output = &serialJSON{app: a}
	}
	closeLogs, err := s.logs.open(e.Session, a.stderr, s.inputs())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeLogs()) }()

	keyboard := monitor.NewKeyboard(os.Stdin)
	if s.batch || s.json || s.gdb != "" {
		err = e.runAlone(ctx, keyboard)
	} else if err = (&monitor.Monitor{Session: e.Session, Keyboard: keyboard, Screen: e.screen, Fail: a.fail}).Serve(ctx); err == monitor.ErrNoCommands {
		err = e.runAlone(ctx, keyboard)
	}
	if e.Failed() {
		a.raise(Violation)
	}
	if text := e.Board.Console.Awaited(); text != "" && e.Last.IsFinal() {
		a.fail(didNotPrint(text))
	}
	if s.save != "" {
		err = errors.Join(err, e.Board.Save(s.save))
	}
	return err
}

// runAlone runs the guest without the monitor.
func (e *emulation) runAlone(ctx context.Context, keyboard *monitor.Keyboard) (err error) {
	ctx, release := keyboard.Lend(ctx, &e.Board.Console)
	defer release()
	start, before := time.Now(), e.Board.Hart.Steps
	if e.settings.gdb != "" {
		err = e.serveGDB(ctx)
	} else {
		e.Resume(ctx, monitor.Forever)
	}
	ran, seconds := e.Board.Hart.Steps-before, time.Since(start).Seconds()
	if serial, ok := e.Board.Console.Output.(*serialJSON); ok {
		serial.endLine()
		e.printJSON(e.resultJSON(ran, seconds))
	} else if e.screen.EndLine(); e.Last.IsFinal() || e.settings.gdb == "" {
		e.Report(e.screen)
		e.say("%d instructions in %.3f s, %.0f million a second", ran, seconds, float64(ran)/max(seconds, 1e-9)/1e6)
	}
	return cmp.Or(ctx.Err(), err)
}

func (e *emulation) serveGDB(ctx context.Context) error {
	conn, err := gdbrsp.Accept(ctx, e.settings.gdb, func(address string) { e.say("Waiting for GDB: target remote %s", address) })
	if err != nil {
		return err
	}
	defer conn.Close()
	return e.ServeGDB(ctx, conn)
}

// flushing is standard output with no delay.
type flushing struct{ app *app }

func (f flushing) Write(text []byte) (int, error) {
	f.app.stdout.Write(text) // Flush returns its error
	return len(text), f.app.stdout.Flush()
}

// serialJSON prints each line of the guest as {"serial": line}.
type serialJSON struct {
	app  *app
	line []byte
}

func (s *serialJSON) Write(text []byte) (int, error) {
	const longest = 64 << 10
	for _, b := range text {
		if s.line = append(s.line, b); b == '\n' || len(s.line) == longest {
			s.endLine()
		}
	}
	return len(text), s.app.stdout.Flush()
}

func (s *serialJSON) endLine() {
	if len(s.line) > 0 {
		s.app.printJSON(difflog.Serial{Serial: string(s.line)})
	}
	s.line = s.line[:0]
}

// emuJSON is the last line of emu -json.
type emuJSON struct {
	Result       difflog.End `json:"result"`
	Code         *uint64     `json:"code,omitempty"`
	Why          string      `json:"why,omitempty"`
	PC           string      `json:"pc"`
	Instructions uint64      `json:"instructions"`
	Seconds      float64     `json:"seconds"`
}

func (e *emulation) resultJSON(instructions uint64, seconds float64) emuJSON {
	b := e.Board
	r := emuJSON{Result: difflog.EndOf(e.Last.Stop, b.Code), PC: fmt.Sprintf("%#x", b.Hart.PC), Instructions: instructions, Seconds: seconds}
	switch stop := e.Last.Stop; {
	case stop == board.Exited:
		r.Code = &b.Code
	case stop == board.Stuck:
		r.Why = e.WhyStuck()
	case stop == board.Running && !e.Last.Spent: // GDB has ended the run
		r.Result = difflog.Interrupted
	}
	return r
}
