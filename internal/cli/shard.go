package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/shard"
)

// sharding is the state of -shard and -part.
type sharding struct {
	shard   shard.Shard
	isSpare bool          // the job has work, but none for this shard
	part    *shard.Writer // nil without -part
	entries uint64
	// With a part, these hold what has been printed since its last entry.
	output, messages bytes.Buffer
	kept             Status // of its entries
}

// sharded gives a command -shard and -part. The command does only the items of
// a.shard, and calls keep after each result.
func (a *app) sharded(cmd *cli.Command) *cli.Command {
	var path string
	cmd.Flags = append(cmd.Flags, flags("Sharing the work",
		option{"shard", "I/N", "do only the Ith of N shares of the work, counting from 1", func(text string) error { return a.shard.UnmarshalText([]byte(text)) }},
		option{"part", "FILE", "store the results in FILE, for `concord farm merge`, and do not print them", setText(&path)},
	)...)
	var asJSON bool
	for _, flag := range cmd.Flags {
		if o, ok := flag.Get().(*option); ok && o.names == "json" {
			*o = watched(func(_ option, value string) { _ = setBool(&asJSON)(value) }, *o)[0]
		}
	}
	action := cmd.Action
	cmd.Action = func(ctx context.Context, cmd *cli.Command) (err error) {
		if path == "" {
			return action(ctx, cmd)
		}
		a.args = withoutSharding(a.args)
		if a.part, err = shard.Create(path, shard.Head{Version: version(), Command: commandLine(a.args), Shard: a.shard, JSON: asJSON}); err != nil {
			return err
		}
		a.stdout.Reset(&a.output)
		a.stderr = io.MultiWriter(a.stderr, &a.messages)
		err = action(ctx, cmd)
		a.raise(a.kept)
		end := shard.End{Finished: ctx.Err() == nil && (err == nil || a.status == Violation)}
		if errors.Is(err, context.Canceled) {
			end.Error = "interrupted"
		} else if err != nil {
			end.Error = err.Error()
		}
		return errors.Join(err, a.part.Close(end))
	}
	return cmd
}

// withoutSharding returns the arguments that all shards of a job have in common.
func withoutSharding(args []string) (common []string) {
	for i := 0; i < len(args); i++ {
		flag, _, hasValue := strings.Cut(args[i], "=")
		if !slices.Contains([]string{"-shard", "--shard", "-part", "--part"}, flag) {
			common = append(common, args[i])
		} else if !hasValue {
			i++
		}
	}
	return common
}

// keep stores a result if there is a part: a value for JSON, with what has been
// printed and the status raised since the last. Its key is its place in the whole job.
func (a *app) keep(key uint64, value any) {
	if a.part == nil {
		return
	}
	_ = a.stdout.Flush() // into memory
	a.part.Add(shard.Entry{
		Key: key, Violation: a.status == Violation, Unchecked: a.status == Unchecked, Output: a.output.Bytes(), Messages: a.messages.Bytes(),
	}, value)
	a.entries++
	a.output.Reset()
	a.messages.Reset()
	a.raise(a.kept)
	a.kept, a.status = a.status, Fine
}

// replay prints what shards printed before each entry, raises the status that
// they raised, and passes on the value that they kept.
func replay[T any](a *app, whole *shard.Whole, each func(T)) error {
	for _, e := range whole.Entries {
		var value T
		if err := json.Unmarshal(e.Value, &value); err != nil {
			return fmt.Errorf("a part is damaged: %w", err)
		}
		if a.stdout.Write(e.Output); len(e.Messages) > 0 {
			a.say("%s", bytes.TrimSuffix(e.Messages, []byte("\n")))
		}
		if e.Violation {
			a.raise(Violation)
		} else if e.Unchecked {
			a.raise(Unchecked)
		}
		each(value)
	}
	return nil
}
