package hunt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/shrink"
	"github.com/concord-verify/concord/internal/textfile"
)

// folderPrefix starts the name of a finding's folder, which ends in the number of its test.
const folderPrefix = "finding-"

// A sight is a finding by its cause before shrinking.
type sight struct {
	Cause  string `json:"cause"`
	Folder string `json:"folder"` // its name
	Count  int    `json:"count"`
	After  Spent  `json:"after"`

	folder *finding.Folder // nil once a user has taken it away
}

func (s sight) finding() Finding {
	if s.folder == nil {
		return Finding{Cause: s.Cause, Count: s.Count, After: s.After}
	}
	best := s.folder.Best()
	return Finding{best.Cause, s.folder.Path, best.Replay, best.Instructions, s.Count, s.After}
}

// An UnsavedError holds a finding that could not be written.
type UnsavedError struct {
	Finding *finding.Finding
	Err     error
}

func (e *UnsavedError) Error() string { return e.Err.Error() }
func (e *UnsavedError) Unwrap() error { return e.Err }

// keep saves a failed attempt, or counts it if an earlier one has its cause.
func (c *Campaign) keep(ctx context.Context, a *Attempt) error {
	// An interrupt must not lose it.
	f, err := finding.Examine(context.WithoutCancel(ctx), c.checker, a.Test, a.trial(), a.Recording)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(c.sighted, func(s sight) bool { return s.Cause == f.Cause() }); i >= 0 {
		c.sighted[i].Count++
		return nil
	}
	folder, err := c.folderFor(ctx, f)
	if err != nil {
		return &UnsavedError{f, err}
	}
	c.sighted = append(c.sighted, sight{f.Cause(), filepath.Base(folder.Path), 1, c.search.Spent, folder})
	return nil
}

// folderFor saves the finding of the latest test, unless that was done before a kill.
func (c *Campaign) folderFor(ctx context.Context, f *finding.Finding) (*finding.Folder, error) {
	// Another finding has the name if a kill left its test uncounted, or if the state was lost.
	for name := fmt.Sprint(folderPrefix, c.search.Tests); ; name += "+" {
		path := filepath.Join(c.Dir, name)
		if c.hasFolder(name) {
			continue
		}
		if !outfile.Exists(path) {
			_ = f.Listen(ctx, c.search.device) // it stands without its messages
			return finding.Create(path, c.Setup, f)
		}
		if folder, err := finding.Open(path); err == nil && folder.Equal(c.Setup) && folder.Found.Cause == f.Cause() {
			return folder, nil
		}
	}
}

func (c *Campaign) hasFolder(name string) bool {
	return slices.ContainsFunc(c.sighted, func(s sight) bool { return s.Folder == name })
}

// adopt takes up the findings that were saved after the state last was.
func (c *Campaign) adopt() error {
	entries, err := os.ReadDir(c.Dir)
	if err != nil {
		return textfile.PathError(c.Dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, folderPrefix) || c.hasFolder(name) {
			continue
		}
		if folder, err := finding.Open(filepath.Join(c.Dir, name)); err == nil && folder.Equal(c.Setup) {
			c.sighted = append(c.sighted, sight{folder.Found.Cause, name, 1, c.search.Spent, folder})
		}
	}
	return nil
}

// settle shrinks the latest findings, and tells of them.
func (c *Campaign) settle(ctx context.Context) (err error) {
	for ; c.settled < len(c.sighted) && err == nil; c.settled++ {
		folder := c.sighted[c.settled].folder
		if folder == nil {
			continue
		}
		// A cause that an earlier finding was shrunk to has its small test already.
		if c.Shrink && !folder.Finished && ctx.Err() == nil && c.hasTimeToShrink() && !c.hasTold(folder.Found.Cause) {
			c.Shrinking(folder)
			start := time.Now()
			err = shrink.Folder(ctx, c.search.device, folder)
			if took := time.Since(start); c.KeepGoing {
				c.search.Seconds, c.shrinking = c.search.Seconds+took.Seconds(), c.shrinking+took
			}
		}
		if !c.hasTold(folder.Best().Cause) {
			c.Found(folder)
		}
	}
	return err
}

func (c *Campaign) hasTold(cause string) bool {
	return slices.ContainsFunc(c.sighted[:c.settled], func(s sight) bool { return s.folder != nil && s.folder.Best().Cause == cause })
}

// hasTimeToShrink keeps half of a timed hunt for new tests, when a bug that is
// easy to hit shows under ever more causes. The first finding always has time.
func (c *Campaign) hasTimeToShrink() bool {
	return c.Time == 0 || c.settled == 0 || c.shrinking < c.Time/2
}
