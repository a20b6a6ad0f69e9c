package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/cycle/batch"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
)

// A generation is one use of a gen command.
type generation struct {
	*app
	genSettings
	command string
	files   *batch.Output // nil if tests go to stdout
	stream  *batch.Output // for their texts there
}

func (a *app) genCommand() *cli.Command {
	one, cross, all, suite := a.newGeneration("one"), a.newGeneration("cross"), a.newGeneration("all"), a.newGeneration("suite")
	cross.maker.Numeric, cross.maker.Disambiguate = false, false
	return &cli.Command{
		Name: "gen", Usage: "make litmus tests from cycles of edges", Action: needsCommand,
		Commands: []*cli.Command{
			one.define("make the test of one cycle, as diyone7 does", "EDGE...", one.one, one.testOptions(), one.namingOptions(),
				optionGroup{"Names", []option{{"norm", "", "write the test to a file, under the name of its normal form", setBool(&one.normal)}}}),
			cross.define("make a test for each choice of one edge from each list, as diycross7 does", "LIST...", cross.cross,
				optionGroup{"Cycles", []option{cross.varatomOption()}}, cross.testOptions(), cross.namingOptions()),
			all.define("make every cycle of some edges, as diy7 does", "", all.all, all.searchOptions(), all.testOptions(), all.namingOptions()),
			suite.define("make a conformance suite for an architecture", "", suite.suite, suite.suiteOptions()),
		},
	}
}

func (a *app) newGeneration(command string) *generation {
	g := &generation{app: a, genSettings: usualGenSettings(), command: command}
	g.maker.Generator = "concord gen " + command
	return g
}

func (g *generation) define(usage, args string, action func(context.Context, []string) error, groups ...optionGroup) *cli.Command {
	return &cli.Command{
		Name: g.command, Usage: usage, ArgsUsage: args, Flags: g.deferred(append(groups, g.outputOptions())),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if args == "" && cmd.Args().Present() {
				return fmt.Errorf("gen %s takes only flags, but found %.32q; put quotes round a list of edges", g.command, cmd.Args().First())
			}
			if err := g.settle(); err != nil {
				return err
			}
			if g.show != "" {
				fmt.Fprintln(g.stdout, strings.Join(g.shown(), " "))
				return nil
			}
			return action(ctx, cmd.Args().Slice())
		},
	}
}

// shown returns the part of the vocabulary that -show asks for.
func (g *generation) shown() (words []string) {
	switch g.show {
	case "fences":
		for _, f := range g.maker.Fences {
			words = append(words, f.Name)
		}
	case "annotations":
		for _, a := range g.maker.Annotations {
			words = append(words, a.Name)
		}
	default:
		return g.maker.Words()
	}
	return words
}

func (g *generation) one(_ context.Context, args []string) error {
	if len(args) == 0 {
		return g.listed()
	}
	edges, err := g.maker.ParseSequence(strings.Join(args, " "))
	if err != nil {
		return err
	}
	name := g.maker.Base
	if g.normal {
		name = ""
	}
	result, err := g.maker.One(edges, name)
	if err != nil {
		return fmt.Errorf("%s: %w", cycle.Cycle(edges), err)
	}
	g.toStdout = g.toStdout || !g.normal && name == "" && g.output == ""
	return g.writing(func() error { return g.emit(result) })
}

// listed makes the cycles that standard input lists.
func (g *generation) listed() error {
	text, err := readStdin()
	if err != nil {
		return err
	}
	return g.set(func(set *batch.Set) error {
		return set.AddListed(stdinName, text, g.normal || g.maker.Base != "", g.fail)
	})
}

const stdinName = "standard input"

func readStdin() (string, error) {
	data, err := io.ReadAll(io.LimitReader(os.Stdin, textfile.MaxSize+1))
	if err != nil {
		return "", textfile.PathError(stdinName, err)
	}
	return textfile.Decode(stdinName, data)
}

func (g *generation) cross(ctx context.Context, args []string) error {
	var lists [][]cycle.Sequence
	for _, arg := range args {
		list, err := g.maker.ParseList(arg)
		if err != nil {
			return err
		}
		if len(list) > 0 {
			lists = append(lists, list)
		}
	}
	if len(lists) == 0 {
		return errors.New("give a list of edges for each step of the cycle, as in: PodWW,MFencedWW Rfe PodRR Fre")
	}
	return g.set(func(set *batch.Set) error { return set.Cross(ctx, lists, g.annotations) })
}

