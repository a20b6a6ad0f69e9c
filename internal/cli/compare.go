package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
)

// A comparer is one use of the compare command.
type comparer struct {
	*app
	logSettings
	judge             logs.Judge
	model             model.Options
	table, verbose    bool
	more, fewer, same string // files for the names of such tests
}

func (a *app) compareCommand() *cli.Command {
	c := &comparer{app: a, model: model.Options{Unroll: model.DefaultUnroll}, judge: logs.Judge{Timeout: time.Minute}}
	c.table = strings.HasPrefix(filepath.Base(a.args[0]), "mcompare7")
	return &cli.Command{
		Name: "compare", Usage: "hold logs against another log, as mcompare7 does, or against a model",
		ArgsUsage: "REFERENCE LOG... | LOG... FILE|FOLDER|@INDEX...",
		Flags: flags("", slices.Concat(modelChoice(&c.model), []option{
			{"timeout", "TIME", "how long the model may take for each test (default 1m)", setDuration(&c.judge.Timeout)},
			{"nohash", "", "take tests of one name to be the same, whatever their hashes", setBool(&c.judge.IgnoreHashes)},
			{"v", "", "also list the states that a device never showed", setBool(&c.verbose)},
			{"show", "d", "print mcompare7's table of differences", setFrom(&c.table, map[string]bool{"d": true})},
			{"pos", "FILE", "write the names of the tests with more states than the reference", setText(&c.more)},
			{"neg", "FILE", "write the names of those with fewer", setText(&c.fewer)},
			{"eq", "FILE", "write the names of those with the same", setText(&c.same)},
			{"big", "BOOL", "", refuseUnless("true", "no test is left out for its size")},
			{"mode", "WORD", "", refuseUnless("text", "the table is plain text")},
		}, c.options())...),
		Action: func(ctx context.Context, cmd *cli.Command) error { return c.run(ctx, cmd.Args().Slice()) },
	}
}

