// Package farm runs the shards of a job as Slurm job arrays, until each has
// finished or has used up its tries.
package farm

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/textfile"
)

// Options says what to run, and how.
type Options struct {
	// Command is one of concord's, with its arguments. It, Shards and the
	// working folder tell which farm is to be resumed.
	Command []string
	Shards  int
	// Defaults returns flags that go before the command's own, from a random seed that the farm keeps.
	Defaults func(seed string) []string
	Version  string // of concord
	Program  string // concord's path on the nodes
	Parent   string // the folder for the folders of farms
	Fresh    bool   // give up any farm that could be resumed

	Tries  int
	AtOnce int      // 0 leaves it to Slurm
	Sbatch []string // each is the rest of an #SBATCH line

	Say func(format string, args ...any)
}

// A Farm is a job with a folder, which holds these files and a part and a log for each try.
type Farm struct {
	Options
	Folder string

	plan
	home   string // the working folder
	unlock func()
}

const (
	planFile   = "plan"
	scriptFile = "shard.sh"
	lockFile   = "lock"
	closedFile = "closed" // there once the farm is not to be resumed
)

// Open resumes the unfinished farm of a command, or else begins one.
func Open(ctx context.Context, options Options) (*Farm, error) {
	if err := checkSbatch(options.Sbatch); err != nil {
		return nil, err
	}
	if err := findSlurm(); err != nil {
		return nil, err
	}
	home, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	f := &Farm{Options: options, home: home, Folder: options.Parent}
	if strings.Contains(f.absolute(), `\`) {
		return nil, fmt.Errorf("%s: Slurm cannot write logs to a path with a backslash; choose another with -dir", f.absolute())
	}
	if err := os.MkdirAll(f.Parent, 0o777); err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(f.Parent)
	if err != nil {
		return nil, err
	}
	stem := stemOf(f.Command, f.Shards, home)
	for _, folder := range folders {
		f.Folder = filepath.Join(f.Parent, folder.Name())
		if !strings.HasPrefix(folder.Name(), stem) || !f.has(planFile) || f.has(closedFile) {
			continue
		}
		if err := f.takeLock(); err != nil {
			return nil, err
		}
		if !f.Fresh {
			return f, f.resume()
		}
		if err := f.cancel(ctx); err != nil {
			return nil, err
		}
		if err := f.Finish(); err != nil {
			return nil, err
		}
		f.Close()
	}
	f.Folder = filepath.Join(f.Parent, fmt.Sprintf("%s%06x", stem, rand.N(1<<24)))
	return f, f.begin()
}

func (f *Farm) path(name string) string { return filepath.Join(f.Folder, name) }

// absolute returns the folder as the nodes find it.
func (f *Farm) absolute() string {
	if filepath.IsAbs(f.Folder) {
		return f.Folder
	}
	return filepath.Join(f.home, f.Folder)
}

func (f *Farm) has(name string) bool { return outfile.Exists(f.path(name)) }

// takeLock may go without one. Two farms then waste some work, but count nothing twice.
func (f *Farm) takeLock() error {
	var isOurs bool
	if f.unlock, isOurs = outfile.Lock(f.path(lockFile)); !isOurs {
		return fmt.Errorf("another concord farm is at work on this command, in %s", f.Folder)
	}
	return nil
}

func (f *Farm) begin() error {
	if err := os.Mkdir(f.Folder, 0o777); err != nil {
		return err
	}
	if err := f.takeLock(); err != nil {
		return err
	}
	f.plan = newPlan(f.Version)
	text, err := json.Marshal(f.plan)
	if err != nil {
		return err
	}
	f.Say("the results of its shards go to %s", f.Folder)
	return f.write(planFile, string(text)+"\n")
}

func (f *Farm) resume() error {
	const advice = "; -fresh starts again"
	path := f.path(planFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return textfile.PathError(path, err)
	}
	if f.plan, err = parsePlan(text); err != nil {
		return textfile.Errorf(path, 1, "%w"+advice, err)
	} else if f.Concord != f.Version {
		return fmt.Errorf("concord %s began this command in %s, and this is concord %s"+advice, f.Concord, f.Folder, f.Version)
	}
	f.Say("resuming %s, which was begun at %s"+advice, f.Folder, f.Begun.Local().Format(time.DateTime))
	return nil
}

func (f *Farm) write(name, text string) error {
	return outfile.Store(f.Folder, outfile.File{Name: name, Text: text})
}

// Finish marks the farm as over, so that the same command begins a new one.
func (f *Farm) Finish() error { return f.write(closedFile, "") }

// Close lets another process resume the farm.
func (f *Farm) Close() { f.unlock() }