func (g *generation) all(ctx context.Context, _ []string) error {
	s := g.search
	if g.unfold {
		fmt.Fprintf(g.stdout, "***relax***\n%s\n***safe***\n%s\n***reject***\n%s\n",
			cycle.FormatList(cycle.Canonical(s.Relax)), cycle.FormatList(cycle.Canonical(s.Safe)), cycle.FormatList(cycle.Canonical(s.Reject)))
		return nil
	}
	if len(s.Safe)+len(s.Relax) == 0 {
		s.Safe, s.Relax = g.maker.UsualLists(s.Mode)
	} else if len(s.Relax) > 0 && len(cycle.Canonical(s.Relax)) == 0 {
		return errors.New("-relax: no cycle can hold any of these sequences")
	}
	return g.set(func(set *batch.Set) error { return set.Search(ctx, s) })
}

func (g *generation) suite(ctx context.Context, _ []string) error {
	suite, err := batch.NewSuite(g.maker.Arch, g.search.Threads, g.extensions)
	if err != nil {
		return err
	}
	return g.set(func(set *batch.Set) error { return set.Suite(ctx, suite) })
}

// writing calls write while the output for tests is open.
func (g *generation) writing(write func() error) (err error) {
	if g.cycleOnly || g.toStdout && g.json {
		return write()
	}
	if g.toStdout {
		g.stream = batch.Stream(g.app)
		return cmp.Or(write(), g.stream.Close())
	}
	if g.files, err = batch.Create(cmp.Or(g.output, ".")); err != nil {
		return err
	}
	return cmp.Or(write(), g.files.Close())
}

// set writes the tests that fill adds to a set, and sums them up.
func (g *generation) set(fill func(*batch.Set) error) error {
	room.CollectSeldom()
	set := batch.NewSet(&g.maker, g.emit)
	if g.verbose {
		set.Explain = g.note
	}
	for _, path := range g.excluded {
		if err := set.ExcludeListed(path); err != nil {
			return err
		}
	}
	err := g.writing(func() error {
		if g.files == nil {
			return fill(set)
		}
		// Only a whole set gets an index.
		if err := fill(set); err != nil {
			return err
		}
		g.files.Index(strings.Join(g.args, " "))
		return nil
	})
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Generator produced %d tests", set.Tests)
	if len(set.Relaxed) > 0 && g.command != "suite" {
		summary += "\nRelaxations tested: " + set.FormatRelaxed()
	}
	if g.files == nil || g.json {
		g.say("%s", summary)
	} else {
		fmt.Fprintln(g.stdout, summary)
	}
	return g.account(&set.Summary)
}

// account says which cycles made no test, where that could be a surprise.
func (g *generation) account(sum *batch.Summary) error {
	tell := func(say func(error), wanted bool, losses ...batch.Loss) {
		for _, loss := range slices.DeleteFunc(losses, func(l batch.Loss) bool { return l.Count == 0 || !wanted || g.command == "one" }) {
			say(fmt.Errorf("cycles left out: %d (-v lists them), such as %w", loss.Count, loss.Example))
		}
	}
	tell(g.note, sum.Tests+sum.Invalid.Count == 0, sum.Unclosed)
	tell(g.note, sum.Tests == 0 || g.command == "cross", sum.Invalid)
	tell(g.note, g.command != "suite", sum.SameName, sum.Unpinned)
	tell(g.fail, true, sum.Unsupported)
	if sum.Tests == 0 {
		return errors.New("no cycle of these edges makes a test")
	}
	return nil
}

func (g *generation) note(err error) { g.say("concord: %v", err) }

// generatedJSON is what -json prints for a test.
type generatedJSON struct {
	Name    string `json:"name"`
	Arch    string `json:"arch"`
	Cycle   string `json:"cycle"`
	Threads int    `json:"threads"`
	Hash    string `json:"hash"`
	File    string `json:"file,omitempty"`
	Text    string `json:"text,omitempty"`
}

func (g *generation) emit(r batch.Result) (err error) {
	switch {
	case g.json:
		line := generatedJSON{Name: r.Name, Arch: r.Arch.String(), Cycle: r.Cycle.String(), Threads: len(r.Threads), Hash: r.Hash()}
		if g.files != nil {
			line.File = batch.FileName(r.Test)
		} else if !g.cycleOnly {
			line.Text = r.Test.String()
		}
		g.printJSON(line)
	case g.cycleOnly:
		_, err = fmt.Fprintf(g.stdout, "%s: %s\n", r.Name, r.Cycle)
	case g.files == nil:
		err = g.stream.Write(r.Test)
	}
	if g.files != nil {
		return g.files.Write(r.Test)
	}
	return err
}
