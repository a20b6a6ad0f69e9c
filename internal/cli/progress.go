package cli

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/concord-verify/concord/litmus"
)

// A progress is a bar that counts tests. A nil one shows nothing.
type progress struct {
	display *mpb.Progress
	bar     *mpb.Bar
	name    atomic.Value
	restore func()
}

// showProgress starts a bar, if files name a suite and stderr is a terminal.
// Until it ends, whatever else goes to that terminal appears above the bar.
func (a *app) showProgress(files []string) *progress {
	if !a.hasTerminal() {
		return nil
	}
	total := int64(0)
	for range litmus.Files(files...) {
		total++
	}
	if total = int64(a.shard.Share(uint64(total))); total < 2 {
		return nil
	}
	return a.showBar(total)
}

func (a *app) hasTerminal() bool { return a.part == nil && term.IsTerminal(int(os.Stderr.Fd())) }

// showBar starts a bar for so many items, or with 0 a line that has only what working says.
func (a *app) showBar(total int64) *progress {
	if !a.hasTerminal() {
		return nil
	}
	p := &progress{display: mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))}
	p.name.Store("")
	name := decor.Any(func(decor.Statistics) string { return " " + p.name.Load().(string) })
	if total == 0 {
		p.bar = p.display.New(0, mpb.SpinnerStyle().PositionLeft(), mpb.BarWidth(1), mpb.BarFillerTrim(), mpb.AppendDecorators(name))
	} else {
		p.bar = p.display.AddBar(total, mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.CountersNoUnit("%d/%d")), mpb.AppendDecorators(decor.AverageETA(decor.ET_STYLE_GO), name))
	}

	redirect := func(stderr, stdout io.Writer) {
		if a.stderr = stderr; term.IsTerminal(int(os.Stdout.Fd())) {
			_ = a.stdout.Flush()
			a.stdout.Reset(stdout)
		}
	}
	redirect(p.display, p.display)
	p.restore = func() { redirect(os.Stderr, os.Stdout) }
	return p
}

func (p *progress) working(name string) {
	if p != nil {
		p.name.Store(name)
	}
}

func (p *progress) advance() {
	if p != nil {
		p.bar.Increment()
	}
}

func (p *progress) end() {
	if p != nil {
		p.restore()
		p.bar.Abort(true)
		p.display.Wait()
	}
}
