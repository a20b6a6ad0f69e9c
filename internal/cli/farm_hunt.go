package cli

import (
	"errors"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/hunt"
	"github.com/concord-verify/concord/internal/hunt/study"
	"github.com/concord-verify/concord/internal/shard"
)

func (a *app) mergeHunt(whole *shard.Whole) error {
	for i := range whole.Entries { // many shards find one cause, and it is told of once
		whole.Entries[i].Output = nil
	}
	var sum *hunt.Summary
	err := replay(a, whole, func(s hunt.Summary) {
		if sum == nil {
			sum = &s
		} else {
			sum.Add(s)
		}
	})
	if err = errors.Join(err, whole.Err); sum == nil {
		return err
	}
	if err != nil && sum.Stopped != hunt.Interrupted {
		sum.Stopped, sum.Error = hunt.Broken, err.Error()
	}
	if whole.JSON {
		a.printJSON(hunt.Start{Kind: "hunt-start", Settings: sum.Settings})
	}
	watcher := &huntWatcher{app: a, json: whole.JSON}
	for _, f := range sum.Findings {
		if f.Folder == "" {
			continue
		}
		if folder, err := finding.Open(f.Folder); err != nil {
			a.fail(err)
		} else {
			watcher.Found(folder)
		}
	}
	a.printHunt(*sum, whole.JSON)
	return err
}

func (a *app) mergeStudy(whole *shard.Whole) error {
	var trials []study.Trial
	err := errors.Join(replay(a, whole, func(t study.Trial) { trials = append(trials, t) }), whole.Err)
	if err == nil { // the tables of some trials would mislead
		a.printStudy(trials, whole.JSON)
	}
	return err
}
