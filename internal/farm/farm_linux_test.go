package farm_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestOnSlurm(t *testing.T) {
	if !isolated(t) {
		return
	}
	startCluster(t)
	t.Run("preempted", func(t *testing.T) { preempted(newDesk(t)) })
	t.Run("side by side", func(t *testing.T) {
		for name, scene := range map[string]func(*desk){
			"killed shard": killedShard, "killed farm": killedFarm, "failing shard": failingShard,
			"violation": violation, "interrupted": interrupted, "refused": refused,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				scene(newDesk(t))
			})
		}
	})
}

// A desk is a user's working folder.
type desk struct {
	*testing.T
	dir, concord string
}

func newDesk(t *testing.T) *desk {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{t, filepath.Join(t.TempDir(), "it's 100%j $HOME"), self}
	if err := os.Mkdir(d.dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return d
}

// A command is a concord that has been started.
type command struct {
	*desk
	*exec.Cmd
	stdout  strings.Builder
	logPath string
}

func (d *desk) farm(args ...string) *command {
	log, err := os.CreateTemp(d.dir, "stderr")
	if err != nil {
		d.Fatal(err)
	}
	defer log.Close()
	c := &command{desk: d, Cmd: exec.CommandContext(d.Context(), d.concord, append([]string{"farm"}, args...)...), logPath: log.Name()}
	c.Dir, c.Stdout, c.Stderr = d.dir, &c.stdout, log
	c.Env = append(os.Environ(), role+"=concord", "GOMAXPROCS=1", "SQUEUE_PARTITION=urgent")
	if err := c.Start(); err != nil {
		d.Fatal(err)
	}
	return c
}

func (c *command) stderr() string {
	text, _ := os.ReadFile(c.logPath)
	return string(text)
}

// says waits for a message, and returns the last group of its pattern.
func (c *command) says(pattern string) string {
	c.Helper()
	var match []string
	await(c.T, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(c.stderr())
		return match != nil
	})
	return match[len(match)-1]
}

// ends waits for the exit status, and checks how many arrays were submitted and that the output has some patterns.
func (c *command) ends(status, arrays int, patterns ...string) {
	c.Helper()
	_ = c.Wait()
	output := c.stdout.String() + c.stderr()
	if got, submitted := c.ProcessState.ExitCode(), strings.Count(output, "farm: job "); got != status || submitted != arrays {
		c.Fatalf("exit status %d after %d arrays, want %d after %d:\n%s", got, submitted, status, arrays, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			c.Errorf("%q is not in:\n%s", pattern, output)
		}
	}
}

// wrapper returns a program for the nodes that runs some shell code before concord.
func (d *desk) wrapper(code string) string {
	write(d.T, filepath.Join(d.dir, "wrapper"), fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", code, d.concord), 0o755)
	return "./wrapper"
}

func (d *desk) files(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(d.dir), "concord-farm/*/"+pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(d.dir, path)
	}
	return paths
}

func quickFuzz(farmFlags ...string) []string {
	return append(farmFlags, "-shards", "2", "fuzz", "-ref", "builtin", "-n", "5", "-size", "20")
}

const passed = "programs passed: 5, no mismatch"

func killedShard(d *desk) {
	const tests = 10
	args := []string{"-shards", "2", "-sbatch", "--comment='a b' -c 1", "run", "-json", "-target", "sim:mesi", "-time", "600ms"}
	var inOrder string
	for i := range tests {
		name := fmt.Sprintf("%d '$(touch planted)`touch planted`\"\r\n#SBATCH --hold\n.litmus", i)
		write(d.T, filepath.Join(d.dir, name), fmt.Sprintf("X86_64 T%d\n{}\nP0;\nmovl $1,(x);\nexists (x=1)\n", i), 0o644)
		args, inOrder = append(args, name), inOrder+fmt.Sprintf(`\{"name":"T%d",.*"status":"ran".*\n`, i)
	}
	c := d.farm(args...)
	task := c.says(`job (\d+) has the shards 1-2`) + "_2"
	if job := must(d.T, "squeue", "--noheader", "--states=all", "--job="+task, "--format=%k,%C"); job != "a b,1" {
		d.Errorf("the job has the comment and CPUs %s", job)
	}
	await(d.T, "a first result", func() bool {
		text, _ := os.ReadFile(strings.Join(d.files(task+".part"), ""))
		return strings.Contains(string(text), `"ran":1`)
	})
	must(d.T, "scancel", "--full", "--signal=KILL", task)
	c.ends(0, 2, "^"+inOrder+`\{"summary":\{"ran":10,`, "try 1 of 3 of shard 2 did not finish", "has the shards 2\n")
	if _, err := os.Stat(filepath.Join(d.dir, "planted")); err == nil || len(d.files("*.out")) != 3 {
		d.Errorf("a name was not kept as text; the logs are %q", d.files("*.out"))
	}
}

