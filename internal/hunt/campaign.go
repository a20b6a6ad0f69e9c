package hunt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// Options says what a campaign is, and when it ends.
type Options struct {
	Settings
	// Dir is the campaign's folder. With none, it gets a new hunt-N.
	Dir string
	// Time and Cycles limit the whole campaign, with what it spent before it
	// was resumed. With neither, it ends when coverage has stopped growing.
	Time      time.Duration
	Cycles    uint64
	KeepGoing bool
	Shrink    bool
	Watcher
}

// A Watcher is told how a campaign goes.
type Watcher interface {
	// Progressed gets the summary so far.
	Progressed(Summary)
	// Shrinking gets a new finding, which is safe on disk.
	Shrinking(*finding.Folder)
	// Found gets it once it is shrunk, unless an earlier one has its cause.
	Found(*finding.Folder)
}

// A Campaign is a search whose state and findings live in a folder.
type Campaign struct {
	Options
	search  *Search
	checker *script.Checker
	unlock  func()
	sighted []sight
	settled int // how many of those have been shrunk and told of
	// shrinking is how much of the budget that has taken, since the campaign was opened.
	shrinking time.Duration
}

// Open starts a campaign, or resumes the one in its folder.
func Open(device script.Device, options Options) (_ *Campaign, err error) {
	c := &Campaign{Options: options}
	model, err := trace.ParseModel(c.Model)
	if err != nil {
		return nil, err
	}
	c.checker = script.NewChecker(model)
	arch, _ := litmus.ParseArch(c.Arch)
	if c.search, err = NewSearch(device, arch, model, c.Choice, c.Seed); err != nil {
		return nil, err
	}
	if c.Cycles > 0 && !device.Traits().Slow {
		return nil, fmt.Errorf("%s counts no cycles; use -time", c.Target)
	}
	if err := c.makeFolder(); err != nil {
		return nil, textfile.PathError(c.Dir, err)
	}
	var isOurs bool
	if c.unlock, isOurs = outfile.Lock(filepath.Join(c.Dir, lockFile)); !isOurs {
		return nil, fmt.Errorf("another hunt is running in %s", c.Dir)
	}
	saved, err := readState(c.Dir)
	if saved != nil {
		err = c.restore(saved)
	} else if err == nil {
		err = c.save()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Campaign) makeFolder() (err error) {
	if c.Dir != "" {
		return os.MkdirAll(c.Dir, 0o777)
	}
	// Only one of the hunts that start together can make each folder.
	for n := 1; n == 1 || errors.Is(err, fs.ErrExist); n++ {
		c.Dir = fmt.Sprint("hunt-", n)
		err = os.Mkdir(c.Dir, 0o777)
	}
	return err
}

// Close lets another hunt have the folder.
func (c *Campaign) Close() { c.unlock() }

// Spent returns what the campaign has done so far.
func (c *Campaign) Spent() Spent { return c.search.Spent }

// Run hunts until the campaign ends. The summary holds whatever it has found, even after an error.
func (c *Campaign) Run(ctx context.Context) (Summary, error) {
	// An earlier summary must not outlast a kill, as it would hide what is found from now on.
	_ = os.Remove(filepath.Join(c.Dir, SummaryFile))
	var err error
	if !c.search.setting.Exact { // or else it soon finds those again
		err = c.adopt()
	}
	if err == nil {
		err = c.hunt(ctx)
	}
	if adoption := errors.Join(c.adopt(), c.settle(ctx)); err == nil {
		err = adoption
	}
	summary := c.summary(err)
	if unwritten := c.write(SummaryFile, summary); err == nil {
		err = unwritten
	}
	return summary, err
}

// savePeriod is about the most work that a kill can lose.
const savePeriod = 2 * time.Second

func (c *Campaign) hunt(ctx context.Context) error {
	pace := pacer{size: 1}
	for saved := time.Now(); ; {
		if err := c.settle(ctx); err != nil || c.stop() != "" {
			return err
		}
		size, start, known := c.search.ExactRound(), time.Now(), len(c.sighted)
		if !c.search.setting.Exact {
			size = pace.size
		}
		var unsaved error
		err := c.search.Round(ctx, size, func(a *Attempt) bool {
			if a.Failed {
				unsaved = c.keep(ctx, a)
			}
			return unsaved == nil && !c.isOver()
		})
		if err = errors.Join(unsaved, err); err == nil && c.Cycles > 0 && c.search.Cycles == 0 {
			err = fmt.Errorf("%s reports no cycles; use -time", c.Target)
		}
		if err != nil && c.search.setting.Exact {
			return err // the saved state leads to the same round again
		}
		if err != nil || len(c.sighted) > known || time.Since(saved) > savePeriod || c.stop() != "" {
			if err = errors.Join(err, c.save()); err != nil {
				return err
			}
			saved = time.Now()
		}
		c.Progressed(c.state().summary())
		pace.adjust(time.Since(start), c.elapsed(), c.Time)
	}
}

func (c *Campaign) elapsed() time.Duration {
	return time.Duration(c.search.Seconds * float64(time.Second))
}

// isOver reports whether the campaign ends with the latest test, in the midst of its round.
func (c *Campaign) isOver() bool {
	return len(c.sighted) > 0 && !c.KeepGoing || c.Cycles > 0 && c.search.Cycles >= c.Cycles
}

// stop says why the campaign is at its end, if it is.
func (c *Campaign) stop() Stop {
	switch {
	case len(c.sighted) > 0 && !c.KeepGoing:
		return Found
	case c.isOver() || c.Time > 0 && c.elapsed() >= c.Time:
		return OutOfBudget
	case c.Time == 0 && c.Cycles == 0 && c.search.hasLevelled():
		return Levelled
	}
	return ""
}

func (c *Campaign) summary(err error) Summary {
	s := c.state().summary()
	s.Stopped = c.stop()
	if errors.Is(err, context.Canceled) {
		s.Stopped = Interrupted
	} else if err != nil {
		s.Stopped, s.Error = Broken, err.Error()
	}
	if unsaved, ok := errors.AsType[*UnsavedError](err); ok {
		s.note(Finding{Cause: unsaved.Finding.Cause(), Count: 1, After: s.Spent})
	}
	return s
}

// A pacer sizes the rounds on a device that is not exact. Long rounds spread
// the cost of starting one, and short ones let the generator learn and the hunt end on time.
type pacer struct{ size int }

func (p *pacer) adjust(took, elapsed, budget time.Duration) {
	const shortest, longest, mostTests = 100 * time.Millisecond, time.Minute, 256
	aim := min(max(shortest, elapsed/8), longest)
	if budget > 0 {
		aim = min(aim, budget-elapsed)
	}
	fitting := int(float64(p.size) * aim.Seconds() / max(took.Seconds(), 1e-6))
	p.size = max(1, min(fitting, 2*p.size, mostTests))
}