func (c *comparer) run(ctx context.Context, args []string) (err error) {
	paths := slices.DeleteFunc(slices.Clone(args), logs.NamesTests)
	files := slices.DeleteFunc(args, func(arg string) bool { return !logs.NamesTests(arg) })
	if len(paths) == 0 || len(files) == 0 && (len(paths) == 1 || c.model.Name != "") {
		return errors.New("compare needs two logs, or a log and the files of its tests; try `concord compare -help`")
	}
	room.CollectSeldom()
	c.judge.Wide = c.style.Wide
	subjects := slices.Collect(c.LoadAll(ctx, paths))
	var errs []error
	for _, log := range subjects {
		errs = append(errs, log.Errors...)
	}

	var all [][]logs.Comparison
	if len(files) == 0 {
		reference := subjects[0]
		subjects = subjects[1:]
		for _, log := range subjects {
			all = append(all, c.judge.Logs(reference, log))
		}
	} else {
		if slices.ContainsFunc(subjects, (*logs.Log).IsOfDevice) {
			c.model = c.model.ForDevices()
		}
		if c.judge.Model, err = model.Load(c.model); err != nil {
			return err
		}
		tests, faults := c.FindTests(ctx, files)
		errs, paths = append(errs, faults...), slices.Insert(paths, 0, "model")
		for _, log := range subjects {
			all = append(all, c.judge.Log(ctx, log, tests))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}

	if c.table && !c.json {
		logs.WriteTable(c.stdout, paths, all, c.style.Hex)
	}
	for i, comparisons := range all {
		c.report(subjects[i], comparisons)
	}
	for _, err := range errs {
		c.fail(err)
	}
	more, fewer, same := logs.Differences(all...)
	return errors.Join(writeNames(c.more, more), writeNames(c.fewer, fewer), writeNames(c.same, same))
}

func writeNames(path string, names []string) error {
	if path == "" {
		return nil
	}
	if err := os.WriteFile(path, []byte(strings.Join(append(names, ""), "\n")), 0o666); err != nil {
		return textfile.PathError(path, err)
	}
	return nil
}

// comparisonTally is the summary of the comparisons of one log.
type comparisonTally struct {
	Log         string `json:"log"`
	Tests       int    `json:"tests"`
	Violations  int    `json:"violations"`
	Differ      int    `json:"differ"`
	Agree       int    `json:"agree"`
	Unjudged    int    `json:"unjudged"`
	NotRun      int    `json:"not_run"`
	HashDiffers int    `json:"hash_differs"`
	Unseen      int    `json:"unseen"` // those that agree, though a device lacks some states
	Unreadable  int    `json:"unreadable"`
}

func (t comparisonTally) String() string {
	text := fmt.Sprintf("%s: %d tests, %d with violations", t.Log, t.Tests, t.Violations)
	for _, part := range []struct {
		count int
		words string
	}{
		{t.Differ, ", %d differ"}, {t.Agree, ", %d agree"}, {t.Unseen, " (%d with states never seen)"}, {t.Unjudged, ", %d unjudged"},
		{t.NotRun, "; %d more were not run"}, {t.HashDiffers, "; hashes differ for %d"}, {t.Unreadable, "; %d errors in the log"},
	} {
		if part.count > 0 {
			text += fmt.Sprintf(part.words, part.count)
		}
	}
	return text
}

// report prints the comparisons of one log, the worst first, and their summary.
func (c *comparer) report(log *logs.Log, comparisons []logs.Comparison) {
	t := comparisonTally{Log: log.Path, Unreadable: len(log.Errors)}
	counts := [...]*int{logs.Agree: &t.Agree, logs.NotRun: &t.NotRun, logs.Unjudged: &t.Unjudged, logs.Differ: &t.Differ, logs.Violation: &t.Violations}
	for _, one := range comparisons {
		if *counts[one.Verdict]++; one.HashDiffers {
			t.HashDiffers++
		}
		if one.Verdict == logs.Agree && len(one.More)+len(one.Fewer) > 0 {
			t.Unseen++
		}
	}
	if t.Tests = len(comparisons) - t.NotRun; t.Violations+t.Differ > 0 {
		c.raise(Violation)
	} else if t.Unjudged > 0 || t.Agree == 0 {
		c.raise(Unchecked)
	}

	switch {
	case c.json:
		for _, one := range comparisons {
			c.printJSON(c.comparisonJSON(log, one))
		}
		c.printJSON(map[string]comparisonTally{"summary": t})
	case c.table:
		c.say("%s%s", c.namesText(comparisons), t)
	default:
		for verdict := logs.Violation; verdict <= logs.Violation; verdict-- {
			for _, one := range comparisons {
				if one.Verdict == verdict && (verdict != logs.Agree || c.verbose) {
					c.printStates(one)
				}
			}
		}
		fmt.Fprintf(c.stdout, "%s%s\n", c.namesText(comparisons), t)
	}
}

// printStates says which side has each state that the other lacks.
func (c *comparer) printStates(one logs.Comparison) {
	heading := fmt.Sprintf("%s: %s\n", one.Name, one.Verdict)
	side := func(has, lacks *logs.Result, states []loggedState) {
		// What a device did not show is no fault, and is only listed on request.
		if len(states) == 0 || !has.Counted && lacks.Counted && !c.verbose {
			return
		}
		c.stdout.WriteString(heading)
		if heading = ""; one.Verdict == logs.Violation && has.Counted {
			fmt.Fprintf(c.stdout, "  seen in %s:%d, but forbidden by %s:\n", has.File, has.Line, lacks.File)
		} else {
			fmt.Fprintf(c.stdout, "  in %s, but not in %s:\n", has.File, lacks.File)
		}
		for _, s := range states {
			if fmt.Fprintf(c.stdout, "    %s", s.State); has.Counted {
				fmt.Fprintf(c.stdout, "  (%d of %d runs)", s.Count, has.Runs())
			}
			if fmt.Fprintln(c.stdout); s.Explanation != nil {
				fmt.Fprintf(c.stdout, "      %s\n", strings.Join(s.Explanation.Lines(), "\n      "))
			}
		}
	}
	side(one.Subject, one.Reference, c.extraStates(one))
	side(one.Reference, one.Subject, loggedStates(one.Reference, one.Fewer, c.style))
}

// extraStates returns those that only the subject has, with any explanations.
func (c *comparer) extraStates(one logs.Comparison) []loggedState {
	states := loggedStates(one.Subject, one.More, c.style)
	for i, why := range one.Why {
		states[i].Explanation = why
	}
	return states
}

// namesText lists the tests that are unjudged, by reason, and those that were
// judged though their hashes differ.
func (c *comparer) namesText(comparisons []logs.Comparison) string {
	var headings []string
	names := map[string][]string{}
	for _, one := range comparisons {
		heading := "Unjudged: " + one.Reason
		if one.Verdict != logs.Unjudged {
			if heading = "Judged by name, though the hashes differ"; !one.HashDiffers {
				continue
			}
		}
		if names[heading] == nil {
			headings = append(headings, heading)
		}
		names[heading] = append(names[heading], one.Name)
	}
	const most = 20
	var text strings.Builder
	for _, heading := range headings {
		list := names[heading]
		if len(list) > most && !c.verbose {
			list = append(list[:most:most], "... (-v lists all)")
		}
		fmt.Fprintf(&text, "%s\n  %d: %s\n", heading, len(names[heading]), strings.Join(list, " "))
	}
	return text.String()
}

// comparedJSON is what compare -json prints for a test.
type comparedJSON struct {
	Name        string        `json:"name"`
	Log         string        `json:"log"`
	Reference   string        `json:"reference,omitempty"`
	Verdict     string        `json:"verdict"`
	Reason      string        `json:"reason,omitempty"`
	HashDiffers bool          `json:"hash_differs,omitempty"`
	More        []loggedState `json:"more,omitempty"`
	Fewer       []loggedState `json:"fewer,omitempty"`
}

func (c *comparer) comparisonJSON(log *logs.Log, one logs.Comparison) comparedJSON {
	line := comparedJSON{
		Name: one.Name, Log: log.Path, Verdict: one.Verdict.String(), Reason: one.Reason, HashDiffers: one.HashDiffers,
		More: c.extraStates(one), Fewer: loggedStates(one.Reference, one.Fewer, c.style),
	}
	if one.Reference != nil {
		line.Reference = one.Reference.File
	}
	return line
}
