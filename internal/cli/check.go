package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/trace"
)

func (a *app) checkCommand() *cli.Command {
	c := &traceChecker{app: a, explain: true}
	return &cli.Command{
		Name: "check", Usage: "judge recorded traces against a memory model, as Axe does",
		ArgsUsage: "SC|TSO|PSO|WMO|POW|RVWMO|Armv8 FILE|-...",
		Flags: flags("",
			option{"i", "", "ignore the times of operations", setBool(&c.checker.IgnoreTimes)},
			option{"g", "", "take all threads to share one clock (POW)", setBool(&c.checker.GlobalClock)},
			option{"timeout", "TIME", "answer UNKNOWN for a trace that takes longer", setDuration(&c.timeout)},
			option{"explain", "", "say why a trace is forbidden (default; -explain=false does not)", setBool(&c.explain)},
			option{"shrink", "FILE", "write a smallest failing part of each forbidden trace to FILE", setText(&c.shrink)},
			option{"json", "", "print JSON Lines", setBool(&c.json)},
		),
		Action: func(ctx context.Context, cmd *cli.Command) (err error) {
			if cmd.NArg() < 2 {
				return errors.New("check needs a model and a file, or - for standard input; try `concord check -help`")
			}
			if c.checker.Model, err = trace.ParseModel(cmd.Args().First()); err != nil {
				return err
			}
			return c.run(ctx, cmd.Args().Tail())
		},
	}
}

// A traceChecker is one invocation of the check command.
type traceChecker struct {
	*app
	checker       trace.Checker
	timeout       time.Duration
	explain, json bool
	shrink        string

	shrunk bytes.Buffer
}

func (c *traceChecker) run(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if c.shrink != "" && sameTraceFile(path, c.shrink) {
			return fmt.Errorf("-shrink would replace the input %s", path)
		}
	}
	for _, path := range paths {
		if err := c.file(ctx, path); err != nil && ctx.Err() == nil {
			c.fail(err)
		}
	}
	if c.shrunk.Len() > 0 {
		if err := os.WriteFile(c.shrink, c.shrunk.Bytes(), 0o666); err != nil {
			return textfile.PathError(c.shrink, err)
		}
	}
	return ctx.Err()
}

func sameTraceFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// A traceFile is an open file of traces.
type traceFile struct {
	*trace.Reader
	io.Closer
	name string
}

// openTraces opens a file, or standard input for "-".
func openTraces(ctx context.Context, path string) (_ traceFile, err error) {
	name, file := "stdin", os.Stdin
	if path != "-" {
		name = path
		if file, err = os.Open(path); err != nil {
			return traceFile{}, textfile.PathError(path, err)
		}
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if info.Size() > 100<<10 { // less leads to no collection anyway
			room.DelayCollection()
		}
		return traceFile{trace.NewReader(file), file, name}, nil
	}
	// A signal must end the wait for a silent writer.
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	return traceFile{trace.NewReader(r), file, name}, nil
}

// locate names the file of an error.
func (f traceFile) locate(err error) error {
	if fault, ok := errors.AsType[*trace.Error](err); ok {
		return &textfile.Error{File: f.name, Line: fault.Line, Err: fault.Err}
	}
	return textfile.PathError(f.name, err)
}

// file answers each trace of a file as soon as it has ended.
func (c *traceChecker) file(ctx context.Context, path string) error {
	f, err := openTraces(ctx, path)
	if err != nil {
		return err
	}
	defer f.Close()
	for number, isEmpty := 1, true; ctx.Err() == nil; number++ {
		err := c.checker.Read(f.Reader)
		_, malformed := errors.AsType[*trace.Error](err)
		switch {
		case err == io.EOF && number == 1:
			return f.locate(errors.New("there is no trace"))
		case err == io.EOF && isEmpty:
			return f.locate(errors.New("no trace has any operation, so nothing was checked"))
		case err == io.EOF:
			return nil
		case err != nil && !malformed:
			return f.locate(err)
		}
		isEmpty = isEmpty && err == nil && c.checker.Len() == 0
		c.answer(ctx, f, number, err)
		if c.stdout.Flush() != nil {
			break
		}
	}
	return nil
}

// answer judges a trace, unless reading it gave an error.
func (c *traceChecker) answer(ctx context.Context, f traceFile, number int, err error) {
	verdict := trace.Unknown
	if err == nil {
		limited, cancel := c.limit(ctx)
		verdict, err = c.checker.Judge(limited)
		cancel()
	}
	record := traceRecord{File: f.name, Trace: number, Model: c.checker.Model.String(), Verdict: verdict.String()}
	if fault, malformed := errors.AsType[*trace.Error](err); malformed {
		record.Verdict, record.Line, record.Error = "ERROR", fault.Line, fault.Err.Error()
	} else if err != nil {
		err = fmt.Errorf("trace %d has no verdict: %w", number, whyStopped(err))
		record.Error = err.Error()
	}
	if !c.json {
		fmt.Fprintln(c.stdout, record.Verdict)
		_ = c.stdout.Flush() // before the time that an explanation takes; the caller sees a failure
	}
	if verdict == trace.Forbidden {
		c.raise(Violation)
		err = c.examine(ctx, &record)
	}
	if c.json {
		c.printJSON(record)
	}
	if err != nil && ctx.Err() == nil {
		c.fail(f.locate(err))
	}
}

func (c *traceChecker) limit(ctx context.Context) (context.Context, func()) {
	if c.timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, c.timeout)
}

func whyStopped(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it timed out; raise -timeout")
	}
	return err
}

// examine explains and shrinks a forbidden trace, as the flags ask.
func (c *traceChecker) examine(ctx context.Context, record *traceRecord) error {
	ctx, cancel := c.limit(ctx)
	defer cancel()
	var failure error
	if c.explain {
		switch e, err := c.checker.Explain(ctx); {
		case err != nil:
			failure = fmt.Errorf("trace %d is forbidden but not explained: %w", record.Trace, whyStopped(err))
		case c.json:
			record.traceEvidence = newTraceEvidence(&c.checker, e)
		default:
			c.say("%s: trace %d is forbidden by %s:\n%s", record.File, record.Trace, record.Model, strings.TrimSuffix(e.Text(&c.checker), "\n"))
		}
	}
	if c.shrink != "" {
		part, err := c.checker.Shrink(ctx)
		if err != nil {
			return cmp.Or(failure, fmt.Errorf("trace %d is forbidden but not shrunk: %w", record.Trace, whyStopped(err)))
		}
		record.Shrunk = part.Lines
		fmt.Fprintf(&c.shrunk, "%scheck\n", part)
	}
	return failure
}