func preempted(d *desk) {
	c := d.farm(quickFuzz("-program", d.wrapper("mkdir first 2>/dev/null && exec sleep 300"))...)
	c.says("1 of 2 shards finished, 1 running")
	must(d.T, "sbatch", "--partition=urgent", "--cpus-per-task=32", "--output=/dev/null", "--wrap=true")
	c.ends(0, 2, passed, `did not finish \(PREEMPTED\)`)
}

func killedFarm(d *desk) {
	args := quickFuzz("-sbatch", "--hold")
	first := d.farm(args...)
	job := first.says(`job (\d+) has`)
	d.farm(args...).ends(2, 0, "another concord farm is at work")
	must(d.T, "scontrol", "release", job+"_1")
	first.says("1 of 2 shards finished")
	_ = first.Process.Kill()
	_ = first.Wait()

	second := d.farm(args...)
	second.says(`1 of 2 shards finished, 0 running, 1 waiting \(JobHeldUser\)`)
	must(d.T, "scontrol", "release", job+"_2")
	second.ends(0, 0, "resuming", passed)
	// A farm that has printed its results is over: they may not hold of today's device.
	d.farm(quickFuzz()...).ends(0, 1, passed)
}

func failingShard(d *desk) {
	d.farm(quickFuzz("-tries", "2", "-j", "1", "-program", d.wrapper(`[ $SLURM_ARRAY_TASK_ID = 2 ] && exit 0`))...).
		ends(2, 2, "programs passed: 3, and could not go on", "shard 2 of 2 did not finish")
	d.farm(quickFuzz()...).ends(0, 1, "has the shards 2\n", passed)
}

func violation(d *desk) {
	d.farm("-shards", "2", "fuzz", "-ref", "builtin", "-fault", "lost-store", "-seed", "1", "-n", "50").ends(1, 1, "then a mismatch", "Saved as concord-fuzz/")
	for range 2 { // the second does not meet the folder of the first
		d.farm("-shards", "2", "hunt", "-target", "sim:mesi+sq-no-fifo", "-shrink=false").ends(1, 1, `Finding hunt-\d+/shard-`, "Stopped at the first finding")
	}
	d.farm("-shards", "2", "study", "-generators", "ring", "-bugs", "sq-no-fifo", "-seeds", "3", "-cycles", "10k", "-mutants", "none").ends(0, 1, `ring +\d of 3 `)
}

func interrupted(d *desk) {
	args := []string{"-shards", "2", "-j", "1", "fuzz", "-ref", "builtin", "-time", "1h"}
	c := d.farm(args...)
	job := c.says(`job (\d+) has`)
	await(d.T, "a part", func() bool { return d.files("*.part") != nil })
	_ = c.Process.Signal(os.Interrupt)
	c.ends(2, 1, "cancelled its jobs", "concord: interrupted")
	if left := must(d.T, "squeue", "--noheader", "--states=pending,running", "--job="+job); left != "" {
		d.Errorf("jobs are left: %s", left)
	}

	write(d.T, d.files("plan")[0], `{"concord_farm":99}`, 0o644)
	d.farm(args...).ends(2, 0, "plan:1: this farm has format 99")
	c = d.farm(append([]string{"-fresh", "-sbatch", "--hold"}, args...)...)
	c.says("has the shards 1-2")
	_ = c.Process.Signal(os.Interrupt)
	c.ends(2, 1, "cancelled its jobs")
}

func refused(d *desk) {
	d.farm(quickFuzz("-dir", `a\b`)...).ends(2, 0, "backslash")
	d.farm(quickFuzz("-sbatch", "-p nowhere")...).ends(2, 0, "invalid partition")
	d.farm("-shards", "2", "-tries", "1", "fuzz", "-ref", "so:absent.so").ends(2, 1, "shards 1-2 of 2 did not finish: .*absent.so")
}
