package farm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/shard"
)

// A task is one element of a job array: one try of one shard.
type task struct {
	job, shard int
}

// String is how Slurm names the task, and how the farm names its files.
func (t task) String() string { return fmt.Sprintf("%d_%d", t.job, t.shard) }

// A status is what squeue says of a task.
type status struct {
	state, reason string
}

func (s status) isOver() bool {
	return slices.Contains([]string{
		"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",
	}, s.state)
}

func findSlurm() error {
	for _, program := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("farm needs Slurm, and %s is not on PATH; with another scheduler, use -shard, -part and `concord farm merge`", program)
		}
	}
	return nil
}

// jobName is that of all the farm's arrays. It finds even one whose number a kill has kept from us.
func (f *Farm) jobName() string { return "concord-" + filepath.Base(f.Folder) }

// submit starts an array, and returns its number.
func (f *Farm) submit(ctx context.Context, shards []int) (job int, err error) {
	array := shard.Ranges(shards)
	if f.AtOnce > 0 {
		array += fmt.Sprint("%", f.AtOnce)
	}
	log := strings.ReplaceAll(f.absolute(), "%", "%%") + "/%A_%a" + logExtension
	answer, err := slurm(ctx, "sbatch", "--parsable", "--no-requeue", "--job-name="+f.jobName(), "--array="+array,
		"--chdir="+f.home, "--output="+log, "--error="+log, filepath.Join(f.absolute(), scriptFile))
	if err != nil {
		return 0, err
	}
	// A site's own messages may come first, and the name of the cluster may follow.
	answer = strings.TrimSpace(answer)
	if _, err := fmt.Sscanf(answer[strings.LastIndexByte(answer, '\n')+1:], "%d", &job); err != nil {
		return 0, fmt.Errorf("sbatch gave no job's number, but %q", answer)
	}
	return job, nil
}

// queue returns the farm's tasks that Slurm knows of. It forgets those that are over after some minutes.
func (f *Farm) queue(ctx context.Context) (map[task]status, error) {
	answer, err := slurm(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", "--user="+strconv.Itoa(os.Getuid()),
		"--name="+f.jobName(), "--format=%i|%T|%r")
	tasks := map[task]status{}
	for line := range strings.Lines(answer) {
		var t task
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		if _, err := fmt.Sscanf(fields[0], "%d_%d", &t.job, &t.shard); err == nil && len(fields) == 3 {
			tasks[t] = status{fields[1], fields[2]}
		}
	}
	return tasks, err
}

func (f *Farm) cancel(ctx context.Context) error {
	_, err := slurm(ctx, "scancel", "--user="+strconv.Itoa(os.Getuid()), "--name="+f.jobName())
	return err
}

// slurm runs one of Slurm's commands to its end, even if we are interrupted:
// an array that was half submitted could not be cancelled.
func slurm(ctx context.Context, program string, args ...string) (string, error) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer stop()
	var answer bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout = &answer
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { // these would hide jobs from us
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_") || strings.HasPrefix(setting, "SBATCH_WAIT=")
	})
	child, err := proc.Start(ctx, cmd)
	if err != nil {
		return "", err
	}
	if <-child.Done(); !child.Outcome().Success() {
		return "", child.Explain(nil)
	}
	return answer.String(), nil
}
