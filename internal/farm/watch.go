package farm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/shard"
)

// The pause between two looks at the queue is a tenth of the time so far, within these bounds.
const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 30 * time.Second
)

// longestOutage is how long squeue may fail before the farm leaves its jobs to be resumed.
const longestOutage = 15 * time.Minute

// A watch is one process's view of a farm.
type watch struct {
	*Farm
	live     map[task]status
	finished map[int]bool
	tries    map[int]int
	said     string // the latest line of progress
}

// Run returns once no job is left, whether or not all shards have finished.
// If the context ends, it cancels the jobs.
func (f *Farm) Run(ctx context.Context) (err error) {
	w := &watch{Farm: f, live: map[task]status{}, finished: map[int]bool{}, tries: map[int]int{}}
	if err = w.start(ctx); err == nil {
		err = w.follow(ctx)
	}
	if ctx.Err() != nil {
		if err := w.stop(ctx); err != nil {
			return fmt.Errorf("interrupted, but the jobs named %s are not cancelled: %w", f.jobName(), err)
		}
		f.Say("cancelled its jobs; the same command resumes")
		return ctx.Err()
	}
	return err
}

// start takes over what an earlier process has left, and submits the rest.
func (w *watch) start(ctx context.Context) error {
	if err := w.write(scriptFile, w.script()); err != nil {
		return err
	}
	// The queue comes first, so that a task which ends meanwhile is seen in one or the other.
	if err := w.look(ctx); err != nil {
		return err
	}
	parts, _ := shard.ReadAll(w.Folder) // the merge reports those that are damaged
	for _, p := range parts {
		if p.Finished {
			w.finished[p.Shard.Number()] = true
		}
	}
	return w.launch(ctx)
}

func (w *watch) follow(ctx context.Context) error {
	start := time.Now()
	for answered := start; len(w.live) > 0 || len(w.due()) > 0; {
		w.sayProgress()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(max(time.Since(start)/10, shortestPause), longestPause)):
		}
		if err := w.look(ctx); err != nil {
			if time.Since(answered) > longestOutage {
				return fmt.Errorf("%w\nthe jobs may still be running; the same command resumes", err)
			}
			w.Say("asking again later, as %v", err)
			continue
		}
		answered = time.Now()
		if err := w.launch(ctx); err != nil {
			w.Say("%v", err)
		}
	}
	w.sayProgress()
	return nil
}

// stop cancels the jobs, and gives them a moment to store what they have.
func (w *watch) stop(ctx context.Context) error {
	if err := w.cancel(ctx); err != nil {
		return err
	}
	for range 20 {
		queue, _ := w.queue(ctx)
		if maps.DeleteFunc(queue, func(_ task, s status) bool { return s.isOver() }); len(queue) == 0 {
			break
		}
		time.Sleep(shortestPause)
	}
	return nil
}

// look brings the live tasks up to date.
func (w *watch) look(ctx context.Context) error {
	queue, err := w.queue(ctx)
	if err != nil {
		return err
	}
	for t := range w.live {
		if s, known := queue[t]; !known || s.isOver() {
			delete(w.live, t)
			w.settle(t, s)
		}
	}
	for t, s := range queue {
		if !s.isOver() {
			w.live[t], w.tries[t.shard] = s, max(w.tries[t.shard], 1)
		}
	}
	return nil
}

// settle goes by a task's part, and not by its state: to Slurm, a violation is a failure.
// A part is not opened any earlier, since NFS would remember that it was not there.
func (w *watch) settle(t task, s status) {
	part, err := shard.Read(w.path(t.String() + shard.Extension))
	if err == nil && part.Finished {
		w.finished[t.shard] = true
		return
	}
	cause := "Slurm has forgotten it"
	if err == nil && part.Error != "" {
		cause = part.Error
	} else if s.state != "" {
		cause = s.state
	}
	w.Say("try %d of %d of shard %d did not finish (%s); see %s", w.tries[t.shard], w.Tries, t.shard, cause, w.path(t.String()+logExtension))
}

// due returns the shards that need another try, and may have one.
func (w *watch) due() (shards []int) {
	busy := map[int]bool{}
	for t := range w.live {
		busy[t.shard] = true
	}
	for n := 1; n <= w.Shards; n++ {
		if !w.finished[n] && !busy[n] && w.tries[n] < w.Tries {
			shards = append(shards, n)
		}
	}
	return shards
}

func (w *watch) launch(ctx context.Context) error {
	shards := w.due()
	if len(shards) == 0 || ctx.Err() != nil || w.AtOnce > 0 && len(w.live) > 0 { // Slurm's limit is for each array
		return nil
	}
	for _, n := range shards {
		w.tries[n]++
	}
	job, err := w.submit(ctx, shards)
	if err != nil {
		return err
	}
	for _, n := range shards {
		w.live[task{job, n}] = status{state: "PENDING"}
	}
	w.Say("job %d has the shards %s", job, shard.Ranges(shards))
	return nil
}

func (w *watch) sayProgress() {
	var reasons []string
	for _, s := range w.live {
		if s.state == "PENDING" {
			reasons = append(reasons, s.reason)
		}
	}
	line := fmt.Sprintf("%d of %d shards finished, %d running, %d waiting", len(w.finished), w.Shards, len(w.live)-len(reasons), len(reasons))
	if reasons = slices.DeleteFunc(reasons, func(r string) bool { return r == "" || r == "None" }); len(reasons) > 0 {
		line += " (" + slices.Min(reasons) + ")"
	}
	if line != w.said {
		w.said = line
		w.Say("%s", line)
	}
}
