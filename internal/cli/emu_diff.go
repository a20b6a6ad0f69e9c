package cli

import (
	"context"
	"errors"
	"iter"
	"os"

	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/monitor"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// emulateAgainst is emu -d: diff against a DiffTest library, with the monitor unless -b.
func (a *app) emulateAgainst(ctx context.Context, s *emuSettings) error {
	if s.gdb != "" || s.logs != (emuLogs{log: s.logs.log}) {
		return errors.New("-d cannot go with -gdb, or with a trace other than that of -l")
	}
	d := &diffSettings{machineSettings: s.machineSettings, log: s.logs.log}
	if err := setCore(&d.ref)("so:" + s.library); err != nil {
		return err
	}
	if s.batch || s.json {
		return a.diff(ctx, d)
	}

	m := &monitor.Monitor{Session: &monitor.Session{Budget: monitor.Forever}, Fail: a.fail}
	next, stop := iter.Pull(a.comparedSteps(ctx, d, m))
	defer stop()
	if _, ready := next(); !ready {
		return ctx.Err()
	}
	m.Keyboard = monitor.NewKeyboard(os.Stdin)
	m.Driver = func() *rv.Commit {
		c, _ := next()
		return c
	}
	if err := m.Serve(ctx); err != monitor.ErrNoCommands {
		return err
	}
	m.Resume(ctx, monitor.Forever)
	return ctx.Err()
}

// comparedSteps runs diff. It yields nil once it has given the monitor its board, and then each step that agreed.
func (a *app) comparedSteps(ctx context.Context, d *diffSettings, m *monitor.Monitor) iter.Seq[*rv.Commit] {
	return func(yield func(*rv.Commit) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		pause := func(c *rv.Commit) {
			if ctx.Err() == nil && !yield(c) {
				cancel()
			}
		}
		d.ready = func(session *lockstep.Session, screen *monitor.Screen) {
			log := session.OnStep
			session.OnStep = func(b *board.Board, c *rv.Commit) {
				if log != nil {
					log(b, c)
				}
				if !b.Stopped.Ended() { // the result follows the last step at once
					pause(c)
				}
			}
			m.Board, m.Screen = session.Board(), screen
			pause(nil)
		}
		if err := a.diff(ctx, d); err != nil && !errors.Is(err, context.Canceled) {
			a.fail(err)
		}
	}
}
