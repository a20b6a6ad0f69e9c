package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/draw"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/suite"
)

func (a *app) modelCommand() *cli.Command {
	options := newModelOptions()
	return &cli.Command{
		Name: "model", Usage: "list the states that a memory model allows, as herd7 does",
		ArgsUsage: "FILE|FOLDER|@INDEX...", Flags: options.flags(),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if !cmd.Args().Present() {
				return errors.New("model needs litmus files; try `concord model -help`")
			}
			m, err := model.Load(options.Options)
			if err != nil {
				return err
			}
			return (&modeller{app: a, modelOptions: options, model: m, drawn: map[string]int{}}).run(ctx, cmd.Args().Slice())
		},
	}
}

// A modeller is one invocation of the model command.
type modeller struct {
	*app
	*modelOptions
	model *model.Model
	drawn map[string]int // how often each name of a picture has been used
}

// An answer is all that the command has to say of one test.
type answer struct {
	suite.Test
	log    []byte
	record *model.Record
	graphs []draw.Graph
	err    error // why it is missing or incomplete
}

func (m *modeller) run(ctx context.Context, files []string) error {
	if m.output != "" && m.output != "-" {
		if err := os.MkdirAll(m.output, 0o777); err != nil {
			return err
		}
	}
	room.CollectSeldom()
	tests := func(yield func(answer) bool) {
		for test, err := range m.selection.Load(files...) {
			if !yield(answer{Test: test, err: err}) {
				return
			}
		}
	}
	work := func(a answer) answer {
		if a.err == nil {
			a.err = m.answer(ctx, &a)
		}
		return a
	}
	count, flushed, said := 0, time.Now(), ""
	for a := range parallel.Map(tests, work) {
		if ctx.Err() != nil {
			break
		}
		count++
		if m.stdout.Write(a.log); a.record != nil {
			m.printJSON(a.record)
		}
		if err := errors.Join(a.err, m.draw(a)); err != nil && err.Error() != said {
			said = err.Error() // a fault of the model comes again with each test
			if m.fail(err); m.exit {
				break
			}
		}
		if time.Since(flushed) > 50*time.Millisecond {
			if flushed = time.Now(); m.stdout.Flush() != nil {
				break
			}
		}
	}
	if count == 0 && ctx.Err() == nil {
		return errors.New("no test is selected")
	}
	return ctx.Err()
}

// answer fills in the answer for its test.
func (m *modeller) answer(ctx context.Context, a *answer) error {
	if m.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, m.timeout)
		defer cancel()
	}
	start := time.Now()
	result, err := m.model.Search(ctx, a.Program, m.focus)
	if err != nil {
		return err
	}
	report := model.Report{Result: result, Hash: a.Hash, Hex: m.Hex, BadFlag: m.badFlag, Time: time.Since(start)}
	if !result.TimedOut {
		report.Explanation, err = m.illustrate(ctx, a)
	}
	if m.json {
		a.record = report.Record()
	} else if !result.TimedOut {
		a.log = report.Log()
	}
	return errors.Join(result.CutShort(), err)
}

// illustrate adds the pictures that the flags ask for, and returns any explanation.
func (m *modeller) illustrate(ctx context.Context, a *answer) (e *model.Explanation, err error) {
	if view, wanted := m.viewOf(a.Program); wanted {
		if a.graphs, err = m.model.Pictures(ctx, a.Program, view); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%s: drawing timed out; raise -timeout", a.Test.Test.File)
		}
	}
	if !m.explain || err != nil {
		return nil, err
	}
	if e, err = m.model.ExplainCondition(ctx, a.Program); err == nil && m.output != "" {
		if g, ok := e.Picture(); ok {
			a.graphs = append(a.graphs, g)
		}
	}
	return e, err
}

// draw writes the pictures of a test, under the name of its file.
func (m *modeller) draw(a answer) error {
	if len(a.graphs) == 0 {
		return nil
	}
	test := a.Test.Test
	if len(a.graphs) >= maxPictures && m.view.Limit == maxPictures {
		m.say("concord: %s: only the first %d executions are drawn; -nshow changes that", test.File, maxPictures)
	}
	if m.output == "-" {
		fmt.Fprintf(m.stdout, "DOTBEGIN %s\nDOTCOM dot\n%sDOTEND %[1]s\n\n", test.Name, draw.DOT(a.graphs))
		return nil
	}
	name := strings.TrimSuffix(filepath.Base(test.File), filepath.Ext(test.File)) + m.suffix
	if m.drawn[name]++; m.drawn[name] > 1 {
		name = fmt.Sprint(name, "~", m.drawn[name])
	}
	path := filepath.Join(m.output, name)
	return errors.Join(os.WriteFile(path+".dot", draw.DOT(a.graphs), 0o666), os.WriteFile(path+".svg", draw.SVG(a.graphs), 0o666))
}
