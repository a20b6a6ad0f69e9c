package farm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/shard"
	"github.com/concord-verify/concord/internal/shell"
)

// logExtension ends the name of what a try has printed.
const logExtension = ".out"

// script returns the batch script. Its options come after the default, and so
// replace it. Those that the farm relies on are on sbatch's command line, which wins.
func (f *Farm) script() string {
	var text strings.Builder
	text.WriteString("#!/bin/sh\n")
	for _, options := range slices.Concat([]string{"--cpus-per-task=2"}, f.Sbatch) { // one core shows no weak outcome
		fmt.Fprintf(&text, "#SBATCH %s\n", options)
	}
	fmt.Fprintf(&text, "cd %s || exit 2\n", shell.Quote(f.home))
	fmt.Fprintf(&text, `exec %s %s -shard "$SLURM_ARRAY_TASK_ID/%d" -part %s/"${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID%s"`,
		shell.Quote(f.Program), shell.Quote(f.Command[0]), f.Shards, shell.Quote(f.absolute()), shard.Extension)
	for _, word := range slices.Concat(f.Defaults(fmt.Sprint(f.Seed)), f.Command[1:]) {
		// The quotes part a CR from an LF, as sbatch refuses what it takes for a DOS file.
		text.WriteString(" " + strings.ReplaceAll(shell.Quote(word), "\r\n", "\r''\n"))
	}
	return text.String() + "\n"
}

// reserved holds the options of sbatch that would keep a farm from following its jobs.
var reserved = []string{
	"-a", "--array", "-J", "--job-name", "-o", "--output", "-e", "--error", "-D", "--chdir", "--requeue",
	"-M", "--cluster", "--clusters", "-W", "--wait", "-Q", "--quiet", "--test-only", "--wrap",
}

func checkSbatch(lines []string) error {
	for _, line := range lines {
		if !strings.HasPrefix(strings.TrimSpace(line), "-") || strings.ContainsAny(line, "\r\n") {
			return fmt.Errorf("-sbatch takes one line of sbatch's options, such as --time=30, not %q", line)
		}
		for _, word := range strings.Fields(line) {
			name, _, _ := strings.Cut(word, "=")
			if !strings.HasPrefix(name, "--") {
				name = name[:min(2, len(name))]
			}
			if slices.Contains(reserved, name) {
				return fmt.Errorf("-sbatch: farm could not follow its jobs with %s", name)
			}
		}
	}
	return nil
}
