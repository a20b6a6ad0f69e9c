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
	"github.com/concord-verify/concord/internal/shrink"
	"github.com/concord-verify/concord/internal/textfile"
)

// folderPrefix starts the name of a finding's folder, which ends in the number of its test.
const folderPrefix = "finding-"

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
	f, err := finding.Examine(context.WithoutCancel(ctx), c.checker, a.Test, a.Script, a.Recording)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(c.sighted, func(s sight) bool { return s.Cause == f.Cause() }); i >= 0 {
		c.sighted[i].Count++
		return nil
	}
	name := fmt.Sprint(folderPrefix, c.search.Tests)
	for c.hasFolder(name) {
		name += "+" // that of a test which a kill left uncounted
	}
	if _, err := finding.Open(filepath.Join(c.Dir, name)); err != nil { // or else it was saved before a kill
		_ = f.Listen(ctx, c.search.device) // it stands without its messages
		if _, err := finding.Create(filepath.Join(c.Dir, name), c.Setup, f); err != nil {
			return &UnsavedError{f, err}
		}
	}
	c.sighted = append(c.sighted, sight{f.Cause(), name, 1, c.search.Spent})
	return nil
}

func (c *Campaign) hasFolder(name string) bool {
	return slices.ContainsFunc(c.sighted, func(s sight) bool { return s.Folder == name })
}

// causes counts the different ones among the findings that have been settled.
func (c *Campaign) causes() int {
	seen := map[string]bool{}
	for _, folder := range c.folders {
		seen[folder.Best().Cause] = true
	}
	return len(seen)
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
			c.sighted = append(c.sighted, sight{folder.Found.Cause, name, 1, c.search.Spent})
		}
	}
	return nil
}

// settle opens the folders of the latest findings, shrinks them and tells of them.
func (c *Campaign) settle(ctx context.Context) error {
	for _, s := range c.sighted[len(c.folders):] {
		folder, err := finding.Open(filepath.Join(c.Dir, s.Folder))
		if err != nil {
			return err
		}
		if c.Shrink && !folder.Finished && ctx.Err() == nil && c.hasTimeToShrink() {
			c.Shrinking(folder)
			start := time.Now()
			err = shrink.Folder(ctx, c.search.device, folder)
			if took := time.Since(start); c.KeepGoing {
				c.search.Seconds, c.shrinking = c.search.Seconds+took.Seconds(), c.shrinking+took
			}
		}
		if !slices.ContainsFunc(c.folders, func(f *finding.Folder) bool { return f.Best().Cause == folder.Best().Cause }) {
			c.Found(folder)
		}
		if c.folders = append(c.folders, folder); err != nil {
			return err
		}
	}
	return nil
}

// hasTimeToShrink keeps half of a timed hunt for new tests, when a bug that is
// easy to hit shows under ever more causes. The first finding always has time.
func (c *Campaign) hasTimeToShrink() bool {
	return c.Time == 0 || len(c.folders) == 0 || c.shrinking < c.Time/2
}
