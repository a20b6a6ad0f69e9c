package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/textfile"
)

// logSettings holds the flags that merge and compare share.
type logSettings struct {
	logs.Options
	style logs.Style
	json  bool
}

func (s *logSettings) options() []option {
	// Logs keep their conditions.
	selecting := slices.DeleteFunc(selectionOptions(&s.Selection), func(o option) bool { return o.names == "kinds" || o.names == "conds" })
	return append(selecting, []option{
		{"select", "PATH", "keep only the tests of a file, folder or index", s.IncludeTests},
		{"hexa", "BOOL", "print values in hexadecimal", setBool(&s.style.Hex)},
		{"int32", "BOOL", "read 0xffffffff as -1, and so on (default true)", setNot(&s.style.Wide)},
		{"json", "", "print a line of JSON for each test", setBool(&s.json)},
		{"kinds conds", "FILE", "", refuse("a log keeps the conditions that it was made with")},
		{"faulttype", "BOOL", "", refuse("states with faults are not read")},
	}...)
}

func (a *app) mergeCommand() *cli.Command {
	var s logSettings
	var quiet bool
	return &cli.Command{
		Name: "merge", Usage: "add up logs, as msum7 does", ArgsUsage: "LOG...",
		Flags: flags("", append(s.options(), []option{
			{"q", "", "do not print the total of the runs", setBool(&quiet)},
			{"j width", "N", "", setCount(new(int), 1, 1<<20)}, // all cores are used
		}...)...),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			paths, err := logPaths(cmd.Args().Slice())
			if err != nil {
				return err
			}
			sum := s.Merge(ctx, paths)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			var runs float64
			for _, r := range sum.Results() {
				if runs += float64(r.Runs()); s.json {
					a.printJSON(mergedJSONOf(r.Styled(s.style), s.style))
				} else {
					a.stdout.Write(r.Append(a.stdout.AvailableBuffer(), s.style))
				}
			}
			for _, err := range sum.Errors {
				a.fail(err)
			}
			if !quiet {
				a.say("total nouts: %.2fM", runs/1e6)
			}
			return nil
		},
	}
}

// logPaths returns args, or else the paths that standard input lists.
func logPaths(args []string) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	text, err := readStdin()
	for _, path := range textfile.Entries(text) {
		args = append(args, path)
	}
	if err == nil && len(args) == 0 {
		err = errors.New("merge needs logs, as arguments or listed on standard input")
	}
	return args, err
}

// mergedJSON is what merge -json prints for a test.
type mergedJSON struct {
	Name      string        `json:"name"`
	Kind      string        `json:"kind"`
	Answer    string        `json:"answer"`
	Partial   bool          `json:"partial,omitempty"`
	Positive  uint64        `json:"positive"`
	Negative  uint64        `json:"negative"`
	Condition string        `json:"condition,omitempty"`
	Hash      string        `json:"hash,omitempty"`
	Seconds   float64       `json:"seconds,omitempty"`
	States    []loggedState `json:"states"`
}

// loggedState is a state of a log. Those of a model have no count.
type loggedState struct {
	State       string             `json:"state"`
	Count       uint64             `json:"count,omitempty"`
	Explanation *model.Explanation `json:"explanation,omitempty"`
}

func mergedJSONOf(r *logs.Result, style logs.Style) mergedJSON {
	return mergedJSON{r.Name, r.Kind.String(), r.Answer.String(), r.Partial, r.Positive, r.Negative, r.Condition, r.Hash, r.Seconds, loggedStates(r, r.States, style)}
}

func loggedStates(r *logs.Result, states []logs.State, style logs.Style) []loggedState {
	list := make([]loggedState, len(states))
	for i, s := range states {
		if list[i].State = string(r.AppendState(nil, s, style.Hex)); r.Counted {
			list[i].Count = s.Count
		}
	}
	return list
}
